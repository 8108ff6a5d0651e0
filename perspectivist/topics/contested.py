"""Which texts are contested?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.errors import counted
from perspectivist.measures.texts.controversy import controversy
from perspectivist.measures.texts.examples import examples
from perspectivist.measures.texts.kinds import (
    FEWEST_VOTES,
    KINDS,
    LEANINGS,
    UNCLEAR,
    agreed_within,
    describe_texts,
    unclear_by_chance,
)
from perspectivist.reporting.blocks import (
    COUNT,
    Action,
    Block,
    Headline,
    Section,
    Table,
    Text,
    Urgency,
    section,
)
from perspectivist.runs.tables.panel import PANELS, TEXT_VOTES, TEXTS
from perspectivist.stats.seeds import generator
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Topic
from perspectivist.topics.panels import QUESTION_COLUMN, Panel, answer_over, panels_of
from perspectivist.topics.quotes import MOST_QUOTED, quoted

# A count is beyond chance by this many of its standard errors, and this share for the model's own.
_ERRORS, _SLACK = 2, 0.1


@dataclass(frozen=True)
class TextCounts:
    """How many texts are of each kind.

    Attributes:
        by_chance: How many would be unclear if all were equally clear; NaN if that is unknown.
    """

    agreed: int
    divided: int
    unclear: int
    too_few: int
    by_chance: float

    @classmethod
    def of(cls, panels: Sequence[Panel]) -> Self:
        """The stored counts of these panels together."""
        rows = [panel.row for panel in panels]
        agreed, divided, unclear, too_few = (sum(row[kind] for row in rows) for kind in KINDS)
        by_chance = sum(row["unclear_by_chance"] for row in rows if row[UNCLEAR])
        return cls(agreed, divided, unclear, too_few, by_chance)

    @property
    def known(self) -> int:
        """How many have enough ratings to tell."""
        return self.agreed + self.divided + self.unclear

    @property
    def beyond_chance(self) -> int:
        """How many more are unclear than chance would give, if clearly more are."""
        if self.unclear > (1 + _SLACK) * self.by_chance + _ERRORS * math.sqrt(self.by_chance + 1):
            return self.unclear - round(self.by_chance)
        return 0


class ContestedTexts(Topic):
    """Each text's votes, and whether they agree, divide along known lines or just differ."""

    name = "contested texts"
    tables = (PANELS, TEXTS, TEXT_VOTES)

    def measure(self, subject: Subject) -> Iterator[Output]:
        ratings, profiles = subject.ratings, subject.assessment.profiles
        is_counted, rng = subject.assessment.is_counted, generator(subject.seed, "unclear")
        texts = describe_texts(ratings, profiles, is_counted)
        row = {kind: np.count_nonzero(texts["kind"] == kind) for kind in KINDS}
        by_chance = unclear_by_chance(ratings, profiles, is_counted, rng)
        yield Rows.one(
            PANELS, {**row, "unclear_by_chance": by_chance, "agreed_within": agreed_within(ratings)}
        )
        spreads = controversy(pd.DataFrame({"item": ratings.texts.codes, "rating": ratings.values}))
        if not ratings.scale.has_order:
            spreads[["mean", "sd"]] = np.nan
        yield Rows(TEXTS, texts.join(spreads))
        yield Rows(TEXT_VOTES, examples(ratings, profiles, texts))

    def answer(self, run: Run) -> Iterator[Block]:
        panels, question = panels_of(run), "Which texts are contested?"
        return answer_over(question, panels, of_one, of_many, named=len(panels) > 1)

    def headlines(self, run: Run) -> Iterator[Headline]:
        panels = panels_of(run)
        counts = TextCounts.of(panels)
        if counts.known:
            detail = f"{counts.agreed:,} of {counts.known:,}"
            if len(panels) > 1:
                detail += ", once for each question"
            if any(panel.row["agreed_within"] for panel in panels):
                detail += "; near answers count"
            if any(len(panel.flagged) for panel in panels):
                detail += "; without the flagged"
            # Rounded down, so that only all of them make 100%.
            yield Headline("Texts agreed on", f"{100 * counts.agreed // counts.known}%", detail)

    def actions(self, run: Run) -> Iterator[Action]:
        counts = TextCounts.of(panels_of(run))
        if counts.beyond_chance:
            words = (
                f"The votes differ in no known pattern {counted(counts.unclear, 'time')}, some "
                f"{counts.beyond_chance:,} more than chance would give. Read the worst of them."
            )
            yield Action(Urgency.TEXTS, "Mend the guideline for unclear texts", words, "contested")

    def sections(self, run: Run) -> Iterator[Section]:
        panels = panels_of(run)
        if panels:
            yield from section("contested", "Contested texts", _contested(panels))


