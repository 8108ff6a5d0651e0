"""Independent calls, which an executor may make in parallel."""

from collections.abc import Callable, Sequence
from typing import Any

Calls = Sequence[Callable[[], Any]]
Gather = Callable[[Calls], list[Any]]


def in_turn(calls: Calls) -> list[Any]:
    """Make the calls one after another, in this process, and return their results in order."""
    return [call() for call in calls]
