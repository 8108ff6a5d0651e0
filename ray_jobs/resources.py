"""What each trial asks of the cluster, and the order in which trials start."""

from collections.abc import Sequence

from ray.tune import PlacementGroupFactory

from perspectivist.study.trials import TrialJob


def shape(job: TrialJob) -> PlacementGroupFactory:
    """The resources that a trial holds while it runs."""
    return PlacementGroupFactory([{"CPU": job.trial.cost.cpus}])


def in_starting_order(jobs: Sequence[TrialJob]) -> list[TrialJob]:
    """By shape, largest first, and longest first within a shape.

    Tune keeps an actor only for a waiting trial of the same shape, and a long trial that starts
    last leaves every other worker idle.
    """
    return sorted(jobs, key=lambda job: (-job.trial.cost.cpus, -job.trial.cost.seconds))
