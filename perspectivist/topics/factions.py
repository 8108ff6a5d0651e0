"""Do some see things differently?"""

from collections.abc import Iterator, Sequence

import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.annotators.faction_traits import faction_traits
from perspectivist.measures.annotators.factions import holds
from perspectivist.measures.annotators.sides import Division
from perspectivist.measures.texts.kinds import FACTIONS
from perspectivist.reporting.blocks import (
    Action,
    Block,
    Headline,
    Points,
    Section,
    Text,
    Urgency,
    person,
    section,
)
from perspectivist.reporting.numbers import interval
from perspectivist.runs.tables.panel import FACTION_TRAITS, PANELS
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.significance import LEVEL
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Topic
from perspectivist.topics.panels import (
    MOST_SPELT_OUT,
    TOO_LITTLE,
    UNKNOWN,
    Panel,
    answer_over,
    first_few,
    panels_of,
    why_unknown,
    with_people,
)
from perspectivist.topics.quotes import MOST_QUOTED, quoted

_MOST_LISTED, _MOST_NAMED = 5, 6


class Factions(Topic):
    """Blocs who part from the rest on the same texts. `Flags` stores who is in which."""

    name = "factions"
    tables = (PANELS, FACTION_TRAITS)

    def measure(self, subject: Subject) -> Iterator[Output]:
        factions, profiles = subject.assessment.factions, subject.assessment.profiles
        row = factions.division.strength.columns("division_strength", "division")
        row |= {"division_p": factions.division.p, "are_opposed": factions.are_opposed}
        yield Rows.one(PANELS, row)
        yield Rows(FACTION_TRAITS, faction_traits(subject.ratings, profiles, subject.min_group))

    def answer(self, run: Run) -> Iterator[Block]:
        every = panels_of(run)
        panels, question = with_people(every), "Do some see things differently?"
        yield from answer_over(question, panels, of_one, of_many, named=len(every) > 1)
        if len(panels) == 1 and len(panels[0].factions):
            yield Points(members(panels[0]))

    def headlines(self, run: Run) -> Iterator[Headline]:
        panels = with_people(panels_of(run))
        split = [panel for panel in panels if len(panel.factions)]
        if len(panels) == 1 and split:
            yield Headline("Factions", f"{len(split[0].factions)}", _sizes(split[0]))
        elif split:
            yield Headline("Questions with factions", f"{len(split)} of {len(panels)}")
        elif len(panels) == 1 and holds(division_of(panels[0]), LEVEL):
            yield Headline("Factions", "Perhaps", "too faint to place anyone")
        elif any(pd.notna(division_of(panel).p) for panel in panels):
            yield Headline("Factions", "None found")

    def actions(self, run: Run) -> Iterator[Action]:
        panels = with_people(panels_of(run))
        split = [panel for panel in panels if len(panel.factions)]
        if len(split) <= LEVEL * len(panels):
            return
        title = "Decide whose view the labels should hold"
        words = "One label would hide a view, so consider training on the shares of the votes."
        if all(panel.row["are_opposed"] for panel in split):
            title = "Ask whether some read the scale backwards"
            words = "The answers of one fall as the other's rise. That may also be a view."
        found = f"There are factions {_sizes(split[0])}."
        if len(panels) > 1:
            names = first_few([f"“{panel.title}”" for panel in split], 2)
            found = f"There are factions on {names}, of {len(panels)} questions."
        yield Action(Urgency.VIEWS, title, f"{found} {words}", "factions")

    def sections(self, run: Run) -> Iterator[Section]:
        blocks = _factions(with_people(panels_of(run)))
        return section("factions", "Who sees things differently", blocks)

    def method(self, run: Run) -> Method | None:
        if not with_people(panels_of(run)):
            return None
        return Method(
            "Factions were kept if the model's residuals were more alike within each side than "
            "across, on held-out texts if the residuals had chosen the sides, or if an eighth of "
            "the panel opposed the rest."
        )


