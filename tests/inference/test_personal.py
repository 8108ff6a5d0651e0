import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

import perspectivist
from perspectivist.data.simulate import simulate_panel
from perspectivist.inference import personal
from tests.panels import small_panel

OTHERS = ("nmse_blind", "nmse_own_mean", "beyond_own_mean", "with_consensus", "consensus")


def verdicts(errors, annotator):
    rows = pd.DataFrame({"nmse": errors} | dict.fromkeys(OTHERS, 0.5))
    return personal.verdicts_of(rows, annotator).set_index("annotator").sort_index()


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
    found = perspectivist.run(
        perspectivist.read(table), out=tmp_path, algorithms="chorus"
    ).annotator_verdicts
    kind = found["annotator"].str[-1].map({"7": "dissents", "8": "dissents", "9": "random"})
    odd = kind.notna()
    assert roc_auc_score(kind[odd] == "random", found["nmse"][odd]) >= 0.95
    right = {
        "dissents": personal.OWN_VIEW,
        "random": personal.UNPREDICTABLE,
        "": personal.CONSENSUS,
    }
    kind = kind.fillna("")
    assert (found["verdict"] == kind.map(right)).groupby(kind).mean().min() >= 0.7
    assert (
        found["removed"][kind == "dissents"].mean()
        > 0.4
        > 0.1
        > found["removed"][kind == ""].mean()
    )


def test_errors_of_zero_or_one_get_wilsons_interval():
    annotator = np.repeat(np.arange(4), [1, 5, 40, 200])
    errors = (np.random.default_rng(0).random(len(annotator)) < 0.3).astype(float)
    found = verdicts(errors, annotator)
    counts = zip(np.bincount(annotator, errors).astype(int), found["n_ratings"], strict=True)
    expected = np.transpose([binomtest(*each).proportion_ci(method="wilson") for each in counts])
    np.testing.assert_allclose(found[["nmse_low", "nmse_high"]].T, expected, atol=1e-6)


def test_intervals_cover_and_shrinking_brings_errors_nearer_the_truth():
    rng = np.random.default_rng(0)
    truth, counts = rng.uniform(0.02, 0.08, 2000), rng.integers(1, 60, 2000)
    annotator = np.repeat(np.arange(2000), counts)
    found = verdicts(np.minimum(truth[annotator] * rng.chisquare(1, len(annotator)), 1), annotator)
    covered = (found["nmse_low"] <= truth) & (truth <= found["nmse_high"])
    assert 0.94 < covered.mean() < 0.99
    assert min(covered[truth > 0.07].mean(), covered[counts < 5].mean()) > 0.93
    assert np.mean((found["nmse_shrunk"] - truth) ** 2) < 0.5 * np.mean(
        (found["nmse"] - truth) ** 2
    )
    assert set(found["verdict"][counts < 10]) == {personal.TOO_FEW}


@pytest.mark.parametrize("timed", [False, True])
def test_repeats_give_a_floor_and_seeds_count_a_rating_once(timed, tmp_path):
    table = small_panel().to_pandas().assign(rating=lambda t: t["rating"].clip(2, 4), time=1)
    again = table.query("annotator == 'simulated-003'").head(2).assign(time=2)
    again["rating"] += [1, 0]
    both = pd.concat([table, again]).drop(columns=[] if timed else "time")
    run = perspectivist.run(
        perspectivist.read(both, scale="1:5"), out=tmp_path, algorithms="bias", seeds=2
    )
    found = run.annotator_verdicts.set_index("annotator")
    assert found["floor"].dropna().to_dict() == {"simulated-003": pytest.approx(0.5 * 0.5 / 16)}
    assert found["n_ratings"].sum() == 720


def test_without_a_personal_model_the_remedy_is_named(tmp_path):
    run = perspectivist.run(small_panel(), out=tmp_path, algorithms="mean")
    with pytest.raises(perspectivist.InputError, match=r"no verdicts.*chorus"):
        _ = run.annotator_verdicts


def test_two_unlucky_ratings_put_no_one_first():
    """Two ratings are each predicted from the other, so both errors are large or neither is."""
    rng = np.random.default_rng(0)
    errors = np.r_[
        np.repeat(rng.uniform(0, 0.2, 500), 2),
        np.repeat([0.08, 0.1, 0.1, 0.18], 100) * rng.chisquare(1, 400),
    ]
    found = verdicts(errors.clip(max=1), np.repeat(np.arange(504), [2] * 500 + [100] * 4))
    assert found["rank"].idxmin() == 503 != found["nmse"].idxmax()
