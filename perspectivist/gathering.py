"""Independent tasks, which an executor may run in parallel."""

from collections.abc import Callable, Sequence
from typing import Any

Tasks = Sequence[Callable[[], Any]]
Gather = Callable[[Tasks], list[Any]]


def in_turn(tasks: Tasks) -> list[Any]:
    """Run the tasks one after another, in this process, and return their results in order."""
    return [task() for task in tasks]
