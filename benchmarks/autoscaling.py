"""The paper's 690 trials as stand-ins that sleep, on Ray's simulated autoscaler.

Each has its real trial's memory estimate, and a scaled share of its estimated time. The nodes are
real Ray processes with declared GPUs. A stand-in is not slowed by sharing a card; a real trial is.
"""

import json
import sys
import time
from dataclasses import asdict, replace
from pathlib import Path
from subprocess import run
from tempfile import TemporaryDirectory

import pandas as pd
import typer

import perspectivist
from perspectivist.data.simulate import simulate_panel
from perspectivist.runs.trials import Trial
from perspectivist.study.paper_sizes import paper_trials
from perspectivist.study.result import manifest_of
from ray_jobs.cluster import Cluster
from ray_jobs.nodes import NodeType
from tests.cluster.simulated import autoscaling_head
from tests.servers import Head, until

_SMALLEST_PANEL = 20
_GIGABYTES = 80
_NODES = {
    "cpu": {"CPU": 4, "cpu-worker": 1},
    "a100": {"CPU": 8, "GPU": 1, "accelerator_type:A100": 1, f"gpu-gigabytes:{_GIGABYTES}": 1},
    "h100": {"CPU": 8, "GPU": 1, "accelerator_type:H100": 1, f"gpu-gigabytes:{_GIGABYTES}": 1},
}
# A stand-in knows its dataset by the number of texts.
_STAND_IN = """
import json, time, numpy
from perspectivist.algorithms.protocol import Cost, Size
class Sleeper:
    def cost(self, size):
        return Cost(**COSTS[self.slug][size.texts - SMALLEST])
    def fit(self, train, context):
        cost = self.cost(Size(train.texts.count, 1, 1))
        context.progress(0)
        context.details["start"] = time.time()
        time.sleep(cost.gpu_seconds or cost.seconds)
        context.details["end"] = time.time()
    def predict(self, pairs):
        return numpy.full(len(pairs), 3.0)
for number, slug in enumerate(COSTS):
    globals()[f"Sleeper{number}"] = type("Sleeper", (Sleeper,), {"slug": slug})
"""


def _lower_bound(trials: list[Trial], cluster: Cluster) -> float:
    """The longest trial, or the work of either kind spread evenly over all its nodes."""
    shapes = [cluster.shapes(each)[0] for each in trials]
    seconds = pd.Series([shape.seconds(each) for shape, each in zip(shapes, trials, strict=True)])
    spread = seconds / [cluster.holds(shape) for shape in shapes]
    return max(seconds.max(), spread.groupby([bool(each.gpu) for each in shapes]).sum().max())


def _scaled(trial: Trial, factor: float) -> Trial:
    seconds = {name: factor * getattr(trial.cost, name) for name in ("seconds", "gpu_seconds")}
    return replace(trial, cost=replace(trial.cost, **seconds))


def _run_stand_ins(trials: list[Trial], folder: Path, head: Head) -> pd.DataFrame:
    costs: dict[str, list[dict[str, float]]] = {}
    for each in trials:
        costs.setdefault(f"as-{each.choice.slug}", []).append(asdict(each.cost))
    (plugin := folder / "sleepers.py").write_text(
        f"COSTS, SMALLEST = {json.dumps(costs)}, {_SMALLEST_PANEL}\n{_STAND_IN}"
    )
    sources = [folder / f"{number}.csv" for number in range(len(trials) // len(costs))]
    for number, path in enumerate(sources):
        simulate_panel(
            texts=_SMALLEST_PANEL + number, annotators=10, per_text=3
        ).to_pandas().to_csv(path, index=False)
    algorithms = ",".join(f"{plugin}:Sleeper{number}" for number in range(len(costs)))
    flags = (
        "--algorithms",
        algorithms,
        "--split",
        "paper",
        "--address",
        head.address,
        "--out",
        folder / "run",
    )
    with (folder / "log").open("w") as log:
        run(
            [sys.executable, "-m", "ray_jobs.study", *sources, *flags],
            env=head.env,
            stdout=log,
            check=True,
        )
    done = manifest_of(perspectivist.open_run(folder / "run")).with_status("done")
    if len(done) != len(trials):
        raise RuntimeError(f"{len(done)} of {len(trials)} trials are done.")
    return pd.DataFrame(each.details | {"share": each.gpu_share} for each in done)


def _living_nodes(head: Head) -> int:
    count = "import ray; ray.init(logging_level=40); print(sum(n['Alive'] for n in ray.nodes()))"
    joining = head.env | {"RAY_ADDRESS": head.address}
    return int(
        run([sys.executable, "-c", count], env=joining, capture_output=True, check=True).stdout
    )


def main(bound: float = 1500, whole_gpus: bool = False) -> None:
    """Scale the times so that the lower bound is this many seconds, and print what it takes."""
    real = paper_trials()
    asked = real
    if whole_gpus:
        asked = [
            replace(t, cost=replace(t.cost, gpu_gigabytes=_GIGABYTES * bool(t.cost.gpu_gigabytes)))
            for t in real
        ]
    with TemporaryDirectory() as scratch:
        folder, nodes = Path(scratch), [NodeType(name, each) for name, each in _NODES.items()]
        factor = bound / _lower_bound(asked, Cluster(nodes))
        trials = [_scaled(each, factor) for each in asked]
        with autoscaling_head(folder, _NODES) as head:
            started = time.time()
            ran = _run_stand_ins(trials, folder, head)
            until(lambda: time.sleep(10) or _living_nodes(head) == 1, 300)
            left = time.time() - ran["end"].max()
        prepared = max(each.stat().st_mtime for each in folder.glob("run/ratings/*"))
    makespan, on_gpu = ran["end"].max() - prepared, ran[ran["share"] > 0]
    card_seconds = 2 * (on_gpu["end"].max() - on_gpu["start"].min())
    memory = (
        sum(factor * each.cost.gpu_seconds * each.cost.gpu_gigabytes for each in real) / _GIGABYTES
    )
    print(f"Times scaled by 1/{1 / factor:.0f}. Shards ready after {prepared - started:.0f} s.")
    print(f"From then, the makespan: {makespan:.0f} s, {makespan / bound:.2f}× the lower bound")
    print(f"Unscaled, that is {makespan / factor / 3600:.1f} hours")
    print(f"GPU shares at work: {on_gpu.eval('(end - start) * share').sum() / card_seconds:.0%}")
    print(f"GPU memory in use, by the estimates: {memory / card_seconds:.0%}")
    print(f"Only the head was left {left:.0f} s after the last trial")


if __name__ == "__main__":
    typer.run(main)
