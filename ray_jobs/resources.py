"""What each trial asks of the cluster, and the order in which trials start."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import ray

from perspectivist.errors import InputError
from perspectivist.study.execution import best_device
from perspectivist.study.trials import TrialJob


@dataclass(frozen=True)
class Resources:
    """What a cluster has now."""

    cpus: int
    gpus: int

    @classmethod
    def of_cluster(cls) -> Self:
        held = ray.cluster_resources()
        return cls(int(held.get("CPU", 0)), int(held.get("GPU", 0)))

    def shape(self, job: TrialJob) -> dict[str, float]:
        """What a trial holds while it runs. One that has no use for a GPU holds none."""
        return {"CPU": job.trial.cost.cpus, "GPU": int(self._on_gpu(job))}

    def in_starting_order(self, jobs: Sequence[TrialJob]) -> list[TrialJob]:
        """By shape, largest first, and longest first within a shape.

        Tune keeps an actor only for a waiting trial of the same shape, and a long trial that
        starts last leaves every other worker idle.
        """

        def rank(job: TrialJob) -> tuple[bool, int, float]:
            cost, on_gpu = job.trial.cost, self._on_gpu(job)
            return on_gpu, cost.cpus, cost.gpu_seconds if on_gpu else cost.seconds

        return sorted(jobs, key=rank, reverse=True)

    def require_room(self, jobs: Sequence[TrialJob]) -> None:
        """Refuse a trial that would wait for ever."""
        widest = max(jobs, key=lambda job: job.trial.cost.cpus).trial
        if widest.cost.cpus > self.cpus:
            raise InputError(
                f"{widest.choice.slug} asks for {widest.cost.cpus} CPUs, and there are "
                f"{self.cpus}. Lower its threads, or raise --cpus."
            )

    def _on_gpu(self, job: TrialJob) -> bool:
        return bool(self.gpus and job.trial.cost.gpu_gigabytes)


def allotted_device(job: TrialJob) -> str:
    """In a worker: the device of its allocation. A CPU trial can see its node's GPUs."""
    if ray.get_gpu_ids():
        return "cuda"
    # Ray does not schedule Apple's GPU.
    return best_device() if sys.platform == "darwin" and job.trial.cost.gpu_gigabytes else "cpu"
