"""A Ray of our own starts no process that it does not need, and reuses its workers."""

import psutil
import pytest
import ray

import perspectivist
from perspectivist.study.result import manifest_of
from ray_jobs import RayExecutor
from tests.panels import panel_file

pytestmark = pytest.mark.usefixtures("cluster")


def titles():
    return {
        each.pid: " ".join(each.cmdline()) for each in psutil.Process().children(recursive=True)
    }


class Watching(RayExecutor):
    def run_trials(self, jobs, ended):
        self.before = titles()
        super().run_trials(jobs, ended)


def test_tune_takes_an_idle_worker_and_no_helper_is_started(tmp_path):
    source, executor = panel_file(tmp_path / "panel.csv"), Watching()
    run = perspectivist.run(source, out=tmp_path / "run", algorithms="bias", executor=executor)
    worker = int(manifest_of(run).trials[0].worker.rpartition(":")[2])
    assert executor.before[worker].startswith("ray::IDLE")
    running = " ".join(executor.before.values())
    assert "gcs_server" in running
    assert "dashboard.py" not in running
    assert "/monitor.py" not in running
    assert not ray.util.list_named_actors(all_namespaces=True)
