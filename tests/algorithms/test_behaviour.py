"""Each algorithm learns a planted structure that no mean, and no sum of offsets, can."""

import numpy as np
import pytest

from tests.panels import fitted, ratings_of

pytestmark = pytest.mark.thorough


def two_camps(texts, rng):
    """Half the annotators love cats and hate dogs; the others, the reverse."""
    return [
        (f"{'cats' if i % 2 else 'dogs'} {i}", f"a{j}", 1 + 4 * ((i + j) % 2))
        for i in texts
        for j in rng.permutation(8)[:7]
    ]


def relative_error(name, train, test, **options):
    errors = [
        np.mean((fitted(slug, train, **given)[0].predict(test.pairs) - test.values) ** 2)
        for slug, given in (
            (name, options),
            ("global-mean", {}),
            ("example-mean", {}),
            ("user-mean", {}),
        )
    ]
    return errors[0] / min(errors[1:])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("kmf", {"factors": 2}),
        ("ncf", {"widths": 8, "rates": 0.01, "batch": 32}),
        ("sklearn-column", {}),
        ("sklearn-cell", {"regressor": "HistGradientBoostingRegressor"}),
    ],
)
def test_it_infers_a_rating_from_those_of_others(name, options):
    ratings = ratings_of(two_camps(range(100), rng := np.random.default_rng(0)))
    is_test = rng.random(len(ratings)) < 0.1
    assert relative_error(name, ratings.take(~is_test), ratings.take(is_test), **options) < 0.4


MULTITASK = {"rate": 0.01, "epochs": 6, "batch": 8}
MASDA = {"rate": 0.01, "head_rate": 0.01, "epochs": 20, "batch": 8}


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(
            (f"multitask-{each}", MULTITASK)
            for each in ("albert", "bert", "distilbert", "gpt2", "roberta")
        ),
        ("masda-categorical", MASDA),
        ("masda-ordinal", MASDA),
    ],
)
def test_it_reads_each_annotators_taste_from_new_texts(name, options, tiny):
    rng = np.random.default_rng(0)
    train, test = (ratings_of(two_camps(texts, rng)) for texts in (range(10, 90), range(90, 100)))
    assert relative_error(name, train, test, encoder=tiny, **options) < 0.4


def test_a_real_encoder_is_fine_tuned(minilm):
    rng = np.random.default_rng(0)
    train, test = (ratings_of(two_camps(texts, rng)) for texts in (range(32), range(32, 40)))
    model, context = fitted("masda-categorical", train, epochs=5, batch=8, head_rate=0.03)
    assert np.mean(model.predict(test.pairs) == test.values) > 0.9
    assert context.details["parameters"] == 22_713_216 + 2310 * 8 + 6 * 5


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("multitask-bert", {"frozen": True, "frozen_rate": 0.05}),
        ("sklearn-column-bert", {"regressor": "Ridge"}),
    ],
)
def test_it_reads_taste_from_a_frozen_encoder(name, options, minilm):
    # No two annotators share a text, so only the wording can tell.
    rows = [
        (f"{text} {who}", who, rating)
        for text, who, rating in two_camps(range(24), np.random.default_rng(0))
    ]
    train, test = ratings_of(rows[:140]), ratings_of(rows[140:])
    assert relative_error(name, train, test, encoder=minilm, **options) < 0.4
