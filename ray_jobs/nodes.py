"""The node types that a cluster has, or that its autoscaler may start."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import yaml

from perspectivist.errors import InputError, quote
from perspectivist.io.paths import local_copy

# A resource of this name says how large a node's cards are: `gpu-gigabytes:80`.
CARD_SIZE = "gpu-gigabytes:"
CARD_TYPE = "accelerator_type:"
# Nodes that declare this resource get the trials that need no GPU, and GPU nodes then get none.
CPU_WORKER = "cpu-worker"

# The memory of each model of GPU. If it comes in several sizes, this is the smallest.
_GIGABYTES = {
    "T4": 16,
    "V100": 16,
    "L4": 24,
    "A10G": 24,
    "A100": 40,
    "L40S": 48,
    "H100": 80,
    "H200": 141,
}


@dataclass(frozen=True)
class NodeType:
    """A kind of node, of which the cluster may have up to `count`."""

    name: str
    resources: Mapping[str, float]
    count: int = 1

    @property
    def card(self) -> str | None:
        """The name of the resource that gives these nodes' GPU size or model, if they have one."""
        named = (
            name
            for kind in (CARD_SIZE, CARD_TYPE)
            for name in self.resources
            if name.startswith(kind)
        )
        return next(named, None)

    @property
    def gigabytes(self) -> float | None:
        """The memory of each card, if it is known."""
        kind = (self.card or "").partition(":")[2]
        return float(kind) if kind.isdecimal() else _GIGABYTES.get(kind)

    def holds(self, request: Mapping[str, float]) -> int:
        """How many trials with this request fit on all these nodes at once."""
        fitting = (self.resources.get(name, 0) / amount for name, amount in request.items())
        return self.count * int(min(fitting) + 1e-9)


def read_node_types(path: Path) -> list[NodeType]:
    """Read the node types of a Ray cluster file, or of a KubeRay `RayJob` or `RayCluster`."""
    try:
        content = yaml.safe_load(local_copy(path).read_bytes())
        found = _of_kuberay(content["spec"]) if "spec" in content else _of_launcher(content)
    except OSError as error:
        raise InputError(f"Cannot read the cluster file {quote(path)}: {error.strerror}.") from None
    except (
        yaml.YAMLError,
        KeyError,
        TypeError,
        ValueError,
        AttributeError,
        RecursionError,
    ) as error:
        raise InputError(
            f"{quote(path)} does not describe a cluster's nodes ({type(error).__name__}: "
            f"{quote(error)}). Give each node type its resources, as cluster.yaml does."
        ) from None
    return [each for each in found if each.count > 0]


def connected_node_types() -> list[NodeType]:
    """The node types of the connected cluster's autoscaler or, without one, its living nodes."""
    import ray

    if config := _autoscaling_config(ray.get_runtime_context().gcs_address):
        return read_node_types(config)
    return living_nodes()


def living_nodes() -> list[NodeType]:
    """The nodes of the connected cluster."""
    import ray

    return [NodeType(node["NodeName"], node["Resources"]) for node in ray.nodes() if node["Alive"]]


def _autoscaling_config(address: str) -> Path | None:
    """Find the autoscaler's file in its monitor's flags, since Ray does not tell a driver."""
    for process in psutil.process_iter(["cmdline"]):
        flags = dict(each.partition("=")[::2] for each in process.info["cmdline"] or ())
        if flags.get("--gcs-address") == address and "--autoscaling-config" in flags:
            config = Path(flags["--autoscaling-config"]).expanduser()
            return config if config.is_absolute() else process.cwd() / config
    return None


def _of_launcher(config: Mapping[str, Any]) -> list[NodeType]:
    most, found = config.get("max_workers", 2), []
    for name, each in config["available_node_types"].items():
        workers = min(each.get("max_workers", most), most)
        count = 1 if name == config["head_node_type"] else workers
        found.append(NodeType(name, _amounts(each["resources"]), count))
    return found


def _of_kuberay(spec: Mapping[str, Any]) -> list[NodeType]:
    spec = spec.get("rayClusterSpec", spec)
    head = {"groupName": "head", "maxReplicas": 1, **spec["headGroupSpec"]}
    found = []
    for group in [head, *spec.get("workerGroupSpecs", ())]:
        start = group["rayStartParams"]
        custom = json.loads(start.get("resources", "{}").strip("'"))
        resources = {"CPU": start["num-cpus"], "GPU": start.get("num-gpus", 0)}
        resources |= json.loads(custom) if isinstance(custom, str) else custom
        found.append(NodeType(group["groupName"], _amounts(resources), int(group["maxReplicas"])))
    return found


def _amounts(resources: Mapping[str, Any]) -> dict[str, float]:
    return {str(name): float(amount) for name, amount in resources.items()}
