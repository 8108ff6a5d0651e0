"""A run, opened for reading."""

import json
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from perspectivist.errors import InputError
from perspectivist.inference.summary import Summary
from perspectivist.study.folder import PREDICTIONS, RATINGS, RunFolder
from perspectivist.study.manifest import Manifest

_TRIAL_COLUMNS = ("trial_id", "dataset", "algorithm", "options", "seed", "status", "reason")


class Run:
    """The results in a run folder. `run` and `open_run` return one; each table loads on first use.

    Attributes:
        path: The folder.
    """

    def __init__(self, folder: RunFolder, manifest: Manifest) -> None:
        self.path = folder.path
        self._folder = folder
        self._manifest = manifest

    def __repr__(self) -> str:
        counts = self.trials["status"].value_counts()
        return f"<Run {self.path}: {', '.join(f'{n} {status}' for status, n in counts.items())}>"

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each trial: its status, the reason if it is not done, and its test errors."""
        rows = [
            trial.model_dump(include={*_TRIAL_COLUMNS, "seconds"}) | trial.metrics
            for trial in self._manifest.trials
        ]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=_TRIAL_COLUMNS)

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """The cleaned ratings of every dataset and seed, each marked `train` or `test`."""
        return pd.read_parquet(self.path / RATINGS)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each trial and test rating."""
        return pd.read_parquet(self.path / PREDICTIONS)

    @cached_property
    def annotator_errors(self) -> pd.DataFrame:
        """A row for each trial and annotator with a test rating."""
        return pd.read_parquet(self._concluded(self._folder.annotator_errors))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The regression, its checks and each algorithm's errors, as in `summary.json`."""
        summary: dict[str, Any] = json.loads(self._concluded(self._folder.summary).read_bytes())
        return summary

    def _concluded(self, path: Path) -> Path:
        if not path.exists():
            cause = "has no trial that is done" if self._manifest.complete else "is unfinished"
            raise InputError(
                f"The run {self.path} {cause}, so it has no {path.name}. "
                "Repeat the command that made it to resume it."
            )
        return path


def open_run(path: str | os.PathLike[str]) -> Run:
    """Open the folder that `run` wrote.

    Raises:
        InputError: If it is not a run, or was written by a later release.
    """
    folder = RunFolder(Path(path))
    manifest = folder.read_manifest()
    if manifest is None:
        raise InputError(f"{folder.path} is not a run. Give the folder that was passed to --out.")
    return Run(folder, manifest)


def records_of(run: Run) -> tuple[Manifest, Summary | None]:
    """A run's typed records, for our own reports. It has no summary if no trial is done."""
    concluded = not run._manifest.complete or run._manifest.with_status("done")
    return run._manifest, Summary.model_validate(run.summary) if concluded else None
