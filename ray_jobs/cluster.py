"""The resources that each trial requests. Few requests differ, so Tune can reuse its actors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from perspectivist.errors import InputError, counted
from perspectivist.runs.trials import Trial
from ray_jobs.nodes import CPU_WORKER, NodeType

# Each share of a GPU is half the next, so that they fill a card without gaps.
SHARES = (0.125, 0.25, 0.5, 1.0)

# A node has one unit of a marker resource, so each task requests very little of it.
_SLIVER = 0.001
_NO_MARKERS = {"CPU", "GPU", "memory", "object_store_memory"}


@dataclass(frozen=True)
class Shape:
    """The CPUs and the share of a GPU that a trial holds while it runs.

    Attributes:
        gpu: Its share of one card.
        gigabytes: The least memory that this share has, if the cards' size is known.
        marker: A resource that a node must have to run it.
    """

    cpus: int
    gpu: float = 0.0
    gigabytes: float | None = None
    marker: str | None = None

    def __str__(self) -> str:
        if not self.gpu:
            return counted(self.cpus, "CPU")
        share = "1 GPU" if self.gpu == 1 else f"1/{1 / self.gpu:.0f} GPU"
        memory = f" ({self.gigabytes:g} GB)" if self.gigabytes else ""
        return f"{counted(self.cpus, 'CPU')}, {share}{memory}"

    @property
    def request(self) -> dict[str, float]:
        """The shape as a Ray resource request."""
        amounts = {"CPU": self.cpus, "GPU": self.gpu, self.marker: _SLIVER}
        return {name: amount for name, amount in amounts.items() if name and amount}

    @property
    def markers(self) -> dict[str, float]:
        """The request's custom resources, which a task takes apart from its CPUs."""
        return {self.marker: _SLIVER} if self.marker else {}

    @property
    def task_options(self) -> dict[str, Any]:
        """The shape as the options of a Ray task."""
        return {"num_cpus": self.cpus, "num_gpus": self.gpu, "resources": self.markers}

    def seconds(self, trial: Trial) -> float:
        """How long a trial is expected to run with these resources."""
        return trial.cost.gpu_seconds if self.gpu else trial.cost.seconds


@dataclass(frozen=True)
class Cluster:
    """The node types that trials may run on."""

    nodes: Sequence[NodeType]

    def shapes(self, trial: Trial) -> list[Shape]:
        """The shape to run a trial in, then larger ones in case it runs out of GPU memory.

        Raises:
            InputError: If no node could ever hold it.
        """
        cost, cards = trial.cost, self._with("GPU")
        if cost.gpu_gigabytes and cards:
            fitting = [each for each in self._gpu_shapes(cost.cpus) if self.holds(each)]
            shapes = [each for each in fitting if (each.gigabytes or 1e9) >= cost.gpu_gigabytes]
        else:
            marker = self.chore.marker
            tried = (Shape(cost.cpus, marker=marker), Shape(cost.cpus))
            shapes = [each for each in tried if self.holds(each)][:1]
        if not shapes:
            raise self._no_room(trial)
        return shapes

    def holds(self, shape: Shape) -> int:
        """How many trials of a shape can run at once, when the cluster is at its largest."""
        return sum(each.holds(shape.request) for each in self.nodes)

    def kinds_for(self, shape: Shape) -> dict[str, str]:
        """If several node types hold a shape, a resource that only each has, by its name."""
        holders, kinds = [each for each in self.nodes if each.holds(shape.request)], {}
        for node in holders if len(holders) > 1 else ():
            shared = {name for other in holders if other is not node for name in other.resources}
            if own := sorted(node.resources.keys() - shared - _NO_MARKERS):
                kinds[node.name] = own[0]
        return kinds

    @property
    def chore(self) -> Shape:
        """What a task other than a trial requests. It keeps off the GPU nodes if it can."""
        return Shape(1, marker=CPU_WORKER if self._with(CPU_WORKER) else None)

    def require_cpus(self) -> None:
        """Refuse a cluster that has no CPU for trials, since they would wait forever."""
        if not self._with("CPU"):
            raise InputError(
                "The cluster has no node with a CPU for trials. Start a worker or, if it starts "
                "them itself, name its file with --cluster."
            )

    def _with(self, resource: str) -> list[NodeType]:
        return [each for each in self.nodes if each.resources.get(resource)]

    def _gpu_shapes(self, cpus: int) -> list[Shape]:
        """Shares of the smallest card, which fit every card; then whole cards that are larger."""
        cards = self._with("GPU")
        sizes = {each.gigabytes: each.card for each in cards if each.gigabytes}
        if not all(each.gigabytes for each in cards):
            return [Shape(cpus, 1.0)]
        smallest, *larger = sorted(sizes)
        shares = [Shape(cpus, share, share * smallest) for share in SHARES]
        return [*shares, *(Shape(cpus, 1.0, size, sizes[size]) for size in larger)]

    def _no_room(self, trial: Trial) -> InputError:
        cost, cards = trial.cost, self._with("GPU")
        who, largest = (
            f"{trial.choice.slug} on {trial.dataset}",
            max((each.gigabytes or 1e9 for each in cards), default=1e9),
        )
        if cost.gpu_gigabytes > largest:
            return InputError(
                f"{who} needs about {cost.gpu_gigabytes:.0f} GB on a GPU, and the largest card has "
                f"{largest:g}. Add a larger one, or lower the algorithm's batch with --set."
            )
        nodes = cards if cost.gpu_gigabytes and cards else self.nodes
        most = max((each.resources.get("CPU", 0) for each in nodes), default=0)
        return InputError(
            f"{who} asks for {counted(cost.cpus, 'CPU')}, and no suitable node has more than "
            f"{most:g}. Lower its threads, or add CPUs."
        )
