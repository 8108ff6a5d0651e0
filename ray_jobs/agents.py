"""Ending a local Ray's agents with its driver. Left alone, they try for a minute to report that.

This file is also the watcher's program, so it imports nothing of ours.
"""

import select
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

_AGENTS = 2  # Of the dashboard, and of runtime environments.
_SECONDS_BETWEEN_LOOKS = 0.2


@contextmanager
def ending_agents() -> Iterator[None]:
    """The agents of a Ray that this block starts end with the block, or with this process."""
    # In its own session, so that it outlives whatever ends the driver's group.
    with subprocess.Popen(
        [sys.executable, "-P", __file__], stdin=subprocess.PIPE, start_new_session=True
    ):
        yield


def _watch() -> None:
    """Note the agents as they start, and kill them once the driver's end of the pipe closes."""
    driver, agents = psutil.Process().parent(), set[psutil.Process]()
    while driver and len(agents) < _AGENTS:
        if select.select([sys.stdin], [], [], _SECONDS_BETWEEN_LOOKS)[0]:
            break
        with suppress(psutil.Error):
            agents.update(_agents_of(driver))
    sys.stdin.read()
    for agent in agents:
        with suppress(psutil.Error):
            agent.kill()


def _agents_of(driver: psutil.Process) -> Iterator[psutil.Process]:
    for raylet in (each for each in driver.children() if each.name() == "raylet"):
        for child in raylet.children():
            # Its script's path until it has started, and then its title.
            named = " ".join(child.cmdline()[:3])
            if "Agent" in named or "agent.py" in named or "agent/main.py" in named:
                yield child


if __name__ == "__main__":
    _watch()
