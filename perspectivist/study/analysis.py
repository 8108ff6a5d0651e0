"""The `Analysis` seam. Every analysis shares one pipeline, run folder, report and tracking."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, ClassVar

import pandas as pd

from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Splitter
from perspectivist.errors import listing
from perspectivist.evaluation.trial import Condition
from perspectivist.records import Record
from perspectivist.registry import ANALYSES
from perspectivist.reporting.blocks import Block, Section
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import Manifest
from perspectivist.study.config import Settings
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.result import Run, manifest_of, table_of
from perspectivist.tasks import Gather

NOTES = "notes"
# The pipeline stores a table as NAME.parquet. A record's name ends in `.json`.
Outputs = Mapping[str, pd.DataFrame | Record]


class Analysis(ABC):
    """A question about ratings: the trials that it needs, its tables, and its report.

    A subclass is listed in `registry.ANALYSES` under its `name`. Its report is made from the run
    folder alone, so those methods are static.

    `obstacle`, `conditions` and `describe` run on a worker, on a copy of the analysis, for one
    dataset at a time. Only datasets that a command read itself stay in its process, and reach
    `describe` together.

    Attributes:
        name: The command that runs it.
        title: The heading of its report.
        outputs: The names of all that `describe` and `conclude` may return.
        presets: Options of algorithms, by slug, that replace their defaults.
        options: Its own options as JSON values. They are stored in the manifest's `config`.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    outputs: ClassVar[tuple[str, ...]]
    presets: ClassVar[Mapping[str, dict[str, Any]]] = {}
    options: Mapping[str, Any] = {}

    def algorithms(self, settings: Settings) -> tuple[str, ...]:
        """The algorithms that run if the user names none."""
        return ()

    def splitter(self, settings: Settings, datasets: Sequence[Ratings]) -> Splitter:
        """Choose how every dataset is split, from its `Dataset.outline`, which has no rows."""
        return Splitter.named("whole")

    def obstacle(self, ratings: Ratings, seeds: range) -> str | None:
        """Say why a dataset cannot take part, and what it would need."""
        return None

    def conditions(self, ratings: Ratings) -> Sequence[Condition | None]:
        """The conditions to vary. Each gets a trial for every algorithm and seed."""
        return [None]

    def describe(self, settings: Settings, datasets: Sequence[Ratings]) -> Tables:
        """Compute the tables that need no trial."""
        return Tables(len(datasets))

    def conclude(self, folder: RunFolder, manifest: Manifest, gather: Gather) -> Outputs:
        """Compute what follows from the trials. It is called only if one is done."""
        return {}

    @classmethod
    def migrate(cls, run: Run) -> Outputs:
        """Compute again, from the folder alone, whatever an earlier release stored wrongly."""
        return {}

    @staticmethod
    @abstractmethod
    def findings(run: Run) -> Iterable[Block]:
        """The answers in plain words, which open the report."""

    @classmethod
    def brief(cls, run: Run) -> Iterable[Block]:
        """The part of the report that a terminal shows."""
        return cls.findings(run)

    @staticmethod
    def notes(run: Run) -> Iterable[str]:
        """The reservations that a reader should know of."""
        return table_of(run, NOTES).get("note", ())

    @staticmethod
    @abstractmethod
    def sections(run: Run) -> Iterable[Section]:
        """The figures and tables behind the findings."""

    @staticmethod
    @abstractmethod
    def methods(run: Run) -> Iterable[Block]:
        """What was done, in the past tense."""


def analysis_of(run: Run) -> type[Analysis]:
    """The class of the analysis that made a run."""
    analysis: type[Analysis] = resolve_name(ANALYSES[manifest_of(run).experiment])
    return analysis


def reservations(run: Run) -> list[str]:
    """What is withheld, the notes of a run's analysis, and the warnings of its trials."""
    withheld = Disclosure.of(run).notes()
    return [*withheld, *analysis_of(run).notes(run), *manifest_of(run).warnings()]


class Tables:
    """Collects an analysis's tables by name. A note that holds for several questions is said once.

    Attributes:
        hidden_groups: Groups too small to show. Only the terminal names them, and only when
            real names are asked for.
    """

    def __init__(self, questions: int, column: str = "question") -> None:
        self._questions, self._column = questions, column
        self._parts: dict[str, list[pd.DataFrame]] = {}
        self._notes: dict[str, list[str]] = {}
        self.hidden_groups: list[str] = []

    @classmethod
    def merged(cls, several: Iterable[Tables]) -> Tables:
        """The tables and notes of several questions, in order."""
        whole = cls(0)
        for each in several:
            whole._questions += each._questions
            whole.hidden_groups += each.hidden_groups
            for name, parts in each._parts.items():
                whole._parts.setdefault(name, []).extend(parts)
            for note, about in each._notes.items():
                whole._notes.setdefault(note, []).extend(about)
        return whole

    def add(
        self, name: str, table: pd.DataFrame, question: str | None = None, **labels: str
    ) -> None:
        """Add rows, if there are any, with the question and the labels as their first columns."""
        if len(table):
            labels = ({} if question is None else {self._column: question}) | labels
            self._parts.setdefault(name, []).append(table.assign(**labels)[[*labels, *table]])

    def put(self, name: str, table: pd.DataFrame) -> None:
        """Replace a table. It is stored even if it has no rows."""
        self._parts[name] = [table]

    def __contains__(self, name: str) -> bool:
        return name in self._parts

    def note(self, notes: str | Iterable[str], question: str | None = None) -> None:
        """Add reservations about one question, or about all."""
        for note in [notes] if isinstance(notes, str) else notes:
            self._notes.setdefault(note, []).extend(filter(None, [question]))

    def get(self, name: str) -> pd.DataFrame:
        """The rows so far of a table that has some."""
        return pd.concat(self._parts[name], ignore_index=True)

    def done(self) -> dict[str, pd.DataFrame]:
        """Every table by name, with the notes as the table `NOTES`."""
        notes = [
            f"For {listing(about)}: {note}" if 0 < len(about) < self._questions else note
            for note, about in self._notes.items()
        ]
        if notes:
            self.put(NOTES, pd.DataFrame({"note": notes}))
        return {name: self.get(name) for name in self._parts}
