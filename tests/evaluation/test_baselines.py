"""The best constants, and metrics that no split lets a baseline win by leakage."""

from dataclasses import replace

import numpy as np
import pytest

from perspectivist.algorithms.registry import choose
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import DEV, TEST, TRAIN
from perspectivist.data.simulate import simulate_panel
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.baselines import constant_scores, unseen_text_share
from perspectivist.evaluation.scores import LABEL_METRICS, METRICS, Labelling, label_scores
from perspectivist.evaluation.trial import evaluate
from tests.panels import ratings_of

LEVELS = np.arange(1.0, 6)


def given(train, test, dev=()):
    """A split whose texts have these lists of ratings."""
    rows = [
        (f"{part} {number}", f"a{who}", rating)
        for part, texts in enumerate((train, dev, test))
        for number, ratings in enumerate(texts)
        for who, rating in enumerate(ratings)
    ]
    ratings = ratings_of(rows)
    parts = ratings.texts.names.str[0].astype(int).to_numpy()[ratings.texts.codes]
    return Splitter.named("given").split(replace(ratings, parts=parts), 0)


def test_each_metric_gets_its_own_constant_from_the_training_ratings():
    # Over ratings, 1 is the commonest. Over texts, 5 is, and the median is 4.
    train = [[1] * 12, [2], [3], [4], [5], [5], [5]]
    split = given(train, test=[[2, 2, 1], [2, 5]], dev=[[3] * 14])
    found = constant_scores(split).set_index("metric")
    assert found["label"].tolist() == ["1", "1", "5", "4"]
    assert found["value"].to_dict() == pytest.approx(
        {
            "accuracy": 1 / 5,
            "macro_f1": 1 / 3 / 3,
            "error_rate": (1 + 1 / 2) / 2,
            "absolute_distance": (7 / 3 + 3 / 2) / 2 / 5,
        }
    )
    assert constant_scores(split, refit_on_dev=True)["label"][0] == "3"


@pytest.mark.parametrize("seed", range(5))
def test_no_other_constant_does_better_on_the_ratings_that_chose_it(seed):
    rng = np.random.default_rng(seed)
    texts = [rng.choice(LEVELS, rng.integers(1, 9), p=rng.dirichlet([0.4] * 5)) for _ in range(15)]
    split = given(texts, texts)
    test, found = split.test(), constant_scores(split).set_index("metric")["value"]
    every = [label_scores(test, Labelling(LEVELS, np.full(len(test), each))) for each in LEVELS]
    for metric, best in zip(LABEL_METRICS, (max, max, min, min), strict=True):
        assert found[metric] == pytest.approx(best(each[metric] for each in every))


def test_categories_have_no_distance_and_a_continuous_scale_has_no_label():
    split = given([[1, 1, 2]] * 6, [[1, 3]] * 2)
    ratings = split.ratings
    words = replace(ratings, values=ratings.values - 1, scale=Categories.of(["cat", "dog", "eel"]))
    found = constant_scores(replace(split, ratings=words))
    assert found["metric"].tolist() == ["accuracy", "macro_f1", "error_rate"]
    assert set(found["label"]) == {"cat"}
    fine = replace(ratings, values=ratings.values + 0.123)
    assert constant_scores(replace(split, ratings=fine)).empty


def test_the_share_of_test_ratings_whose_text_is_new():
    panel = simulate_panel(texts=50, annotators=10, per_text=4)
    shares = {
        name: unseen_text_share(Splitter.named(name).split(panel, 0))
        for name in ("crossfit", "new-texts")
    }
    assert shares == {"crossfit": 0, "new-texts": 1}


@pytest.mark.parametrize("name", ["crossfit", "paper", "new-texts", "new-annotators", "given"])
def test_on_random_ratings_a_texts_other_ratings_win_no_metric(name):
    rng, panel = np.random.default_rng(0), simulate_panel(texts=1500, annotators=20, per_text=6)
    panel = replace(
        panel,
        values=rng.choice(LEVELS, len(panel)),
        parts=rng.choice([TRAIN, DEV, TEST], len(panel)),
    )
    split = Splitter.named(name).split(panel, 0)
    of_text, overall = (
        evaluate(split, each, 0) for each in choose(["example-mean", "global-mean"], {})
    )
    assert [*of_text.intervals] == [*(METRICS[:5] if name == "crossfit" else METRICS)]
    for metric in of_text.intervals.keys() - {"accuracy", "macro_f1"}:
        assert of_text.intervals[metric][1] > overall.intervals[metric][0], metric
