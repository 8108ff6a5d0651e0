"""Every algorithm of ours passes the suite that other people's get."""

import numpy as np
import pytest

from perspectivist import PerspectivistError
from perspectivist.algorithms.registry import BUILT_IN
from perspectivist.testing import AlgorithmTests
from tests.stand_ins import Constant

FOREST = {"arguments": '{"n_estimators": 3}'}


class TestOurs(AlgorithmTests):
    @pytest.fixture(autouse=True, params=BUILT_IN)
    def _each(self, request, tiny, tiny_tabfm):
        reading = {"encoder": tiny, "epochs": 2}
        self.algorithm = request.param
        self.options = {
            "kmf": {"epochs": 2},
            "ncf": {"widths": 4, "epochs": 2, "rounded": False},
            "multitask": reading | {"expectation": True},
            "masda": reading,
            "tabfm": {"encoder": tiny, "weights": tiny_tabfm, "estimators": 2},
            "sklearn": {"encoder": tiny} | FOREST,
        }.get(BUILT_IN[request.param].family, reading if request.param == "text-bert" else {})


class Sorting(Constant):
    def predict(self, pairs):
        return np.sort(pairs.annotators.codes)


class Unseeded(Constant):
    def fit(self, train, context):
        self.mean = np.random.default_rng().random()


class Centring(Constant):
    def fit(self, train, context):
        super().fit(train, context)
        train.values[:] -= self.mean


class OnlySeen(Constant):
    def fit(self, train, context):
        self.means = train.to_pandas().groupby("text")["rating"].mean()

    def predict(self, pairs):
        return pairs.to_pandas()["text"].map(self.means)


@pytest.mark.parametrize(
    ("algorithm", "check"),
    [
        (Sorting, AlgorithmTests.test_it_predicts_each_pair_whatever_else_is_asked),
        (Unseeded, AlgorithmTests.test_equal_seeds_give_equal_predictions),
        (Centring, AlgorithmTests.test_it_leaves_the_ratings_unchanged),
        (OnlySeen, AlgorithmTests.test_it_predicts_unseen_texts_and_annotators),
    ],
)
def test_the_suite_finds_faults(algorithm, check):
    with pytest.raises((AssertionError, PerspectivistError)):
        check(type("Suite", (AlgorithmTests,), {"algorithm": algorithm})())
