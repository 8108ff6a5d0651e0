"""Leaving out the processes that a Ray on one machine, for one study, has no use for.

Each costs seconds of imports, and Ray has no switch for them. So its internals are replaced while
it runs: Ray's version is pinned, and `tests/ray_jobs/test_local_patches.py` lists the processes.
A cluster, or a Ray that the user started, is never touched.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

# A resource that marks the node of such a Ray.
LEAN = "perspectivist-local"


@contextmanager
def lean_head() -> Iterator[None]:
    """Within this, `ray.init` starts no autoscaler, no dashboard and only a minimal agent.

    The dashboard's process is also the one that asks metadata servers which cloud it is on.
    """
    node = "ray._private.node.Node"
    with (
        patch(f"{node}.start_monitor"),
        patch(f"{node}.start_api_server", lambda self, **_: setattr(self, "_webui_url", "")),
        patch("ray._private.utils.get_dashboard_dependency_error", ImportError),
    ):
        yield


@contextmanager
def lean_data() -> Iterator[None]:
    """Within this, Ray Data starts no actors for the dashboard's figures or for autoscaling."""
    import ray
    from ray.data import ExecutionResources

    if not _is_lean():
        yield
        return
    everything = ExecutionResources.from_resource_dict(ray.cluster_resources())
    fixed = SimpleNamespace(
        get_total_resources=lambda: everything,
        try_trigger_scaling=lambda: None,
        on_executor_shutdown=lambda: None,
    )

    class NoStats:
        def __getattr__(self, _: str) -> Any:
            return lambda *_, **__: "study"

    executor = "ray.data._internal.execution.streaming_executor"
    with (
        patch(f"{executor}.create_cluster_autoscaler", lambda *_, **__: fixed),
        patch(f"{executor}._StatsManager", NoStats()),
        patch("ray.data.dataset._StatsManager", NoStats()),
    ):
        yield


@contextmanager
def lean_tune() -> Iterator[None]:
    """Within this, Tune's actors ask for no environment of their own, which starts Python twice.

    The variables that Tune would pass on are inherited, since this process started the workers.
    """
    cache = "ray.tune.execution.class_cache"
    nothing = patch.multiple(cache, DEFAULT_ENV_VARS={}, ENV_VARS_TO_PROPAGATE=())
    with nothing if _is_lean() else nullcontext():
        yield


def _is_lean() -> bool:
    import ray

    return LEAN in ray.cluster_resources()
