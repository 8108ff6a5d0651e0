"""Plug-ins, algorithms that cannot run, and predictions that were made elsewhere."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import perspectivist
from perspectivist.algorithms.protocol import Cost
from perspectivist.algorithms.registry import choose
from perspectivist.algorithms.tabular import tabfm
from perspectivist.catalog import loading
from perspectivist.data.scale import Scale
from perspectivist.io.paths import CACHE_VARIABLE
from perspectivist.runs.trials import Trial
from perspectivist.study.result import manifest_of
from tests.panels import small_panel
from tests.stand_ins import Constant

MODEL = """
class MyModel:
    def fit(self, train, context): pass
    def predict(self, pairs): return [{}] * len(pairs)
"""


def run(out, algorithms, ratings=None, **settings):
    return perspectivist.run(ratings or small_panel(), out=out, algorithms=algorithms, **settings)


@pytest.mark.thorough
def test_editing_a_plug_in_redoes_its_trials(tmp_path):
    for rating in (2, 4):
        (tmp_path / "mine.py").write_text(MODEL.format(rating))
        predictions = run(tmp_path / "run", f"{tmp_path}/mine.py:MyModel").predictions
        assert {*predictions["algorithm"], *predictions["prediction"]} == {"my-model", rating}


@pytest.mark.thorough
def test_a_plug_in_that_fails_to_import_costs_only_its_trial(tmp_path):
    (tmp_path / "mine.py").write_text("import no_such_package")
    trials = run(tmp_path / "run", f"{tmp_path}/mine.py:MyModel,bias").trials
    assert trials["status"].tolist() == ["failed", "done"]
    assert "fails to import: ModuleNotFoundError" in trials["reason"][0]
    with pytest.raises(perspectivist.InputError, match="There is no file"):
        run(tmp_path / "run", "absent.py:MyModel")


def test_a_plug_in_may_not_take_the_name_of_ours(tmp_path):
    (tmp_path / "mine.py").write_text(MODEL.format(1).replace("MyModel", "Bias"))
    with pytest.raises(perspectivist.InputError, match="Two algorithms are called 'bias'"):
        run(tmp_path / "run", f"{tmp_path}/mine.py:Bias")


@pytest.mark.thorough
def test_an_entry_point_is_found_by_its_name(cli, tmp_path, monkeypatch):
    (tmp_path / "their_package.py").write_text(MODEL.format(3))
    (about := tmp_path / "theirs-1.0.dist-info").mkdir()
    (about / "METADATA").write_text("Name: theirs\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text(
        "[perspectivist.algorithms]\nthree = their_package:MyModel\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert json.loads(cli("algorithms", "--json").out)[-1]["slug"] == "three"
    assert set(run(tmp_path / "run", "three").predictions["prediction"]) == {3}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("lacking", "reason"), [("find_spec", "not installed"), ("cached", "non-commercial")]
)
def test_tabfm_is_skipped_and_never_replaced(lacking, reason, tmp_path, monkeypatch):
    monkeypatch.setattr(tabfm if lacking == "find_spec" else tabfm.hub, lacking, lambda *_: None)
    result = run(tmp_path, "tabfm,bias")
    skipped = result.trials.query("status == 'skipped'")
    assert (len(skipped), skipped["reason"].str.contains(reason).all()) == (3, True)
    assert set(result.predictions["algorithm"]) == {"bias"}


@pytest.mark.thorough
def test_weights_that_cannot_be_had_skip_the_trial(tmp_path):
    trials = run(tmp_path, "tabfm-cell", options={"tabfm.weights": str(tmp_path / "absent")}).trials
    assert (trials["status"][0], "cannot be had" in trials["reason"][0]) == ("skipped", True)


@pytest.mark.thorough
def test_models_of_classes_are_skipped_on_a_continuous_scale(tmp_path):
    continuous = replace(small_panel(), values=1 + small_panel().values / 3)
    trials = run(
        tmp_path, "multitask-bert", continuous, options={"multitask.encoder": "unused"}
    ).trials
    assert (trials["status"][0], "continuous" in trials["reason"][0]) == ("skipped", True)


@pytest.mark.thorough
def test_the_papers_study_has_fifteen_algorithms_and_shows_their_cost(cli, data_dir):
    ready = "--set", "tabfm.download=true", "--set", "multitask.encoder=any"
    ready += "--set", "tabfm-column-bert.encoder=any"
    printed = cli("run", "--study", "paper", "--data-dir", data_dir, *ready, "--dry-run").out
    assert "25 datasets × 15 algorithms" in printed
    assert "On one CPU core" in printed
    assert "non-commercial" in printed
    assert "leaves out what is skipped here: 21 of the 46 datasets." in printed


def test_a_dry_run_of_the_papers_study_costs_all_of_it_without_data(cli, monkeypatch, tmp_path):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    monkeypatch.setattr(loading, "fetch_unless_just_failed", lambda *_: pytest.fail("It fetched."))
    outcome = cli("run", "--study", "paper", "--seeds", 2, "--dry-run")
    printed = " ".join(outcome.out.split())
    assert (outcome.status, "a dry run downloads none" in printed) == (0, True)
    assert "690 trials for each seed" in printed
    assert "tabfm 276" in printed
    mistaken = cli("run", "--study", "paper", "--data-dir", tmp_path, "--dry-run")
    assert (mistaken.status, "Check the folder" in mistaken.err) == (2, True)


def test_a_dry_run_names_the_algorithms_that_its_estimate_leaves_out(cli):
    printed = cli("run", "--algorithms", "bias,tabfm-cell", "--dry-run").out
    assert "1 trial (1 more skipped)" in printed
    assert "That leaves out what is skipped here: tabfm-cell." in printed
    assert "GPU" not in printed.partition("Estimated:")[2]


@pytest.mark.parametrize("option", ["--encoder=nobody/nothing", "--set=chorus.encoder=no/thing"])
def test_a_mistyped_encoder_stops_a_run_before_it_writes(option, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    outcome = cli("run", option, "--serial", "--out", tmp_path / "run")
    assert (outcome.status, "HF_HUB_OFFLINE is set" in " ".join(outcome.err.split())) == (2, True)
    assert not (tmp_path / "run").exists()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Copy a run of `bias` on a scale to a folder. Each such run is made only once."""
    made = {}

    def copy(folder, scale=(1, 5), seeds=1):
        if (scale, seeds) not in made:
            low, high = scale
            values = low + (small_panel().values - 1) / 4 * (high - low)
            ratings = replace(small_panel(), values=values, scale=Scale(*scale))
            made[scale, seeds] = run(tmp_path_factory.mktemp("run"), "bias", ratings, seeds=seeds)
        return perspectivist.open_run(shutil.copytree(made[scale, seeds].path, folder))

    return copy


