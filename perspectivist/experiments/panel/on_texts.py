"""The answer to which texts are contested."""

import math
from collections.abc import Sequence

import pandas as pd

from perspectivist.errors import counted
from perspectivist.experiments.panel.results import Panel
from perspectivist.people.flags import TOO_FEW
from perspectivist.people.texts import (
    AGREED,
    BY_CHANCE,
    DIVIDED,
    FEWEST_VOTES,
    KINDS,
    UNCLEAR,
    WITHIN,
)

# A count is beyond chance by this many of its standard errors, and this share for the model's own.
_ERRORS, _SLACK = 2, 0.1


def of_one(panel: Panel) -> str:
    """How many of one panel's texts are of each kind."""
    lines = []
    if len(panel.factions):
        lines.append("factions")
    if (panel.people["leans"] != "").any():
        lines.append("their usual leanings")
    near = ""
    if _reach(panel):
        near = f"{_reach(panel):g} of one another"
    return _kinds(_counts(panel), " or ".join(lines), near)


def of_many(panels: Sequence[Panel]) -> str:
    """The same over many panels."""
    counts = pd.DataFrame([_counts(each) for each in panels]).sum(skipna=False)
    near = ""
    if any(map(_reach, panels)):
        near = "a quarter of the scale"
    return f"Counting a text once for each question, {_kinds(counts, 'factions or leanings', near)}"


def _reach(panel: Panel) -> float:
    """How far apart agreeing votes may lie. An earlier release's table does not say."""
    return float(panel.about.get(WITHIN, 0))


def _counts(panel: Panel) -> "pd.Series[float]":
    counts = panel.about.reindex([*KINDS, BY_CHANCE]).astype(float)
    if not counts[UNCLEAR]:
        counts[BY_CHANCE] = 0
    return counts


def _kinds(counts: "pd.Series[float]", lines: str, near: str) -> str:
    agreed, divided, unclear, too_few = (
        int(counts[k]) for k in (AGREED, DIVIDED, UNCLEAR, TOO_FEW)
    )
    known = agreed + divided + unclear
    if not known:
        return f"no text has {FEWEST_VOTES} ratings, so there are too few to tell."
    said = [f"the raters agree on {agreed:,} of {counted(known, 'text')}."]
    if near:
        said.append(f"Near answers count: three in four ratings must lie within {near}.")
    if divided:
        said.append(f"On {divided:,} they divide along {lines}.")
    if unclear:
        said.append(f"On {unclear:,} they differ in no known pattern.")
        said.append(_chance(unclear, counts[BY_CHANCE]))
    if too_few:
        said.append(f"Another {too_few:,} have too few ratings to tell.")
    return " ".join(said)


def _chance(unclear: int, by_chance: float) -> str:
    """How many of the texts without a pattern the raters' own noise explains."""
    if math.isnan(by_chance):
        return "The ratings cannot tell whether those are less clear than the rest."
    expected = f"If all texts were equally clear, chance would give about {by_chance:,.0f} such"
    if unclear <= (1 + _SLACK) * by_chance + _ERRORS * math.sqrt(by_chance + 1):
        return f"{expected}, so that number is no sign of unclear texts."
    return f"{expected}, so some {unclear - round(by_chance):,} of them may be unclear."
