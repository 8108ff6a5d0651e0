"""Ray's second autoscaler, as `ray up` starts it, on nodes that are processes of this machine."""

from contextlib import contextmanager

import yaml

from ray_jobs.scheduling.devices import DECLARED_GPUS
from tests.servers import ROOT, free_ports, ray_head

HEAD_ID = "f" * 51 + "00000"
_SWITCHES = ("use_node_id_as_ip", "disable_node_updaters", "disable_launch_config_check")
_COMMANDS = (
    "initialization",
    "setup",
    "head_setup",
    "worker_setup",
    "head_start_ray",
    "worker_start_ray",
)


def write_config(folder, nodes, port=0, sold_out=()):
    """A cluster file with up to one node of each of these resources, by name."""
    bounds = {"min_workers": 0, "max_workers": 1}
    types = {
        name: {"resources": each, "node_config": {"sold_out": name in sold_out}, **bounds}
        for name, each in nodes.items()
    }
    head = {"resources": {"CPU": 0}, "node_config": {}, "min_workers": 0, "max_workers": 0}
    provider = {"type": "external", "module": "tests.cluster.cloud.Cloud"}
    config = {
        "cluster_name": "simulated",
        "max_workers": len(nodes),
        "upscaling_speed": 4.0,
        "idle_timeout_minutes": 0.5,
        "provider": provider
        | {"gcs_address": f"127.0.0.1:{port}"}
        | dict.fromkeys(_SWITCHES, True),
        "available_node_types": types | {"ray.head.default": head},
        "head_node_type": "ray.head.default",
        **{key: {} for key in ("auth", "file_mounts")},
        **{key: [] for key in ("cluster_synced_files", "rsync_exclude", "rsync_filter")},
        **{f"{key}_commands": [] for key in _COMMANDS},
        "file_mounts_sync_continuously": False,
    }
    (path := folder / "cluster.yaml").write_text(yaml.safe_dump(config))
    return path


@contextmanager
def autoscaling_head(folder, nodes, sold_out=()):
    """A head that starts these nodes on demand. Their GPUs are only declared."""
    (port,) = free_ports(1)
    config = write_config(folder, nodes, port, sold_out)
    variables = {
        "RAY_FAKE_CLUSTER": "1",
        "RAY_enable_autoscaler_v2": "1",
        "RAY_CLOUD_INSTANCE_ID": HEAD_ID,
        "RAY_OVERRIDE_NODE_ID_FOR_TESTING": HEAD_ID,
        "RAY_NODE_TYPE_NAME": "ray.head.default",
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
        "PYTHONPATH": str(ROOT),
        DECLARED_GPUS: "1",
    }
    flags = f"--autoscaling-config={config}", "--include-dashboard=false"
    with ray_head(*flags, port=port, **variables) as head:
        yield head
