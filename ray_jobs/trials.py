"""Scheduling trials with Ray Tune."""

import os
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ray import tune
from ray.tune.experiment import Trial
from ray.tune.search import Searcher

from perspectivist.errors import PerspectivistError
from perspectivist.io.files import require_allowed
from perspectivist.runs.trials import TrialJob
from ray_jobs.cluster import Cluster
from ray_jobs.process import environment
from ray_jobs.scheduling.actor import NoCredentialsError, Work, Worker
from ray_jobs.scheduling.devices import DECLARED_GPUS
from ray_jobs.scheduling.node_timeout import SECONDS_BETWEEN_LOOKS, NodeTimeout, has_node
from ray_jobs.scheduling.shared_folds import have_ended
from ray_jobs.scheduling.trial_queue import TrialQueue

# The run folder is the record, so Tune need keep none of its own.
_LEAN = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "86400",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_MAX_PENDING_TRIALS_PG": "10000",  # `TrialQueue` sets the limits.
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
}


def run_trials(
    jobs: Sequence[TrialJob],
    ended: Callable[[TrialJob], None],
    cluster: Cluster,
    attempts: int,
    timeout: NodeTimeout,
    folds: Mapping[int, list[Any]],
) -> None:
    """Run each job as a Tune trial.

    Args:
        jobs: The trials to run.
        ended: Called on the driver when a job has ended, once for each.
        cluster: The nodes that are running or may be started.
        attempts: How often a trial is started if its worker dies. An exception is not retried.
        timeout: Ends the wait for nodes that do not come.
        folds: What `start_folds` returned. Such a trial starts once its folds have ended.
    """
    queue = TrialQueue([job.trial for job in jobs], cluster, held=folds)
    # Tune unpickles the trainable twice for every trial, so it must not hold the jobs itself.
    work = Work(jobs, folds, checks_gpu=not os.environ.get(DECLARED_GPUS))
    worker = tune.with_parameters(Worker, work=work)
    trainable = tune.with_resources(worker, _request)
    reporter = _Reporter(jobs, ended, queue, attempts, timeout)
    with environment(_LEAN), TemporaryDirectory() as scratch:
        tune.Tuner(
            trainable,
            tune_config=tune.TuneConfig(
                search_alg=_QueueSearcher(queue, folds), num_samples=-1, reuse_actors=True
            ),
            run_config=tune.RunConfig(
                storage_path=scratch,
                callbacks=[reporter],
                stop=reporter,
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                verbose=0,
            ),
        ).fit()
    timeout.stop_seeking()
    if reporter.fault:
        raise reporter.fault


def _request(config: dict[str, Any]) -> tune.PlacementGroupFactory:
    return tune.PlacementGroupFactory([config["shape"]])


class _QueueSearcher(Searcher):
    """Gives Tune the queue's next job. A grid search would copy all jobs into every trial."""

    def __init__(self, queue: TrialQueue, folds: Mapping[int, list[Any]]) -> None:
        super().__init__(metric="done", mode="max")
        self._queue, self._folds = queue, folds

    def suggest(self, trial_id: str) -> Any:
        for held in [each for each in self._queue.held if have_ended(self._folds[each])]:
            self._queue.put_back(held)
        if (number := self._queue.take()) is None:
            return Searcher.FINISHED if self._queue.is_over else None
        return {"job": number, "shape": self._queue.shape(number).request}

    def on_trial_complete(self, *_: Any, **__: Any) -> None:
        pass

    def save(self, checkpoint_path: str) -> None:
        pass


class _Reporter(tune.Callback, tune.Stopper):
    """Reports or requeues each trial that ends, and stops Tune if the run cannot go on."""

    def __init__(
        self,
        jobs: Sequence[TrialJob],
        ended: Callable[[TrialJob], None],
        queue: TrialQueue,
        attempts: int,
        timeout: NodeTimeout,
    ) -> None:
        self.fault: Exception | None = None
        self._jobs, self._ended, self._queue, self._attempts = jobs, ended, queue, attempts
        self._losses: Counter[int] = Counter()
        self._timeout, self._looked = timeout, time.monotonic()
        timeout.restart()

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its callbacks to restore an experiment, which is never done."""
        return {}

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

    def stop_all(self) -> bool:
        return self.fault is not None

    def on_step_end(self, iteration: int, trials: list[Trial], **_: Any) -> None:
        if self.fault or time.monotonic() - self._looked < SECONDS_BETWEEN_LOOKS:
            return
        self._looked = time.monotonic()
        pending = (each.config["job"] for each in trials if each.status == Trial.PENDING)
        working = any(each.status == Trial.RUNNING for each in trials)
        shapes = dict.fromkeys(map(self._queue.shape, [*pending, *self._queue.held]))
        working = working or any(map(has_node, set(map(self._queue.shape, self._queue.held))))
        try:
            require_allowed(self._jobs[0].folder.path)
            self._timeout.look(shapes, working=working)
        except Exception as error:
            self.fault = error

    def on_trial_complete(
        self, iteration: int, trials: list[Trial], trial: Trial, **_: Any
    ) -> None:
        self._settle(trial, self._completed)

    def on_trial_error(self, iteration: int, trials: list[Trial], trial: Trial, **_: Any) -> None:
        self._settle(trial, self._lost)

    def _settle(self, trial: Trial, has_ended: Callable[[int, Trial], bool]) -> None:
        number = trial.config["job"]
        self._queue.release(number)
        self._timeout.restart()
        try:
            require_allowed(self._jobs[number].folder.path)
            if has_ended(number, trial):
                self._ended(self._jobs[number])
            else:
                self._jobs[number].forget()
                self._queue.put_back(number)
        # Tune would take this error for the trial's own, and go on.
        except Exception as error:
            self.fault = self.fault or error

    def _completed(self, number: int, trial: Trial) -> bool:
        job = self._jobs[number]
        if cause := trial.last_result.get("fault"):
            raise PerspectivistError(cause)
        outcome = job.outcome() if trial.config["shape"].get("GPU") else None
        return not (outcome and outcome.out_of_memory and self._queue.enlarge(number))

    def _lost(self, number: int, trial: Trial) -> bool:
        job = self._jobs[number]
        if job.outcome():
            return self._completed(number, trial)
        self._losses[number] += 1
        if self._losses[number] < self._attempts:
            return False
        # Tune's `get_error` looks where this file is copied only later.
        error = Path(trial.error_file).read_text(errors="replace").strip()
        last_line = error.rpartition("\n")[2]
        if fault := last_line.partition(f"{NoCredentialsError.__name__}: ")[2]:
            raise PerspectivistError(fault)
        reason = f"Its worker failed {self._attempts} times: {last_line}"
        job.end("failed", reason, traceback=error)
        return True
