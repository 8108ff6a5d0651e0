from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cityblock
from scipy.stats import entropy, sem, wasserstein_distance
from sklearn.metrics import accuracy_score, f1_score

from perspectivist import PerspectivistError
from perspectivist.data.categories import Categories
from perspectivist.data.levels import between_neighbours
from perspectivist.data.simulate import simulate_panel
from perspectivist.evaluation.metrics import checked
from perspectivist.evaluation.scores import METRICS, Labelling, scores

LEVELS = np.arange(1.0, 6)


def scored(test, levels=LEVELS):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([1] * 5, len(test))
    labels = test.scale.best_guess(shares, levels)
    by_text = pd.DataFrame(shares).groupby(test.texts.codes).sum().to_numpy()
    found = scores(test, rng.random(len(test)), Labelling(levels, labels, by_text), rng)
    return found, shares, labels


def uneven_panel(texts):
    panel = simulate_panel(texts=texts, annotators=10, per_text=4)
    return panel.take(np.random.default_rng(1).random(len(panel)) < 0.7)


def test_the_metrics_are_those_of_scipy_and_scikit_learn():
    test = uneven_panel(30)
    found, shares, labels = scored(test)
    rows = [test.texts.codes == text for text in range(test.texts.count)]
    texts = [((test.values[r, None] == LEVELS).mean(0), shares[r].mean(0)) for r in rows]
    expected = {
        "accuracy": accuracy_score(test.values, labels),
        "macro_f1": f1_score(test.values, labels, average="macro"),
        "error_rate": np.mean([np.mean(test.values[r] != labels[r]) for r in rows]),
        "absolute_distance": np.mean([np.abs(test.values[r] - labels[r]).mean() for r in rows]) / 5,
        "cross_entropy": np.mean([entropy(t) + entropy(t, p) for t, p in texts]),
        "manhattan": np.mean([cityblock(t, p) for t, p in texts]),
        "wasserstein": np.mean([wasserstein_distance(LEVELS, LEVELS, t, p) for t, p in texts]),
    }
    assert [*found] == [*METRICS]
    assert {name: found[name].value for name in expected} == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("texts", [300, 5000])
def test_an_interval_is_as_wide_as_the_spread_between_texts_makes_it(texts):
    test = uneven_panel(texts)
    found, _, labels = scored(test)
    wrong = pd.Series(test.values != labels).groupby(test.texts.codes).mean()
    value, low, high = found["error_rate"]
    assert low < value < high
    assert high - low == pytest.approx(2 * 1.96 * sem(wrong), rel=0.12)


def test_categories_have_no_metric_that_needs_an_order():
    test = uneven_panel(30)
    test = replace(test, values=test.values - 1, scale=Categories.of("abcde"))
    assert {*METRICS} - {*scored(test, LEVELS - 1)[0]} == {"absolute_distance", "wasserstein"}


def test_a_number_is_shared_between_its_neighbours():
    found = between_neighbours(np.array([1.25, 2, -3]), np.arange(3.0)).to_numpy().tolist()
    assert found == [[0, 0.75, 0.25], [0, 0, 1], [1, 0, 0]]


@pytest.mark.parametrize(
    "shares", [np.ones((1, 1)), pd.DataFrame({1: [0.5]}), pd.DataFrame({"a": [1]})]
)
def test_what_is_no_distribution_is_refused(shares):
    with pytest.raises(PerspectivistError, match="add up to 1"):
        checked(shares, 1)
