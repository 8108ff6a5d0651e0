from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perspectivist.algorithms.registry import choose
from perspectivist.data.splits import Split, paper_split
from perspectivist.evaluation.behaviour import behaviour, disagreement, z_scores
from perspectivist.evaluation.trial import evaluate
from tests.panels import panels, ratings_of, rows_of
from tests.stand_ins import Constant

QUICK = choose(["mean", "bias", "kmf"], {"kmf": {"epochs": 4}})


def test_behaviour_by_hand():
    rows = [
        ("x", "a", 1),
        ("x", "b", 1),
        ("x", "c", 2),
        ("y", "a", 3),
        ("y", "b", 4),
        ("z", "d", 5),
    ]
    table = behaviour(ratings_of(rows), texts=4)
    assert table["disagreement"].tolist() == pytest.approx([0.75, 0.75, 1, np.nan], nan_ok=True)
    assert table["sparsity"].tolist() == [0.5, 0.5, 0.75, 0.75]
    assert table["z_sparsity"].tolist() == [-1, -1, 1, 1]
    assert table["z_disagreement"]["c"] == pytest.approx(2**0.5)


@given(panels())
def test_disagreement_matches_its_definition(ratings):
    rows, expected = rows_of(ratings), []
    for annotator in ratings.annotators.names:
        own = [(text, rating) for text, who, rating in rows if who == annotator]
        differ = [
            [r != mine for t, w, r in rows if t == text and w != annotator] for text, mine in own
        ]
        shares = [np.mean(each) for each in differ if each]
        expected.append(np.mean(shares) if shares else np.nan)
    assert disagreement(ratings) == pytest.approx(expected, nan_ok=True)


def test_a_column_that_is_constant_but_for_rounding_scores_zero():
    assert z_scores(np.array([0.1 + 0.2, 0.3, 0.3])).tolist() == [0, 0, 0]


def test_errors_are_clipped_and_normalised_by_the_scales_width():
    class High(Constant):
        def predict(self, pairs):
            return np.full(len(pairs), 99.0)

    rows = [(t, a, r) for t, r in zip("xyz", (3, 5, 7), strict=True) for a in "ab"]
    is_test = np.array([True, False, True, False, False, True])
    found = evaluate(Split(ratings_of(rows, (3, 7)), is_test), choose([High], {})[0], 0)
    assert found.predictions["prediction"].tolist() == [7, 7, 7]
    assert found.errors["nmse"].tolist() == [(16 + 4) / 2 / 16, 0]
    assert found.errors["n_test"].tolist() == [2, 1]
    assert found.errors["z_log_test_count"].tolist() == pytest.approx([1, -1])


@pytest.mark.parametrize("choice", QUICK, ids=lambda choice: choice.slug)
@settings(max_examples=10)
@given(ratings=panels(), seed=st.integers(0, 99))
def test_changing_test_ratings_changes_no_prediction(choice, ratings, seed):
    split = paper_split(ratings, seed)
    changed = replace(
        ratings, values=np.where(split.is_test, ratings.values % 5 + 1, ratings.values)
    )
    before, after = (evaluate(paper_split(each, seed), choice, seed) for each in (ratings, changed))
    assert before.predictions["prediction"].equals(after.predictions["prediction"])
    assert before.errors["disagreement"].equals(after.errors["disagreement"])
    assert (before.predictions["rating"] != after.predictions["rating"]).all()
