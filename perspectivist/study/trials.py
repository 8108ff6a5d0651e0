"""A study's finished trials, as the topics that need them get them."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

import pandas as pd

from perspectivist.gathering import Gather, in_turn
from perspectivist.measures.screening import Silence, beats_the_mean
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import DatasetRecord, Manifest, TrialRecord
from perspectivist.runs.schema import Schema
from perspectivist.runs.shards import read_split
from perspectivist.runs.tables.panel import SCREENING
from perspectivist.runs.trials import read_predictions

T = TypeVar("T")


class Trials:
    """The trials in a run folder, and what several topics need of them.

    Attributes:
        gather: Runs independent tasks, wherever the study runs.
        table: Reads a table that was measured before the trials.
    """

    def __init__(
        self,
        folder: RunFolder,
        manifest: Manifest,
        table: Callable[[Schema], pd.DataFrame],
        gather: Gather = in_turn,
    ) -> None:
        self.folder, self.manifest, self.table, self.gather = folder, manifest, table, gather
        self._shared: dict[Callable[[Trials], Any], Any] = {}

    def shared(self, compute: Callable[["Trials"], T]) -> T:
        """The result of a function of these trials, computed once for all topics."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        result: T = self._shared[compute]
        return result

    @cached_property
    def signals(self) -> list[str]:
        """The datasets that plain means cannot tell from random ones, and that a model predicts."""
        screened = silences_in(self.table(SCREENING))
        tasks, done = {}, self.manifest.with_status("done")
        for dataset in self.manifest.first_datasets():
            if screened[dataset.name] is Silence.AT_RANDOM:
                own = [t for t in done if (t.dataset, t.seed) == (dataset.name, dataset.seed)]
                tasks[dataset.name] = partial(_is_predicted, self.folder, dataset, own)
        verdicts = self.gather([*tasks.values()]) if tasks else []
        return [name for name, is_predicted in zip(tasks, verdicts, strict=True) if is_predicted]

    @cached_property
    def silences(self) -> dict[str, Silence | None]:
        """Why each dataset has nothing to tell, now that models have been tried."""
        return silences_in(self.table(SCREENING)) | dict.fromkeys(self.signals)


def silences_in(screening: pd.DataFrame) -> dict[str, Silence | None]:
    """Each dataset's entry in the table `SCREENING`."""
    return {
        dataset: None if pd.isna(code) else Silence(code)
        for dataset, code in zip(screening["dataset"], screening["silence"], strict=True)
    }


def _is_predicted(folder: RunFolder, dataset: DatasetRecord, trials: Sequence[TrialRecord]) -> bool:
    ratings = read_split(folder, dataset).ratings
    for trial in trials:
        rows = read_predictions(folder, trial, ratings.scale, ["rating"])
        if beats_the_mean(ratings, rows["rating"].to_numpy(), rows["loss"].to_numpy()):
            return True
    return False
