"""Running one trial, and storing how it ended."""

import time
import traceback
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from perspectivist.data.origin import Origin
from perspectivist.errors import PerspectivistError
from perspectivist.evaluation.metrics import trial_metrics
from perspectivist.evaluation.trial import evaluate
from perspectivist.study.folder import PREDICTIONS, RATINGS, TRIALS, RunFolder
from perspectivist.study.manifest import TrialRecord, this_worker
from perspectivist.study.parts import read_record, write_part
from perspectivist.study.plan import Trial
from perspectivist.study.shards import read_shard


@dataclass(frozen=True)
class TrialJob:
    """A trial and its folder: all that a worker needs.

    The file in `trials/`, which holds the per-annotator errors, is written last. A trial counts
    as ended once that file exists.
    """

    trial: Trial
    folder: RunFolder

    def run(self) -> None:
        """Run the trial. Whatever the algorithm raises becomes the reason that it failed."""
        trial, started = self.trial, time.perf_counter()
        try:
            split = read_shard(self.folder.part(RATINGS, trial.shard_key))
            found = evaluate(split, trial.choice, trial.seed, trial.cost.cpus)
            record = trial.record(
                "done",
                seconds=time.perf_counter() - started,
                metrics=trial_metrics(found.errors),
                details=found.context.details,
                warnings=found.context.warnings,
                worker=this_worker(),
            )
        except (Exception, SystemExit) as error:
            self.fail(
                _reason(error),
                seconds=time.perf_counter() - started,
                worker=this_worker(),
                traceback=traceback.format_exc(),
            )
            return
        self._write(PREDICTIONS, _prediction_rows(found.predictions, record), record)
        self._write(TRIALS, _error_rows(found.errors, record, split.ratings.origin), record)

    def fail(self, reason: str, **outcome: str | float) -> None:
        """Record that the trial failed. It is tried again when the run is resumed."""
        self.folder.part(PREDICTIONS, self.trial.trial_id).unlink(missing_ok=True)
        nothing = pa.table({"annotator": pa.array([], pa.string())})
        self._write(TRIALS, nothing, self.trial.record("failed", reason=reason, **outcome))

    def outcome(self) -> TrialRecord | None:
        """How the trial ended, or None if it has not or its files are not whole."""
        record = self._read(TRIALS)
        if record and record.status == "done" and not self._read(PREDICTIONS):
            return None
        return record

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
    return _between(
        before, errors, {"partial": bool(origin.partial), "simulated": origin.simulated}
    )


def _between(before: dict[str, object], rows: pd.DataFrame, after: dict[str, object]) -> pa.Table:
    """The rows, with constant columns on either side."""
    first, last = (
        {name: pa.repeat(value, len(rows)) for name, value in constants.items()}
        for constants in (before, after)
    )
    return pa.table(first | {name: pa.array(column) for name, column in rows.items()} | last)
