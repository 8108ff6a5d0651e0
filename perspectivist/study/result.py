"""A run, opened for reading."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from functools import cached_property, wraps
from html import escape
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import pandas as pd

from perspectivist.errors import InputError
from perspectivist.io.files import read_frames
from perspectivist.io.paths import Location, locate, require_reachable
from perspectivist.measures.errors.standings import OWN
from perspectivist.measures.hypotheses.summary import Summary
from perspectivist.reporting.findings import answers
from perspectivist.reporting.leads import on_model
from perspectivist.reporting.own_metrics import SecondOpinion, second_opinion
from perspectivist.reporting.provenance import scored_part
from perspectivist.runs.folder import PREDICTIONS, RATINGS, SUMMARY, RunFolder, name_of
from perspectivist.runs.manifest import MAIN_JOB, Manifest
from perspectivist.runs.migrations import (
    is_outdated,
    migrated_manifest,
    migrated_summary,
    migrated_table,
)
from perspectivist.runs.schema import Schema
from perspectivist.runs.tables.learning import LEARNING_CURVE
from perspectivist.runs.tables.models import (
    COMPARISONS,
    ERRORS,
    GAINS,
    GROUP_ERRORS,
    METRICS,
    PAPER_TABLE,
    POINTS,
)
from perspectivist.runs.tables.panel import PROFILES, TEXTS
from perspectivist.runs.tables.tuning import TUNING

T = TypeVar("T")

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
        self._manifest = migrated_manifest(manifest, folder)

    def __repr__(self) -> str:
        counts = self.trials["status"].value_counts()
        return f"<Run {self.path}: {', '.join(f'{n} {status}' for status, n in counts.items())}>"

    def _repr_html_(self) -> str:
        """The answers and each algorithm's error, for a notebook."""
        summary = summary_if_any(self) if self._manifest.complete else None
        parts = [f"<p><code>{escape(repr(self))}</code></p>"]
        if summary:
            part = scored_part(self._manifest)
            on_subject = on_model(summary, afterword=second_opinion_of(self).words, part=part)
            said = (answers(summary) | on_subject).items()
            parts += [f"<p><b>{escape(q)}</b><br>{escape(words)}</p>" for q, words in said]
            errors = {name: (e.nmse.mean, e.nrmse.mean) for name, e in summary.labelled().items()}
            table = pd.DataFrame(errors, index=["NMSE", "NRMSE"]).T
            parts.append(table.to_html(float_format="{:.4f}".format, border=0))
            parts += [f"<p><small>{escape(warning)}</small></p>" for warning in summary.warnings]
        return "".join(parts)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each trial, with its `status`, the `reason` if it is not done, and its metrics.

        It also has `trial_id`, `dataset`, `algorithm`, `options`, `seed` and `seconds`.
        """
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
        return table_of(self, ERRORS)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each dataset, algorithm and metric, with its 95% interval.

        Where an answer may hold several labels, the mean over them has rows too.
        """
        manifest = manifest_of(self)
        has_label_sets = any(dataset.label_set for dataset in manifest.datasets)
        if has_label_sets and METRICS.name in manifest.outputs:
            return table_of(self, METRICS)
        return manifest.scores()

    @cached_property
    def metric_comparisons(self) -> pd.DataFrame:
        """A row for each dataset, metric and pair of algorithms: a test on the same texts."""
        return table_of(self, COMPARISONS)

    @cached_property
    def paper_table(self) -> pd.DataFrame:
        """A row for each cell of the tables for a paper: its mean, SD over seeds and mark."""
        return table_of(self, PAPER_TABLE)

    @cached_property
    def annotator_gains(self) -> pd.DataFrame:
        """A row for each dataset and annotator: whether the focus, or the best, helps them."""
        return table_of(self, GAINS)

    @cached_property
    def scale_points(self) -> pd.DataFrame:
        """A row for each dataset, seed and entry of the `probabilities` in `predictions`."""
        return table_of(self, POINTS)

    @cached_property
    def tuning(self) -> pd.DataFrame:
        """A row for each dataset and candidate of a tuned variant, with its score on dev."""
        return table_of(self, TUNING)

    @cached_property
    def learning_curve(self) -> pd.DataFrame:
        """After a run with several `known` counts, a row for each point of each curve."""
        return table_of(self, LEARNING_CURVE)

    @cached_property
    def annotator_profiles(self) -> pd.DataFrame:
        """A row for each dataset and annotator: any flag, their leaning and their faction."""
        return table_of(self, PROFILES)

    @cached_property
    def texts(self) -> pd.DataFrame:
        """A row for each dataset and text: its votes, and whether it is agreed or contested."""
        return table_of(self, TEXTS)

    @cached_property
    def group_errors(self) -> pd.DataFrame:
        """A row for each dataset, algorithm and group of annotators, if they have attributes."""
        # An earlier release stored no table without rows.
        is_absent = not self._folder.output(GROUP_ERRORS).exists() and self.summary
        rows = GROUP_ERRORS.empty() if is_absent else table_of(self, GROUP_ERRORS)
        if rows.empty:
            raise InputError(
                f"The run {self.path} has no errors by group. They need attributes of the "
                "annotators."
            )
        return rows

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The regression, its checks and each algorithm's errors, as in `summary.json`.

        Of an earlier release's summary, the p-values that may mislead are None.
        """
        return migrated_summary(json.loads(stored(self, SUMMARY).read_bytes()), self._manifest)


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


def once_per_run(derive: Callable[[Run], T]) -> Callable[[Run], T]:
    """Keep a function's result for as long as its run is open. It must not refer to that run."""
    known: WeakKeyDictionary[Run, T] = WeakKeyDictionary()

    @wraps(derive)
    def remembered(run: Run) -> T:
        if run not in known:
            known[run] = derive(run)
        return known[run]

    return remembered