@pytest.fixture
def scoring(cli, finished, tmp_path):
    """A run's folder, bias's predictions as an outsider would give them, and the command."""
    first = finished(tmp_path / "run", seeds=2)
    table = first.predictions[["dataset", "text_id", "annotator", "seed", "prediction"]]

    def score(table, name="llm"):
        table.to_csv(tmp_path / "llm.csv", index=False)
        return cli("score", first.path, tmp_path / "llm.csv", "--name", name)

    return first.path, table, score


@pytest.mark.thorough
def test_scored_predictions_count_like_an_algorithms_and_outlast_a_resume(scoring):
    folder, table, score = scoring
    assert score(table.assign(prediction=1)).status == 0
    assert score(table.sample(frac=1, random_state=0)).status == 0
    assert "llm" in (folder / "report.html").read_text()
    scored = perspectivist.open_run(folder).summary["algorithms"]
    assert scored["llm"]["nmse"] == pytest.approx(scored["bias"]["nmse"])
    assert set(run(folder, "bias", small_panel(seed=1)).predictions["algorithm"]) == {"bias"}
    resumed = run(folder, "bias,global-mean", seeds=2)
    assert resumed.predictions["algorithm"].value_counts().tolist() == [len(table)] * 3
    assert resumed.summary["algorithms"]["llm"] == scored["llm"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t[1:], "1 pair missing: text '{}'"),
        (lambda t: pd.concat([t, t[:1]]), "1 pair given more than once: text '{}'"),
        (lambda t: pd.concat([t, t[:1].assign(annotator="zed")]), "test pairs: text '{}' by 'zed'"),
        (lambda t: t.assign(prediction=t["prediction"][1:]), "no finite number: text '{}'"),
        (lambda t: t.assign(dataset="other"), "no dataset 'other'"),
        (lambda t: t.drop(columns="text_id"), "no column 'text_id'"),
    ],
)
def test_faulty_predictions_are_refused_by_name(spoil, message, scoring):
    folder, table, score = scoring
    before = (folder / "manifest.json").read_text()
    outcome = score(spoil(table))
    assert (outcome.status, (folder / "manifest.json").read_text()) == (2, before)
    assert message.format(table["text_id"][0]) in outcome.err


def test_scored_predictions_cannot_pass_for_one_of_our_algorithms(scoring):
    _, table, score = scoring
    assert "Choose another --name" in score(table, "tabfm-cell").err


