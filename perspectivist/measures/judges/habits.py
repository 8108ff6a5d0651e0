"""A judge's habits: on contested texts, in its use of the scale, and between two positions."""

import json

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.ratings import Pairs
from perspectivist.measures.judges.bench import Bench, sides_of
from perspectivist.measures.judges.ranking import sign_test
from perspectivist.measures.judges.recall import OFF_SCALE
from perspectivist.stats.bootstrap import ClusterBootstrap

# Raters are united if this share gave one answer or, on an ordered scale, if their standard
# deviation is within this part of its width: half a step from 1 to 5.
UNITED_SHARE, UNITED_SPREAD = 0.9, 1 / 8
OVERRULING_DISTANCE = 3 / 8
_UNITED_RATERS = 3
_SLACK = 1e-9


def by_consensus(bench: Bench, judge: FloatArray, bootstrap: ClusterBootstrap) -> pd.DataFrame:
    """The judge's loss and a human's against the other raters, where those are united or not.

    The human is left out in deciding that, or they would be right by definition.
    """
    rows = (bench.others > 1) & ~np.isnan(bench.charged(judge))
    united = _are_united(bench, bench.per_other(bench.others_majority[0]), bench.others_variance)
    own, found = bench.loss_to_others(bench.charged(judge)), []
    for kind, some in {"united": rows & united, "contested": rows & ~united}.items():
        if some.any():
            judged, human = (bootstrap.mean(each, some) for each in (own, bench.human_loss))
            losses = {"share": some.sum() / rows.sum(), "judge_loss": judged[0]}
            gap = bootstrap.estimate(judged - human).columns("gap")
            texts = np.count_nonzero(bench.ratings.texts.sums(some))
            found.append({"kind": kind, "texts": texts, **losses, "human_loss": human[0], **gap})
    return pd.DataFrame(found)


def overruled(bench: Bench, judge: FloatArray) -> tuple[pd.DataFrame, int]:
    """The texts where the judge parts from a united panel, the starkest first, and of how many.

    An answer that is unreadable or off the scale parts from it. A missing one is not counted.
    """
    ratings, scale = bench.ratings, bench.ratings.scale
    raters = ratings.texts.sizes()
    first = np.cumsum(raters) - raters
    most = np.maximum.reduceat(bench.votes(ratings.values), first)
    variance = ratings.texts.sums((ratings.values - bench.text_mean) ** 2) / raters
    enough = raters >= np.clip(raters.max(), 2, _UNITED_RATERS)
    united = enough & _are_united(bench, most / raters, variance) & ~np.isnan(judge)
    is_stray = ~bench.is_on_scale(judge)
    if bench.is_exact:
        distance = 1 - bench.votes(judge[bench.text])[first] / raters
    else:
        distance = np.abs(judge - bench.text_mean[first]) / scale.width
    parts = united & (is_stray | (distance >= OVERRULING_DISTANCE - _SLACK))
    rows = parts[bench.text]
    counts = (
        pd.Series(ratings.values[rows]).groupby([bench.text[rows], ratings.values[rows]]).size()
    )
    votes: dict[int, dict[str, int]] = {}
    for text, value, count in counts.reset_index().itertuples(index=False):
        votes.setdefault(text, {})[scale.word(value)] = count
    if sides := sides_of(scale):
        # Picking the other side is starker than picking one where the humans saw a tie.
        distance = distance + bench.votes(sum(sides) - judge[bench.text])[first] / raters
    found = {
        "item": ratings.texts.names[parts],
        "text": _wordings(ratings.pairs.take(first[parts])),
        "answer": np.where(is_stray[parts], OFF_SCALE, [*map(scale.word, judge[parts])]),
        "raters": raters[parts],
        "votes": [json.dumps(each, ensure_ascii=False) for each in votes.values()],
        "distance": np.where(is_stray, 0, distance)[parts],
    }
    table = pd.DataFrame(found).sort_values(["distance", "raters"], ascending=False)
    return table.drop(columns="distance"), int(united.sum())


