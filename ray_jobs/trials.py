"""Scheduling trials with Ray Tune."""

from collections.abc import Callable, Sequence
from tempfile import TemporaryDirectory
from typing import Any

from ray import tune
from ray.tune.experiment import Trial
from ray.tune.search import Searcher

from perspectivist.study.trials import TrialJob
from ray_jobs.environment import environment
from ray_jobs.resources import Resources, allotted_device

# The run folder is the record, so Tune need keep none of its own.
_LEAN = {
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "86400",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "RAY_CHDIR_TO_TRIAL_DIR": "0",
}
# A trial records its own exceptions, so only the death of its worker is tried again.
_RETRIES = 1
_MOST_WAITING = 200


def run_trials(
    jobs: Sequence[TrialJob], ended: Callable[[TrialJob], None], *, elastic: bool
) -> None:
    """Run each job as a Tune trial, and report it here when it has ended.

    Args:
        jobs: The trials to run.
        ended: Called once for each.
        elastic: Whether the cluster can grow. Waiting trials are what makes it grow, but each
            costs the scheduler time, so otherwise only a few wait.
    """
    resources = Resources.of_cluster()
    if not elastic:
        resources.require_room(jobs)
    jobs = resources.in_starting_order(jobs)
    waiting = {"TUNE_MAX_PENDING_TRIALS_PG": str(_MOST_WAITING if elastic else resources.cpus)}
    # Tune unpickles the trainable twice for every trial, so it must not hold the jobs itself.
    trainable = tune.with_resources(tune.with_parameters(_Worker, jobs=jobs), _request)
    queue = _Queue([resources.shape(job) for job in jobs])
    reporter = _Reporter(jobs, ended)
    with environment(_LEAN | waiting), TemporaryDirectory() as scratch:
        tune.Tuner(
            trainable,
            tune_config=tune.TuneConfig(search_alg=queue, num_samples=len(jobs), reuse_actors=True),
            run_config=tune.RunConfig(
                storage_path=scratch,
                callbacks=[reporter],
                failure_config=tune.FailureConfig(max_failures=_RETRIES),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                verbose=0,
            ),
        ).fit()


def _request(config: dict[str, Any]) -> tune.PlacementGroupFactory:
    return tune.PlacementGroupFactory([config["shape"]])


class _Queue(Searcher):
    """Hands out the jobs in order. A grid would be copied whole into every trial."""

    def __init__(self, shapes: Sequence[dict[str, float]]) -> None:
        super().__init__(metric="done", mode="max")
        self._configs = iter([{"job": job, "shape": shape} for job, shape in enumerate(shapes)])

    def suggest(self, trial_id: str) -> dict[str, Any]:
        return next(self._configs)

    def on_trial_complete(self, *_: Any, **__: Any) -> None:
        pass

    def save(self, checkpoint_path: str) -> None:
        pass


class _Worker(tune.Trainable):
    """An actor that runs one trial after another. A function would cost a thread for each."""

    def setup(self, config: dict[str, Any], jobs: Sequence[TrialJob] = ()) -> None:
        self._jobs = jobs

    def step(self) -> dict[str, Any]:
        job = self._jobs[self.config["job"]]
        job.run(allotted_device(job))
        return {"done": True}

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        return True


class _Reporter(tune.Callback):
    def __init__(self, jobs: Sequence[TrialJob], ended: Callable[[TrialJob], None]) -> None:
        self._jobs = jobs
        self._ended = ended

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its callbacks to restore an experiment, which is never done."""
        return {}

    def on_trial_complete(
        self, iteration: int, trials: list[Trial], trial: Trial, **_: Any
    ) -> None:
        self._ended(self._jobs[trial.config["job"]])

    def on_trial_error(self, iteration: int, trials: list[Trial], trial: Trial, **_: Any) -> None:
        job, error = self._jobs[trial.config["job"]], trial.get_pickled_error() or trial.get_error()
        if not job.outcome():
            last_line = str(error).strip().rpartition("\n")[2]
            job.end(
                "failed",
                f"Its worker failed {1 + _RETRIES} times: {last_line}",
                traceback=str(error),
            )
        self._ended(job)
