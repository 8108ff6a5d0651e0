"""Faults that leave the driver alive. `tests/cluster` has those that take processes of their own."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import perspectivist
from tests.faults import Study, tracked
from tests.panels import panel_file
from tests.servers import free_ports, mlflow_server

pytestmark = pytest.mark.usefixtures("cluster")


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
