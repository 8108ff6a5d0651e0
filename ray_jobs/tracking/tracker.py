"""Tracking a run in MLflow, from the driver and without holding up the trials."""

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from textwrap import shorten

from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import Manifest, TrialRecord
from perspectivist.study.executor import Observer
from perspectivist.study.history import holds_judges, keep_judging
from perspectivist.study.result import Run, manifest_of
from ray_jobs.tracking.address import DATABASE, chosen_uri
from ray_jobs.tracking.process import MlflowProcess, Reply

__all__ = ["Tracker", "chosen_uri", "keeping_current", "tracking"]


class Tracker(Observer):
    """Has results copied from the run folder into MLflow, in order and without waiting.

    The folder is the record. So if MLflow fails the run goes on, and the next one catches up.
    """

    def __init__(self, process: MlflowProcess, thread: ThreadPoolExecutor) -> None:
        self.latest = Reply()
        self._process = process
        self._thread = thread

    def prepared(self, manifest: Manifest) -> None:
        self._thread.submit(self._take, "open", manifest)

    def candidate_ended(self, candidate: TrialRecord) -> None:
        self._thread.submit(self._take, "record", candidate)

    def trial_ended(self, trial: TrialRecord) -> None:
        self._thread.submit(self._take, "record", trial)

    def finished(self, run: Run) -> None:
        # Without the tables that the run has loaded.
        self._thread.submit(self._take, "finish", Run(RunFolder(run.path), manifest_of(run)))

    def wait(self) -> None:
        """Return once everything is logged."""
        self._thread.shutdown()

    def _take(self, step: str, argument: object) -> None:
        if not self.latest.failure:
            self.latest = self._process.take(step, argument)


@contextmanager
def tracking(folder: RunFolder, uri: str | None) -> Iterator[Tracker]:
    """Yield a tracker. Afterwards, say where a server has the run, and what MLflow lacks."""
    thread = ThreadPoolExecutor(1, thread_name_prefix="mlflow")
    with closing(MlflowProcess(folder, uri)) as process:
        try:
            tracker = Tracker(process, thread)
            yield tracker
        finally:
            thread.shutdown(cancel_futures=True)
    tell = logging.getLogger("perspectivist").warning
    for note in tracker.latest.notes:
        tell(note)
    if failure := tracker.latest.failure:
        tell(
            f"Warning: MLflow lacks part of this run ({shorten(failure, 300)}; see {folder.log}). "
            "The run folder is complete. Repeat the command to catch up."
        )


@contextmanager
def keeping_current(folder: RunFolder, *, skip: bool = False) -> Iterator[Observer]:
    """Yield an observer that updates the folder's own database, if an earlier run made one.

    Judges go to the folder's history instead, which `ui` copies: they never wait for MLflow.
    """
    if skip or holds_judges(folder) or not (folder.on_disk / DATABASE).exists():
        keep_judging(folder)  # An earlier release did not, and its results may now be replaced.
        yield Observer()
        keep_judging(folder)
        return
    with tracking(folder, None) as tracker:
        yield tracker
        tracker.wait()
