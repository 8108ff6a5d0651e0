import numpy as np
import pytest

from tests.panels import fitted, ratings_of, small_panel

TRAIN = ratings_of([("x", "ann", 1), ("x", "bob", 3), ("y", "ann", 5)])
ASKED = ratings_of([("new", "ann", 1), ("x", "new", 1), ("y", "bob", 1)]).pairs


@pytest.mark.parametrize(
    ("slug", "expected"),
    [("global-mean", [3, 3, 3]), ("example-mean", [3, 2, 5]), ("user-mean", [3, 3, 3])],
)
def test_the_means_by_hand(slug, expected):
    assert fitted(slug, TRAIN)[0].predict(ASKED).tolist() == expected


def test_user_mean_tells_annotators_apart():
    train = ratings_of([("x", "ann", 1), ("y", "ann", 2), ("x", "bob", 5)])
    assert fitted("user-mean", train)[0].predict(ASKED) == pytest.approx([1.5, 8 / 3, 5])


def test_bias_is_the_ridge_solution():
    train = small_panel()
    model, _ = fitted("bias", train, text_strengths=3, annotator_strengths=0.5)
    texts, annotators = train.texts, train.annotators
    x = np.hstack([np.eye(texts.count)[texts.codes], np.eye(annotators.count)[annotators.codes]])
    penalty = np.diag([3] * texts.count + [0.5] * annotators.count)
    mean = train.values.mean()
    exact = mean + x @ np.linalg.solve(x.T @ x + penalty, x.T @ (train.values - mean))
    assert model.predict(train.pairs) == pytest.approx(np.clip(exact, 1, 5), abs=1e-6)


def test_bias_shrinks_the_side_that_is_noise():
    rng = np.random.default_rng(0)
    offsets = rng.normal(size=40)
    rows = [(f"t{i}", f"a{j}", offsets[j] + rng.normal()) for i in range(200) for j in range(40)]
    details = fitted("bias", ratings_of(rows, (-9, 9)))[1].details
    assert details["text_strength"] >= 64 > details["annotator_strength"]


@pytest.mark.parametrize("slug", ["bias", "kmf"])
def test_without_validation_ratings_the_fallback_is_reported(slug):
    model, context = fitted(slug, ratings_of([("x", "ann", 1), ("y", "bob", 5)]))
    assert "validation" in context.warnings[0]
    assert np.isfinite(model.predict(ASKED)).all()


def test_estimated_strengths_are_the_ratios_of_the_planted_variances():
    rng = np.random.default_rng(0)
    values = rng.normal(0, 1, (400, 1)) + rng.normal(0, 0.5, 300) + rng.normal(0, 1, (400, 300))
    rows = [
        (f"t{t}", f"a{a}", values[t, a]) for t, a in np.argwhere(rng.random(values.shape) < 0.1)
    ]
    estimated = dict.fromkeys(("text_strengths", "annotator_strengths"), "estimated")
    found = fitted("bias", ratings_of(rows, (-9, 9)), **estimated)[1].details
    assert (found["text_strength"], found["annotator_strength"]) == pytest.approx((1, 4), rel=0.2)
