import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, ttest_ind
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from perspectivist.data.splits import Splitter
from perspectivist.evaluation.one_group import OneGroup
from perspectivist.measures.groups import over_seeds
from perspectivist.measures.groups.classifiers import CONTROL, Round, best_thresholds
from perspectivist.measures.groups.errors import group_errors
from perspectivist.measures.groups.logistic import odds_ratios
from tests.measures.group_ratings import panel
from tests.panels import small_panel


def odds_of(rows, terms):
    cells = rows.groupby(["annotator", *terms], as_index=False).agg(
        ratings=("rating", "size"), positives=("rating", "sum")
    )
    return odds_ratios(cells, cells[terms], {"side": "east", "hand": "right", "kind": "greeting"})


def test_odds_ratios_agree_with_scikit_learn_and_the_sandwich_formula():
    rows = panel(2)
    ours = odds_of(rows, ["side", "hand", "kind", "wave"])[0]
    dummies = pd.get_dummies(rows[["side", "hand", "kind"]], prefix="", prefix_sep="")
    x = np.c_[np.ones(len(rows)), dummies[["west", "left", "insult", "swearing"]], rows["wave"]]
    fit = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    beta, chance = fit.fit(x, rows["rating"]).coef_[0], fit.predict_proba(x)[:, 1]
    bread = np.linalg.inv((x.T * chance * (1 - chance)) @ x)
    scores = pd.DataFrame(x).mul(rows["rating"] - chance, axis=0).groupby(rows["annotator"]).sum()
    sandwich = bread @ np.cov(scores.T) @ bread * 40 * (len(x) - 1) / (len(x) - 6)
    for suffix, covariance in (("", bread), ("_clustered", sandwich)):
        error = np.sqrt(np.diag(covariance))
        p = 2 * norm.sf(np.abs(beta) / error)
        expected = np.c_[
            np.exp([beta, *norm.interval(0.95, beta, error)]).T, p, np.minimum(1, 5 * p)
        ]
        columns = [name + suffix for name in ("ci_low", "ci_high", "p", "p_bonferroni")]
        np.testing.assert_allclose(ours[["odds_ratio", *columns]], expected[1:], rtol=1e-6)


def test_with_one_attribute_the_jackknife_is_near_refitting_without_each_person():
    rows = panel(2, people=12)
    sums = rows.groupby(["side", "annotator"])["rating"].agg(["sum", "size"])
    left = sums.groupby("side").transform("sum") - sums
    logits = np.log(left["sum"] / (left["size"] - left["sum"]))
    error = (logits.groupby("side").var(ddof=0).sum() * 6 * 11 / 12) ** 0.5
    found = odds_of(rows, ["side"])[0].iloc[0]
    # Student's t at 97.5%, for 11 degrees of freedom.
    assert np.log(found["ci_high_jackknife"] / found["odds_ratio"]) == pytest.approx(
        2.2 * error, rel=0.05
    )


def test_a_gain_over_seeds_gets_the_corrected_resampled_t_test():
    rounds = pd.DataFrame(
        {"ensemble": [0.61, 0.62, 0.63], "control": 0.6, "attribute": "a", "level": "b"}
    )
    t = 0.02 / (0.01 * (1 / 3 + 1 / 8) ** 0.5)
    # With two degrees of freedom, Student's tails have this closed form.
    assert over_seeds.ensemble_means(rounds)["p_corrected"].item() == pytest.approx(
        1 - t / (2 + t**2) ** 0.5
    )


def test_separation_and_collinearity_are_named_and_give_no_number():
    rows = panel(2).assign(twin=lambda t: t["side"])
    found, notes = odds_of(
        rows.assign(rating=rows["rating"] | (rows["hand"] == "left")), ["side", "hand"]
    )
    assert found["odds_ratio"].isna().tolist() == [False, True]
    assert notes == ["Perfect separation: the odds ratio for 'hand = left' is 0 or infinite."]
    found, notes = odds_of(rows.assign(rating=(rows["wave"] > 0).astype(int)), ["wave"])
    assert (found["odds_ratio"].isna().all(), found["problem"].item()) == (True, "separation")
    found, notes = odds_of(rows, ["side", "twin", "hand"])
    assert found["odds_ratio"].isna().tolist() == [True, True, False]
    assert "determine it" in notes[0]


