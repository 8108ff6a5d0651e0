"""What a run writes, and what repeating it does."""

import json

import pandas as pd
import pytest

import perspectivist
from perspectivist import InputError
from perspectivist.io.files import replacing
from perspectivist.runs.folder import RunFolder
from tests.panels import assert_same_results, panel_file, small_panel
from tests.stand_ins import named


@pytest.fixture
def counting(tmp_path):
    """Runs a study with an algorithm that counts its fits. Returns the run and the count."""

    def run(ratings=None, **settings):
        (tmp_path / "fits").write_text("")
        result = perspectivist.run(
            ratings or small_panel(),
            out=tmp_path / "run",
            algorithms=f"bias,{named('Counting')}",
            options={"counting.folder": str(tmp_path)},
            split="paper",
            **settings,
        )
        return result, len((tmp_path / "fits").read_text().split())

    return run


def test_the_folder_holds_the_documented_files_and_columns(tmp_path):
    out = perspectivist.run(
        small_panel(), out=tmp_path / "run", algorithms="mean", seeds=2, split="paper"
    ).path
    manifest = json.loads((out / "manifest.json").read_text())
    assert (manifest["format_version"], len(manifest["trials"])) == (4, 6)
    assert {"trial_id", "options", "status", "reason", "seconds"} <= manifest["trials"][0].keys()
    ratings, predictions = (pd.read_parquet(out / name) for name in ("ratings", "predictions"))
    assert " ".join(ratings) == "dataset seed text_id text annotator rating split label"
    assert " ".join(predictions).startswith(
        "trial_id dataset algorithm seed fold text_id annotator rating prediction unseen"
    )
    tested = predictions.merge(ratings, on=["dataset", "seed", "text_id", "annotator", "rating"])
    assert (tested["split"] == "test").sum() == len(predictions) == 6 * (720 // 20)

    squared = ((predictions["prediction"] - predictions["rating"]) / 4) ** 2
    expected = squared.groupby(
        [predictions[by] for by in ("algorithm", "seed", "annotator")]
    ).mean()
    errors = pd.read_parquet(out / "annotator_errors.parquet")
    assert errors["nmse"].to_numpy() == pytest.approx(expected.to_numpy())


def test_the_summary_is_what_analyze_prints(cli, tmp_path):
    run = perspectivist.run(small_panel(), out=tmp_path / "run", algorithms="mean,bias", seed=3)
    assert (
        json.loads(cli("analyze", run.path / "annotator_errors.parquet", "--json").out)
        == run.summary
    )


@pytest.mark.thorough
def test_row_order_changes_nothing(tmp_path):
    first, second = (
        perspectivist.run(
            panel_file(tmp_path / str(shuffle) / "panel.csv", shuffle=shuffle),
            out=tmp_path / str(shuffle) / "run",
            algorithms="mean,bias,kmf",
            options={"kmf.epochs": 4},
        )
        for shuffle in (1, 2)
    )
    assert_same_results(first, second)


def test_repeating_a_run_redoes_nothing(counting):
    first, fits = counting()
    written = {path: path.stat().st_mtime_ns for path in first.path.rglob("*.parquet")}
    assert (fits, counting()[1]) == (1, 0)
    assert written == {path: path.stat().st_mtime_ns for path in first.path.rglob("*.parquet")}
    assert counting(seeds=3)[1] == 2


@pytest.mark.thorough
def test_changed_ratings_move_old_results_aside_until_they_are_wanted_again(counting):
    before = counting()[0].summary
    changed, fits = counting(small_panel(seed=1))
    assert fits == 1
    assert set(changed.predictions["trial_id"]) == set(changed.trials["trial_id"])
    assert len(changed.ratings) == 720
    again, fits = counting()
    assert (fits, again.summary) == (0, before)


@pytest.mark.parametrize("kind", ["predictions", "trials"])
def test_a_result_that_was_cut_short_is_redone(kind, counting):
    first, _ = counting()
    summary, trial_id = first.summary, first.trials.set_index("algorithm")["trial_id"]["counting"]
    part = first.path / kind / f"{trial_id}.parquet"
    part.write_bytes(part.read_bytes()[:200])
    again, fits = counting()
    assert (fits, again.summary) == (1, summary)


@pytest.mark.thorough
def test_a_failed_trial_is_tried_again(counting, tmp_path):
    (tmp_path / "fail").touch()
    assert counting()[0].trials["status"].tolist() == ["done", "failed"]
    (tmp_path / "fail").unlink()
    assert counting()[0].trials["status"].tolist() == ["done", "done"]


def test_a_second_writer_is_refused(tmp_path):
    with RunFolder(tmp_path).claimed(), pytest.raises(InputError, match="Another run"):
        perspectivist.run(small_panel(), out=tmp_path)


def test_a_later_format_is_refused_untouched(counting):
    manifest = counting()[0].path / "manifest.json"
    later = json.dumps(json.loads(manifest.read_text()) | {"format_version": 99})
    manifest.write_text(later)
    for use in (counting, lambda: perspectivist.open_run(manifest.parent)):
        with pytest.raises(InputError, match="Upgrade perspectivist"):
            use()
    assert manifest.read_text() == later


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    def write_half():
        with replacing(path) as draft:
            draft.write_text("ne")
            raise KeyboardInterrupt

    (path := tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