def of_one(panel: Panel) -> str:
    """How many of one panel's texts are of each kind."""
    lines = []
    if len(panel.factions):
        lines.append("factions")
    if (panel.people["leans"] != "").any():
        lines.append("their usual leanings")
    near = ""
    if panel.row["agreed_within"]:
        near = f"{panel.row['agreed_within']:g} of one another"
    return _kinds(TextCounts.of([panel]), " or ".join(lines), near)


def of_many(panels: Sequence[Panel]) -> str:
    """The same over many panels."""
    near = ""
    if any(panel.row["agreed_within"] for panel in panels):
        near = "a quarter of the scale"
    kinds = _kinds(TextCounts.of(panels), "factions or leanings", near)
    return f"Counting a text once for each question, {kinds}"


def _kinds(counts: TextCounts, lines: str, near: str) -> str:
    agreed, divided, unclear, too_few = (
        counts.agreed,
        counts.divided,
        counts.unclear,
        counts.too_few,
    )
    if not counts.known:
        return f"no text has {FEWEST_VOTES} ratings, so there are too few to tell."
    said = [f"the raters agree on {agreed:,} of {counted(counts.known, 'text')}."]
    if near:
        said.append(f"Near answers count: three in four ratings must lie within {near}.")
    if divided:
        said.append(f"On {divided:,} they divide along {lines}.")
    if unclear:
        said.append(f"On {unclear:,} they differ in no known pattern.")
        said.append(_chance(counts))
    if too_few:
        said.append(f"Another {too_few:,} have too few ratings to tell.")
    return " ".join(said)


def _chance(counts: TextCounts) -> str:
    """How many of the texts without a pattern the raters' own noise explains."""
    if math.isnan(counts.by_chance):
        return "The ratings cannot tell whether those are less clear than the rest."
    expected = (
        f"If all texts were equally clear, chance would give about {counts.by_chance:,.0f} such"
    )
    if not counts.beyond_chance:
        return f"{expected}, so that number is no sign of unclear texts."
    return f"{expected}, so some {counts.beyond_chance:,} of them may be unclear."


def _contested(panels: Sequence[Panel]) -> Iterator[Block]:
    yield Text(
        "A text is agreed if three in four of its votes are the same, or within a quarter of the "
        "scale. Otherwise it is divided if factions or leanings explain half of their variance, "
        "and unclear if not. A faction that dissents also makes it divided. A kind describes "
        "the votes: with few of them, a clear text often looks unclear by chance. "
        "texts.parquet has all.",
        "muted",
    )
    if len(panels) > 1:
        counts = pd.DataFrame([{**panel.row, "title": panel.title} for panel in panels])
        columns = QUESTION_COLUMN | {kind: (kind.capitalize(), COUNT) for kind in KINDS}
        columns |= {"unclear_by_chance": ("Unclear by chance", COUNT)}
        yield Table.picked("text-kinds", "Texts of each kind.", counts, columns)
    worst = lowest_alphas(panels)
    for n, panel in enumerate(panel for panel in panels if panel in worst):
        for kind in (LEANINGS, UNCLEAR):
            yield from quoted(panel, kind, n, fold=len(panels) > 1)
    if len(panels) > len(worst):
        yield Text(f"Texts are quoted for the {len(worst)} questions with the lowest α.", "muted")


def lowest_alphas(panels: Sequence[Panel]) -> list[Panel]:
    """The panels whose texts are quoted. One without an α comes last: NaN would upset a sort."""
    ranked = sorted(panels, key=lambda panel: np.nan_to_num(panel.row["alpha"], nan=np.inf))
    return ranked[:MOST_QUOTED]
