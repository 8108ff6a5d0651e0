"""Scheduling trials with Ray Tune."""

import gc
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from ray import tune
from ray.tune.experiment import Trial
from ray.tune.search import Searcher

from perspectivist.io.paths import is_storage_fault, storage_fault
from perspectivist.runs.trials import TrialJob
from perspectivist.study.executor import best_device
from ray_jobs.cluster import Cluster
from ray_jobs.process import environment
from ray_jobs.trial_queue import TrialQueue

# The run folder is the record, so Tune need keep none of its own.
_LEAN = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "86400",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_MAX_PENDING_TRIALS_PG": "10000",  # `TrialQueue` sets the limits.
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
}


def run_trials(
    jobs: Sequence[TrialJob], ended: Callable[[TrialJob], None], cluster: Cluster, attempts: int
) -> None:
    """Run each job as a Tune trial.

    Args:
        jobs: The trials to run.
        ended: Called on the driver when a job has ended, once for each.
        cluster: The nodes that are running or may be started.
        attempts: How often a trial is started if its worker dies. An exception is not retried.
    """
    queue = TrialQueue([job.trial for job in jobs], cluster)
    # Tune unpickles the trainable twice for every trial, so it must not hold the jobs itself.
    trainable = tune.with_resources(tune.with_parameters(_Worker, jobs=jobs), _request)
    reporter = _Reporter(jobs, ended, queue, attempts)
    with environment(_LEAN), TemporaryDirectory() as scratch:
        tune.Tuner(
            trainable,
            tune_config=tune.TuneConfig(
                search_alg=_QueueSearcher(queue), num_samples=-1, reuse_actors=True
            ),
            run_config=tune.RunConfig(
                storage_path=scratch,
                callbacks=[reporter],
                stop=reporter,
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                verbose=0,
            ),
        ).fit()
    if reporter.fault:
        raise reporter.fault


def _request(config: dict[str, Any]) -> tune.PlacementGroupFactory:
    return tune.PlacementGroupFactory([config["shape"]])


class _QueueSearcher(Searcher):
    """Gives Tune the queue's next job. A grid search would copy all jobs into every trial."""

    def __init__(self, queue: TrialQueue) -> None:
        super().__init__(metric="done", mode="max")
        self._queue = queue

    def suggest(self, trial_id: str) -> Any:
        if (number := self._queue.take()) is None:
            return Searcher.FINISHED if self._queue.is_over else None
        return {"job": number, "shape": self._queue.shape(number).request}

    def on_trial_complete(self, *_: Any, **__: Any) -> None:
        pass

    def save(self, checkpoint_path: str) -> None:
        pass


class _Worker(tune.Trainable):
    """An actor that runs one trial after another. A Tune function would start a thread for each."""

    def setup(self, config: dict[str, Any], jobs: Sequence[TrialJob] = ()) -> None:
        self._jobs = jobs

    def step(self) -> dict[str, Any]:
        job, share = self._jobs[self.config["job"]], self.config["shape"].get("GPU", 0.0)
        try:
            with allotted(share, wants_gpu=bool(job.trial.cost.gpu_gigabytes)) as device:
                job.run(device, share)
        except Exception as error:
            if not is_storage_fault(error):
                raise
            return {"done": True, "storage_fault": str(error)}
        return {"done": True}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True


class _Reporter(tune.Callback, tune.Stopper):
    """Reports or requeues each trial that ends, and stops Tune if a result cannot be stored."""

    def __init__(
        self,
        jobs: Sequence[TrialJob],
        ended: Callable[[TrialJob], None],
        queue: TrialQueue,
        attempts: int,
    ) -> None:
        self.fault: Exception | None = None
        self._jobs, self._ended, self._queue, self._attempts = jobs, ended, queue, attempts
        self._losses: Counter[int] = Counter()

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its callbacks to restore an experiment, which is never done."""
        return {}

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

    def stop_all(self) -> bool:
        return self.fault is not None

    def on_trial_complete(
        self, iteration: int, trials: list[Trial], trial: Trial, **_: Any
    ) -> None:
        self._settle(trial, self._completed)

    def on_trial_error(self, iteration: int, trials: list[Trial], trial: Trial, **_: Any) -> None:
        self._settle(trial, self._lost)

    def _settle(self, trial: Trial, has_ended: Callable[[int, Trial], bool]) -> None:
        self._queue.release(number := trial.config["job"])
        try:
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
        if cause := trial.last_result.get("storage_fault"):
            raise storage_fault(job.folder.path, cause)
        outcome = job.outcome() if trial.config["shape"].get("GPU") else None
        return not (outcome and outcome.out_of_memory and self._queue.enlarge(number))

    def _lost(self, number: int, trial: Trial) -> bool:
        job, error = self._jobs[number], trial.get_pickled_error() or trial.get_error()
        if job.outcome():
            return self._completed(number, trial)
        self._losses[number] += 1
        if self._losses[number] < self._attempts:
            return False
        last_line = str(error).strip().rpartition("\n")[2]
        reason = f"Its worker failed {self._attempts} times: {last_line}"
        job.end("failed", reason, traceback=str(error))
        return True


# The rest of a share is for CUDA's own context, which PyTorch does not count.
_USABLE = 0.92


@contextmanager
def allotted(share: float, *, wants_gpu: bool) -> Iterator[str]:
    """Yield a trial's device, and cap its GPU memory, which Ray's fractions do not enforce."""
    if not share:
        # A CPU trial can see its node's GPUs, and must not use them. Ray does not schedule Apple's.
        yield best_device() if sys.platform == "darwin" and wants_gpu else "cpu"
        return
    import torch

    if share < 1 and torch.cuda.is_available():
        torch.cuda.set_per_process_memory_fraction(share * _USABLE)
    try:
        yield "cuda"
    finally:
        # The actor lives on, and must hand the next trial an empty share.
        if torch.cuda.is_initialized():
            gc.collect()
            torch.cuda.empty_cache()
