"""Collecting an analysis's tidy tables, and what it had to leave out."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import pandas as pd

from perspectivist.algorithms.registry import DEFAULT, IN_PAPER
from perspectivist.annotators.attributes import Groups
from perspectivist.data.cleaning import noise_floors
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import CROSSFIT, NEW_ANNOTATORS, PAPER, Scheme
from perspectivist.errors import InputError, listing
from perspectivist.evaluation.trial import Condition
from perspectivist.experiments.errors.analysis import CONCLUSIONS, conclude
from perspectivist.runs.folder import ATTRIBUTES, ERRORS, NOTES, REPEATS, SUMMARY, RunFolder
from perspectivist.runs.manifest import MAIN_JOB, Manifest
from perspectivist.study.config import Settings
from perspectivist.tasks import Gather

NOTES_TABLE = "notes"


class Tables:
    """Tables by name. A note that holds for several questions is said once."""

    def __init__(self, questions: int, column: str = "question") -> None:
        self._questions, self._column = questions, column
        self._parts: dict[str, list[pd.DataFrame]] = {}
        self._notes: dict[str, list[str]] = {}

    def add(self, name: str, table: pd.DataFrame, question: str | None = None) -> None:
        """Add rows, if there are any."""
        if len(table):
            labels = {} if question is None else {self._column: question}
            self._parts.setdefault(name, []).append(table.assign(**labels)[[*labels, *table]])

    def note(self, notes: str | Iterable[str], question: str | None = None) -> None:
        """Add reservations about one question, or about all."""
        for note in [notes] if isinstance(notes, str) else notes:
            self._notes.setdefault(note, []).extend(filter(None, [question]))

    def get(self, name: str) -> pd.DataFrame:
        """The rows so far of a table that has some."""
        return pd.concat(self._parts[name], ignore_index=True)

    def done(self) -> dict[str, pd.DataFrame]:
        """Every table that has rows, `NOTES` among them."""
        notes = [
            f"For {listing(about)}: {note}" if 0 < len(about) < self._questions else note
            for note, about in self._notes.items()
        ]
        self.add(NOTES_TABLE, pd.DataFrame({"note": notes}))
        return {name: self.get(name) for name in self._parts}

    def files(self) -> dict[str, pd.DataFrame]:
        """The same, by the names of their files."""
        return {f"{name}.parquet": table for name, table in self.done().items()}


class Experiment:
    """The main job. Another experiment overrides what differs.

    Attributes:
        name: The command that runs it.
        outputs: The files without which a run is not concluded.
        conclusions: All that `conclude` may write.
        fact_files: All that `facts` may return.
        presets: Options of algorithms, by slug, that stand in for their defaults.
        options: Those of its own, as JSON values.
    """

    name: ClassVar[str] = MAIN_JOB
    outputs: ClassVar[tuple[str, ...]] = (ERRORS, SUMMARY)
    conclusions: ClassVar[tuple[str, ...]] = CONCLUSIONS
    fact_files: ClassVar[tuple[str, ...]] = (REPEATS, ATTRIBUTES, NOTES)
    presets: ClassVar[dict[str, dict[str, Any]]] = {}

    def __init__(self) -> None:
        self.options: dict[str, Any] = {}

    def algorithms(self, settings: Settings) -> tuple[str, ...]:
        """Those that run if none is named."""
        return IN_PAPER if settings.study else DEFAULT

    def scheme(self, settings: Settings, datasets: Sequence[Ratings]) -> Scheme:
        if settings.known is not None and settings.split != NEW_ANNOTATORS:
            raise InputError(f"--known belongs to --split {NEW_ANNOTATORS}. Add that, or drop it.")
        as_published = settings.study or all(each.origin.in_catalogue for each in datasets)
        return Scheme(settings.split or (PAPER if as_published else CROSSFIT), settings.known or 0)

    def obstacle(self, ratings: Ratings, seeds: range) -> str | None:
        """Why a dataset cannot take part, with what it would need."""
        return None

    def conditions(self, ratings: Ratings) -> Sequence[Condition | None]:
        """Each gets a trial for every algorithm and seed."""
        return [None]

    def facts(self, settings: Settings, datasets: Sequence[Ratings]) -> dict[str, pd.DataFrame]:
        """Tables that need no trial, and that no trial needs, by the names of their files."""
        tables = Tables(len(datasets), "dataset")
        for ratings in datasets:
            tables.add("repeats", noise_floors(ratings), name := ratings.origin.name)
            if ratings.attributes is not None:
                groups = Groups.of(ratings.attributes, ratings.annotators.names, settings.min_group)
                tables.add("attributes", groups.long(), name)
                tables.note(groups.notes, name)
        return tables.files()

    def conclude(self, folder: RunFolder, manifest: Manifest, gather: Gather) -> None:
        """Write what is derived from all trials together. At least one is done."""
        conclude(folder, manifest, gather)
