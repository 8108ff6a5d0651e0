import numpy as np
import pandas as pd
import pytest

import perspectivist
from benchmarks.shuffles import shuffled
from perspectivist.data.cleaning import clean
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.withholding import Withholding
from perspectivist.measures.withholding import confirmed, cost_of
from tests.panels import panel_file, rows_of, small_panel


@pytest.mark.parametrize("arm", ["deleted", "anonymised"])
def test_each_person_is_cut_once_and_tested_on_the_same_ratings(arm):
    made = Splitter.named("fixed-fifth").split(small_panel(), 0)
    (full,), cut = (
        Withholding("full", 0, 8).folds(made, 0),
        list(Withholding(arm, 3, 8).folds(made, 0)),
    )
    assert sorted(np.concatenate([fold.tested for fold in cut])) == full.tested.tolist()
    for fold in cut:
        people, train = made.ratings.take(fold.tested).annotators.names, fold.train.to_pandas()
        assert set(train["annotator"].value_counts()[people]) == {3}
        fresh = train[~train["annotator"].isin(made.ratings.annotators.names)]
        assert set(rows_of(fold.train)) - set(rows_of(full.train)) == set(
            fresh.itertuples(False, None)
        )
        assert fresh["annotator"].is_unique
        assert (len(train) == len(full.train)) == (arm == "anonymised")


def test_the_interval_agrees_with_a_bootstrap():
    rng = np.random.default_rng(0)
    full = rng.chisquare(1, (200, 10))
    error = full * rng.uniform(0.8, 1.8, (200, 1))
    people = np.repeat(range(200), 10)
    found = cost_of(
        pd.DataFrame({"error": error.ravel(), "full": full.ravel(), "annotator": people})
    )
    draws = rng.integers(200, size=(4000, 200))
    costs = error.sum(axis=1)[draws].sum(axis=1) / full.sum(axis=1)[draws].sum(axis=1) - 1
    assert (found["ci_low"], found["ci_high"]) == pytest.approx(
        np.quantile(costs, [0.025, 0.975]), abs=0.004
    )


@pytest.mark.thorough
def test_being_unknown_costs_real_annotators_and_not_shuffled_ones(data_dir, tmp_path):
    ratings = clean(perspectivist.load("politeness", data_dir=data_dir), 0)
    real, alike = (
        perspectivist.withhold(each, out=tmp_path / name, algorithms="bias", kept=[0, 20]).query(
            "arm == 'anonymised'"
        )
        for name, each in (("real", ratings), ("shuffled", shuffled(ratings, 0)))
    )
    assert real["claimed"].iloc[0]
    assert real["cost"].iloc[0] > 2 * real["cost"].iloc[1] > 0
    assert alike["cost"].abs().max() < 0.02
    assert not alike["claimed"].any()


@pytest.mark.thorough
def test_the_command_writes_curves_and_a_report_and_keeps_its_folder_apart(cli, tmp_path):
    source, out = panel_file(tmp_path / "panel.csv"), tmp_path / "out"
    study = source, "--serial", "--algorithms", "bias", "--out", out
    outcome = cli("withhold", *study, "--kept", "5,0")
    curves = pd.read_parquet(out / "withholding.parquet")
    assert outcome.status == 0
    assert {"dataset", "algorithm", "nmse", "nmse_full", "ci_low", "ci_high"} < set(curves)
    assert [*curves[["arm", "kept"]].itertuples(False, None)] == [
        (arm, k) for arm in ("anonymised", "deleted") for k in (0, 5)
    ]
    assert outcome.out.count("panel, bias: ") == 2
    assert "if their ratings are deleted" in outcome.out
    assert "panel, bias: " in (out / "report.html").read_text()
    assert "results of `withhold`" in cli("run", *study).err
    assert "2 annotators with 150 training ratings" in cli("withhold", *study, "--kept", "100").err
    assert "counts of ratings" in cli("withhold", *study, "--kept", "-1").err


@pytest.mark.thorough
@pytest.mark.parametrize("algorithm", ["bias", "chorus"])
def test_a_small_dense_panel_of_equal_annotators_shows_no_cost(algorithm, data_dir, tmp_path):
    """A model that trusts one rating too much would find a cost here."""
    alike = shuffled(clean(perspectivist.load("hs-brexit", data_dir=data_dir), 0), 0)
    curves = perspectivist.withhold(alike, out=tmp_path, algorithms=algorithm, kept=[1])
    assert curves.query("arm == 'anonymised'")["cost"].abs().max() < 0.02


def test_a_cost_further_on_is_claimed_only_if_the_first_point_shows_one():
    points = pd.DataFrame({"kept": [5, 0, 20], "claimed": [True, False, False]})
    assert not confirmed(points.assign(cost=[0.1, 0.01, 0])).any()
    assert confirmed(points.assign(cost=[0.1, 0.2, 0])).tolist() == [True, False, False]
