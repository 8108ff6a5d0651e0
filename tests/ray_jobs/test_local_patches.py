"""A Ray of our own starts no process that it does not need, and reuses its workers."""

import os
from contextlib import suppress
from functools import partial

import psutil
import pytest

import perspectivist
from perspectivist.study.result import manifest_of
from ray_jobs import RayExecutor
from tests.panels import panel_file
from tests.stand_ins import meet

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("cluster")]


def titles():
    found = {}
    for each in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # An actor of an earlier test has just ended.
            found[each.pid] = " ".join(each.cmdline())
    return found


def test_the_same_workers_serve_before_and_after_tune_and_no_helper_is_started(tmp_path):
    """Ray gives Tune's actors processes of their own."""
    source, executor = panel_file(tmp_path / "panel.csv"), RayExecutor()
    (meeting := tmp_path / "meeting").mkdir()
    executor.gather([partial(meet, meeting)] * 2)
    before = titles()
    run = perspectivist.run(source, out=tmp_path / "run", algorithms="bias", executor=executor)
    sharded = int(manifest_of(run).datasets[0].worker.rpartition(":")[2])
    assert {sharded, *executor.gather([os.getpid])} <= before.keys()
    running = " ".join(titles().values())
    assert "gcs_server" in running
    assert "dashboard.py" not in running
    assert "/monitor.py" not in running
