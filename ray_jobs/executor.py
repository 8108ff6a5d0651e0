"""The executor that runs a study on Ray. Ray and MLflow load only once they are needed."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import pyarrow as pa

from perspectivist.errors import InputError, quote
from perspectivist.inference.calls import Calls
from perspectivist.study.execution import Executor, Observer
from perspectivist.study.folder import RunFolder
from perspectivist.study.shards import ShardJob
from perspectivist.study.trials import TrialJob
from ray_jobs.chatter import chatter_to
from ray_jobs.local import local_ray
from ray_jobs.tracking import tracking


class RayExecutor(Executor):
    """Shards with Ray Data, schedules with Ray Tune, analyses in Ray tasks, tracks in MLflow.

    It uses the Ray that this process is connected to, if any; else the cluster at `address` or
    `RAY_ADDRESS`; else it starts one of its own, on loopback, for the length of the run.

    Args:
        address: A running cluster. Every node must see the run folder.
        tracking_uri: An MLflow server or database. The default is SQLite in the run folder.
        cpus: How many CPUs a Ray of its own may use. The default is all.
    """

    def __init__(
        self,
        *,
        address: str | None = None,
        tracking_uri: str | None = None,
        cpus: int | None = None,
    ) -> None:
        self._address = address or os.environ.get("RAY_ADDRESS") or "local"
        self._tracking_uri = tracking_uri
        self._cpus = cpus
        self._held = ExitStack()
        if cpus and self._address != "local":
            raise InputError("A running cluster has its own CPUs. Drop --cpus, or the address.")

    @contextmanager
    def session(self, folder: RunFolder) -> Iterator[Observer]:
        with tracking(folder, self._tracking_uri) as tracker, chatter_to(folder.log), self._held:
            yield tracker
            tracker.wait()

    def prepare(self, jobs: Sequence[tuple[ShardJob, pa.Table]]) -> None:
        self._connect()
        from ray_jobs.prepare import prepare

        prepare(jobs)

    def run_trials(self, jobs: Sequence[TrialJob], ended: Callable[[TrialJob], None]) -> None:
        self._connect()
        from ray_jobs.trials import run_trials

        run_trials(jobs, ended, elastic=self._address != "local")

    def gather(self, calls: Calls) -> list[Any]:
        self._connect()
        from ray_jobs.aggregate import gather

        return gather(calls)

    def _connect(self) -> None:
        if "ray" in sys.modules and sys.modules["ray"].is_initialized():
            return
        local = self._address == "local"
        self._held.enter_context(local_ray(self._cpus) if local else _joined(self._address))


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