def _wordings(pairs: Pairs) -> list[str]:
    """Each text with its fields by name, or its item if it has no wording."""
    fields = pairs.text_fields()
    line = "{name}: {words}" if len(fields.columns) > 1 else "{words}"
    return [
        "\n".join(line.format(name=name, words=words) for name, words in row.items()) or item
        for item, row in zip(fields.index, fields.to_dict("records"), strict=True)
    ]


def _are_united(bench: Bench, share: FloatArray, variance: FloatArray) -> BoolArray:
    if bench.is_exact:
        return share >= UNITED_SHARE - _SLACK
    return variance <= (UNITED_SPREAD * bench.ratings.scale.width) ** 2 * (1 + _SLACK)


def leaning(bench: Bench, judge: FloatArray, bootstrap: ClusterBootstrap) -> dict[str, float]:
    """How far the judge rates above the humans of the same texts; NaN without an order."""
    ratings = bench.ratings
    rows = bench.is_on_scale(judge)[bench.text] & ratings.scale.has_order
    return bootstrap.estimate(bootstrap.mean(judge[bench.text] - ratings.values, rows)).columns(
        "leaning"
    )


def answer_shares(bench: Bench, judge: FloatArray, bootstrap: ClusterBootstrap) -> pd.DataFrame:
    """How often the judge and the humans gave each `answer` on the same texts, if they are few."""
    ratings, rows = bench.ratings, bench.is_on_scale(judge)[bench.text]
    if (levels := ratings.scale.levels(ratings.values)) is None or not rows.any():
        return pd.DataFrame()
    # A judge's 3.6 counts towards the nearest level.
    own, theirs = (
        bootstrap.shares(np.searchsorted((levels[1:] + levels[:-1]) / 2, each), len(levels), rows)
        for each in (judge[bench.text], ratings.values)
    )
    words = map(ratings.scale.word, levels)
    shares = pd.DataFrame({"answer": [*words], "share": own[0], "human_share": theirs[0]})
    return shares.assign(error=[*map(bootstrap.standard_error, (own - theirs).T)])


def position_bias(answers: pd.DataFrame, sides: tuple[float, float]) -> dict[str, float]:
    """What a judge did with the pairs that it answered in both orders.

    Args:
        answers: Its `value`, `pair`, `swapped` and `turned`, as `read_judged` gives them. Of
            several answers in one order, the first counts.
        sides: The values that prefer the first side and the second.

    Returns:
        The number of such pairs, and of those whose answer moved towards the side shown first, or
        second; and the two-sided sign test between these two.
    """
    given = answers[answers["value"].notna() & (answers["pair"] != "")]
    lead = (given["value"] == sides[0]).astype(int) - (given["value"] == sides[1])
    # A pair's ids may have opposite orders, so its answers are compared in the pair's one order.
    lead, swapped = lead.mask(given["turned"], -lead), given["swapped"] != given["turned"]
    both = lead.groupby([given["pair"], swapped]).first().unstack()
    both = both.reindex(columns=[False, True]).dropna()
    moved = both[False] - both[True]
    first, second = int((moved > 0).sum()), int((moved < 0).sum())
    p = sign_test(first, second)
    return {"both_orders": len(both), "to_first": first, "to_second": second, "position_p": p}


def first_side(
    bench: Bench, judge: FloatArray, sides: tuple[float, float], bootstrap: ClusterBootstrap
) -> dict[str, float]:
    """The first side's share of the judge's and the humans' choices, where both chose a side."""
    answers, ratings = judge[bench.text], bench.ratings.values
    rows = np.isin(answers, sides) & np.isin(ratings, sides)
    own, theirs = (bootstrap.mean(each == sides[0], rows) for each in (answers, ratings))
    excess = bootstrap.estimate(own - theirs).columns("first_excess")
    return {"first_share": own[0], "human_first_share": theirs[0], **excess}
