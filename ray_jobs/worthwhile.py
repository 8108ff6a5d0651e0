"""The command's default executor: a small study runs in this process, and a large one on Ray."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

from perspectivist.gathering import Tasks
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.shards import Shard
from perspectivist.runs.trials import Trial, TrialJob
from perspectivist.study.executor import Executor
from perspectivist.study.sources import Contents, SourceJob
from ray_jobs.executor import RayExecutor, is_connected

# What Ray, Ray Data and Tune take to start, and to pass a trial, in round figures: see
# `benchmarks.small_studies` and `benchmarks.overhead`.
_SECONDS_TO_START, _SECONDS_PER_TRIAL = 20, 0.1
# Ray takes far more CPU time and memory, so it must be this many times faster.
_LEAST_GAIN = 1.25
# Larger sources are read by workers, so that the driver need not hold them.
_MOST_BYTES_HERE = 20_000_000


class RayIfWorthwhile(RayExecutor):
    """Starts Ray only once the sources or the planned work prove large. It always tracks in MLflow.

    A Ray that this process has, or that `RAY_ADDRESS` names, is always used.
    """

    def __init__(self, tracking_uri: str | None = None) -> None:
        super().__init__(tracking_uri=tracking_uri)
        self._here_only = Executor()
        self._uses_ray = is_connected() or bool(os.environ.get("RAY_ADDRESS"))

    def read(self, jobs: Sequence[SourceJob]) -> Iterator[Contents]:
        if not self._uses_ray:
            sizes = [job.size() for job in jobs]
            self._uses_ray = None in sizes or sum(filter(None, sizes)) > _MOST_BYTES_HERE
        return self._chosen().read(jobs)

    def weigh(self, seconds: float | None, trials: int) -> str | None:
        if self._uses_ray or seconds is None or is_faster_on_ray(seconds, trials, os.cpu_count()):
            self._uses_ray = True
            return super().weigh(seconds, trials)
        return "Ray would gain little, so this process runs it, and MLflow tracks it. See --ray."

    def admit(self, trials: Sequence[Trial]) -> None:
        self._chosen().admit(trials)

    def prepare(self, shards: Sequence[Shard], folder: RunFolder) -> None:
        self._chosen().prepare(shards, folder)

    def try_out(self, jobs: Sequence[TrialJob]) -> None:
        self._chosen().try_out(jobs)

    def run_trials(self, jobs: Sequence[TrialJob], ended: Callable[[TrialJob], None]) -> None:
        self._chosen().run_trials(jobs, ended)

    def gather(self, tasks: Tasks) -> list[Any]:
        return self._chosen().gather(tasks)

    def _chosen(self) -> Executor:
        return cast(Executor, super()) if self._uses_ray else self._here_only


def is_faster_on_ray(seconds: float, trials: int, cores: int | None) -> bool:
    """Whether sharing this much work among the cores repays what Ray adds."""
    # Even with one core or one trial, a long study gains from a worker that can be replaced.
    shared = seconds / max(min(cores or 1, trials), 2)
    return seconds > _LEAST_GAIN * (_SECONDS_TO_START + _SECONDS_PER_TRIAL * trials + shared)
