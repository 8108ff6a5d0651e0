"""Faults that leave the driver alive. `tests/cluster` has those that take processes of their own."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import perspectivist
from perspectivist.runs.lease import LOCK
from ray_jobs import executor
from ray_jobs.nodes import NodeType
from tests.faults import Study, tracked
from tests.panels import panel_file
from tests.servers import free_ports, mlflow_server, until
from tests.stand_ins import named

pytestmark = [pytest.mark.thorough, pytest.mark.usefixtures("cluster")]


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


def disturbed(study, disturb):
    """Run the study, and disturb it while some trials are done and others are running."""

    def meanwhile():
        try:
            disturb(study.held())
        finally:
            study.release()

    study.hold()
    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(meanwhile)
        run = study.run()
    outcome.result()
    return run


def test_a_worker_is_killed(study):
    study.assert_undisturbed(disturbed(study, lambda workers: os.kill(workers[0], signal.SIGKILL)))


def test_a_second_run_is_refused(study):
    def intrude(_):
        with pytest.raises(perspectivist.InputError, match="Another run is writing"):
            perspectivist.run(study.source, out=study.out, algorithms="mean")

    study.assert_undisturbed(disturbed(study, intrude))


def test_files_are_cut_short(study):
    study.run()
    for kind in ("predictions", "ratings"):
        part = min((study.out / kind).iterdir())
        part.write_bytes(part.read_bytes()[:-9])
    study.assert_undisturbed(study.run(), redone=1)


@pytest.mark.slow
def test_the_study_grows(study):
    study.run()
    study.algorithms, study.seeds = f"{study.algorithms},bias", 7
    study.assert_undisturbed(study.run())


@pytest.mark.slow
def test_the_input_changes(study):
    study.run()
    panel_file(study.source, seed=1)
    study.assert_undisturbed(study.run())
    assert len(list(study.out.glob("superseded/trials/*"))) == 5


@pytest.mark.slow
def test_mlflow_is_unreachable_and_catches_up_later(study, caplog):
    (port,) = free_ports(1)
    uri = f"http://127.0.0.1:{port}"
    assert set(study.run(tracking_uri=uri).trials["status"]) == {"done"}
    assert "Repeat the command to catch up" in caplog.text
    with mlflow_server(study.folder, port):
        study.assert_undisturbed(study.run(tracking_uri=uri), uri=uri)
        client, _, children = tracked(study.out, uri)
        child = next(iter(children.values())).info.run_id
        table = client.download_artifacts(child, "annotator_errors.parquet", str(study.folder))
    assert pd.read_parquet(table)["n_test"].sum() == 36
    assert not (study.out / "mlflow.db").exists()


@pytest.mark.parametrize(
    ("node", "awaited"),
    [
        ({"CPU": 8, "cpu-worker": 1}, "a node with 1 CPU and the resource cpu-worker"),
        ({"CPU": 8}, "a node with 8 CPUs"),
    ],
    ids=["to read", "for a trial"],
)
def test_waiting_for_a_node_says_what_for_and_ends(node, awaited, cli, tmp_path, monkeypatch):
    """The autoscaler may start such a node, and never does."""
    monkeypatch.setattr(executor, "connected_node_types", lambda: [NodeType("large", node)])
    flags = "--algorithms", named("Wide"), "--wait", 0.05, "--out", tmp_path / "run"
    outcome = cli("run", panel_file(tmp_path / "panel.csv"), *flags)
    assert outcome.status == 2
    for said in (outcome.err, (tmp_path / "run" / "run.log").read_text()):
        assert said.count(f"Waiting for {awaited}. The run gives up once nothing has run") == 1
        assert f"Gave up after waiting 0.05 minutes for {awaited}." in said
    assert "Traceback" not in outcome.err
    until(lambda: not any("StreamingExecutor" in each.name for each in threading.enumerate()), 10)
    again = cli("run", "--serial", "--algorithms", "bias", "--out", tmp_path / "run")
    assert again.status == 0, again.err


def test_a_driver_that_has_lost_its_folder_writes_no_more(study):
    def replace_lock(_):
        (study.out / LOCK).rename(study.folder / "lock")
        (study.out / LOCK).touch()
        (study.out / "manifest.json").write_text("another run's")

    with pytest.raises(perspectivist.PerspectivistError, match="no longer holds"):
        disturbed(study, replace_lock)
    assert (study.out / "manifest.json").read_text() == "another run's"
    assert not (study.out / "report.html").exists()
