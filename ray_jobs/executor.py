"""The executor that runs a study on Ray. Ray and MLflow load only once they are needed."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from perspectivist.errors import InputError, quote
from perspectivist.io.files import write_bytes
from perspectivist.io.paths import is_remote
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.shards import ShardJob
from perspectivist.runs.trials import Trial, TrialJob
from perspectivist.study.executor import Executor, Observer
from perspectivist.tasks import Tasks
from ray_jobs.cluster import Cluster
from ray_jobs.local import local_ray
from ray_jobs.nodes import connected_node_types, read_node_types
from ray_jobs.process import output_to
from ray_jobs.tracking.tracker import tracking

# How often a trial may lose its worker. Rented nodes are taken away now and then.
_ATTEMPTS_ON_A_CLUSTER, _ATTEMPTS_HERE = 6, 2


class RayExecutor(Executor):
    """Shards with Ray Data, schedules with Ray Tune, analyses in Ray tasks, tracks in MLflow.

    It uses the Ray that this process is connected to, if any; else the cluster at `address` or
    `RAY_ADDRESS`; else it starts one of its own, on loopback, for the length of the run.

    Args:
        address: A running cluster. Every node must see the run folder.
        tracking_uri: An MLflow server or database. The default is SQLite in the run folder.
        cpus: How many CPUs a Ray of its own may use. The default is all.
        cluster: The file that declares the cluster's node types. On the head of a cluster that
            `ray up` started, it is found without this.
    """

    def __init__(
        self,
        *,
        address: str | None = None,
        tracking_uri: str | None = None,
        cpus: int | None = None,
        cluster: str | os.PathLike[str] | None = None,
    ) -> None:
        self._address = address or os.environ.get("RAY_ADDRESS") or "local"
        self._tracking_uri = tracking_uri
        self.tracks_in_folder = tracking_uri is None
        self._cpus = cpus
        self._declared = read_node_types(Path(cluster)) if cluster else None
        self._held = ExitStack()
        self._here = Path.cwd()
        if cpus and self._address != "local":
            raise InputError("A running cluster has its own CPUs. Drop --cpus, or the address.")

    @contextmanager
    def session(self, folder: RunFolder) -> Iterator[Observer]:
        with tracking(folder, self._tracking_uri) as tracker, output_to(folder.log), self._held:
            yield tracker
            self._reenter()
            tracker.wait()
        if is_remote(folder.path):
            write_bytes(folder.file(folder.log.name), folder.log.read_bytes())

    def admit(self, trials: Sequence[Trial]) -> None:
        cluster = self._cluster()
        cluster.require_cpus()
        for trial in trials:
            cluster.shapes(trial)

    def prepare(self, jobs: Sequence[tuple[ShardJob, pa.Table]]) -> None:
        self._connect()
        from ray_jobs.prepare import prepare

        prepare(jobs, self._cluster().chores)

    def run_trials(self, jobs: Sequence[TrialJob], ended: Callable[[TrialJob], None]) -> None:
        self._connect()
        from ray_jobs.trials import run_trials

        attempts = _ATTEMPTS_HERE if self._address == "local" else _ATTEMPTS_ON_A_CLUSTER

        def report(job: TrialJob) -> None:
            self._reenter()
            ended(job)

        run_trials(jobs, report, self._cluster(), attempts)

    def gather(self, tasks: Tasks) -> list[Any]:
        self._connect()
        from ray_jobs.aggregate import gather

        return gather(tasks, self._cluster().chores)

    def _cluster(self) -> Cluster:
        self._connect()
        if self._declared is None or self._address == "local":
            return Cluster(connected_node_types())
        return Cluster(self._declared)

    def _reenter(self) -> None:
        """A node that shares this disk unpacks a job's code anew, and so deletes our folder."""
        try:
            Path.cwd()
        except FileNotFoundError:
            with suppress(OSError):
                os.chdir(self._here)

    def _connect(self) -> None:
        self._reenter()
        if "ray" in sys.modules and sys.modules["ray"].is_initialized():
            return
        local = self._address == "local"
        self._held.enter_context(local_ray(self._cpus) if local else _joined(self._address))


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


@contextmanager
def _joined(address: str) -> Iterator[None]:
    import ray

    try:
        ray.init(address=address, configure_logging=False)
    except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(
            f"Cannot join a Ray cluster at {quote(address)}: {' '.join(str(error).split())} "
            "Check --address, or leave it out to run on this machine."
        ) from None
    try:
        yield
    finally:
        ray.shutdown()
