"""Waiting for nodes: saying what for, and giving up. Ray itself would wait silently, forever."""

import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

import ray

from perspectivist.errors import PerspectivistError
from ray_jobs.cluster import Cluster, Shape
from ray_jobs.nodes import living_nodes
from ray_jobs.scheduling.other_cards import OtherCards

SECONDS_BETWEEN_LOOKS = 2
# A worker takes a while to start, even on a node that is free.
_SECONDS_BEFORE_BUSY = 60
# Of the whole wait. Ten minutes of thirty let a node boot, and leave the next one twice as long.
_SHARE_FOR_THE_FIRST_CHOICE = 1 / 3


class NodeTimeout:
    """Times how long a study has been able to run nothing.

    Args:
        minutes: When to give up.
        say: Tells the user.
        cluster: The nodes that may be started.
    """

    def __init__(self, minutes: float, say: Callable[[str], None], cluster: Cluster) -> None:
        self._minutes, self._say, self._others = minutes, say, OtherCards(cluster)
        self._worked = self._looked = self._had_gpus = time.monotonic()
        self._said: set[Shape] = set()

    def restart(self) -> None:
        """Note that the study is at work."""
        self._worked = time.monotonic()

    def look(self, wanted: Collection[Shape], *, working: bool) -> None:
        """Say which of these requests no node meets, or raise if nothing has run for too long."""
        if working or not wanted:
            self.restart()
        self._looked = time.monotonic()
        waited = self._looked - self._worked
        lacking = [each for each in wanted if not has_node(each)]
        self._seek_gpus([each for each in lacking if each.gpu])
        awaited = lacking
        if not lacking and waited > min(_SECONDS_BEFORE_BUSY, 60 * self._minutes):
            awaited = [*wanted]
        what = f"a node with {' or with '.join(map(_described, awaited))}"
        if not lacking:
            what += " free"
        span = "1 minute" if self._minutes == 1 else f"{self._minutes:g} minutes"
        if not self._said.issuperset(awaited):
            self._say(f"Waiting for {what}. The run gives up once nothing has run for {span}.")
        self._said = set(awaited)
        if waited > 60 * self._minutes:
            raise PerspectivistError(
                f"Gave up after waiting {span} for {what}. `ray status` shows nodes that failed "
                "to start, and what holds the others: check your quota, and spot capacity. Then "
                "repeat the command, with a longer --wait if need be. Finished trials are kept."
            )

    def _seek_gpus(self, lacking: Sequence[Shape]) -> None:
        """Ask for the other kinds of card if none has come, even while CPUs are at work."""
        if not lacking:
            self._had_gpus = self._looked
            self._others.withdraw()
            return
        is_late = self._looked - self._had_gpus > 60 * self._minutes * _SHARE_FOR_THE_FIRST_CHOICE
        if is_late and (kinds := self._others.ask_for(lacking)):
            self._say(f"No GPU has come, so the run asks for each kind: {', '.join(kinds)}.")

    def stop_seeking(self) -> None:
        """Note that the study waits for no GPU."""
        self._looked = time.monotonic()
        self._seek_gpus([])

    def wait_for(self, tasks: Sequence[Any], shape: Shape, *, are_brief: bool = False) -> None:
        """Wait until Ray tasks have ended. Brief ones that have not, have not started."""
        self.restart()
        while tasks := ray.wait(
            [*tasks], num_returns=len(tasks), timeout=SECONDS_BETWEEN_LOOKS, fetch_local=False
        )[1]:
            self.look([shape], working=not are_brief and has_node(shape))

    def glance(self, shape: Shape) -> None:
        """For a loop that turns often while tasks of this shape run: `look`, now and then."""
        if time.monotonic() - self._looked > SECONDS_BETWEEN_LOOKS:
            self.look([shape], working=has_node(shape))


def has_node(shape: Shape) -> bool:
    """Whether a living node is large enough for a request, busy or not."""
    return Cluster(living_nodes()).holds(shape) > 0


def _described(shape: Shape) -> str:
    return f"{shape} and the resource {shape.marker}" if shape.marker else str(shape)
