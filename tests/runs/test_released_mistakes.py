"""What the last release got wrong is not repeated from its folders, and the rest is kept.

`given-format-3` is simulated. It holds `chorus`, which learnt from dev, `example-mean`, which did
not, and three scored files: `both` with a prediction and probabilities, `shares` with
probabilities alone, and `three` with a prediction alone.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.analyses.run import Errors
from perspectivist.api.studying import carry_out
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import DEV, TEST, TRAIN
from perspectivist.data.simulate import simulate_panel
from perspectivist.evaluation.scores import SOFT_LABEL_METRICS
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.migrations import migrated_manifest
from perspectivist.study.config import Settings
from perspectivist.study.executor import Executor
from perspectivist.study.pipeline import done_already
from perspectivist.study.plan import plan_study
from perspectivist.study.result import manifest_of
from tests.panels import small_panel

FIXTURES = Path(__file__).parents[1] / "fixtures"


def copy_of(name, tmp_path):
    return shutil.copytree(FIXTURES / name, tmp_path / "run")


def given_ratings():
    panel = simulate_panel(texts=100, annotators=8, per_text=5)
    place = panel.texts.ranks(np.random.default_rng(0).random(len(panel)))
    return replace(panel, parts=np.array([TRAIN, DEV, DEV, DEV, TEST])[place])


@pytest.mark.thorough
@pytest.mark.parametrize("step", ["report", "resume", "score"])
def test_cross_fitted_soft_label_metrics_leave_every_file(step, tmp_path):
    out = copy_of("run-format-3", tmp_path)
    assert "manhattan" in (out / "metrics.csv").read_text()
    earlier = perspectivist.open_run(out)
    assert not {*SOFT_LABEL_METRICS} & {*earlier.trials, *earlier.metrics["metric"]}
    if step == "report":
        perspectivist.report(out)
    elif step == "resume":
        perspectivist.run(small_panel(), out=out, algorithms=[*earlier.trials["algorithm"]])
    else:
        earlier.ratings.assign(prediction=3).to_csv(tmp_path / "llm.csv")
        perspectivist.score(out, tmp_path / "llm.csv", name="llm")
    for name in ("metrics.csv", "manifest.json"):
        stored = (out / name).read_text()
        assert "macro_f1" in stored
        assert not any(metric in stored for metric in SOFT_LABEL_METRICS)
    assert "manhattan" not in set(pd.read_parquet(out / "metrics.parquet")["metric"])
    assert not (out / "tables" / "soft-labels.csv").exists()


def test_a_report_no_longer_calls_the_lead_of_chorus_real(tmp_path):
    out = copy_of("given-format-3", tmp_path)
    assert json.loads((out / "summary.json").read_text())["comparisons"][0]["p"] < 0.05
    assert "is real" not in perspectivist.open_run(out)._repr_html_()
    page = perspectivist.report(out).read_text()
    assert "is real" not in page
    assert "“chorus” learnt from the dev ratings" in page
    sources = perspectivist.open_run(out).annotator_errors.groupby("algorithm")["learnt_from"]
    assert sources.first()[["example-mean", "three"]].tolist() == ["train", "train, perhaps dev"]


def test_a_table_that_a_new_analysis_lacks_does_not_stay(tmp_path):
    out = copy_of("given-format-3", tmp_path)
    shutil.copy(FIXTURES / "run-format-3" / "odds_ratios.parquet", out)
    perspectivist.report(out, overwrite=True)
    assert pd.read_parquet(out / "odds_ratios.parquet").empty


@pytest.mark.thorough
@pytest.mark.parametrize(("refit_on_dev", "kept"), [(False, ["example-mean"]), (True, [])])
def test_resuming_redoes_only_whoever_learnt_from_other_ratings(refit_on_dev, kept, tmp_path):
    folder = RunFolder(copy_of("given-format-3", tmp_path))
    settings = Settings.of({"algorithms": "example-mean,chorus", "refit_on_dev": refit_on_dev})
    plan = plan_study(Errors(), settings, folder, [given_ratings()])
    # Chorus has a new version, so its trial is redone either way.
    assert [each.algorithm for each in done_already(plan, folder).values()] == kept
    run = carry_out(plan, folder, Executor())
    assert len(run.trials) == 5
    leads = {(each["better"], each["worse"]): each for each in run.summary["comparisons"]}
    (lead,) = (each for pair, each in leads.items() if {*pair} == {"chorus", "example-mean"})
    assert not lead["head_start"]


def test_labels_that_score_took_from_the_probabilities_are_withdrawn_or_doubted():
    run = perspectivist.open_run(FIXTURES / "given-format-3")
    trials = {each.algorithm: each for each in manifest_of(run).trials}
    assert [*trials["both"].intervals] == ["nmse", *SOFT_LABEL_METRICS]
    assert "left out until you score the file again" in trials["both"].warnings[0]
    assert "accuracy" in trials["shares"].metrics
    assert "If the file also gave a label" in trials["shares"].warnings[0]
    assert ("accuracy" in trials["three"].metrics, trials["three"].warnings) == (True, ())
    assert migrated_manifest(manifest_of(run), RunFolder(run.path)) == manifest_of(run)


@pytest.mark.parametrize(
    ("answers", "doubts"), [({"prediction": "a"}, 0), ({"p_a": 0.4, "p_b": 0.6}, 1)]
)
def test_on_categories_only_a_model_with_probabilities_is_doubted(
    answers, doubts, tmp_path, monkeypatch
):
    for module in ("studying", "results"):
        monkeypatch.setattr(f"perspectivist.api.{module}.write_report", lambda *_, **__: None)
    ratings = replace(small_panel(), values=small_panel().values - 1, scale=Categories.of("abcde"))
    run = perspectivist.run(ratings, out=tmp_path / "run", algorithms="global-mean")
    run.ratings[["text_id", "annotator"]].assign(**answers).to_csv(tmp_path / "llm.csv")
    manifest = manifest_of(perspectivist.score(run.path, tmp_path / "llm.csv", name="llm"))
    as_released = manifest.trials[-1].model_copy(update={"details": {}, "warnings": ()})
    manifest = manifest.model_copy(update={"trials": (as_released,)})
    assert len(migrated_manifest(manifest, RunFolder(run.path)).trials[0].warnings) == doubts
