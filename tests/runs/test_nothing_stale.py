"""After any command, everything in a run folder describes the current results."""

import json
import math
from pathlib import Path

import pandas as pd
import pytest

import perspectivist
from perspectivist.runs.folder import RunFolder
from perspectivist.study.result import manifest_of
from ray_jobs.tracking.tracker import tracking
from tests.faults import tracked
from tests.panels import panel_file, small_panel
from tests.stand_ins import Constant


class Interrupted(Constant):
    def fit(self, train, context):
        raise KeyboardInterrupt


class OddNames(Constant):
    def fit(self, train, context):
        super().fit(train, context)
        context.details.update({"top@5": 1, "a//b/../": 2})


@pytest.fixture
def in_mlflow(tmp_path):
    """The folder of a run that was tracked."""
    run = perspectivist.run(small_panel(), out=tmp_path / "run", algorithms="bias")
    with tracking(RunFolder(run.path), None) as tracker:
        tracker.prepared(manifest_of(run))
        tracker.finished(run)
        tracker.wait()
    return run.path


def logged(folder):
    client, parent, children = tracked(folder)
    summary = client.download_artifacts(parent.info.run_id, "summary.json", folder.parent)
    return parent, children, json.loads(Path(summary).read_text())


def pseudonyms(folder):
    return pd.read_csv(folder / "pseudonyms.csv").set_index("annotator")["pseudonym"]


@pytest.mark.thorough
def test_python_writes_the_report_that_the_command_writes(cli, tmp_path):
    source, outs = panel_file(tmp_path / "panel.csv"), [tmp_path / each / "run" for each in "ab"]
    perspectivist.run(source, out=outs[0], algorithms="mean,bias")
    cli("run", source, "--serial", "--algorithms", "mean,bias", "--out", outs[1])
    assert (outs[0] / "report.html").read_text() == (outs[1] / "report.html").read_text()
    perspectivist.withhold(source, out=tmp_path / "cut", kept=[0], algorithms="user-mean")
    assert "sharing fewer ratings" in (tmp_path / "cut" / "report.html").read_text()


@pytest.mark.thorough
def test_the_report_follows_a_file_whose_ratings_stay_the_same(cli, tmp_path):
    source, out = panel_file(tmp_path / "panel.csv"), tmp_path / "run"
    command = "run", source, "--serial", "--algorithms", "bias", "--out", out
    cli(*command)
    assert "No row was dropped." in (out / "report.html").read_text()
    source.write_text(source.read_text() + "A late text,simulated-001,\n")
    assert "1 done already" in cli(*command).out
    assert "Dropped 1 (missing rating)" in (out / "report.html").read_text()


@pytest.mark.thorough
def test_an_interrupted_run_leaves_no_earlier_finding(in_mlflow):
    with pytest.raises(KeyboardInterrupt):
        perspectivist.run(small_panel(), out=in_mlflow, algorithms=["bias", Interrupted])
    for pattern in ("report.html", "summary.json", "pseudonyms.csv", "figures/*", "tables/*"):
        assert not list(in_mlflow.glob(pattern))
    parent, children, summary = logged(in_mlflow)
    assert (parent.info.status, len(children), summary) == ("RUNNING", 1, None)
    assert math.isnan(parent.data.metrics["beta_disagreement"])
    assert parent.data.tags["H1"] == ""


@pytest.mark.thorough
def test_mlflow_follows_serial_runs_and_scored_predictions(in_mlflow, cli, tmp_path):
    def assert_current():
        run, (parent, children, summary) = perspectivist.open_run(in_mlflow), logged(in_mlflow)
        assert (children.keys(), summary) == (set(run.trials["trial_id"]), run.summary)
        beta = run.summary["regression"]["disagreement"]["coef"]
        assert (parent.data.metrics["beta_disagreement"], parent.info.status) == (beta, "FINISHED")

    run = perspectivist.run(small_panel(seed=1), out=in_mlflow, algorithms=["user-mean", OddNames])
    assert_current()
    run.ratings.assign(prediction=3).to_csv(tmp_path / "llm.csv", index=False)
    assert cli("score", in_mlflow, tmp_path / "llm.csv", "--name", "llm").status == 0
    assert_current()


@pytest.mark.thorough
def test_a_person_has_one_pseudonym_in_every_report_on_a_file(cli, tmp_path):
    rows, source = small_panel().to_pandas(), tmp_path / "panel.csv"
    rows.assign(other=6 - rows["rating"], wave=rows["annotator"].str[-1]).to_csv(
        source, index=False
    )
    run = "run", source, "--serial", "--algorithms", "user-mean", "--rating"
    commands = {
        "all": ("annotators", source, "--rating", "rating", "--rating", "other"),
        "paper": (*run, "other", "--split", "paper", "--seed", 3),
        "some": (*run, "rating", "--where", "wave!=0"),
        "another file": ("annotators", panel_file(tmp_path / "other.csv", seed=1)),
    }
    for name, command in commands.items():
        assert cli(*command, "--out", tmp_path / name).status == 0
    perspectivist.run(
        perspectivist.read(source, rating="rating"), out=tmp_path / "python", algorithms="bias"
    )
    everyone = pseudonyms(tmp_path / "all")
    for name in ("paper", "some", "python"):
        own = pseudonyms(tmp_path / name)
        assert len(own) > 10
        assert own.equals(everyone[own.index])
    assert not set(everyone) & set(pseudonyms(tmp_path / "another file"))


def test_no_two_people_share_a_pseudonym(tmp_path, monkeypatch):
    monkeypatch.setattr("perspectivist.runs.pseudonyms._DIGITS", 1)
    perspectivist.run(small_panel(), out=tmp_path, algorithms="bias")
    assert pseudonyms(tmp_path).nunique() == 30
