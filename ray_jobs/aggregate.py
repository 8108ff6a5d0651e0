"""Running independent tasks on Ray: surveys of datasets, statistics, the bootstrap's blocks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import ray
from ray.exceptions import NodeDiedError, ObjectLostError, OutOfMemoryError, WorkerCrashedError

from perspectivist.errors import PerspectivistError
from perspectivist.gathering import Tasks
from perspectivist.io.paths import is_storage_fault
from ray_jobs.cluster import Shape
from ray_jobs.scheduling.node_timeout import NodeTimeout


def attempt(task: Callable[[], Any]) -> Any:
    """A task's result, or an error that users are meant to read: Ray would add a traceback."""
    try:
        return task()
    except Exception as error:
        if isinstance(error, PerspectivistError | OSError) or is_storage_fault(error):
            return error
        raise


def raised(outcome: Any) -> Any:
    """The result of an `attempt`. Its error is raised here."""
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


_attempt = ray.remote(num_cpus=1)(attempt)


@contextmanager
def translate_worker_deaths() -> Iterator[None]:
    """Turn the loss of a task's worker, at every attempt, into one message."""
    try:
        yield
    except (WorkerCrashedError, OutOfMemoryError, NodeDiedError, ObjectLostError) as error:
        raise PerspectivistError(
            f"A task lost its worker again and again ({type(error).__name__}; run.log has more). "
            "The usual cause is too little memory for the largest dataset: lower --cpus, or use "
            "larger nodes. Then repeat the command."
        ) from error


def launch(tasks: Tasks, shape: Shape, **options: Any) -> list[Any]:
    """Start an `attempt` at each task, and return references to the outcomes."""
    placed = _attempt.options(resources=shape.markers, **options)
    return [placed.remote(task) for task in tasks]


@translate_worker_deaths()
def gather(tasks: Tasks, shape: Shape, timeout: NodeTimeout) -> list[Any]:
    """Run each task on Ray, and return the results in order."""
    references = launch(tasks, shape)
    timeout.wait_for(references, shape)
    return [*map(raised, ray.get(references))]
