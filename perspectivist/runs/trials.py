"""Running one trial, and storing how it ended."""

import re
import time
import traceback
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import pandas as pd
import pyarrow as pa

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import AlgorithmUnavailableError, Cost
from perspectivist.data.origin import Origin
from perspectivist.data.scale import Scale
from perspectivist.data.splits import Split
from perspectivist.errors import PerspectivistError, printable
from perspectivist.evaluation.candidates import OnDev
from perspectivist.evaluation.dev import dev_identity
from perspectivist.evaluation.trial import Condition, Fitted, Workplace, evaluate, fit_fold
from perspectivist.io.paths import is_storage_fault
from perspectivist.measures.hypotheses.summary import label
from perspectivist.runs.checkpoints import workspace
from perspectivist.runs.descriptions import described
from perspectivist.runs.folder import CANDIDATES, PREDICTIONS, RATINGS, TRIALS, RunFolder
from perspectivist.runs.manifest import (
    CANDIDATE,
    SCORED,
    VARIANT_OF,
    Status,
    TrialRecord,
    this_worker,
)
from perspectivist.runs.parts import constant, key_of, read_record, read_table, write_part
from perspectivist.runs.shards import read_shard

_OUT_OF_MEMORY = re.compile("out ?of ?memory|CUBLAS_STATUS_ALLOC_FAILED", re.IGNORECASE)

# A fold that was fitted before its trial began, and the seconds that it took.
Ahead = tuple[Fitted, float]


@dataclass(frozen=True)
class Trial:
    """One dataset × algorithm × seed, and in some analyses one condition.

    Attributes:
        candidates: If it is tuned, the trials on dev that decide its options.
        details: What it is a variant of and what the search chose, to store with its algorithm's.
        warnings: Likewise.
    """

    trial_id: str
    shard_key: str
    dataset: str
    choice: Choice
    seed: int
    cost: Cost
    condition: Condition | None
    descriptions: tuple[str, ...] = ()
    folds: int = 1  # Of its split, if no condition changes them.
    candidates: tuple["Trial", ...] = ()
    details: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        shard_key: str,
        dataset: str,
        choice: Choice,
        seed: int,
        cost: Cost,
        condition: Condition | None = None,
        descriptions: Iterable[str] = (),
        *,
        has_dev: bool = False,
    ) -> Self:
        """Make a trial, with an id that covers everything that affects its result."""
        options = {k: v for k, v in choice.options.items() if k not in choice.incidental}
        read = tuple(descriptions) if choice.takes_descriptions else ()
        changed = [*([condition.identity] if condition else []), *choice.weights, *read]
        if has_dev:
            changed += dev_identity(choice)
        details = {}
        if choice.base:
            changed.append(choice.base)
            fixed = (name for name in choice.changed if name not in choice.tuned)
            details[VARIANT_OF] = label(choice.base, choice.spelt(fixed))
        trial_id = key_of(shard_key, choice.slug, choice.family, choice.version, options, *changed)
        if isinstance(condition, OnDev):
            trial_id = CANDIDATE + trial_id
        return cls(
            trial_id, shard_key, dataset, choice, seed, cost, condition, read, details=details
        )

    @property
    def is_candidate(self) -> bool:
        return isinstance(self.condition, OnDev)

    def chosen_among(self, candidates: Sequence["Trial"], metric: str | None) -> Self:
        """This trial, with options that a search will choose. Its id covers the whole search."""
        trial_id = key_of(self.trial_id, [candidate.trial_id for candidate in candidates], metric)
        return replace(self, trial_id=trial_id, candidates=tuple(candidates))

    def record(self, status: Status, **outcome: Any) -> TrialRecord:
        """This trial as the manifest lists it."""
        choice = self.choice
        return TrialRecord(
            trial_id=self.trial_id,
            dataset=self.dataset,
            algorithm=choice.slug,
            algorithm_family=choice.family,
            options=choice.fixed_options if choice.candidates else choice.options,
            seed=self.seed,
            status=status,
            shard=self.shard_key,
            variant=choice.spelt(choice.tuned) if self.is_candidate else choice.variant,
            tuned=choice.tuned,
            condition=self.condition.labels if self.condition else {},
            **outcome,
        )


