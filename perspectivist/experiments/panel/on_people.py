"""The answers about people: who is careless, who leans, and who sees things differently."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from perspectivist.errors import counted
from perspectivist.experiments.panel import wording
from perspectivist.experiments.panel.results import Panel
from perspectivist.experiments.panel.wording import TOO_LITTLE, UNKNOWN
from perspectivist.people.evidence.dependence import FEWEST_SHARED
from perspectivist.people.flags import FLAGS, REVERSED, TOO_FEW
from perspectivist.reporting.blocks import Block, Points, person

_MOST_NAMED = 5


def _unknown(people: pd.DataFrame, otherwise: str = UNKNOWN) -> str:
    """Why nothing is said of the people in these profiles."""
    if people["ratings"].median() < FEWEST_SHARED:
        return "there are too few ratings per person to tell."
    return otherwise


def _flag_counts(people: pd.DataFrame, unit: str) -> str:
    counts = people["flag"].value_counts()
    unknown = counts.get(TOO_FEW, 0)
    judged = len(people) - unknown
    if not judged:
        return _unknown(people)
    found = {flag: counts[flag] for flag in FLAGS if flag in counts}
    if found:
        kinds = ", ".join(f"{count:,} {flag}" for flag, count in found.items())
        said = [
            f"the work of {sum(found.values()):,} of {counted(judged, unit)} is worth a look "
            f"({kinds}). That is no proof: read their answers before you act."
        ]
    elif judged == 1:
        said = [
            f"only one {unit} can be checked, and shows no sign of constant, random, reversed or "
            "copied answers."
        ]
    else:
        said = [
            f"none of {counted(judged, unit)} shows constant, random, reversed or copied answers."
        ]
    if found.get(REVERSED, 0) > 1:
        said.append("Several reversed raters could also share a view.")
    if unknown:
        said.append(f"For another {unknown:,} there are {TOO_LITTLE}.")
    return " ".join(said)


def flags(panel: Panel) -> str:
    """How many of one panel's annotators are flagged."""
    return _flag_counts(panel.people, "annotator")


def all_flags(panels: Sequence[Panel]) -> str:
    """How many annotators are flagged, over many panels."""
    people = pd.concat(each.people[["flag", "ratings"]] for each in panels)
    return f"Over {len(panels)} questions, {_flag_counts(people, 'annotator–question pair')}"


def flagged(panels: Sequence[Panel]) -> Iterator[Block]:
    """The flagged annotators who gave most ratings, each with the evidence."""
    found: list[tuple[Panel, Any]] = [
        (each, who) for each in panels for who in each.flagged[:_MOST_NAMED].itertuples()
    ]
    found.sort(key=lambda pair: -pair[1].ratings)
    points = []
    for panel, who in found[:_MOST_NAMED]:
        subject = person(who.annotator)
        if len(panels) > 1:
            subject += f", on “{panel.title}”,"
        points.append(f"{subject} {wording.evidence(panel, who)}.")
    rest = sum(len(each.flagged) for each in panels) - len(points)
    if rest:
        points.append(f"{rest:,} more are in the report, and in annotator_profiles.parquet.")
    if points:
        yield Points(points)


def leanings(panel: Panel) -> str:
    """How many of one panel's annotators lean each way, and who leans most."""
    people, scale = panel.people.dropna(subset="leaning"), panel.scale
    if len(people) < 2:
        return _unknown(panel.people)
    everyone = counted(len(people), "annotator")
    counts, extremes = list[str](), list[str]()
    for side, end in (("higher", scale.high), ("lower", scale.low)):
        own = people[people["leans"] == side]
        if own.empty:
            continue
        count = f"{len(own):,}"
        if not counts:
            count += f" of {everyone}"
        count += f" clearly {_leaning_verb(panel, side, len(own))}"
        if scale.words:
            count += f" (towards “{scale.word(end)}”)"
        counts.append(count)
        who: Any = next(own.loc[[own["leaning"].abs().idxmax()]].itertuples())
        extremes.append(f"{person(who.annotator)} {wording.leaning(panel, who)}")
    if not counts:
        return f"none of {everyone} clearly rates much higher or lower than the rest."
    return (
        f"{' and '.join(counts)}. Furthest from the typical annotator on the same texts, "
        f"{', and '.join(extremes)}."
    )


def _leaning_verb(panel: Panel, side: str, people: int) -> str:
    word = wording.direction(panel.scale, side)
    singular, plural = f"is {word}", f"are {word}"
    if word == side:
        singular, plural = f"rates {side}", f"rate {side}"
    if people == 1:
        return singular
    return plural


def all_leanings(panels: Sequence[Panel]) -> str:
    """In how many panels anyone leans."""
    known = {each.title: each.people.dropna(subset="leaning") for each in panels}
    shares = {title: (own["leans"] != "").mean() for title, own in known.items() if len(own)}
    if not shares:
        return UNKNOWN
    most = max(shares, key=shares.__getitem__)
    if not shares[most]:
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
            return _unknown(panel.people, "there are too few annotators or shared ratings to tell.")
        return (
            "no factions were found: beyond their leanings and their noise, no group clearly parts "
            "from the rest on the same texts. A weak or small one could be missed."
        )
    *larger, last = (f"{each:,}" for each in sizes)
    said = f"there are {len(sizes)} factions, of {', '.join(larger)} and {last} annotators"
    unplaced = len(panel.people) - sizes.sum()
    if unplaced:
        said += f"; {unplaced:,} more cannot be placed"
    if about["are_opposed"]:
        return (
            f"{said}. The answers of one fall as the other's rise. That may be a view, or a scale "
            "that several people read backwards."
        )
    return (
        f"{said}. They part on the same texts, so this is a difference of view and not noise. Once "
        f"texts and leanings are allowed for, ratings correlate {about['division_strength']:.2f} "
        f"more within a side than across (95% interval {about['division_low']:z.2f} to "
        f"{about['division_high']:.2f})."
    )


def all_factions(panels: Sequence[Panel]) -> str:
    """Which of many panels have factions."""
    split = [f"“{each.title}”" for each in panels if len(each.factions)]
    unknown = sum(pd.isna(each.about["division_p"]) and each.factions.empty for each in panels)
    if unknown == len(panels):
        return UNKNOWN
    said = "No factions were found."
    if split:
        said = (
            f"Factions were found on {len(split)} of {len(panels)} questions: "
            f"{wording.first_few(split, _MOST_NAMED)}. Chance alone gives them on up to one "
            "question in 20."
        )
    if unknown:
        said += f" On {unknown} there are {TOO_LITTLE}."
    return said
