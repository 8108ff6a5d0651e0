"""Sharing the folds of a long trial among workers that would otherwise be idle."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import ray

from perspectivist.runs.trials import Ahead, TrialJob
from ray_jobs.aggregate import launch
from ray_jobs.cluster import Cluster

# A shorter trial would gain less than it costs to pass its folds around.
_FEWEST_SECONDS = 4


def start_folds(jobs: Sequence[TrialJob], cluster: Cluster) -> dict[int, list[Any]]:
    """Start a task for each fold of the trials that take longer than a CPU's fair share.

    Returns:
        References to the folds' outcomes, by the number of the job.
    """
    on_cpus = {n: job for n, job in enumerate(jobs) if not job.trial.cost.gpu_gigabytes}
    cpus = cluster.holds(cluster.chore)
    # Half, or three equal trials would still leave one of two CPUs idle for a third of the time.
    fair = sum(job.trial.cost.seconds for job in on_cpus.values()) / cpus / 2
    return {
        number: launch(tasks, cluster.chore, max_retries=0)
        for number, job in on_cpus.items()
        if cpus > 1 and job.trial.folds > 1 and job.trial.cost.cpus == 1
        if job.trial.cost.seconds > max(fair, _FEWEST_SECONDS)
        for tasks in [[partial(job.fit_ahead, fold) for fold in range(job.trial.folds)]]
    }


def have_ended(folds: list[Any]) -> bool:
    """Whether every fold of a trial has ended, well or badly."""
    return not ray.wait(folds, num_returns=len(folds), timeout=0, fetch_local=False)[1]


def fitted(folds: Sequence[Any]) -> dict[int, Ahead]:
    """The folds that succeeded. The trial fits any other itself, and so records why it fails."""
    found = {}
    for number, fold in enumerate(folds):
        try:
            outcome = ray.get(fold)
        except ray.exceptions.RayError:
            continue
        if not isinstance(outcome, Exception):
            found[number] = outcome
    return found
