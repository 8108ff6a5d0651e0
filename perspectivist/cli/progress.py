"""Showing a run's progress: a bar on a terminal, and a line now and then in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from perspectivist.cli.console import say
from perspectivist.errors import counted
from perspectivist.study.execution import Observer
from perspectivist.study.manifest import Manifest, TrialRecord
from perspectivist.study.plan import Plan

_LINES_IN_A_LOG = 10


class _Display(Observer):
    def __init__(self, bar: Progress, trials: int) -> None:
        self._bar = bar
        self._trials = trials
        self._ended = 0
        self._task = bar.add_task("Starting", total=trials)

    def resumed(self, done: int, superseded: int) -> None:
        self._ended = done
        if superseded:
            moved = f"Moved {counted(superseded, 'trial')} of an earlier study to superseded/."
            say(moved, console=self._bar.console)
        if done < self._trials:
            self._show("Cleaning and splitting")

    def prepared(self, manifest: Manifest) -> None:
        if self._ended < self._trials:
            self._show("Running trials")

    def trial_ended(self, trial: TrialRecord) -> None:
        self._ended += 1
        self._bar.update(self._task, completed=self._ended)
        if self._ended == self._trials:
            self._show("Analysing")
        elif self._ended % max(1, self._trials // _LINES_IN_A_LOG) == 0:
            self._show("Running trials")

    def _show(self, stage: str) -> None:
        self._bar.update(self._task, description=stage, completed=self._ended)
        if self._bar.disable:
            say(f"{stage}: {self._ended}/{self._trials} trials", console=self._bar.console)


@contextmanager
def showing_progress(plan: Plan) -> Iterator[Observer]:
    """Yield an observer that shows progress on standard error."""
    # Bound to the stream, because an executor may send `sys.stderr` to the log.
    console = Console(file=sys.stderr, markup=False, highlight=False)
    with Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        yield _Display(bar, len(plan.trials))
