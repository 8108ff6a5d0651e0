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
    cpus, trials = cluster.holds(cluster.chore), [job.trial for job in jobs]
    # Beside GPU trials the CPUs have time, and a node that holds a fold could not be given back.
    # An actor that Tune keeps for a wider trial could hold every CPU that the folds wait for.
    shapes = [cluster.shapes(each)[0] for each in trials]
    if cpus < 2 or any(each.gpu or each.cpus > 1 for each in shapes):
        return {}
    # Half, or three equal trials would still leave one of two CPUs idle for a third of the time.
    longest = max(sum(each.cost.seconds for each in trials) / cpus / 2, _FEWEST_SECONDS)
    started = {}
    for number, job in enumerate(jobs):
        cost, folds = job.trial.cost, range(job.trial.folds)
        if len(folds) > 1 and cost.seconds > longest and not cost.gpu_gigabytes:
            tasks = [partial(job.fit_ahead, fold) for fold in folds]
            started[number] = launch(tasks, cluster.chore, max_retries=0)
    return started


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
