"""What differs between a call from Python and a command: where it runs, and what is shown."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from perspectivist.errors import InputError
from perspectivist.readers.receipt import Receipt
from perspectivist.runs.folder import RunFolder
from perspectivist.study.config import Settings
from perspectivist.study.executor import Executor, Observer
from perspectivist.study.plan import Plan
from perspectivist.study.result import Run
from ray_jobs.executor import RayExecutor
from ray_jobs.worthwhile import RayIfWorthwhile

_FOR_RAY = ("cpus", "address", "cluster", "wait")


class Caller:
    """A Python program, which is shown nothing but warnings. The command line has a subclass.

    Attributes:
        wants_receipts: Whether `read` is called. A receipt takes time to make.
        wants_tracking: Whether a study is tracked in MLflow, and a large one runs on Ray, unless
            its settings say `serial`.
    """

    wants_receipts = False
    wants_tracking = False

    def completed(self, settings: Settings) -> Settings:
        """The settings, with any that only this caller can give."""
        if settings.dry_run:
            raise InputError("Only the command prints a plan. Remove dry_run from the study.")
        return settings

    def executor(self, settings: Settings) -> Executor:
        """Where a study runs, unless an executor was passed."""
        where = {name: getattr(settings, name) for name in _FOR_RAY}
        wants_ray = settings.ray or any(where.values())
        if settings.serial and (wants_ray or settings.tracking_uri):
            raise InputError(
                "--serial runs without Ray or MLflow. Drop it, or --ray, --address, --cluster, "
                "--wait, --tracking-uri and --cpus."
            )
        if wants_ray:
            return RayExecutor(**where, tracking_uri=settings.tracking_uri)
        if settings.serial or not (self.wants_tracking or settings.tracking_uri):
            return Executor()
        return RayIfWorthwhile(settings.tracking_uri)

    def read(self, receipt: Receipt) -> None:
        """Called with what each of the user's files held."""

    def planned(self, plan: Plan, done: Collection[str], executor: Executor) -> None:
        """Called before anything is written. `done` has the ids of the trials that are done."""
        if plan.trials:
            for sentence in plan.trials[0].choice.ignored:
                warnings.warn(sentence, stacklevel=4)

    def planned_without_data(self, settings: Settings) -> None:
        """Called in place of `planned`, in a dry run of the paper's study that finds no dataset."""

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
