"""The answers about people: who is careless, who leans, and who sees things differently."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from perspectivist.errors import counted
from perspectivist.experiments.panel import wording
from perspectivist.experiments.panel.results import Panel
from perspectivist.people.flags import FLAGS, REVERSED, TOO_FEW
from perspectivist.reporting.blocks import Block, Points, person

UNKNOWN = f"there are {wording.TOO_LITTLE}."

_MOST_NAMED = 5


def _flag_counts(given: pd.Series, unit: str) -> str:
    counts = given.value_counts()
    judged, unknown = len(given) - counts.get(TOO_FEW, 0), counts.get(TOO_FEW, 0)
    if not judged:
        return UNKNOWN
    rest = f" For another {unknown:,} there are {wording.TOO_LITTLE}." * bool(unknown)
    if not (found := {flag: counts[flag] for flag in FLAGS if flag in counts}):
        return f"none of {counted(judged, unit)} shows constant, random or reversed answers.{rest}"
    kinds = ", ".join(f"{n:,} {flag}" for flag, n in found.items())
    together = " Several reversed raters could also share a view." * (found.get(REVERSED, 0) > 1)
    return (
        f"the work of {sum(found.values()):,} of {counted(judged, unit)} is worth a look "
        f"({kinds}). That is no proof: read their answers before you act.{together}{rest}"
    )


def flags(panel: Panel) -> str:
    """How many of one panel's annotators are flagged."""
    return _flag_counts(panel.people["flag"], "annotator")


def all_flags(panels: Sequence[Panel]) -> str:
    """How many annotators are flagged, over many panels."""
    given = pd.concat(each.people["flag"] for each in panels)
    return f"Over {len(panels)} questions, {_flag_counts(given, 'annotator–question pair')}"


def flagged(panels: Sequence[Panel]) -> Iterator[Block]:
    """The flagged annotators who gave most ratings, each with the evidence."""
    found: list[tuple[Panel, Any]] = [
        (each, who) for each in panels for who in each.flagged[:_MOST_NAMED].itertuples()
    ]
    found.sort(key=lambda pair: -pair[1].ratings)
    points = [
        f"{person(who.annotator)}{f', on “{each.title}”,' * (len(panels) > 1)} "
        f"{wording.evidence(each, who)}."
        for each, who in found[:_MOST_NAMED]
    ]
    if rest := sum(len(each.flagged) for each in panels) - len(points):
        points.append(f"{rest:,} more are in the report, and in annotator_profiles.parquet.")
    yield from [Points(points)] * bool(points)


def leanings(panel: Panel) -> str:
    """How many of one panel's annotators lean each way, and who leans most."""
    people, scale = panel.people.dropna(subset="leaning"), panel.scale
    if people.empty:
        return UNKNOWN
    sides = {side: people[people["leans"] == side] for side in ("higher", "lower")}
    everyone = counted(len(people), "annotator")
    if all(each.empty for each in sides.values()):
        return f"none of {everyone} clearly rates much higher or lower than the rest."
    counts, extremes = list[str](), list[str]()
    for (side, own), end in zip(sides.items(), (scale.high, scale.low), strict=True):
        if len(own):
            word, one = wording.direction(scale, side), len(own) == 1
            how = f"rate{'s' * one} {side}" if word == side else f"{'is' if one else 'are'} {word}"
            towards = f" (towards “{scale.word(end)}”)" * bool(scale.words)
            counts.append(f"{len(own):,} {f'of {everyone} ' * (not counts)}clearly {how}{towards}")
            who: Any = next(own.loc[[own["leaning"].abs().idxmax()]].itertuples())
            extremes.append(f"{person(who.annotator)} {wording.leaning(panel, who)}")
    return (
        f"{' and '.join(counts)}. Furthest from the typical annotator on the same texts, "
        f"{', and '.join(extremes)}."
    )


def all_leanings(panels: Sequence[Panel]) -> str:
    """In how many panels anyone leans."""
    shares = {
        each.title: (known["leans"] != "").mean()
        for each in panels
        if len(known := each.people.dropna(subset="leaning"))
    }
    if not shares:
        return UNKNOWN
    if not shares[most := max(shares, key=shares.__getitem__)]:
        return "Nobody clearly rates higher or lower than the rest."
    return (
        f"On {sum(map(bool, shares.values()))} of {len(shares)} questions some clearly rate "
        f"higher or lower than the rest. They are commonest on “{most}”: {shares[most]:.0%} of "
        "its annotators."
    )


def factions(panel: Panel) -> str:
    """Whether one panel has factions, and how sure that is."""
    about, sizes = panel.about, panel.factions
    if sizes.empty:
        if pd.isna(about["division_p"]):
            return "there are too few annotators or shared ratings to tell."
        return (
            "no factions were found: beyond their leanings and their noise, no group clearly parts "
            "from the rest on the same texts. A weak or small one could be missed."
        )
    *larger, last = (f"{each:,}" for each in sizes)
    said = f"there are {len(sizes)} factions, of {', '.join(larger)} and {last} annotators"
    unplaced = len(panel.people) - sizes.sum()
    said += f"; {unplaced:,} more cannot be placed." if unplaced else "."
    if about["are_opposed"]:
        return said + (
            " The answers of one fall as the other's rise. That may be a view, or a scale that "
            "several people read backwards."
        )
    return said + (
        " They part on the same texts, so this is a difference of view and not noise. Once texts "
        f"and leanings are allowed for, ratings correlate {about['division_strength']:.2f} more "
        f"within a side than across (95% interval {about['division_low']:z.2f} to "
        f"{about['division_high']:.2f})."
    )


def all_factions(panels: Sequence[Panel]) -> str:
    """Which of many panels have factions."""
    split = [f"“{each.title}”" for each in panels if len(each.factions)]
    unknown = sum(pd.isna(each.about["division_p"]) and each.factions.empty for each in panels)
    rest = f" On {unknown} there are {wording.TOO_LITTLE}." * bool(unknown)
    if not split:
        return UNKNOWN if unknown == len(panels) else f"No factions were found.{rest}"
    more = f" and {len(split) - _MOST_NAMED} more" * (len(split) > _MOST_NAMED)
    return (
        f"Factions were found on {len(split)} of {len(panels)} questions: "
        f"{', '.join(split[:_MOST_NAMED])}{more}. Chance alone gives them on up to one question in "
        f"20.{rest}"
    )
