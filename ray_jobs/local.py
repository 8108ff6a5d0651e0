"""Starting a local Ray that contacts nothing outside the machine, or joining a cluster.

By default Ray finds its address through a socket aimed at public DNS, listens on that address,
reports usage, and asks cloud metadata servers where it runs. Some of the remedies here are
undocumented, so Ray's version is pinned and `tests/ray_jobs/test_privacy.py` watches the sockets.
"""

import gc
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from textwrap import shorten

from perspectivist.errors import InputError, PerspectivistError, quote
from ray_jobs.agents import ending_agents
from ray_jobs.local_patches import lean_head
from ray_jobs.process import environment

_ON_LOOPBACK = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
PRIVATE = {
    _ON_LOOPBACK: "0",  # Despite its name, on Linux too.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_ENABLE_AUTO_CONNECT": "0",  # Or a late thread could start a Ray with its defaults.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Or `uv run` makes Ray copy the current folder.
}
_FOR_WORKERS = {"RAY_CHDIR_TO_TRIAL_DIR": "0"}
# A worker that has paid for its imports is kept for the next stage. Nothing would read metrics.
_SETTINGS = {"idle_worker_killing_time_threshold_ms": 60_000, "enable_metrics_collection": False}
_MOST_WARMED = 5
# Ray reads its token once in a process, so every Ray that this process starts must share it.
_TOKEN = secrets.token_hex(32)


@contextmanager
def local_ray(cpus: int | None = None, gpus: int | None = None) -> Iterator[None]:
    """Run a Ray on loopback for the length of the block, by default on all CPUs and GPUs."""
    _require_switches_unread()
    with environment(PRIVATE | _FOR_WORKERS), ending_agents():
        import ray

        try:
            _start(cpus, gpus)
            # The first workers load while the driver loads Ray Data.
            for _ in range(min(int(ray.cluster_resources()["CPU"]), _MOST_WARMED)):
                ray.remote(_load_libraries).remote()
            yield
        finally:
            ray.shutdown()


@contextmanager
def joined(address: str) -> Iterator[None]:
    """Be connected to a running cluster for the length of the block."""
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


def _start(cpus: int | None, gpus: int | None) -> None:
    import ray

    try:
        with environment({"RAY_AUTH_TOKEN": _TOKEN}), lean_head():
            ray.init(
                address="local",
                num_cpus=cpus,
                num_gpus=gpus,
                include_dashboard=False,
                configure_logging=False,
                _system_config=_SETTINGS,
            )
    # Ray raises a plain `Exception` too, when its node does not come up in time.
    except Exception as error:
        cause = shorten(str(error).strip().partition("\n")[0], 300) or type(error).__name__
        raise PerspectivistError(
            f"Ray could not start on this machine: {cause.rstrip('.')}. It needs free memory, and "
            "a writable temporary folder with a short path, which RAY_TMPDIR names. --serial runs "
            "the same study without Ray."
        ) from error


def _load_libraries() -> None:
    # The collector would take a fifth of the time of the imports, and find nothing.
    gc.disable()
    for module in ("ray.data", "perspectivist.study.survey", "perspectivist.study.sources"):
        import_module(module)
    gc.freeze()
    gc.enable()


def _require_switches_unread() -> None:
    constants = sys.modules.get("ray._private.ray_constants")
    if constants and constants.ENABLE_RAY_CLUSTER:
        raise PerspectivistError(
            "Ray was imported earlier, so a local run could not be kept on this machine. Set "
            f"{_ON_LOOPBACK}=0 before importing it, or call ray.init() yourself to use your own."
        )
