"""What a release wrote keeps opening. The fixtures are simulated, and are never made again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import perspectivist
from perspectivist.prediction import storage
from perspectivist.runs import manifest
from tests.panels import panel_file, small_panel

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("run-format-*")), ids=lambda p: p.name)
def test_a_run_opens_whole(fixture, cli, tmp_path):
    run = perspectivist.open_run(shutil.copytree(fixture, tmp_path / "run"))
    tested = run.trials["test_ratings"].sum()
    assert (len(run.ratings), len(run.predictions)) == (720, tested)
    assert run.annotator_errors["n_test"].sum() == tested
    assert run.summary["regression"]["disagreement"]["se"] > 0
    assert cli("report", run.path).status == cli("analyze", run.path).status == 0


def test_a_run_of_the_first_format_resumes_with_its_split_and_its_trials(tmp_path):
    earlier = perspectivist.open_run(FIXTURES / "run-format-1")
    out = shutil.copytree(earlier.path, tmp_path / "run")
    resumed = perspectivist.run(small_panel(), out=out, algorithms="example-mean,bias,chorus")
    pd.testing.assert_frame_equal(resumed.trials[[*earlier.trials]][:2], earlier.trials)
    kept = resumed.annotator_errors.query("algorithm != 'chorus'").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept[[*earlier.annotator_errors]], earlier.annotator_errors)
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


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("run-format-*")), ids=lambda p: p.name)
def test_a_run_resumes_without_redoing_a_trial(fixture, tmp_path):
    out = shutil.copytree(fixture, tmp_path / "run")
    # Chorus has a new version, and its trials are rightly redone.
    earlier = perspectivist.open_run(out).trials.query("algorithm != 'chorus'")
    earlier = earlier.dropna(axis=1, how="all")
    resumed = perspectivist.run(small_panel(), out=out, algorithms=earlier["algorithm"].tolist())
    pd.testing.assert_frame_equal(resumed.trials[[*earlier]], earlier.reset_index(drop=True))


def test_annotators_takes_over_a_folder_that_it_wrote_without_a_manifest(cli, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "about.json").write_text('{"format": "perspectivist-annotators", "format_version": 1}')
    (out / "traits.parquet").write_text("of an earlier analysis")
    source = panel_file(tmp_path / "panel.csv")
    assert "results of `annotators`" in cli("run", source, "--serial", "--out", out).err
    assert cli("annotators", source, "--out", out).status == cli("report", out).status == 0
    assert not (out / "traits.parquet").exists()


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
