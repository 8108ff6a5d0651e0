"""One question's tables of bias, conformity and agreement in pairs and with oneself."""

from collections.abc import Generator, Iterator

import numpy as np
import pandas as pd

from perspectivist.measures.agreement import most_pairs, pair_agreement
from perspectivist.measures.annotators import consistency
from perspectivist.measures.annotators.bias import biases
from perspectivist.measures.responses import Responses
from perspectivist.measures.screening import Silence, p_of_offsets
from perspectivist.measures.texts.controversy import conformity, controversy
from perspectivist.reporting import silences
from perspectivist.runs.tables import habits as schemas
from perspectivist.stats.significance import correlation
from perspectivist.study.outputs import Note, Output, Rows

_MOST_PAIRS = 20_000_000
_NO_ORDER = (
    "The labels are categories without an order, so means, leanings, Human Bias, conformity, τ, "
    "Back Saturation and traits were left out. If they have an order, give it with --labels."
)


def habits_of(answers: Responses, silence: Silence | None) -> Iterator[Output]:
    """Yield the rows of every table of `Habits`, but for each annotator's `overall_bias`."""
    ratings, rows, has_order = answers.ratings, answers.decided, answers.scale.has_order
    has_people = not ratings.origin.positional
    if has_people and not has_order:
        yield Note(_NO_ORDER)

    shares = answers.current[["rating"]].isna().set_axis(["no_decision_share"], axis=1)
    if has_people and has_order:
        shares["zero_share"] = answers.current["rating"] == answers.scale.low
    people = _by_person(answers).join(
        shares.groupby(answers.current["annotator"]).mean(), how="right"
    )
    saturation = consistency.back_saturation(
        answers.every.assign(rating=answers.amounts(answers.every))
    )
    repeats = consistency.repeat_pairs(answers, saturation)
    yield from _on_repeats(answers, repeats, saturation)
    agreeing = consistency.agreements(repeats, answers).add_prefix("self_")
    by_person = agreeing.groupby(repeats["annotator"])
    people = people.join(by_person.mean().assign(repeats=by_person.size()))
    yield Rows(schemas.HABITS, people.fillna({"n_ratings": 0, "repeats": 0}).reset_index())
    constant = int((people["sd"] == 0).sum())
    if constant:
        yield Note(f"Annotators who gave one rating throughout have no τ: {constant:,}.")

    over_pairs = dict.fromkeys(["kappa", "kappa_binarised", "tau", "tau_bias_gap"], np.nan)
    if has_people:
        over_pairs |= yield from _pairs(answers, people)
    amounts, texts = answers.amounts(rows), controversy(rows)
    bias_p = np.nan
    if has_people and has_order:
        bias_p = p_of_offsets(ratings.values, ratings.annotators, ratings.texts)
    question = {
        "ratings": len(rows),
        "texts": len(texts),
        "annotators": len(people),
        "threshold": answers.threshold if has_order else np.nan,
        "repeats": len(repeats),
        "saturation_change": correlation(repeats["change"], repeats["saturation_change"])[0],
        "mean": amounts.mean(),
        "sd": amounts.std(),
        "bias_p": bias_p,
        "controversy": texts["controversy"].mean(),
        "nothing_to_tell": silences.reason(silence),
    }
    yield Rows.one(
        schemas.QUESTIONS, {**question, **agreeing.mean(), **shares.mean(), **over_pairs}
    )


def _by_person(answers: Responses) -> pd.DataFrame:
    rows = answers.decided
    amounts = answers.amounts(rows).groupby(rows["annotator"])
    people = pd.DataFrame(
        {"n_ratings": amounts.size(), "mean": amounts.mean(), "sd": amounts.std()}
    )
    if answers.ratings.origin.positional:
        return people.assign(mean=np.nan, sd=np.nan, human_bias=np.nan)
    if answers.scale.has_order:
        return people.join([biases(rows), conformity(rows)])
    return people.assign(human_bias=np.nan)


def _pairs(answers: Responses, people: pd.DataFrame) -> Generator[Output, None, dict[str, float]]:
    """Yield each pair's agreement, and return the means for `QUESTIONS`."""
    size = most_pairs(answers.current)
    if size == 0:
        yield Note(
            "No pair of annotators shares a text. α, κ and τ need that, and every bias is 0."
        )
        return {}
    if size > _MOST_PAIRS:
        yield Note(
            f"κ and τ were left out: up to {size:,} pairs of annotators share a text, and the "
            f"limit is {_MOST_PAIRS:,}. Read fewer annotators, with --where."
        )
        return {}
    pairs = pair_agreement(answers.current, answers.threshold)
    measures = ["kappa", "kappa_binarised", "tau"]
    if not answers.scale.has_order:
        pairs, measures = pairs.assign(kappa_binarised=np.nan, tau=np.nan), ["kappa"]
    bias = people["human_bias"].to_numpy()
    gap = np.abs(bias[pairs["first"].cat.codes] - bias[pairs["second"].cat.codes])
    yield Rows(schemas.PAIRS, pairs.assign(bias_gap=gap))
    apart = len(people) * (len(people) - 1) // 2 - len(pairs)
    if apart:
        yield Note(f"Pairs of annotators without a shared text are left out: {apart:,}.")
    if pairs[measures].isna().any(axis=None):
        yield Note(
            "κ or τ is undefined for some pairs, whose shared ratings do not vary. Means leave "
            "them out, and questions.parquet counts them."
        )
    undefined = pairs[measures].isna().sum().add_suffix("_undefined")
    with_bias = correlation(pairs["tau"], pd.Series(gap))[0]
    return {**pairs[measures].mean(), "tau_bias_gap": with_bias, "pairs": len(pairs), **undefined}


def _on_repeats(
    answers: Responses, repeats: pd.DataFrame, saturation: "pd.Series[float]"
) -> Iterator[Output]:
    rows = answers.every[["item", "annotator", "rating"]]
    known = rows.assign(back_saturation=saturation).dropna(subset="back_saturation")
    by_day = consistency.changes_by_day(repeats)
    yield Rows(schemas.REPEATS, repeats)
    yield Rows(schemas.BACK_SATURATION, known)
    yield Rows(schemas.REPEATS_BY_DAY, by_day)
    yield Rows(schemas.REPEATS_BY_SATURATION, consistency.changes_by_saturation(repeats))
    if repeats.empty:
        yield Note("Agreement with oneself was left out. It needs texts rated twice by one person.")
    elif by_day.empty and answers.scale.has_order:
        yield Note("Changes by day were left out. They need dates: see --time.")
    if known.empty and answers.scale.has_order:
        yield Note(
            "Back Saturation was left out. It needs six ratings in a row by one person, each with "
            "a time or a position of its own: see --time."
        )
