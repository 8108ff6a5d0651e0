"""Logging to the kinds of MLflow that people have, without Ray."""

import json
import os
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import StringIO
from unittest.mock import patch

import pandas as pd
import pyarrow as pa
import pytest
import requests

import perspectivist
from perspectivist.errors import InputError, PerspectivistError
from perspectivist.io.paths import locate
from perspectivist.runs.folder import RunFolder
from perspectivist.study.result import manifest_of
from ray_jobs.tracking import entries
from ray_jobs.tracking.address import PRIVATE, chosen_uri, masked, sqlite_uri
from ray_jobs.tracking.tracker import tracking
from tests.cluster.conftest import bucket  # noqa: F401
from tests.panels import small_panel
from tests.servers import free_ports, mlflow_server
from tests.stand_ins import Constant

pytestmark = pytest.mark.thorough

with patch.dict(os.environ, PRIVATE):
    from mlflow import MlflowClient

    from ray_jobs.tracking.experiment import _empty_database
    from ray_jobs.tracking.store import Store


class OddNames(Constant):
    def fit(self, train, context):
        super().fit(train, context)
        context.details.update({"top@5": 1, "top#5": 2, "top_5": 3, "a//b/../": 4, "x" * 300: 5})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return perspectivist.run(small_panel(), out=out, algorithms=["bias", OddNames])


@pytest.fixture
def uri(tmp_path, monkeypatch):
    """A user's own database."""
    monkeypatch.chdir(tmp_path)
    for name, value in PRIVATE.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "theirs.db").write_bytes(_empty_database())
    return sqlite_uri(tmp_path / "theirs.db")


def log(run, uri):
    store = Store(RunFolder(run.path), uri)
    store.open(manifest_of(run))
    store.finish(run)
    return store.notes


def track(run, uri):
    with tracking(RunFolder(run.path), uri) as tracker:
        tracker.prepared(manifest_of(run))
        tracker.finished(run)
        tracker.wait()


def runs_in(uri, name="perspectivist"):
    """The runs of an experiment by algorithm, and the parent under None."""
    client = MlflowClient(uri)
    runs = client.search_runs([client.get_experiment_by_name(name).experiment_id])
    found = {each.data.params.get("algorithm"): each for each in runs}
    assert len(found) == len(runs) == 3
    return found


def test_metrics_with_intervals_and_odd_details_arrive(run, uri, tmp_path):
    assert log(run, uri) == []
    runs, table = runs_in(uri), manifest_of(run).scores()
    assert {"nmse", "accuracy"} <= set(table["metric"])
    for row in table.itertuples():
        metrics = runs[row.algorithm].data.metrics
        logged = [metrics[row.metric + end] for end in ("", "_ci_low", "_ci_high")]
        assert logged == pytest.approx([row.value, row.ci_low, row.ci_high])
        assert metrics[min(metrics)] == metrics["nmse"]
    path = MlflowClient(uri).download_artifacts(runs[None].info.run_id, "metrics.csv", tmp_path)
    assert pd.read_csv(path)["value"].tolist() == pytest.approx(table["value"].tolist())
    (odd,) = (runs[name].data.params for name in runs.keys() - {None, "bias"})
    assert sorted(v for name, v in odd.items() if name.startswith("selected.")) == [*"12345"]
    assert odd["selected.top_5"] == "3"


def test_a_deleted_experiment_stays_deleted_and_gets_an_heir(run, uri):
    log(run, uri)
    client = MlflowClient(uri)
    client.delete_experiment(runs_in(uri)[None].info.experiment_id)
    for _ in range(2):
        (note,) = log(run, uri)
        assert "perspectivist-2" in note
        assert runs_in(uri, "perspectivist-2")["bias"].info.status == "FINISHED"
    assert client.get_experiment_by_name("perspectivist").lifecycle_stage == "deleted"


def test_trials_follow_a_parent_that_was_deleted(run, uri, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "/Users/me/study")
    log(run, uri)
    MlflowClient(uri).delete_run(runs_in(uri, "/Users/me/study")[None].info.run_id)
    log(run, uri)
    runs = runs_in(uri, "/Users/me/study")
    assert runs["bias"].data.tags["mlflow.parentRunId"] == runs[None].info.run_id