@dataclass(frozen=True)
class TrialJob:
    """A trial and its folder: all that a worker needs.

    The file in `trials/`, which holds the per-annotator errors, is written last. A trial counts
    as ended once that file exists. A candidate has only such a file, in `candidates/`.
    """

    trial: Trial
    folder: RunFolder

    @property
    def kind(self) -> str:
        """The folder that holds its outcome."""
        return CANDIDATES if self.trial.is_candidate else TRIALS

    def run(
        self, device: str = "cpu", gpu_share: float = 0.0, ahead: Mapping[int, Ahead] | None = None
    ) -> None:
        """Run the trial. Whatever the algorithm raises becomes the reason that it is not done.

        `ahead` holds what `fit_ahead` returned for some folds, which are then not fitted again.
        """
        fitted = {number: each for number, (each, _) in (ahead or {}).items()}
        spent = sum(seconds for _, seconds in (ahead or {}).values())
        trial, started = self.trial, time.perf_counter() - spent

        def where() -> dict[str, Any]:
            seconds = time.perf_counter() - started
            return {"seconds": seconds, "gpu_share": gpu_share, "worker": this_worker()}

        with workspace(self.folder, trial.trial_id) as space:
            folders = space.checkpoints, self.folder.cache
            place = Workplace(trial.cost.cpus, device, *folders, space.report)
            try:
                split = self._split()
                found = evaluate(
                    split, trial.choice, trial.seed, place, trial.condition, fitted.get
                )
                record = trial.record(
                    "done",
                    metrics=found.metrics,
                    intervals=found.intervals,
                    details={**found.details, **trial.details},
                    warnings=(*trial.warnings, *found.warnings),
                    **where(),
                )
            except (Exception, SystemExit) as error:
                if is_storage_fault(error):
                    raise
                reason = reason_of(error)
                self.end(
                    "skipped" if isinstance(error, AlgorithmUnavailableError) else "failed",
                    reason,
                    out_of_memory=device == "cuda" and is_out_of_memory(reason),
                    traceback=printable(traceback.format_exc()),
                    **where(),
                )
                return
            if not trial.is_candidate:
                self._write(PREDICTIONS, _prediction_rows(found.predictions, record), record)
            self._write(self.kind, _error_rows(found.errors, record, split.ratings.origin), record)
            space.discard()

    def fit_ahead(self, number: int) -> Ahead:
        """Fit one fold on a CPU, so that several workers can share a long trial."""
        trial, started, split = self.trial, time.perf_counter(), self._split()
        with workspace(self.folder, trial.trial_id) as space:
            folders = space.checkpoints, self.folder.cache
            place = Workplace(trial.cost.cpus, "cpu", *folders, space.report)
            context = place.context(trial.seed, trial.choice.algorithm, number, trial.folds)
            fold = next(islice(split.folds(), number, None))
            fitted = fit_fold(split.ratings, fold, trial.choice, context)
        return fitted, time.perf_counter() - started

    def begin(self, device: str, progress: Callable[[float], None]) -> None:
        """Fit the first fold, keeping nothing. `progress` may raise to end it early."""
        trial, split = self.trial, self._split()
        folds = trial.condition.folds(split, trial.seed) if trial.condition else split.folds()
        with TemporaryDirectory(prefix="perspectivist-") as scratch:
            folders = Path(scratch, "checkpoints"), Path(scratch, "cache")
            place = Workplace(trial.cost.cpus, device, *folders, progress)
            context = place.context(trial.seed, trial.choice.algorithm, 0, trial.folds)
            fit_fold(split.ratings, next(iter(folds)), trial.choice, context)

    def forget(self) -> None:
        """Remove an earlier failure, which must not pass for the outcome of the next attempt."""
        self.folder.part(self.kind, self.trial.trial_id).unlink(missing_ok=True)

    def end(self, status: Status, reason: str, **outcome: Any) -> None:
        """Record why the trial is not done. It is tried again when the run is resumed."""
        self.folder.part(PREDICTIONS, self.trial.trial_id).unlink(missing_ok=True)
        nothing = pa.table({"annotator": pa.array([], pa.string())})
        self._write(self.kind, nothing, self.trial.record(status, reason=reason, **outcome))

    def outcome(self) -> TrialRecord | None:
        """How the trial ended, or None if it has not or its files are not whole."""
        record = self._read(self.kind)
        if record and record.status == "done" and not self.trial.is_candidate:
            return record if self._read(PREDICTIONS) else None
        return record

    def _split(self) -> Split:
        split = read_shard(self.folder.part(RATINGS, self.trial.shard_key))
        return replace(
            split, ratings=described(split.ratings, self.folder, self.trial.descriptions)
        )

    def _read(self, kind: str) -> TrialRecord | None:
        return read_record(self.folder.part(kind, self.trial.trial_id), TrialRecord)

    def _write(self, kind: str, table: pa.Table, record: TrialRecord) -> None:
        write_part(self.folder.part(kind, self.trial.trial_id), table, record)


