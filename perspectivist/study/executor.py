"""Where the stages of a study run, and who is told of their progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from perspectivist.gathering import Tasks, in_turn
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import Manifest, TrialRecord
from perspectivist.runs.shards import Shard
from perspectivist.runs.trials import Trial, TrialJob
from perspectivist.study.result import Run
from perspectivist.study.sources import Contents, SourceJob, read_here


def best_device() -> str:
    """The best device that PyTorch finds, for a trial that has this machine to itself."""
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


class Observer:
    """Is told of a run's progress, in the order of these methods. This one ignores it."""

    def resumed(self, done: int, superseded: int) -> None:
        """Called with the number of trials that were done already, and that were superseded."""

    def prepared(self, manifest: Manifest) -> None:
        """Called once every dataset is cleaned and split."""

    def measured(self, run: Run) -> None:
        """Called before any trial starts, with a run that has only the tables that need none."""

    def candidate_ended(self, candidate: TrialRecord) -> None:
        """Called when a candidate of a search is done, or has failed."""

    def trial_ended(self, trial: TrialRecord) -> None:
        """Called when a trial is done, or has failed."""

    def finished(self, run: Run) -> None:
        """Called once the folder is complete."""


class Executor:
    """Runs every stage in this process. `ray_jobs.RayExecutor` runs the same jobs on Ray."""

    tracks_in_folder = False  # Whether its session logs to the run folder's MLflow database.
    is_on_this_machine = True  # Whether trials find the folders and caches that this process does.

    @contextmanager
    def engaged(self, folder: RunFolder | None) -> Iterator[None]:
        """Span a whole study, from reading to the report, and end whatever was started for it."""
        yield

    def read(self, jobs: Sequence[SourceJob]) -> Iterator[Contents]:
        """Yield what each source holds, in order. Nothing is written."""
        return read_here(jobs)

    @contextmanager
    def session(self, folder: RunFolder) -> Iterator[Observer]:
        """Span the time that the folder is claimed, and yield the observer that tracks it."""
        yield Observer()

    def weigh(self, seconds: float | None, trials: int) -> str | None:
        """Be told the trials ahead and their time on one core, if known. Return what to say."""
        return None

    def admit(self, trials: Sequence[Trial]) -> None:
        """Refuse trials that could never run here, before any work is done."""

    def prepare(self, shards: Sequence[Shard], folder: RunFolder) -> None:
        """Write every shard."""
        for shard in shards:
            shard.write(folder)

    def try_out(self, jobs: Sequence[TrialJob]) -> None:
        """Refuse to spend on trials if one of their algorithms cannot take a step on a GPU."""

    def run_trials(self, jobs: Sequence[TrialJob], ended: Callable[[TrialJob], None]) -> None:
        """Bring every trial to an end, and report each in this process."""
        for job in jobs:
            job.run(best_device() if job.trial.cost.gpu_gigabytes else "cpu")
            ended(job)

    def gather(self, tasks: Tasks) -> list[Any]:
        """Run independent tasks, and return their results in order."""
        return in_turn(tasks)
