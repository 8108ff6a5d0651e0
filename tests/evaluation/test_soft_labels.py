import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cityblock
from scipy.stats import entropy, wasserstein_distance

from perspectivist import PerspectivistError
from perspectivist.data.levels import between_neighbours
from perspectivist.evaluation.metrics import checked, soft_label_metrics
from tests.panels import ratings_of


def test_the_metrics_are_scipys():
    test = ratings_of([("x", "a", 1), ("x", "b", 4), ("y", "a", 2)])
    shares = pd.DataFrame(np.random.default_rng(0).dirichlet([1] * 4, 3), columns=[1, 2, 3, 4])
    texts = [([0.5, 0, 0, 0.5], shares[:2].mean()), ([0, 1, 0, 0], shares.iloc[2])]
    expected = {
        "cross_entropy": np.mean([entropy(t) + entropy(t, p) for t, p in texts]),
        "manhattan": np.mean([cityblock(t, p) for t, p in texts]),
        "wasserstein": np.mean([wasserstein_distance(range(4), range(4), t, p) for t, p in texts]),
    }
    assert soft_label_metrics(test, shares) == pytest.approx(expected, rel=1e-6)


def test_a_level_that_the_model_never_saw_has_no_probability():
    found = soft_label_metrics(ratings_of([("x", "a", 5)]), pd.DataFrame({1: [1.0]}))
    assert found == pytest.approx(
        {"cross_entropy": 20.722, "manhattan": 2, "wasserstein": 4}, abs=1e-3
    )


def test_a_number_is_shared_between_its_neighbours():
    assert between_neighbours(np.array([1.25]), np.arange(3.0)).to_numpy().tolist() == [
        [0, 0.75, 0.25]
    ]


@pytest.mark.parametrize(
    "shares", [np.ones((1, 1)), pd.DataFrame({1: [0.5]}), pd.DataFrame({"a": [1]})]
)
def test_what_is_no_distribution_is_refused(shares):
    with pytest.raises(PerspectivistError, match="add up to 1"):
        checked(shares, 1)