def manifest_of(run: Run) -> Manifest:
    """The manifest of a finished run."""
    if not run._manifest.complete:
        raise InputError(f"The run {run.path} is unfinished. {_RESUME}")
    return run._manifest


def summary_of(run: Run) -> Summary:
    """The summary of a finished run of the main job, in which a trial is done."""
    return Summary.model_validate(run.summary)


def summary_if_any(run: Run) -> Summary | None:
    """The summary of a finished run; None for another analysis, or if no trial is done."""
    manifest = manifest_of(run)
    if manifest.experiment == MAIN_JOB and manifest.with_status("done"):
        return summary_of(run)
    return None


def second_opinion_of(run: Run) -> SecondOpinion:
    """What the datasets' own metrics say of the best model's lead in NMSE."""
    cells = rows_if_any(run, PAPER_TABLE)
    own = cells.loc[cells["table"] == OWN, ["dataset", "metric"]].drop_duplicates()
    return second_opinion(summary_of(run), own.merge(rows_if_any(run, COMPARISONS)))


def table_of(run: Run, schema: Schema) -> pd.DataFrame:
    """Read one of a run's tables.

    Raises:
        InputError: If the folder lacks it.
    """
    stored(run, schema)
    if is_outdated(run._manifest):
        return migrated_table(schema, run._folder, run._manifest)
    return run._folder.table(schema)


def rows_if_any(run: Run, schema: Schema) -> pd.DataFrame:
    """Read another topic's table, which has no rows if this run did not ask that topic."""
    if schema.name in run._manifest.outputs:
        return table_of(run, schema)
    return schema.empty()


def stored(run: Run, output: Schema | str) -> Location:
    """The file of one of a run's outputs, or an error that says why it is absent."""
    path, manifest = run._folder.output(output), run._manifest
    if path.exists():
        return path
    remedy = _RESUME
    if not manifest.complete:
        cause = "is unfinished"
    elif name_of(output) in manifest.outputs:
        cause = "has lost a file"
    elif not manifest.with_status("done") and (manifest.trials or manifest.experiment == MAIN_JOB):
        cause = "lacks trials that are done"
    elif manifest.experiment == MAIN_JOB:
        cause = "was made by an earlier release"
        remedy = "`perspectivist report` on its folder adds it."
    else:
        raise InputError(
            f"{run.path} was made by `{manifest.experiment}`, which has no {path.name}."
        )
    raise InputError(f"The run {run.path} {cause}, so it has no {path.name}. {remedy}")
