"""Shares of a declared GPU, on a real Ray."""

import pytest
import torch

import perspectivist
from perspectivist.study.result import manifest_of
from ray_jobs import RayExecutor, executor
from ray_jobs.nodes import NodeType
from ray_jobs.scheduling.devices import DECLARED_GPUS
from tests.faults import tracked
from tests.panels import small_panel
from tests.stand_ins import named

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("cluster")]


@pytest.fixture
def run(monkeypatch, tmp_path):
    """The shared Ray's one GPU is taken for an A100."""
    node = NodeType("a100", {"CPU": 2, "GPU": 1, "accelerator_type:A100": 1})
    monkeypatch.setattr(executor, "connected_node_types", lambda: [node])
    monkeypatch.setenv(DECLARED_GPUS, "1")
    (notes := tmp_path / "notes").mkdir()

    def run(name, slug, seeds=1, **options):
        study = {
            "algorithms": named(name),
            "options": {slug: {"folder": str(notes), **options}},
            "seeds": seeds,
        }
        done = perspectivist.run(
            small_panel(), out=tmp_path / "run", split="paper", executor=RayExecutor(), **study
        )
        return manifest_of(done).trials

    return run


def test_two_trials_share_one_card_at_the_same_time(run):
    trials = run("MeetingOnGpu", "meeting-on-gpu", seeds=2)
    assert [(each.status, each.gpu_share) for each in trials] == [("done", 0.5)] * 2


def test_a_trial_that_runs_out_of_memory_gets_a_larger_share(run, tmp_path):
    (trial,) = run("Hungry", "hungry", needs=0.25)
    assert (tmp_path / "notes" / "shares").read_text().split() == ["0.125", "0.25"]
    assert (trial.status, trial.gpu_share) == ("done", 0.25)
    assert len(tracked(tmp_path / "run")[2]) == 1


@pytest.mark.slow
def test_it_fails_once_a_whole_card_is_too_small(run):
    (trial,) = run("Hungry", "hungry", needs=2)
    assert (trial.status, trial.gpu_share, trial.out_of_memory) == ("failed", 1, True)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a GPU that PyTorch cannot use")
def test_a_gpu_that_torch_cannot_use_stops_the_run_with_the_cause(run, tmp_path, monkeypatch):
    monkeypatch.delenv(DECLARED_GPUS)
    cause = r"PyTorch cannot use GPU 0 of .+: .*(CUDA|NVIDIA).*\. PyTorch 2\.\S+ there was built"
    with pytest.raises(perspectivist.PerspectivistError, match=cause):
        run("Hungry", "hungry", seeds=3, needs=0)
    assert not list((tmp_path / "notes").iterdir())
    assert "PyTorch cannot use GPU" in (tmp_path / "run" / "run.log").read_text()
