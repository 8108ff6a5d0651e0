"""The analysis behind `annotators`. It fits no model, so it has no trials."""

from collections.abc import Sequence

from perspectivist.annotators.responses import Responses
from perspectivist.data.ratings import Ratings
from perspectivist.experiments.annotators import measures, report
from perspectivist.experiments.annotators.findings import findings
from perspectivist.readers.reading import Reading
from perspectivist.study.analysis import Analysis, Tables
from perspectivist.study.config import Settings


class MeasureAnnotators(Analysis):
    """Each annotator's bias, agreement and consistency, and how they relate to traits."""

    name = "annotators"
    outputs = measures.TABLES
    title = "How do the annotators rate?"
    findings = staticmethod(findings)
    sections = staticmethod(report.sections)
    methods = staticmethod(report.methods)

    def __init__(self, reading: Reading, threshold: float | None, budget: int | None) -> None:
        self.options = {"threshold": threshold, "budget": budget}
        self._questions, self._threshold, self._budget = reading.questions, threshold, budget

    def describe(self, settings: Settings, datasets: Sequence[Ratings]) -> Tables:
        questions = [Responses.of(each, settings.seed, self._threshold) for each in self._questions]
        return measures.measure(questions, datasets[0].attributes, settings.seed, self._budget)
