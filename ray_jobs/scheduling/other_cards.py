"""Asking the autoscaler for every kind of GPU node. Left alone, it waits for its first choice."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import ray

from ray_jobs.cluster import Cluster, Shape


class OtherCards:
    """Empty tasks, each of which only one kind of node can run.

    Unlike `request_resources`, they end with the driver, and so cannot keep a node rented.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._tasks: dict[str, Any] = {}

    def ask_for(self, shapes: Collection[Shape]) -> list[str]:
        """Ask for a node of each kind that holds one of these. Return the kinds newly asked for."""
        asked = []
        for shape in shapes:
            kinds = self._cluster.kinds_for(shape) if shape.gpu and not shape.marker else {}
            for name, marker in kinds.items():
                if name not in self._tasks:
                    options = replace(shape, marker=marker).task_options
                    self._tasks[name] = ray.remote(_nothing).options(**options).remote()
                    asked.append(name)
        return asked

    def withdraw(self) -> None:
        """Stop asking for the nodes that have not come."""
        while self._tasks:
            ray.cancel(self._tasks.popitem()[1])


def _nothing() -> None:
    pass
