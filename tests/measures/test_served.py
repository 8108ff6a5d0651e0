"""Each annotator's error, its interval, and their order."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import perspectivist
from perspectivist.data.simulate import simulate_panel
from perspectivist.measures.errors.served import FEWEST_RATINGS, error_estimates, worst_first
from perspectivist.runs.tables.models import SERVED
from perspectivist.study.result import summary_of, table_of
from perspectivist.topics.served import people_of
from tests.panels import small_panel


def estimates(errors, annotator):
    return error_estimates(pd.Series(errors), annotator)


@pytest.mark.thorough
@pytest.mark.parametrize("filler", [0, 12])
def test_dissenters_are_told_from_random_raters(filler, tmp_path):
    """With filler, the topic word is one among random ones."""
    table = simulate_panel(texts=1000, per_text=5, noise=0.8).to_pandas()
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice([*"abcdefghijklmnopqrstuvwxyz"], 6)) for _ in range(500)]
    if filler:
        hidden = {
            t: " ".join([*rng.choice(words, filler), "politics" * ("pol" in t)])
            for t in table["text"].unique()
        }
        table["text"] = table["text"].map(hidden)
    run = perspectivist.run(perspectivist.read(table), out=tmp_path, algorithms="chorus")
    found = table_of(run, SERVED)
    kind = found["annotator"].str[-1].map({"7": "dissents", "8": "dissents", "9": "random"})
    odd = kind.notna()
    assert roc_auc_score(kind[odd] == "random", found["nmse"][odd]) >= 0.95
    kind = kind.fillna("")
    assert (
        found["removed"][kind == "dissents"].mean()
        > 0.4
        > 0.1
        > found["removed"][kind == ""].mean()
    )


def test_errors_of_zero_or_one_get_wilsons_interval():
    annotator = np.repeat(np.arange(4), [1, 5, 40, 200])
    errors = (np.random.default_rng(0).random(len(annotator)) < 0.3).astype(float)
    found = estimates(errors, annotator)
    counts = zip(np.bincount(annotator, errors).astype(int), found["n_ratings"], strict=True)
    expected = np.transpose([binomtest(*each).proportion_ci(method="wilson") for each in counts])
    np.testing.assert_allclose(found[["nmse_low", "nmse_high"]].T, expected, atol=1e-6)


def test_intervals_cover_and_shrinking_brings_errors_nearer_the_truth():
    rng = np.random.default_rng(0)
    truth, counts = rng.uniform(0.02, 0.08, 2000), rng.integers(1, 60, 2000)
    annotator = np.repeat(np.arange(2000), counts)
    found = estimates(np.minimum(truth[annotator] * rng.chisquare(1, len(annotator)), 1), annotator)
    covered = (found["nmse_low"] <= truth) & (truth <= found["nmse_high"])
    assert 0.94 < covered.mean() < 0.99
    assert min(covered[truth > 0.07].mean(), covered[counts < 5].mean()) > 0.93
    assert np.mean((found["nmse_shrunk"] - truth) ** 2) < 0.5 * np.mean(
        (found["nmse"] - truth) ** 2
    )
    assert (found["p_worse"].isna() == (counts < FEWEST_RATINGS)).all()


@pytest.mark.thorough
@pytest.mark.parametrize("timed", [False, True])
def test_repeats_give_a_floor_and_seeds_count_a_rating_once(timed, tmp_path):
    table = small_panel().to_pandas().assign(rating=lambda t: t["rating"].clip(2, 4), time=1)
    again = table.query("annotator == 'simulated-003'").head(2).assign(time=2)
    again["rating"] += [1, 0]
    both = pd.concat([table, again]).drop(columns=[] if timed else "time")
    run = perspectivist.run(
        perspectivist.read(both, scale="1:5"), out=tmp_path, algorithms="bias", seeds=2
    )
    found = people_of(run, summary_of(run)).set_index("annotator")
    floors = pd.read_parquet(tmp_path / "noise_floors.parquet").set_index("annotator")["floor"]
    assert floors.to_dict() == {"simulated-003": pytest.approx(0.5 * 0.5 / 16)}
    # Two repeats are too few to stand beside an error.
    assert found["floor"].isna().all()
    assert found["n_ratings"].sum() == 720


def test_two_unlucky_ratings_put_no_one_first():
    """Two ratings are each predicted from the other, so both errors are large or neither is."""
    rng = np.random.default_rng(0)
    errors = np.r_[
        np.repeat(rng.uniform(0, 0.2, 500), 2),
        np.repeat([0.08, 0.1, 0.1, 0.18], 100) * rng.chisquare(1, 400),
    ]
    found = estimates(errors.clip(max=1), np.repeat(np.arange(504), [2] * 500 + [100] * 4))
    assert (
        worst_first(found.reset_index(names="annotator"))["annotator"][0]
        == 503
        != found["nmse"].idxmax()
    )
