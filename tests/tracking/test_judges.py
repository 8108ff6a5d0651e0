"""Judges in a folder's history, and in MLflow."""

import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.errors import InputError
from perspectivist.runs.folder import RunFolder
from perspectivist.study.history import current_judging, judgings
from ray_jobs.process import environment
from ray_jobs.tracking import server
from ray_jobs.tracking.address import PRIVATE, own_database
from ray_jobs.tracking.judge_entries import entries_of
from tests.judges.simulated import simulated

SHEET = simulated("yes/no", 0, texts=40).sheet("random", "better").reset_index()
LAST_WEEK = 1_700_000_000


def judge(out, prompt):
    sheet = SHEET.drop(columns=["gpt random", "gpt better"]).assign(gpt=SHEET[f"gpt {prompt}"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("perspectivist.api.studying.write_report", lambda *_, **__: None)
        patch.setattr("ray_jobs.tracking.tracker.tracking", lambda *_: pytest.fail("It waited."))
        return perspectivist.judge(sheet, out=out, names="gpt", annotator="rater*").iloc[0]


@pytest.fixture(scope="module")
def weeks(tmp_path_factory):
    """A folder without a history, a copy in which a new prompt was judged, and both rows."""
    first, both = (tmp_path_factory.mktemp("weeks") / name for name in ("first", "both"))
    old = judge(first, "random")
    assert len(judgings(RunFolder(first))) == 1
    shutil.rmtree(first / "history")
    os.utime(first / "judges.parquet", (LAST_WEEK, LAST_WEEK))
    shutil.copytree(first, both)
    (both / "mlflow.db").touch()
    new = judge(both, "better")
    (both / "mlflow.db").unlink()
    return RunFolder(first), RunFolder(both), old, new


def test_a_new_prompt_does_not_lose_the_last_one(weeks):
    _, both, old, new = weeks
    judge(both.path, "better")
    earlier, later = judgings(both)
    assert old["kappa"] < new["kappa"]
    assert earlier.tables["judges"]["kappa"].item() == old["kappa"]
    assert earlier.occasion.time.timestamp() == LAST_WEEK
    assert later.key == current_judging(both).key
    assert earlier.occasion.ratings == later.occasion.ratings


def test_the_terminal_offers_mlflow_once_there_is_something_to_compare(weeks, cli, tmp_path):
    for folder, is_offered in ((weeks[0], False), (weeks[1], True)):
        copy = shutil.copytree(folder.path, tmp_path / folder.path.name)
        assert ("perspectivist ui" in cli("report", copy, "--verbose").out) == is_offered


def test_damaged_tables_stop_no_command_and_are_not_passed_over(weeks, tmp_path):
    folder = RunFolder(shutil.copytree(weeks[1].path, tmp_path / "copy"))
    folder.file("judges.parquet").write_bytes(b"")
    assert current_judging(folder) is None
    next(folder.path.glob("history/*/judge_recall.parquet")).unlink()
    with pytest.raises(InputError, match=r"history/\w+ is damaged"):
        judgings(folder)


def test_every_number_is_a_metric(weeks):
    judging, new = current_judging(weeks[1]), weeks[3]
    about = {"dataset": new["dataset"], "quantity": "fail", "low": np.nan}
    estimates = pd.DataFrame(
        about | {"judge": ["gpt", "gpt", "all"], "slice": [None, "a", None], "estimate": [1, 2, 3]}
    )
    tables = {**judging.tables, "estimates": estimates}
    tables["judges"] = tables["judges"].assign(**{"new@5": 7})
    (entry,) = entries_of(replace(judging, tables=tables))
    metrics, recall = entry.metrics(), tables["judge_recall"].set_index("answer")["recall"]
    assert next(iter(metrics.items())) == ("kappa", new["kappa"])
    assert metrics["agreement.kappa.score"] == new["kappa"]
    assert (metrics["new_5"], metrics["answer.fail.recall"]) == (7, recall["fail"])
    assert {k: v for k, v in metrics.items() if "estimate." in k} == {"estimate.fail.estimate": 1}
    assert entry.parameters()["verdict"] == new["verdict"]
    assert entry.parameters()["option.epsilon"] == "0.15"
    assert {row[0] for row in json.loads(entry.shown_table())["data"]} == {
        *SHEET.filter(like="rater")
    }


def test_only_judges_are_shown_together(weeks, cli, tmp_path):
    other = shutil.copytree(weeks[0].path, tmp_path / "other")
    manifest = json.loads((other / "manifest.json").read_text())
    (other / "manifest.json").write_text(json.dumps(manifest | {"experiment": "annotators"}))
    outcome = cli("ui", weeks[1].path, other)
    assert outcome.status == 2
    assert "Only folders of `judge`" in outcome.err


@pytest.mark.thorough
def test_mlflow_matches_the_histories(weeks, tmp_path):
    first, both = (RunFolder(shutil.copytree(f.path, tmp_path / f.path.name)) for f in weeks[:2])
    home = RunFolder(tmp_path / "home")

    def logged(*folders):
        runs = [perspectivist.open_run(folder.path) for folder in folders]
        links = server._log_judges(runs, folders, home)("http://here")
        with environment(PRIVATE):
            from mlflow import MlflowClient

            found = MlflowClient(own_database(home)).search_runs([links.experiment])
        assert [run.info.run_id for run in found] == links.judges[::-1]
        return found

    (alone,) = logged(first)
    assert (alone.info.start_time, alone.data.tags["latest"]) == (1000 * LAST_WEEK, "yes")
    new, old = logged(both)
    assert (old.info.run_id, old.data.tags["latest"]) == (alone.info.run_id, "no")
    assert [run.data.metrics["kappa"] for run in (old, new)] == [row["kappa"] for row in weeks[2:]]
    assert len(logged(first, both)) == 2
    assert len(logged(first)) == 1
    assert server._home_of([first]) == first
    assert server._home_of([first, both]) == server._home_of([both, first]) not in (first, both)
