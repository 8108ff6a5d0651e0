"""The executor that runs a study on Ray. Ray loads only once it is needed."""

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any

from perspectivist.errors import InputError, PerspectivistError
from perspectivist.gathering import Tasks
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.lease import locked
from perspectivist.runs.shards import Shard
from perspectivist.runs.trials import Trial, TrialJob
from perspectivist.study.executor import Executor, Observer
from perspectivist.study.sources import Contents, SourceJob
from ray_jobs.cluster import Cluster, Shape
from ray_jobs.local import joined, local_ray
from ray_jobs.nodes import connected_node_types, read_node_types
from ray_jobs.process import output_to
from ray_jobs.run_log import keeping_log
from ray_jobs.tracking.address import chosen_uri
from ray_jobs.tracking.tracker import tracking

if TYPE_CHECKING:
    from ray_jobs.scheduling.node_timeout import NodeTimeout

_MINUTES_OF_WAITING = 30
_SMALL_BYTES = 250_000
# How often a trial may lose its worker. Rented nodes are taken away now and then.
_ATTEMPTS_ON_A_CLUSTER, _ATTEMPTS_HERE = 6, 2


class RayExecutor(Executor):
    """Reads and shards with Ray Data, schedules with Ray Tune, and tracks in MLflow.

    It uses the Ray that this process is connected to, if any; else the cluster at `address` or
    `RAY_ADDRESS`; else it starts one of its own, on loopback, for the length of the run.

    Args:
        address: A running cluster. Every node must see the run folder.
        tracking_uri: An MLflow server or database. The default is SQLite in the run folder.
        cpus: How many CPUs a Ray of its own may use. The default is all.
        cluster: The file that declares the cluster's node types. On the head of a cluster that
            `ray up` started, it is found without this.
        wait: The minutes after which a run that can start nothing gives up on its nodes: 30.
    """

    def __init__(
        self,
        *,
        address: str | None = None,
        tracking_uri: str | None = None,
        cpus: int | None = None,
        cluster: str | os.PathLike[str] | None = None,
        wait: float | None = None,
    ) -> None:
        self._address = address or os.environ.get("RAY_ADDRESS") or "local"
        self.is_on_this_machine = self._address == "local" and not is_connected()
        self._tracking_uri = chosen_uri(tracking_uri)
        self.tracks_in_folder = self._tracking_uri is None
        self._cpus = cpus
        self._declared = read_node_types(Path(cluster)) if cluster else None
        self._minutes = wait or _MINUTES_OF_WAITING
        self._held = ExitStack()
        self._log: Path | None = None
        self._terminal = sys.stderr
        self._timeout: NodeTimeout
        self._here = Path.cwd()
        if cpus and self._address != "local":
            raise InputError("A running cluster has its own CPUs. Drop --cpus, or the address.")

    @contextmanager
    def engaged(self, folder: RunFolder | None) -> Iterator[None]:
        if self._log:
            yield
            return
        # Bad input must leave no trace, so the log starts outside the folder.
        with NamedTemporaryFile(prefix="perspectivist-") as early, self._held:
            self._log = log = Path(early.name)
            try:
                yield
            except Exception as error:
                if folder and self._log == log and not isinstance(error, InputError):
                    with suppress(Exception), locked(folder.path), keeping_log(folder, log):
                        raise
                raise
            finally:
                with self._quiet():
                    self._held.close()
                self._log = None

    def read(self, jobs: Sequence[SourceJob]) -> Iterator[Contents]:
        seen = {n: (job, stamps) for n, job in enumerate(jobs) if all(stamps := _stamps(job))}
        if len(seen) == 1 and not is_connected() and self._address == "local":
            # Faults in one small file are then told before Ray starts.
            seen = {n: each for n, each in seen.items() if not _is_small(each[0])}
        found: dict[int, Contents | Exception] = {}
        for number, job in enumerate(jobs):
            # Not before, so that a mistyped path is refused without starting Ray.
            if number == min(seen, default=None):
                with self._quiet():
                    chore = self._await_worker()
                    from ray_jobs.prepare import read

                    found = read(seen, chore, self._timeout)
            outcome = found.get(number) or job.run()
            if isinstance(outcome, Exception):
                raise outcome
            yield outcome

    @contextmanager
    def session(self, folder: RunFolder) -> Iterator[Observer]:
        with self.engaged(folder), keeping_log(folder, self._log or folder.log):
            self._log = folder.log
            with tracking(folder, self._tracking_uri) as tracker, self._quiet():
                yield tracker
                self._reenter()
                self._held.close()
                tracker.wait()

    def weigh(self, seconds: float | None, trials: int) -> str | None:
        where = " on this machine" if self._address == "local" else ""
        return f"Ray runs it{where}, and MLflow tracks it."

    def admit(self, trials: Sequence[Trial]) -> None:
        cluster = self._cluster()
        cluster.require_cpus()
        for trial in trials:
            cluster.shapes(trial)

    def prepare(self, shards: Sequence[Shard], folder: RunFolder) -> None:
        chore = self._await_worker()
        from ray_jobs.prepare import prepare

        prepare(shards, folder, chore, self._timeout)

    def try_out(self, jobs: Sequence[TrialJob]) -> None:
        cluster = self._cluster()
        if self._address != "local" or len(cluster.nodes) > 1:
            from ray_jobs.scheduling.first_steps import require_first_steps

            require_first_steps(jobs, cluster, self._timeout, self._say)
            self._reenter()

    def run_trials(self, jobs: Sequence[TrialJob], ended: Callable[[TrialJob], None]) -> None:
        cluster = self._cluster()
        gc.collect()  # Ray Data's finished plans refer to each other, and to the blocks.
        from ray_jobs.scheduling.shared_folds import start_folds

        folds = start_folds(jobs, cluster)  # They run while Tune loads.
        from ray_jobs.trials import run_trials

        attempts = _ATTEMPTS_HERE if self._address == "local" else _ATTEMPTS_ON_A_CLUSTER

        def report(job: TrialJob) -> None:
            self._reenter()
            ended(job)

        run_trials(jobs, report, cluster, attempts, self._timeout, folds)

    def gather(self, tasks: Tasks) -> list[Any]:
        with self._quiet():
            chore = self._cluster().chore
            from ray_jobs.aggregate import gather

            return gather(tasks, chore, self._timeout)

    def _await_worker(self) -> Shape:
        """Wait until a cluster has run a task, which makes an autoscaler start the first node."""
        cluster = self._cluster()
        cluster.require_cpus()
        from ray_jobs.aggregate import launch

        if self._address != "local":
            self._timeout.wait_for(launch([tuple], cluster.chore), cluster.chore, are_brief=True)
            self._reenter()
        return cluster.chore

    @contextmanager
    def _quiet(self) -> Iterator[None]:
        """Send Ray's output to the log, unless it goes there already."""
        if not self._log or getattr(sys.stderr, "name", None) == str(self._log):
            yield
            return
        self._terminal = sys.stderr
        with output_to(self._log):
            yield

    def _say(self, message: str) -> None:
        for stream in dict.fromkeys([self._terminal, sys.stderr]):
            print(message, file=stream, flush=True)

    def _cluster(self) -> Cluster:
        self._connect()
        from ray_jobs.scheduling.node_timeout import NodeTimeout

        if self._declared is None or self._address == "local":
            cluster = Cluster(connected_node_types())
        else:
            cluster = Cluster(self._declared)
        self._timeout = NodeTimeout(self._minutes, self._say, cluster)
        return cluster

    def _reenter(self) -> None:
        """A node that shares this disk unpacks a job's code anew, and so deletes our folder."""
        try:
            Path.cwd()
        except FileNotFoundError:
            with suppress(OSError):
                os.chdir(self._here)

    def _connect(self) -> None:
        self._reenter()
        if not is_connected():
            local = self._address == "local"
            self._held.enter_context(local_ray(self._cpus) if local else joined(self._address))


def is_connected() -> bool:
    """Whether this process has a Ray already."""
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


def _is_small(job: SourceJob) -> bool:
    size = job.size()
    return size is not None and size < _SMALL_BYTES


def _stamps(job: SourceJob) -> list[object]:
    """A source's stamps. One that cannot be looked at is read here, which says why."""
    try:
        return job.stamps()
    except (PerspectivistError, OSError, ValueError):
        return [None]


def known_cluster(executor: Executor) -> Cluster | None:
    """The nodes that an executor would use, if they can be told without starting a Ray."""
    if not isinstance(executor, RayExecutor):
        return None
    if executor._declared is not None:
        return Cluster(executor._declared)
    with executor._held:
        return None if executor._address == "local" else executor._cluster()


def require_lasting(folder: RunFolder) -> None:
    """Refuse a folder within a job's own copy of the code, which is deleted with the job."""
    if {"runtime_resources", "working_dir_files"} <= set(folder.path.parts):
        raise InputError(
            "A job runs in a temporary copy of your folder, so results there would be lost. Give "
            "--out as s3://BUCKET/FOLDER, or as the absolute path of a shared mount."
        )
