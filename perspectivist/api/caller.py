"""What differs between a call from Python and a command: where it runs, and what is shown."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from perspectivist.errors import InputError
from perspectivist.readers.receipt import Receipt
from perspectivist.runs.folder import RunFolder
from perspectivist.study.config import Settings
from perspectivist.study.executor import Executor, Observer
from perspectivist.study.plan import Plan
from perspectivist.study.result import Run

_FOR_RAY = ("cpus", "address", "cluster", "wait", "tracking_uri")


class Caller:
    """A Python program, which is shown nothing but warnings. The command line has a subclass.

    Attributes:
        wants_receipts: Whether `read` is called. A receipt takes time to make.
        wants_ray: Whether a study runs on Ray unless its settings say `serial`.
    """

    wants_receipts = False
    wants_ray = False

    def completed(self, settings: Settings) -> Settings:
        """The settings, with any that only this caller can give."""
        if settings.dry_run:
            raise InputError("Only the command prints a plan. Remove dry_run from the study.")
        return settings

    def executor(self, settings: Settings) -> Executor:
        """Where a study runs, unless an executor was passed."""
        where = {name: getattr(settings, name) for name in _FOR_RAY}
        names_a_ray = any(where.values())
        if settings.serial and names_a_ray:
            raise InputError(
                "--serial runs without Ray or MLflow. Drop it, or --address, --cluster, "
                "--wait, --tracking-uri and --cpus."
            )
        if settings.serial or not (self.wants_ray or names_a_ray):
            return Executor()
        from ray_jobs import RayExecutor

        return RayExecutor(**where)

    def read(self, receipt: Receipt) -> None:
        """Called with what each of the user's files held."""

    def planned(self, plan: Plan, folder: RunFolder | None, executor: Executor) -> None:
        """Called before anything is written. A dry run may have no folder."""
        if plan.trials:
            for sentence in plan.trials[0].choice.ignored:
                warnings.warn(sentence, stacklevel=4)

    @contextmanager
    def watching(self, plan: Plan, folder: RunFolder) -> Iterator[Observer]:
        """Span the work, and yield who is told of its progress."""
        yield Observer()

    def finished(self, run: Run, *, real_names: bool) -> None:
        """Called once the run and its report are complete."""

    def warn(self, words: str) -> None:
        """Say that a result departs from what its user would expect."""
        warnings.warn(words, stacklevel=3)

    def note(self, words: str) -> None:
        """Say something that is worth knowing, but no surprise."""


PYTHON = Caller()
