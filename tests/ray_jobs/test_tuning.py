"""A search on a real Ray, with a GPU that is only declared."""

import pandas as pd
import pytest

import perspectivist
from perspectivist.runs.folder import RunFolder
from perspectivist.study.result import manifest_of
from ray_jobs import RayExecutor, executor
from ray_jobs.nodes import NodeType
from ray_jobs.scheduling.devices import DECLARED_GPUS
from ray_jobs.tracking.store import Store
from tests.faults import tracked
from tests.study.test_variants import CONSTANT, split_table

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("cluster", "_no_page")]


def test_candidates_share_a_card_and_mlflow_compares_them(tmp_path, monkeypatch):
    variants = {"mine": {"algorithm": f"{CONSTANT}OnGpu", "tune": {"level": [1, 2, 3]}}}
    study = {"split": "given", "scale": "1:5", "variants": variants}
    here = perspectivist.run(split_table(), out=tmp_path / "here", **study)
    node = NodeType("a100", {"CPU": 2, "GPU": 1, "accelerator_type:A100": 1})
    monkeypatch.setattr(executor, "connected_node_types", lambda: [node])
    monkeypatch.setenv(DECLARED_GPUS, "1")
    done = perspectivist.run(split_table(), out=tmp_path / "run", executor=RayExecutor(), **study)
    pd.testing.assert_frame_equal(done.tuning, here.tuning)

    manifest = manifest_of(done)
    assert all(0 < candidate.gpu_share < 1 for candidate in manifest.candidates)
    children = tracked(done.path)[2]
    assert len(children) == 4
    candidates = [children[candidate.trial_id] for candidate in manifest.candidates]
    assert [run.data.params["_level"] for run in candidates] == ["1.0", "2.0", "3.0"]
    assert [run.data.metrics["dev_absolute_distance"] for run in candidates] == done.tuning[
        "value"
    ].tolist()
    assert not any("nmse" in run.data.metrics for run in candidates)

    store = Store(RunFolder(done.path), None)
    store.open(manifest)
    (page,) = [
        url for name, url in store.links("", manifest).useful().items() if "candidates" in name
    ]
    assert all(run.info.run_id in page for run in candidates)
    assert children[done.trials["trial_id"][0]].info.run_id not in page
