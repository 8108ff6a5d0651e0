from dataclasses import replace

import pytest
import torch

from perspectivist import InputError
from perspectivist.algorithms.protocol import Cost
from perspectivist.algorithms.registry import BUILT_IN
from perspectivist.runs.trials import Trial
from ray_jobs.cluster import Cluster
from ray_jobs.nodes import NodeType
from ray_jobs.scheduling.devices import allotted
from ray_jobs.scheduling.trial_queue import TrialQueue
from tests.servers import ROOT

CPU = NodeType("cpu", {"CPU": 4, "cpu-worker": 1}, 2)
A100 = NodeType("a100", {"CPU": 12, "GPU": 1, "accelerator_type:A100": 1}, 2)
H100 = NodeType("h100", {"CPU": 24, "GPU": 2, "accelerator_type:H100": 1})


def trial(**cost):
    return Trial.of("shard", "data", BUILT_IN["bias"], 0, Cost(**cost))


@pytest.mark.parametrize(
    ("nodes", "gigabytes", "asked", "at_once"),
    [
        ([CPU, A100], 0, {"cpu-worker": 0.001}, 8),
        ([A100], 0, {}, 24),
        ([CPU], 9, {"cpu-worker": 0.001}, 8),
        ([H100], 9, {"GPU": 0.125}, 16),
        ([A100], 9, {"GPU": 0.25}, 8),
        (
            [replace(A100, resources={**A100.resources, "gpu-gigabytes:80": 1})],
            9,
            {"GPU": 0.125},
            16,
        ),
        ([A100, H100], 20, {"GPU": 0.5}, 8),
        ([A100, H100], 41, {"GPU": 1, "accelerator_type:H100": 0.001}, 2),
        ([NodeType("unknown card", {"CPU": 8, "GPU": 1})], 1, {"GPU": 1}, 1),
    ],
)
def test_the_shape_follows_from_the_estimate_and_the_cards(nodes, gigabytes, asked, at_once):
    shape = Cluster(nodes).shapes(trial(gpu_gigabytes=gigabytes))[0]
    assert (shape.request, Cluster(nodes).holds(shape)) == ({"CPU": 1} | asked, at_once)


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        ({"gpu_gigabytes": 81}, "81 GB on a GPU, and the largest card has 80"),
        ({"cpus": 25}, "more than 24"),
    ],
)
def test_what_no_single_node_can_hold_is_refused(cost, message):
    with pytest.raises(InputError, match=message):
        Cluster([CPU, A100, H100]).shapes(trial(**cost))


def test_every_kind_of_node_sees_demand_at_once_and_the_longest_start_first():
    trials = [trial(gpu_gigabytes=30, gpu_seconds=n) for n in range(50)] + [
        trial(seconds=n) for n in range(50)
    ]
    waiting = TrialQueue(trials, Cluster([CPU, A100]))
    assert list(iter(waiting.take, None)) == [49, 48, 47, 46, *range(99, 83, -1)]
    waiting.release(48)
    assert list(iter(waiting.take, None)) == [45]


def test_a_share_of_a_card_is_capped(monkeypatch):
    """With CUDA's two calls replaced, since no card is at hand."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "set_per_process_memory_fraction", (caps := []).append)
    for share, expected in ((0.25, "cuda"), (1, "cuda"), (0, "cpu")):
        with allotted(share, wants_gpu=False) as device:
            assert device == expected
    assert caps == [pytest.approx(0.23)]


def test_a_dry_run_shows_shapes_and_hours(cli, tmp_path):
    study = "--algorithms", "bias,masda-ordinal", "--set", "masda.encoder=x", "--dry-run"
    printed = " ".join(cli("run", *study, "--cluster", ROOT / "cluster.yaml").out.split())
    assert "1 CPU 1 48" in printed
    assert "1 CPU, 1/8 GPU (10 GB) 1 192" in printed
    assert "GPU hours, or " in printed
    assert "Basis:" in printed
    (tmp_path / "bad.yaml").write_text("available_node_types: [1]")
    assert "does not describe" in cli("run", *study, "--cluster", tmp_path / "bad.yaml").err
