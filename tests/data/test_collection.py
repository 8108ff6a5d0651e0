import numpy as np
import pytest

from perspectivist.data.collection import Collection, collection_of, variances_within
from perspectivist.testing import DESIGNS, simulate_project
from tests.panels import small_panel

UNUSUAL = {
    "one-rating": Collection.NO_OVERLAP,
    "one-rating-in-piles": Collection.NO_OVERLAP,
    "tie-breaker": Collection.ESCALATED,
    "flagged-for-review": Collection.REVIEWED,
    "agreed-only": Collection.AGREED_ONLY,
}


@pytest.mark.thorough
@pytest.mark.parametrize("design", DESIGNS)
def test_each_design_is_told(design):
    for scale in DESIGNS[design]:
        ratings = simulate_project(design, scale).read()[0]
        assert collection_of(ratings) == UNUSUAL.get(design, Collection.ORDINARY)


@pytest.mark.parametrize(
    "goes_on",
    [lambda first, second: np.abs(first - second) > 1, lambda first, second: first != second],
)
def test_a_third_rating_for_a_dispute_is_an_escalation(goes_on):
    ratings = small_panel(texts=400)
    turn = ratings.texts.ranks(np.random.default_rng(0).random(len(ratings)))
    disputed = goes_on(ratings.values[turn == 0], ratings.values[turn == 1])[ratings.texts.codes]
    assert collection_of(ratings.take(turn < 2 + disputed)) == Collection.ESCALATED
    at_random = ratings.texts.codes % 3 == 0
    assert collection_of(ratings.take(turn < 2 + at_random)) == Collection.ORDINARY


@pytest.mark.parametrize("scale", ["yes/no", "ordered", "categories"])
def test_a_review_of_one_answer_is_told(scale):
    ratings = simulate_project("tidy", scale).read()[0]
    turn = ratings.texts.ranks(np.random.default_rng(0).random(len(ratings)))
    reviewed = (ratings.values[turn == 0] == ratings.scale.high)[ratings.texts.codes]
    assert collection_of(ratings.take((turn == 0) | reviewed)) == Collection.REVIEWED


def test_variances_within_texts_are_those_of_pandas():
    ratings = small_panel()
    expected = ratings.to_pandas().groupby("text")["rating"].var() / 16
    assert variances_within(ratings) == pytest.approx(expected.to_numpy())
