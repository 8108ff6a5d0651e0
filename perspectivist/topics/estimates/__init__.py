"""What would the panel say of all the texts, and not only of those that it rated?"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from perspectivist.errors import listing, quote
from perspectivist.measures.estimates import population
from perspectivist.measures.estimates.quantities import leading_quantity
from perspectivist.measures.estimates.question import ALL, Question
from perspectivist.readers.judges.texts import Texts
from perspectivist.reporting.blocks import Action, Block, Headline, Section, section
from perspectivist.runs.tables.estimates import CHECKS, ESTIMATES, SAMPLES, TABLES
from perspectivist.study.outputs import Note, Output, Rows
from perspectivist.study.result import Run
from perspectivist.study.subject import Subject
from perspectivist.study.topic import Method, Need, Topic
from perspectivist.topics.estimates import findings, report
from perspectivist.topics.estimates.question import question_of
from perspectivist.topics.estimates.results import results_of

_METHOD = Method(
    "We estimated what the panel would say of all the texts by prediction-powered inference "
    "(Angelopoulos et al., 2023): the mean over the rated texts, plus the difference between the "
    "judges' answers on all texts and on those, weighted by a ridge regression. Intervals are "
    "Student's, from cross-validated residuals. They allow for the finite number of texts, for "
    "skewness and for rated texts that bunch in clusters, and hold for these annotators. We "
    "compared the rated texts with all on the judges' answers, any slices and the sizes of any "
    "clusters, with Holm's correction at 0.01.",
    (
        "Angelopoulos, Duchi and Zrnic (2023), PPI++: Efficient Prediction-Powered Inference, "
        "arXiv 2311.01453",
    ),
)


@dataclass(frozen=True, eq=False)
class Estimates(Topic):
    """The panel's mean and shares over all texts, corrected by the judges' answers.

    Attributes:
        answers, texts: As in `Judged`.
        by: The column of `Texts.columns` whose values are the slices.
    """

    name = "estimates"
    # A run folder does not hold the judges' answers.
    needs = (Need.ANNOTATIONS,)
    tables = TABLES

    answers: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    texts: Mapping[str, Texts] = field(default_factory=dict)
    by: str | None = None

    def measure(self, subject: Subject) -> Iterator[Output]:
        answers, scale = self.answers[subject.name], subject.ratings.scale
        question = question_of(subject, answers, self.texts[subject.name], self.by)
        about = {
            "quantity": leading_quantity(subject.ratings).name,
            "scale_low": scale.low,
            "scale_high": scale.high,
            "panel": subject.ratings.annotators.count,
            "units": question.sample.unit_counts[0],
            "clumping": question.sample.clumping,
            "one_run": population.is_rated_in_one_run(answers),
        }
        tables = {
            ESTIMATES: question.estimates(),
            SAMPLES: pd.DataFrame([about]),
            CHECKS: question.checks,
        }
        for schema, rows in tables.items():
            yield Rows(schema, rows.assign(question=subject.name))
        yield from map(Note, _reservations(question))

    def answer(self, run: Run) -> Iterator[Block]:
        return findings.answers(results_of(run))

    def actions(self, run: Run) -> Iterator[Action]:
        return findings.actions(results_of(run))

    def headlines(self, run: Run) -> Iterator[Headline]:
        return findings.headlines(results_of(run))

    def sections(self, run: Run) -> Iterator[Section]:
        title = "What the panel would say of all the texts"
        return section(findings.SECTION, title, report.blocks(results_of(run)))

    def method(self, run: Run) -> Method | None:
        return _METHOD if results_of(run) else None


def _reservations(question: Question) -> Iterator[str]:
    answers, rated = question.answers, question.sample.rated
    judges = np.array(answers.judges)
    if ALL in answers.judges:
        yield f"In the estimates, {quote(ALL)} is every judge. Yours is {quote(f'{ALL} (judge)')}."
    if len(rated) == answers.texts:
        return
    gaps = (answers.counts == 0).sum(axis=0)
    if gaps.any():
        yield (
            f"Some texts lack an answer on the scale from {listing(judges[gaps > 0].tolist())}: at "
            f"most {gaps.max():,} of {answers.texts:,}. They still count in the corrected figures, "
            "but not in a judge's own."
        )
    is_uneven = answers.favours_rated(rated)
    if is_uneven.any():
        yield (
            f"More of the rated texts than of the others have an answer from "
            f"{listing(judges[is_uneven].tolist())}. The estimates use only an equal share of "
            "those answers. Have every judge answer every text to narrow the intervals."
        )
