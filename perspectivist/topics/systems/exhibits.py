"""The figures and tables of the rankings."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.measures.systems.sources import JUDGE
from perspectivist.readers.systems import HUMANS
from perspectivist.reporting.blocks import (
    COUNT,
    SHARE,
    Block,
    Plot,
    Roster,
    Section,
    Table,
    section,
)
from perspectivist.reporting.charts import Forest
from perspectivist.reporting.numbers import NOTHING, bounds, in_cell
from perspectivist.stats.estimate import Estimate
from perspectivist.topics.systems.results import Ranking

_MOST_LEADERS = 10
_STRENGTH = "A score is the odds of beating an average system."
_MEAN = "A score is the mean rating."
_ADJUSTED = "A score is the mean rating, adjusted where systems were rated on different prompts."


def picture(ranking: Ranking) -> Plot:
    """The humans' first few systems."""
    rows = ranking.largest_set.head(_MOST_LEADERS)
    figures = rows[["score", "low", "high"]].to_numpy(copy=True)
    caption = f"{_about_leaders(ranking)} Lines are 95% intervals."
    if ranking.are_pairs:
        # An end that the data leave open cannot be drawn.
        figures[(rows["separation"] != "").to_numpy(), 1:] = np.nan
        chart = Forest([*rows["system"]], {"Score": figures}, mark=1.0, ratios=True)
    else:
        chart = Forest([*rows["system"]], {"Mean rating": figures}, mark=None)
    return Plot("leaders", caption, chart)


def leaders(ranking: Ranking) -> Table:
    """The same as a table."""
    rows = ranking.largest_set.head(_MOST_LEADERS)
    return _leaderboard("leaders", f"{_about_leaders(ranking)} Ranges are 95% intervals.", rows)


def sections(rankings: Sequence[Ranking]) -> Iterator[Section]:
    """The whole ranking, the other sources, and the biases."""
    yield from section("ranking", "The ranking", map(_by_humans, rankings))
    others = (block for ranking in rankings for block in _by_others(ranking))
    yield from section("sources", "By whose judgement", others)
    yield from section("biases", "Position and length", map(_biases, rankings))


def _about_leaders(ranking: Ranking) -> str:
    count = len(ranking.largest_set)
    which = f"The first {_MOST_LEADERS} of {count:,}" if count > _MOST_LEADERS else f"All {count}"
    where = " of the largest linked set" if ranking.sets > 1 else ""
    return ranking.on(f"{which} systems{where}, by the humans. {_meaning(ranking)}")


def _meaning(ranking: Ranking) -> str:
    if ranking.are_pairs:
        return _STRENGTH
    return _ADJUSTED if ranking.is_adjusted else _MEAN


def _by_humans(ranking: Ranking) -> Roster:
    caption = ranking.on(f"By the humans. {_meaning(ranking)} Ranges are 95% intervals.")
    return Roster(_leaderboard(f"ranking-{ranking.number}", caption, ranking.by_humans))


def _leaderboard(name: str, caption: str, rows: pd.DataFrame, folded: str = "") -> Table:
    records = rows.to_dict("records")
    shown = rows.assign(
        ranks=[_ranks(row) for row in records], range=[_range(row) for row in records]
    )
    columns = {"system": ("System", "")}
    if rows["linked_set"].nunique() > 1:
        columns["linked_set"] = ("Set", COUNT)
    columns |= {"rank": ("Rank", COUNT), "ranks": ("Could be", ""), "score": ("Score", ".2f")}
    columns["range"] = ("Range", "")
    if (rows["separation"] != "").any():
        columns["separation"] = ("Note", "")
    return Table.picked(name, caption, shown, columns, folded)


def _ranks(row: dict[Any, Any]) -> str:
    best, worst = row["rank_low"], row["rank_high"]
    return str(best) if best == worst else f"{best} to {worst}"


def _range(row: dict[Any, Any]) -> str:
    score = Estimate(row["score"], row["low"], row["high"])
    if score.high == np.inf:
        return f"{score.low:.2f} or more"
    return bounds(score) if score.has_interval else NOTHING


def _by_others(ranking: Ranking) -> Iterator[Block]:
    number, moves = ranking.number, ranking.moves
    compared = ranking.compared.reset_index()
    moved = compared["source"].map(moves["source"].value_counts()).fillna(0)
    yield Table.picked(
        f"sources-{number}",
        ranking.on(
            "Each source beside those that it is compared with. Chance alone changes the order of "
            f"close systems, so only the last column is a finding.{ranking.group_caption}"
        ),
        compared.assign(moved=moved.where(compared["tested"] > 0)),
        {
            "source": ("Source", ""),
            "compared_with": ("Beside", ""),
            "same_order": ("Pairs of systems in the same order", SHARE),
            "moved": ("Systems clearly moved", COUNT),
        },
    )
    yield Table.picked(
        f"moves-{number}",
        ranking.on("The systems that clearly move, ranked among those that both sources link."),
        moves,
        {
            "system": ("System", ""),
            "source": ("Source", ""),
            "reference_rank": ("From rank", COUNT),
            "rank": ("To rank", COUNT),
            "rival": ("Swaps places with", ""),
        },
    )
    others = ranking.systems[ranking.systems["source"] != HUMANS].groupby("source", sort=False)
    for place, (source, rows) in enumerate(others, 1):
        caption = ranking.on(f"By {source}. {_meaning(ranking)} Ranges are 95% intervals.")
        folded = ranking.on(f"The ranking by {source}")
        yield _leaderboard(f"ranking-{number}-{place}", caption, rows, folded)


def _biases(ranking: Ranking) -> Table:
    if ranking.are_pairs:
        about = "The share of wins that goes to the side shown first, or to the longer one."
        spec, excess = ".1%", "+.1%"
    else:
        about = "The change in the rating when an output is twice as long."
        spec, excess = "+.2f", "+.2f"
    rows = [
        (
            row["source"],
            row["bias"],
            in_cell(ranking.bias(row, "adjusted"), spec),
            in_cell(ranking.bias(row, "raw"), spec),
            in_cell(Estimate.in_row(row, "excess"), excess),
        )
        for row in ranking.biases.to_dict("records")
    ]
    headings = ["Source", "Bias", "Systems held equal", "As observed"]
    if (ranking.sources["kind"] == JUDGE).any():
        headings.append("Beyond the humans")
    return Table.of(
        f"biases-{ranking.number}",
        ranking.on(f"{about} In brackets, 95% intervals. The scores are not adjusted for these."),
        dict.fromkeys(headings, ""),
        [row[: len(headings)] for row in rows],
    )
