"""A study's start on an autoscaling cluster whose first choice of GPU cannot be had."""

import subprocess
import sys

import pytest

import perspectivist
from perspectivist.study.result import manifest_of
from tests.cluster.simulated import autoscaling_head
from tests.panels import panel_file
from tests.stand_ins import named

pytestmark = pytest.mark.slow

CARD = {"GPU": 1, "gpu-gigabytes:80": 1}
# As in cluster.yaml, the H100's machine has more CPUs, so the autoscaler prefers the other.
NODES = {
    "a100": {"CPU": 2, "accelerator_type:A100": 1, **CARD},
    "h100": {"CPU": 4, "accelerator_type:H100": 1, **CARD},
    "cpu": {"CPU": 1, "cpu-worker": 1},
}


def test_it_gets_the_other_card_and_spends_nothing_until_every_first_step_runs(tmp_path):
    sources = [panel_file(tmp_path / f"{name}.csv", seed) for seed, name in enumerate("ab")]
    out = tmp_path / "run"

    def run(head, *algorithms):
        study = "--algorithms", named(*algorithms), "--split", "paper", "--out", out
        where = "--address", head.address, "--wait", "1"
        command = sys.executable, "-m", "ray_jobs.study", *sources, *study, *where
        return subprocess.run(
            command, env=head.env, capture_output=True, text=True, timeout=400, check=False
        )

    with autoscaling_head(tmp_path, NODES, sold_out=["a100"]) as head:
        stopped = run(head, "Placed", "WantsGpu", "NeedsCompiler")
        assert stopped.returncode == 2, stopped.stderr
        assert "No GPU has come, so the run asks for each kind: a100, h100." in stopped.stderr
        (fault,) = [line for line in stopped.stderr.splitlines() if line.startswith("- ")]
        assert fault.startswith("- needs-compiler failed on a, at ")
        assert "Failed to find C compiler. Set TORCH_DISABLE_NATIVE_JIT=1" in fault
        assert not list(out.glob("trials/*"))

        done = run(head, "WantsGpu", "FailsOnOne", "StepsOnce")
    assert "Trying one step on a GPU: wants-gpu, fails-on-one, steps-once." in done.stderr
    trials = manifest_of(perspectivist.open_run(out)).trials
    failed = [(each.algorithm, each.dataset) for each in trials if each.status != "done"]
    assert (len(trials), failed) == (6, [("fails-on-one", "a")])
    assert {each.gpu_share for each in trials} == {0.125}
