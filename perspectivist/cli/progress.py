"""Showing a run's progress: a bar on a terminal, and a line now and then in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from perspectivist.cli.console import console_on, say
from perspectivist.errors import counted, printable
from perspectivist.runs.checkpoints import progress_of
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import TrialRecord
from perspectivist.study.executor import Observer
from perspectivist.study.pipeline import work_ahead
from perspectivist.study.plan import Plan
from perspectivist.study.result import Run

_LINES_IN_A_LOG = 10
_SECONDS_BETWEEN_LINES = 120


class _Display(Observer):
    def __init__(
        self, bar: Progress, plan: Plan, folder: RunFolder, answer: Callable[[Run], None]
    ) -> None:
        self._bar, self._folder, self._answer = bar, folder, answer
        self._waiting = {trial.trial_id: trial for trial in work_ahead(plan, ())}
        self._candidates = sum(trial.is_candidate for trial in self._waiting.values())
        self._scored = 0
        self._trials = trials = len(plan.trials)
        self._ended = 0
        self._task = bar.add_task("Starting", total=trials)

    def resumed(self, done: int, superseded: int) -> None:
        self._ended = done
        if superseded:
            moved = f"Moved {counted(superseded, 'trial')} of an earlier study to superseded/."
            say(moved, console=self._bar.console)
        if done < self._trials:
            self._show("Cleaning, splitting and measuring")

    def measured(self, run: Run) -> None:
        self._answer(run)
        self._show("Running trials")

    def candidate_ended(self, candidate: TrialRecord) -> None:
        self._scored += 1
        self._waiting.pop(candidate.trial_id, None)
        if self._scored % max(1, self._candidates // _LINES_IN_A_LOG) == 0:
            self._show(f"Tuning on dev, {counted(self._scored, 'candidate')} scored")

    def trial_ended(self, trial: TrialRecord) -> None:
        self._ended += 1
        self._waiting.pop(trial.trial_id, None)
        self._bar.update(self._task, completed=self._ended)
        if self._ended == self._trials:
            self._show("Analysing")
        elif self._ended % max(1, self._trials // _LINES_IN_A_LOG) == 0:
            self._show("Running trials")

    def watch_long_trials(self, stop: Event) -> None:
        """Show the progress of long trials until `stop` is set."""
        while not stop.wait(_SECONDS_BETWEEN_LINES if self._bar.disable else 3):
            shares = (
                (self._waiting.get(k), share) for k, share in progress_of(self._folder).items()
            )
            long = [f"{t.choice.slug} on {t.dataset} {share:.0%}" for t, share in shares if t]
            if long:
                self._show(printable(", ".join(long[:2])))

    def _show(self, stage: str) -> None:
        self._bar.update(self._task, description=stage, completed=self._ended)
        if self._bar.disable:
            say(f"{stage}: {self._ended}/{self._trials} trials", console=self._bar.console)


@contextmanager
def showing_progress(
    plan: Plan, folder: RunFolder, answer: Callable[[Run, Console], None]
) -> Iterator[Observer]:
    """Yield an observer that shows progress on standard error, and calls `answer` before trials."""
    # Bound to the streams, because an executor may send `sys.stdout` and `sys.stderr` to the log.
    console, output = console_on(sys.stderr), console_on(sys.stdout)
    if console.is_terminal and output.is_terminal:
        output = console  # Which prints above its bar.
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        display, stop = _Display(bar, plan, folder, lambda run: answer(run, output)), Event()
        Thread(target=display.watch_long_trials, args=[stop], daemon=True).start()
        try:
            yield display
        finally:
            stop.set()