@pytest.mark.slow
def test_artifacts_reach_a_bucket_once_it_takes_them(run, uri, bucket):  # noqa: F811
    MlflowClient(uri).create_experiment("perspectivist", f"{bucket}/mlflow")
    with (
        patch.dict(os.environ, AWS_ACCESS_KEY_ID="unknown"),
        pytest.raises(PerspectivistError, match="The metrics are there, but no artifacts"),
    ):
        log(run, uri)
    before = runs_in(uri)["bias"]
    assert (before.info.status, "nmse" in before.data.metrics) == ("FINISHED", True)
    # In a process of its own, as in a real run: MLflow remembers its S3 client.
    track(run, uri)
    stored = locate(before.info.artifact_uri) / "annotator_errors.json"
    assert len(json.loads(stored.read_bytes())["data"]) == 30
    assert (locate(runs_in(uri)[None].info.artifact_uri) / "metrics.csv").exists()


@contextmanager
def workspace(behind, login):
    """A front for a server that wants a login and, as Databricks does, names that are paths."""

    class Front(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.headers["Authorization"] != f"Basic {b64encode(login.encode()).decode()}":
                status, content = 401, b"Who are you?"
            elif self.path.endswith("experiments/create") and json.loads(body)["name"][0] != "/":
                status, content = 400, b'{"error_code": "INVALID_PARAMETER_VALUE"}'
            else:
                kind = {"Content-Type": self.headers.get("Content-Type", "")}
                reply = requests.request(self.command, behind + self.path, data=body, headers=kind)
                status, content = reply.status_code, reply.content
            self.send_response(status)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = answer  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Front) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.slow
def test_a_server_from_the_environment_with_a_login_and_paths_for_names(
    run, uri, tmp_path, monkeypatch, caplog
):
    (port,) = free_ports(1)
    behind = f"http://127.0.0.1:{port}"
    (tmp_path / "server.db").write_bytes(_empty_database())
    with mlflow_server(tmp_path, port), workspace(behind, "me:hunter2@x") as host:
        for password in ("hunter2-wrong", "hunter2%40x"):
            monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:{password}@{host}")
            track(run, chosen_uri(None))
        assert runs_in(behind, "/Shared/perspectivist")["bias"].info.status == "FINISHED"
    refused, renamed, link = caplog.messages
    assert "401" in refused
    assert "/Shared/perspectivist" in renamed
    assert link.startswith(f"MLflow: http://{host}/#/experiments/")
    assert "***@" in (run.path / "run.log").read_text()
    assert "hunter2" not in caplog.text
    files = [each for root in (run.path, tmp_path) for each in root.rglob("*") if each.is_file()]
    assert not [each for each in files if b"hunter2" in each.read_bytes()]


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("postgresql://me:s3cret@db/mlflow", "Cannot reach {}"),
        ("postgresql://me:s3@cret@db/mlflow", "No host is called cret@db"),
        ("mysql://db/mlflow?user=me&password=s3cret", "Cannot reach '{}'"),
    ],
)
def test_passwords_are_masked(address, message):
    shown = masked(message.format(address), address)
    assert "cret" not in shown
    assert "db" in shown


def test_the_flag_wins_and_a_broken_address_is_not_quoted(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://me:s3/cret@127.0.0.1")
    assert chosen_uri("sqlite:///a.db") == "sqlite:///a.db"
    with pytest.raises(InputError, match="MLFLOW_TRACKING_URI is no valid") as refusal:
        chosen_uri(None)
    assert "s3" not in str(refusal.value)


def test_a_short_table_sorts_as_text_and_still_loads_as_numbers():
    numbers = {"nmse": [0.05, 0.1, 1e-9], "n_test": [9, 10, 100], "sparsity": [0.0, 0.5, 1.0]}
    errors = pa.table({"annotator": [*"abc"], "disagreement": [0.5, None, 0.25]} | numbers)
    shown = entries.shown_table(errors)
    assert [row[0] for row in sorted(json.loads(shown)["data"], key=lambda r: r[2])] == [*"abc"]
    assert pd.read_json(StringIO(shown), orient="split")["nmse"].tolist() == [0.1, 0.05, 0.0]


def test_a_metric_that_was_withdrawn_leaves_the_store(run, uri):
    log(run, uri)
    before = runs_in(uri)
    MlflowClient(uri).log_metric(before["bias"].info.run_id, "manhattan", 0.1)
    log(run, uri)
    after = runs_in(uri)
    assert after["bias"].data.metrics == before["bias"].data.metrics
    assert {name for name in after if after[name].info.run_id != before[name].info.run_id} == {
        "bias"
    }
