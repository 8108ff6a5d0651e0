"""A run, opened for reading."""

from __future__ import annotations

import json
import os
from functools import cached_property
from html import escape
from typing import Any

import pandas as pd

from perspectivist.errors import InputError
from perspectivist.inference.summary import Summary
from perspectivist.io.files import read_frame, read_frames
from perspectivist.io.paths import Location, locate, require_reachable
from perspectivist.reporting.findings import answers
from perspectivist.runs.corrections import corrected
from perspectivist.runs.folder import (
    ERRORS,
    GROUP_ERRORS,
    PREDICTIONS,
    RATINGS,
    SUMMARY,
    VERDICTS,
    RunFolder,
)
from perspectivist.runs.manifest import FORMAT, MAIN_JOB, Manifest

_RESUME = "Repeat the command that made it to resume it."
_TRIAL_COLUMNS = ("trial_id", "dataset", "algorithm", "options", "seed", "status", "reason")


class Run:
    """The results in a run folder. `run` and `open_run` return one; each table loads on first use.

    Attributes:
        path: The folder.
    """

    def __init__(self, folder: RunFolder, manifest: Manifest) -> None:
        self.path = folder.path
        self._folder = folder
        self._manifest = corrected(manifest, folder)

    def __repr__(self) -> str:
        counts = self.trials["status"].value_counts()
        return f"<Run {self.path}: {', '.join(f'{n} {status}' for status, n in counts.items())}>"

    def _repr_html_(self) -> str:
        """The answers and each algorithm's error, for a notebook."""
        summary = summary_of(self) if self._manifest.complete else None
        parts = [f"<p><code>{escape(repr(self))}</code></p>"]
        if summary:
            said = answers(summary).items()
            parts += [f"<p><b>{escape(q)}</b><br>{escape(words)}</p>" for q, words in said]
            errors = {name: (e.nmse.mean, e.nrmse.mean) for name, e in summary.labelled().items()}
            table = pd.DataFrame(errors, index=["NMSE", "NRMSE"]).T
            parts.append(table.to_html(float_format="{:.4f}".format, border=0))
            parts += [f"<p><small>{escape(warning)}</small></p>" for warning in summary.warnings]
        return "".join(parts)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each trial: its status, the reason if it is not done, and its test errors."""
        rows = [
            trial.model_dump(include={*_TRIAL_COLUMNS, "seconds"}) | trial.condition | trial.metrics
            for trial in self._manifest.trials
        ]
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=_TRIAL_COLUMNS)

    @cached_property
    def ratings(self) -> pd.DataFrame:
        """The cleaned ratings of every dataset and seed, marked with their part or fold."""
        return read_frames(self._folder.parts(RATINGS))

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each trial and test rating."""
        return read_frames(self._folder.parts(PREDICTIONS))

    @cached_property
    def annotator_errors(self) -> pd.DataFrame:
        """A row for each trial and annotator with a test rating."""
        return read_frame(stored(self, ERRORS))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each dataset, algorithm and metric, with its 95% interval."""
        return manifest_of(self).scores()

    @cached_property
    def annotator_profiles(self) -> pd.DataFrame:
        """A row for each dataset and annotator: any flag, their leaning and their faction."""
        return read_frame(stored(self, "annotator_profiles", self._manifest.experiment))

    @cached_property
    def texts(self) -> pd.DataFrame:
        """A row for each dataset and text: its votes, and whether it is agreed or contested."""
        return read_frame(stored(self, "texts", self._manifest.experiment))

    @cached_property
    def annotator_verdicts(self) -> pd.DataFrame:
        """A row for each dataset and annotator of a `crossfit` run, the worst served first."""
        return self._optional(VERDICTS, "verdicts. They need --split crossfit, and chorus")

    @cached_property
    def group_errors(self) -> pd.DataFrame:
        """A row for each dataset, algorithm and group of annotators, if they have attributes."""
        return self._optional(
            GROUP_ERRORS, "errors by group. They need attributes of the annotators"
        )

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The regression, its checks and each algorithm's errors, as in `summary.json`."""
        summary: dict[str, Any] = json.loads(stored(self, SUMMARY).read_bytes())
        return summary

    def _optional(self, name: str, lack: str) -> pd.DataFrame:
        if self._folder.output(SUMMARY).exists() and not self._folder.output(name).exists():
            raise InputError(f"The run {self.path} has no {lack}.")
        return read_frame(stored(self, name))


def open_run(path: str | os.PathLike[str] | Location) -> Run:
    """Open the folder that `run` wrote.

    Raises:
        InputError: If it is not a run, or was written by a later release.
    """
    folder = RunFolder(locate(path))
    require_reachable(folder.path)
    manifest = folder.read_manifest()
    if manifest is None:
        raise InputError(f"{folder.path} is not a run. Give the folder that was passed to --out.")
    return Run(folder, manifest)


def manifest_of(run: Run) -> Manifest:
    """The manifest of a finished run."""
    if not run._manifest.complete:
        raise InputError(f"The run {run.path} is unfinished. {_RESUME}")
    return run._manifest


def summary_of(run: Run) -> Summary | None:
    """The summary of a finished run of the main job; None if no trial is done."""
    manifest = manifest_of(run)
    has_summary = manifest.experiment == MAIN_JOB and manifest.with_status("done")
    return Summary.model_validate(run.summary).trusted() if has_summary else None


def table_of(run: Run, name: str) -> pd.DataFrame:
    """Read one of an analysis's tables. It is empty if the analysis had no rows for it."""
    path = run._folder.output(name)
    return read_frame(path) if path.exists() else pd.DataFrame()


def stored(run: Run, name: str, analysis: str = MAIN_JOB) -> Location:
    """The file of one of an analysis's outputs, or an error that says why it is absent."""
    path, manifest = run._folder.output(name), run._manifest
    if path.exists():
        return path
    if manifest.experiment != analysis:
        raise InputError(
            f"{run.path} was made by `{manifest.experiment}`, which has no {path.name}."
        )
    cause = "lacks trials that are done" if manifest.complete else "is unfinished"
    if manifest.complete and manifest.format_version < FORMAT.version:
        cause = "was made by an earlier release"
    raise InputError(f"The run {run.path} {cause}, so it has no {path.name}. {_RESUME}")


def tables_of(run: Run) -> dict[str, pd.DataFrame]:
    """Read every table of a run's analysis that has rows, by name."""
    names = (name for name in manifest_of(run).outputs if not name.endswith((".json", ".csv")))
    return {name: table for name in names if len(table := table_of(run, name))}