@pytest.mark.thorough
def test_without_an_effect_clustered_tests_rarely_find_one():
    p = [odds_of(panel(0, seed), ["side"])[0][["p", "p_clustered"]].iloc[0] for seed in range(100)]
    naive, clustered = np.mean(np.less(p, 0.05), axis=0)
    assert clustered <= 0.1 < naive


def test_thresholds_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    scores, counts = rng.integers(8, size=30) / 8, rng.poisson(0.7, (2, 20, 30)).astype(float)
    counts[0, 0] = 0
    found = best_thresholds(scores, *counts)
    assert np.isnan(found[0])
    for threshold, positives, negatives in zip(found[1:], *counts[:, 1:].astype(int), strict=True):
        given = np.r_[np.repeat(scores, positives), np.repeat(scores, negatives)]
        truth = np.repeat([True, False], [positives.sum(), negatives.sum()])
        assert threshold == max(
            np.unique(given),
            key=lambda t: (round(balanced_accuracy_score(truth, given >= t), 12), -t),
        )


def test_the_ensemble_by_hand_and_test_ratings_choose_no_threshold():
    east, west, validates = ("side", "east"), ("side", "west"), np.arange(6) < 2
    scores = {
        CONTROL: np.array([0.1, 0.9, 0.9, 0.9, 0.1, 0.9]),
        east: np.array([0.2, 0.6, 0.7, 0.7, 0.1, 0.1]),
        west: np.array([0.2, 0.6, 0.7, 0.1, 0.1, 0.1]),
    }
    positives = np.tile([0.0, 2, 2, 2, 0, 1], (3, 1))
    played = Round(scores, [CONTROL, east, west], positives, 2 - positives, validates)
    # The fourth text splits the vote, which counts as no; the last splits its raters, and is dropped.
    assert played.ensemble()[["ensemble", "control"]].iloc[0].tolist() == [0.75, 1]
    flipped = np.where(validates, positives, 2 - positives)
    other = Round(scores, played.groups, flipped, 2 - flipped, validates)
    assert all((played.thresholds[each] == other.thresholds[each]).all() for each in scores)


def test_a_groups_classifier_sees_only_its_training_ratings():
    made = Splitter.named("new-texts").split(small_panel(), 0)
    (fold,) = OneGroup("a", "b", ("simulated-001", "simulated-002")).folds(made, 0)
    assert [*fold.train.annotators.names] == ["simulated-001", "simulated-002"]
    assert not set(fold.train.texts.names) & set(made.ratings.take(fold.tested).texts.names)


def test_the_ensembles_test_is_scipys():
    rounds = pd.DataFrame(np.random.default_rng(0).random((20, 2)), columns=["ensemble", "control"])
    means = over_seeds.ensemble_means(rounds.assign(attribute="a", level="b"))
    assert over_seeds.ensemble_p_values(means).item() == pytest.approx(
        ttest_ind(rounds["ensemble"], rounds["control"]).pvalue
    )


@pytest.mark.parametrize("binary", [False, True])
def test_errors_by_group_agree_with_leaving_each_person_out(binary):
    """HC3 is the sum of the squared changes that leaving out one row makes."""
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.random((40, 3)), columns=["nmse", "z_disagreement", "z_distance"])
    people = people.assign(
        dataset="d", algorithm="a", annotator=range(40), n_test=rng.integers(1, 30, 40)
    )
    if binary:
        people["z_distance"] = people["z_disagreement"] + rng.normal(0, 1e-14, 40)
    levels = people[["dataset", "annotator"]].assign(attribute="x", level=[*"a" * 10, *"b" * 30])
    found = group_errors(people, levels, 5).iloc[0]
    x = np.c_[np.arange(40) < 10, people[["z_disagreement", "z_distance"]]]
    for name, terms in (("gap", 1), ("adjusted_gap", 2 if binary else 3)):
        gap, *without = (
            LinearRegression()
            .fit(x[:, :terms], people["nmse"], people["n_test"] * (np.arange(40) != n))
            .coef_[0]
            for n in range(-1, 40)
        )
        assert found[name] == pytest.approx(gap)
        assert found[f"{name}_high"] - gap == pytest.approx(
            2.262157 * np.linalg.norm(without - gap)
        )