def test_a_study_file_finds_its_plug_in_beside_it(cli, tmp_path):
    (tmp_path / "mine.py").write_text(MODEL.format(2))
    (tmp_path / "study.yaml").write_text("algorithms: mine.py:MyModel")
    assert (
        "Algorithms: my-model." in cli("run", "--study", tmp_path / "study.yaml", "--dry-run").out
    )


def test_permission_to_download_is_no_part_of_a_result():
    plain, permitted = (
        choose(["tabfm-cell"], {"tabfm": {"download": d}})[0] for d in (False, True)
    )
    assert permitted.variant == ""
    assert (
        len({Trial.of("shard", "data", each, 0, Cost()).trial_id for each in (plain, permitted)})
        == 1
    )


@pytest.mark.thorough
def test_predictions_off_the_scale_are_counted(scoring):
    folder, table, score = scoring
    table = table.query("seed == 0").drop(columns="seed").reset_index(drop=True)
    table.loc[:6, "prediction"] = [5.2, 5.01, 9, 0.5, -3, 5, 1]
    outcome = score(table)
    for said in (outcome.out, (folder / "report.html").read_text()):
        assert "5 of 720 predictions were off the scale 1:5" in said


@pytest.mark.thorough
def test_a_plug_in_that_overshoots_is_told_too(tmp_path):
    (tmp_path / "mine.py").write_text(MODEL.format(7))
    page = run(tmp_path / "run", f"{tmp_path}/mine.py:MyModel,bias").path / "report.html"
    assert page.read_text().count("predictions were off the scale") == 1
    assert "my-model on simulated-panel (simulated): 720 of 720" in page.read_text()


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("scale", "given", "refused"),
    [
        ((1, 5), lambda y: (y - 1) * 25, True),
        ((1, 5), lambda y: (y - 1) / 4, True),
        ((1, 5), lambda y: y - 1, True),
        ((1, 5), lambda y: y - 3, True),
        ((1, 5), lambda y: 2 * y, True),
        ((0, 100), lambda y: y / 100, True),
        ((0, 100), lambda y: 1 + y / 25, True),
        ((0, 4), lambda y: y / 4, True),
        ((0, 1), lambda y: 100 * y, True),
        ((1, 5), lambda y: y + np.random.default_rng(0).normal(0, 0.7, len(y)), False),
        ((1, 5), lambda y: 6 - y, False),
        ((0, 1), lambda y: 1.04 * y - 0.02, False),
        ((0, 100), lambda y: 45 + y / 100, False),
    ],
)
def test_predictions_on_another_scale_are_refused(scale, given, refused, cli, finished, tmp_path):
    first = finished(tmp_path / "run", scale)
    table = first.ratings[["dataset", "text_id", "annotator"]]
    table.assign(prediction=given(first.ratings["rating"])).to_csv(tmp_path / "p.csv", index=False)
    outcome = cli("score", first.path, tmp_path / "p.csv", "--name", "llm")
    assert (outcome.status == 2, "on another scale" in outcome.err) == (refused, refused)
    assert ("llm" in perspectivist.open_run(first.path).summary["algorithms"]) != refused


def test_the_methods_do_not_claim_to_have_fitted_what_was_scored(scoring):
    folder, table, score = scoring
    score(table)
    page = (folder / "report.html").read_text()
    assert "we fitted bias to 720" in page
    assert "The predictions of llm were made elsewhere." in page


class Unprintable:
    def __repr__(self):
        raise RuntimeError


class Talkative(Constant):
    def fit(self, train, context):
        super().fit(train, context)
        context.details.update(
            {
                "layers": [64, 32],
                "nested": {"a": (np.float32(0.5), None)},
                "array": np.arange(3),
                "loss": float("nan"),
                "epoch": np.int64(7),
                "long": "x" * 10**6,
                "half a character": "\ud800",
                "object": Unprintable(),
                ("top", 5): 0.25,
            }
        )
        context.warnings.append(["not", "text"])


@pytest.mark.thorough
def test_what_cannot_be_logged_costs_no_result(tmp_path):
    (trial,) = manifest_of(run(tmp_path, [Talkative])).trials
    assert (trial.status, trial.warnings) == ("done", ('["not", "text"]',))
    assert (
        trial.details.items()
        >= {
            "layers": "[64, 32]",
            "nested": '{"a": [0.5, null]}',
            "array": "[0, 1, 2]",
            "loss": "NaN",
            "epoch": 7,
            "half a character": r"\ud800",
            '["top", 5]': 0.25,
        }.items()
    )
    assert len(trial.details["long"]) < 6000
