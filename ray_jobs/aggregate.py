"""The regression, its refits and the bootstrap's blocks as Ray tasks."""

from collections.abc import Callable
from typing import Any

import ray

from perspectivist.tasks import Calls


@ray.remote(num_cpus=1)
def _make(call: Callable[[], Any]) -> Any:
    return call()


def gather(calls: Calls, resources: dict[str, float]) -> list[Any]:
    """Make each call in a task of its own, and return the results in order."""
    return ray.get([_make.options(resources=resources).remote(call) for call in calls])
