"""How does each annotator rate? The measures of Mieleszczenko-Kowszewicz et al. (2023)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from perspectivist.errors import counted
from perspectivist.reporting.blocks import Block, Section, answered
from perspectivist.reporting.provenance import PERSPECTIVES
from perspectivist.runs.tables import habits as schemas
from perspectivist.study.outputs import Output, Rows
from perspectivist.study.result import Run, table_of
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Need, Topic
from perspectivist.topics.habits.measuring import habits_of
from perspectivist.topics.habits.sections import habit_sections


@dataclass(frozen=True)
class Habits(Topic):
    """Human Bias, conformity, and agreement in pairs and with oneself.

    Attributes:
        threshold: Ratings above it count as yes, where a measure needs yes or no.
    """

    name = "habits"
    needs = (Need.ANNOTATIONS,)
    tables = (
        schemas.QUESTIONS,
        schemas.HABITS,
        schemas.PAIRS,
        schemas.REPEATS,
        schemas.REPEATS_BY_DAY,
        schemas.REPEATS_BY_SATURATION,
        schemas.BACK_SATURATION,
    )
    compares_datasets = True

    threshold: float | None = None

    def measure(self, subject: Subject) -> Iterator[Output]:
        return habits_of(subject.responses(self.threshold), subject.silence)

    def measure_all(self, subjects: Sequence[Subject]) -> Iterator[Output]:
        parts = []
        for output in super().measure_all(subjects):
            if isinstance(output, Rows) and output.schema is schemas.HABITS:
                parts.append(output.rows)
            else:
                yield output
        people = pd.concat(parts, ignore_index=True)
        overall = people.groupby("annotator")["human_bias"].transform("mean")
        yield Rows(schemas.HABITS, people.assign(overall_bias=overall))

    def answer(self, run: Run) -> Iterator[Block]:
        questions = table_of(run, schemas.QUESTIONS)
        repeats = questions["repeats"].sum()
        if repeats:
            same = (questions["self_strict"] * questions["repeats"]).sum() / repeats
            said = (
                f"Of {counted(repeats, 'repeated rating')}, {same:.0%} are the same as the first."
            )
            yield from answered({"Do they agree with themselves?": said})

    def sections(self, run: Run) -> Iterator[Section]:
        return habit_sections(run)

    def method(self, run: Run) -> Method:
        return Method(
            "We compared each pair of annotators by Cohen's κ and Kendall's τ-b on their shared "
            "texts. Following Mieleszczenko-Kowszewicz et al. (2023), an annotator's Human Bias is "
            "the mean z-score of their ratings among each text's ratings, and a text's controversy "
            "is the entropy of its ratings.",
            (PERSPECTIVES,),
        )
