"""Running one trial, and storing how it ended."""

import shutil
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from perspectivist.algorithms.protocol import AlgorithmUnavailableError
from perspectivist.data.origin import Origin
from perspectivist.errors import PerspectivistError
from perspectivist.evaluation.trial import Workplace, evaluate
from perspectivist.files import write_text
from perspectivist.study.folder import PREDICTIONS, RATINGS, TRIALS, RunFolder
from perspectivist.study.manifest import Status, TrialRecord, this_worker
from perspectivist.study.parts import read_record, write_part
from perspectivist.study.shards import read_shard
from perspectivist.study.work import Trial

_PROGRESS = "progress"
_SECONDS_BETWEEN_REPORTS = 5


@dataclass(frozen=True)
class TrialJob:
    """A trial and its folder: all that a worker needs.

    The file in `trials/`, which holds the per-annotator errors, is written last. A trial counts
    as ended once that file exists.
    """

    trial: Trial
    folder: RunFolder

    def run(self, device: str = "cpu") -> None:
        """Run the trial. Whatever the algorithm raises becomes the reason that it is not done."""
        trial, started = self.trial, time.perf_counter()
        checkpoints = self.folder.checkpoints(trial.trial_id)
        place = Workplace(trial.cost.cpus, device, checkpoints, self.folder.cache, self._reporter())
        try:
            split = read_shard(self.folder.part(RATINGS, trial.shard_key))
            found = evaluate(split, trial.choice, trial.seed, place, trial.condition)
            record = trial.record(
                "done",
                seconds=time.perf_counter() - started,
                metrics=found.metrics,
                details=found.details,
                warnings=found.warnings,
                worker=this_worker(),
            )
        except (Exception, SystemExit) as error:
            self.end(
                "skipped" if isinstance(error, AlgorithmUnavailableError) else "failed",
                _reason(error),
                seconds=time.perf_counter() - started,
                worker=this_worker(),
                traceback=traceback.format_exc(),
            )
            return
        self._write(PREDICTIONS, _prediction_rows(found.predictions, record), record)
        self._write(TRIALS, _error_rows(found.errors, record, split.ratings.origin), record)
        shutil.rmtree(checkpoints, ignore_errors=True)

    def end(self, status: Status, reason: str, **outcome: str | float) -> None:
        """Record why the trial is not done. It is tried again when the run is resumed."""
        self.folder.part(PREDICTIONS, self.trial.trial_id).unlink(missing_ok=True)
        nothing = pa.table({"annotator": pa.array([], pa.string())})
        self._write(TRIALS, nothing, self.trial.record(status, reason=reason, **outcome))

    def outcome(self) -> TrialRecord | None:
        """How the trial ended, or None if it has not or its files are not whole."""
        record = self._read(TRIALS)
        if record and record.status == "done" and not self._read(PREDICTIONS):
            return None
        return record

    def progress(self) -> float | None:
        """The share that is done, if the trial has been running for a while."""
        try:
            return float((self.folder.checkpoints(self.trial.trial_id) / _PROGRESS).read_text())
        except (OSError, ValueError):
            return None

    def _reporter(self) -> Callable[[float], None]:
        """Reports through the folder, which the driver sees wherever the trial runs."""
        last = time.monotonic()

        def report(share: float) -> None:
            nonlocal last
            if time.monotonic() - last > _SECONDS_BETWEEN_REPORTS:
                write_text(self.folder.checkpoints(self.trial.trial_id) / _PROGRESS, f"{share:.4f}")
                last = time.monotonic()

        return report

    def _read(self, kind: str) -> TrialRecord | None:
        return read_record(self.folder.part(kind, self.trial.trial_id), TrialRecord)

    def _write(self, kind: str, table: pa.Table, record: TrialRecord) -> None:
        write_part(self.folder.part(kind, self.trial.trial_id), table, record)


def _reason(error: BaseException) -> str:
    return (
        str(error) if isinstance(error, PerspectivistError) else f"{type(error).__name__}: {error}"
    )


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
    """The rows, with constant columns on either side."""
    first, last = (
        {name: pa.repeat(value, len(rows)) for name, value in constants.items()}
        for constants in (before, after)
    )
    return pa.table(first | {name: pa.array(column) for name, column in rows.items()} | last)
