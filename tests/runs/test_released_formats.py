"""What a release wrote keeps opening. The fixtures are simulated, and are never made again."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.prediction import storage
from perspectivist.runs import manifest
from perspectivist.runs.schema import Schema
from perspectivist.study.analysis import analysis_of
from perspectivist.study.result import manifest_of, table_of
from tests.panels import small_panel

FIXTURES = Path(__file__).parents[1] / "fixtures"
FOLDERS = [path.parent for path in FIXTURES.glob("*/manifest.json")]
# These lose rows that are known to be wrong, or gain a note.
THINNED = ("notes", "metrics", "judge_")


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("run-format-*")), ids=lambda p: p.name)
def test_a_run_opens_whole(fixture, cli, tmp_path):
    run = perspectivist.open_run(shutil.copytree(fixture, tmp_path / "run"))
    tested = run.trials["test_ratings"].sum()
    assert (len(run.ratings), len(run.predictions)) == (720, tested)
    assert run.annotator_errors["n_test"].sum() == tested
    assert run.summary["regression"]["disagreement"]["se"] > 0
    assert cli("report", run.path).status == cli("analyze", run.path).status == 0
    assert not (run.path / "annotator_verdicts.parquet").exists()


def test_a_run_of_the_first_format_resumes_with_its_split_and_its_trials(tmp_path):
    earlier = perspectivist.open_run(FIXTURES / "run-format-1")
    out = shutil.copytree(earlier.path, tmp_path / "run")
    resumed = perspectivist.run(small_panel(), out=out, algorithms="example-mean,bias,chorus")
    pd.testing.assert_frame_equal(resumed.trials[[*earlier.trials]][:2], earlier.trials)
    kept = resumed.annotator_errors.query("algorithm != 'chorus'").reset_index(drop=True)
    stored = pd.read_parquet(earlier.path / "annotator_errors.parquet")
    pd.testing.assert_frame_equal(kept[[*stored]], stored)
    assert kept["distance"].notna().all()
    assert len(pd.read_parquet(out / "predictions")) == 3 * 36


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("model-format-*")), ids=lambda p: p.name)
def test_a_model_predicts_what_it_did(fixture):
    expected = pd.read_csv(FIXTURES / f"predictions-of-{fixture.name}.csv")
    found = perspectivist.load_model(fixture).predict(expected[["text", "annotator"]])
    # A whole label was 4.0, and is 4.
    pd.testing.assert_frame_equal(found[[*expected]], expected, atol=1e-4, check_dtype=False)


def test_each_current_format_has_a_fixture():
    assert (FIXTURES / f"run-format-{manifest.FORMAT.version}").is_dir()
    assert (FIXTURES / f"model-format-{storage.FORMAT.version}").is_dir()


@pytest.mark.thorough
@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("run-format-*")), ids=lambda p: p.name)
def test_a_run_resumes_without_redoing_a_trial(fixture, tmp_path):
    out = shutil.copytree(fixture, tmp_path / "run")
    # Chorus has a new version, and its trials are rightly redone.
    earlier = perspectivist.open_run(out).trials.query("algorithm != 'chorus'")
    earlier = earlier.dropna(axis=1, how="all")
    resumed = perspectivist.run(small_panel(), out=out, algorithms=earlier["algorithm"].tolist())
    pd.testing.assert_frame_equal(resumed.trials[[*earlier]], earlier.reset_index(drop=True))


@pytest.mark.thorough
@pytest.mark.parametrize("version", [1, 2])
def test_an_early_summary_keeps_its_estimates_and_hands_out_no_p_value(version, tmp_path):
    out = shutil.copytree(FIXTURES / f"run-format-{version}", tmp_path / "run")
    stored = json.loads((out / "summary.json").read_text())["regression"]["disagreement"]
    given = perspectivist.open_run(out).summary["regression"]["disagreement"]
    assert given["coef"] == stored["coef"]
    assert (given["p_one_sided"], given["p_two_sided"]) == (None, None)
    assert stored["p_one_sided"] > 0
    assert "earlier release" in perspectivist.open_run(out).summary["warnings"][0]
    perspectivist.report(out)
    assert not any(
        "earlier release" in each for each in perspectivist.open_run(out).summary["warnings"]
    )


@pytest.mark.parametrize("fixture", sorted(FOLDERS), ids=lambda p: p.name)
def test_every_table_of_every_format_opens_in_its_schema_and_no_file_changes(fixture):
    before = {path: path.stat().st_mtime_ns for path in fixture.rglob("*")}
    run = perspectivist.open_run(fixture)
    schemas = [each for each in analysis_of(manifest_of(run)).outputs if isinstance(each, Schema)]
    files = {schema: fixture / f"{schema.name}.parquet" for schema in schemas}
    present = {schema: file for schema, file in files.items() if file.exists()}
    assert present
    for schema, file in present.items():
        table = table_of(run, schema)
        assert [*table] == [*schema.columns]
        assert schema.name.startswith(THINNED) or len(table) == len(pd.read_parquet(file))
    assert before == {path: path.stat().st_mtime_ns for path in fixture.rglob("*")}


@pytest.mark.parametrize("version", [2, 3])
def test_a_models_arrays_keep_their_stored_names(version, tmp_path):
    def names(folder):
        return {name for file in folder.glob("*.npz") for name in np.load(file)}

    perspectivist.load_model(FIXTURES / f"model-format-{version}").save(tmp_path / "again")
    assert names(tmp_path / "again") >= names(FIXTURES / f"model-format-{version}") != set()


def test_a_report_on_withholding_of_the_second_format_is_that_of_a_new_run(cli, tmp_path):
    earlier = shutil.copytree(FIXTURES / "withhold-format-2", tmp_path / "earlier")
    assert cli("report", earlier).status == 0
    fresh = perspectivist.withhold(small_panel(), out=tmp_path / "new", kept=[0], algorithms="bias")
    pd.testing.assert_frame_equal(pd.read_parquet(earlier / "withholding.parquet"), fresh)
    assert "The curves" in (earlier / "report.html").read_text()


def test_a_report_on_groups_of_the_second_format_has_its_tables_and_no_verdict(cli, tmp_path):
    earlier = shutil.copytree(FIXTURES / "groups-format-2", tmp_path / "earlier")
    assert cli("report", earlier).status == 0
    page = (earlier / "report.html").read_text()
    assert all(each in page for each in ("Repeat the command", "Odds ratio", "Balanced accuracy"))
    assert not any(each in page for each in ("beyond chance", "jackknife"))