def division_of(panel: Panel) -> Division:
    """A panel's stored test of its strongest division."""
    return Division(
        Estimate.in_row(panel.row, "division_strength", "division"), panel.row["division_p"]
    )


def of_one(panel: Panel) -> str:
    """Whether one panel has factions, and how sure that is."""
    division, sizes = division_of(panel), panel.factions
    if sizes.empty:
        if pd.isna(division.p):
            return why_unknown(
                panel.people, "there are too few annotators or shared ratings to tell."
            )
        if holds(division, LEVEL):
            return (
                "no factions were found, but there are signs of a division: ratings correlate "
                f"{division.strength.value:.2f} more within a side than across "
                f"({interval(division.strength)}). That is too faint to place anyone, so with "
                "other ratings factions may come and go."
            )
        return (
            "no factions were found: beyond their leanings and their noise, no group clearly parts "
            "from the rest on the same texts. A weak or small one could be missed."
        )
    said = f"there are {len(sizes)} factions, {_sizes(panel)}"
    unplaced = len(panel.people) - sizes.sum()
    if unplaced:
        said += f"; {unplaced:,} more cannot be placed"
    if panel.row["are_opposed"]:
        return (
            f"{said}. The answers of one fall as the other's rise. That may be a view, or a scale "
            "that several people read backwards."
        )
    return (
        f"{said}. They part on the same texts, so this is a difference of view and not noise. Once "
        f"texts and leanings are allowed for, ratings correlate {division.strength.value:.2f} "
        f"more within a side than across ({interval(division.strength)})."
    )


def _sizes(panel: Panel) -> str:
    *larger, last = (f"{size:,}" for size in panel.factions)
    return f"of {', '.join(larger)} and {last} annotators"


def of_many(panels: Sequence[Panel]) -> str:
    """Which of many panels have factions."""
    split = [f"“{panel.title}”" for panel in panels if len(panel.factions)]
    unknown = sum(pd.isna(division_of(panel).p) and panel.factions.empty for panel in panels)
    if unknown == len(panels):
        return UNKNOWN
    said = "No factions were found."
    if split:
        said = (
            f"Factions were found on {len(split)} of {len(panels)} questions: "
            f"{first_few(split, _MOST_LISTED)}. Chance alone gives them on up to one "
            "question in 20."
        )
    if unknown:
        said += f" On {counted(unknown, 'question')} there are {TOO_LITTLE}."
    return said


def members(panel: Panel) -> list[str]:
    """Who is in each faction, how surely, and what marks them."""
    return [_faction(panel, int(number)) for number in panel.factions.index]


def _faction(panel: Panel, number: int) -> str:
    people = panel.people[panel.people["faction"] == number]
    named = people.sort_values("ratings", ascending=False, kind="stable")["annotator"]
    said = (
        f"Faction {number} has {counted(len(people), 'annotator')}: "
        f"{first_few([*map(person, named)], _MOST_NAMED)}. "
        "Each belongs with a probability of at least "
        f"{min(people['faction_confidence'].min(), 0.99):.0%}."
    )
    if people["leaning"].notna().any():
        low, high = people["leaning"].min(), people["leaning"].max()
        said += f" Their leanings run from {low:+z.2f} to {high:+z.2f}."
    for trait in panel.traits.itertuples():
        if trait.faction == number:
            said += (
                f" “{trait.attribute}” is “{trait.level}” for {trait.share:.0%} of them, against "
                f"{trait.others:.0%} of the others (p = {trait.p:.2g}, adjusted)."
            )
    return said


def _factions(panels: Sequence[Panel]) -> Iterator[Block]:
    split = [panel for panel in panels if len(panel.factions)]
    for n, panel in enumerate(split[:MOST_QUOTED]):
        if len(panels) > 1:
            yield Text(panel.title, "heading")
        yield Points(members(panel))
        yield from quoted(panel, FACTIONS, n, fold=len(split) > MOST_SPELT_OUT)
    if len(split) > MOST_QUOTED:
        yield Text(
            "The factions of the other questions are in annotator_profiles.parquet.", "muted"
        )
