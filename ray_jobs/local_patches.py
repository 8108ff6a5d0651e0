"""Leaving out the processes that a Ray on one machine, for one study, has no use for.

One of them contacts other hosts, and Ray has no switch for it. So its internals are replaced as it
starts: Ray's version is pinned, and `tests/ray_jobs/test_local_patches.py` lists the processes.
A cluster, or a Ray that the user started, is never touched.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch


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
