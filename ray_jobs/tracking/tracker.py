"""Tracking a run in MLflow, from the driver and without holding up the trials."""

import logging
import os
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import Manifest, TrialRecord
from perspectivist.study.executor import Observer
from perspectivist.study.result import Run
from ray_jobs.process import environment

if TYPE_CHECKING:
    from ray_jobs.tracking.store import Store

DATABASE = "mlflow.db"
PRIVATE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
# MLflow's own default waits four minutes for a server that is down.
_PATIENCE = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}


class Tracker(Observer):
    """Copies results from the run folder into MLflow, on one thread of its own.

    The folder is the record. So if MLflow fails the run goes on, and the next one catches up.
    """

    def __init__(self, folder: RunFolder, uri: str | None, thread: ThreadPoolExecutor) -> None:
        self.failure: Exception | None = None
        self._folder = folder
        self._uri = uri
        self._thread = thread
        self._store: Store

    def prepared(self, manifest: Manifest) -> None:
        # Here rather than on the thread: two threads that import the same packages can deadlock.
        from ray_jobs.tracking.store import Store

        def connect() -> None:
            self._store = Store(self._folder, self._uri, manifest)
            if not manifest.complete:
                self._store.reopen(manifest)

        self._later(connect)

    def trial_ended(self, trial: TrialRecord) -> None:
        self._later(lambda: self._store.record(trial))

    def finished(self, run: Run) -> None:
        self._later(lambda: self._store.finish(run))

    def wait(self) -> None:
        """Return once everything is logged."""
        self._thread.shutdown()

    def _later(self, step: Callable[[], None]) -> None:
        self._thread.submit(self._attempt, step)

    def _attempt(self, step: Callable[[], None]) -> None:
        if self.failure:
            return
        try:
            step()
        except Exception as error:
            self.failure = error
            with self._folder.log.open("a", encoding="utf-8") as log:
                traceback.print_exc(file=log)


@contextmanager
def tracking(folder: RunFolder, uri: str | None) -> Iterator[Tracker]:
    """Yield a tracker, and warn afterwards if it failed."""
    patience = {name: value for name, value in _PATIENCE.items() if name not in os.environ}
    thread = ThreadPoolExecutor(1, thread_name_prefix="mlflow")
    tracker = Tracker(folder, uri, thread)
    with environment(PRIVATE | patience):
        try:
            yield tracker
        finally:
            thread.shutdown(cancel_futures=True)
    if tracker.failure:
        logging.getLogger("perspectivist").warning(
            f"Warning: MLflow lacks part of this run ({type(tracker.failure).__name__}; see "
            f"{folder.log}). The run folder is complete. Repeat the command to catch up."
        )


@contextmanager
def keeping_current(folder: RunFolder, *, skip: bool = False) -> Iterator[Observer]:
    """Yield an observer that updates the folder's own database, if an earlier run made one."""
    if skip or not (folder.on_disk / DATABASE).exists():
        yield Observer()
        return
    with tracking(folder, None) as tracker:
        yield tracker
        tracker.wait()


def own_database(folder: RunFolder) -> str:
    """The address of the SQLite database that MLflow uses when no server is named."""
    return "sqlite:///" + str(folder.on_disk / DATABASE).replace("%", "%25").replace("?", "%3F")
