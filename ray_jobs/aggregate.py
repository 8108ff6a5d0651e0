"""Running the regression, its refits and the bootstrap's blocks as Ray tasks."""

from collections.abc import Callable
from typing import Any

import ray

from perspectivist.tasks import Tasks


@ray.remote(num_cpus=1)
def _run(task: Callable[[], Any]) -> Any:
    return task()


def gather(tasks: Tasks, resources: dict[str, float]) -> list[Any]:
    """Run each task on Ray, and return the results in order."""
    return ray.get([_run.options(resources=resources).remote(task) for task in tasks])