def scored_trials(folder: RunFolder, shards: Collection[str]) -> list[TrialRecord]:
    """The trials that `score` added on these shards, superseded ones included."""
    stored = (*folder.parts(TRIALS), *folder.parts(TRIALS, superseded=True))
    parts = sorted((each for each in stored if each.name.startswith(SCORED)), key=lambda p: p.name)
    records = filter(None, (read_record(part, TrialRecord) for part in parts))
    return [each for each in records if each.shard in shards and each.status == "done"]


def read_predictions(
    folder: RunFolder, trial: TrialRecord, scale: Scale, columns: Iterable[str] = ()
) -> pd.DataFrame:
    """A trial's `loss` and `blind_loss` for each test rating, and any other stored columns.

    `blind_loss` is NaN unless the trial was cross-fitted with a model that can be blinded.
    """
    losses = {"loss": "prediction", "blind_loss": "blind"}
    wanted = list(dict.fromkeys([*columns, *losses]))
    # Before format 3 no losses were stored, and every scale was ordered.
    sources = [] if trial.intervals else ["rating", *losses.values()]
    path = folder.part(PREDICTIONS, trial.trial_id)
    rows: pd.DataFrame = read_table(path, columns=[*{*wanted, *sources}]).to_pandas()
    for loss, source in losses.items():
        if source in rows and loss not in rows:
            rows[loss] = scale.loss(rows["rating"].to_numpy(), rows[source].to_numpy())
    return rows.reindex(columns=wanted)


def is_out_of_memory(reason: str) -> bool:
    """Whether a trial's reason says that it lacked memory."""
    return bool(_OUT_OF_MEMORY.search(reason))


def reason_of(error: BaseException) -> str:
    """An algorithm's error, as a trial's record gives it."""
    kind = "" if isinstance(error, PerspectivistError) else f"{type(error).__name__}: "
    return printable(f"{kind}{error}")


def _prediction_rows(predictions: pd.DataFrame, trial: TrialRecord) -> pa.Table:
    before = trial.model_dump(include={"trial_id", "dataset", "algorithm", "seed"})
    return _between(before, predictions, {})


def _error_rows(errors: pd.DataFrame, trial: TrialRecord, origin: Origin) -> pa.Table:
    before = {
        "dataset": origin.name,
        "dataset_family": origin.family,
        "algorithm": trial.algorithm,
        "algorithm_family": trial.algorithm_family,
        "seed": trial.seed,
    }
    after = {"partial": bool(origin.partial), "simulated": origin.simulated}
    return _between(before, errors, after | {"variant": trial.variant})


def _between(before: dict[str, object], rows: pd.DataFrame, after: dict[str, object]) -> pa.Table:
    """Add constant columns before and after the rows' own."""
    first, last = (
        {name: constant(value, len(rows)) for name, value in constants.items()}
        for constants in (before, after)
    )
    return pa.table(first | {name: pa.array(column) for name, column in rows.items()} | last)
