from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import truncnorm
from sklearn.feature_extraction.text import CountVectorizer

import perspectivist
from perspectivist.algorithms.chorus.correction import Correction
from perspectivist.algorithms.chorus.intervals import shortest
from perspectivist.algorithms.chorus.wording.ngrams import count_ngrams
from perspectivist.data.categories import Categories
from perspectivist.data.scale import Scale
from perspectivist.data.simulate import simulate_panel
from perspectivist.data.splits import Splitter
from perspectivist.models.ordered_probit import CensoredOpinions, OrderedProbitFit
from perspectivist.models.thresholds import Thresholds
from tests.panels import fitted, ratings_of, small_panel


def test_ngrams_are_counted_like_scikit_learns():
    text = "the theme then, 文本文本 שלום"
    theirs = CountVectorizer(analyzer="char_wb", ngram_range=(3, 4)).fit_transform([text]).data
    ours = count_ngrams([text, "", "THE  Theme\nthen, 文本文本 שלום"])
    words = [f" {word} " for word in text.split()]
    grams = [w[i : i + n] for w in words for n in range(1, 6) for i in range(len(w) - n + 1)]
    counts = np.unique([each for each in grams if each != " "], return_counts=True)
    assert sorted(ours[[0]].data) == sorted(counts[1])
    assert sorted(theirs) == sorted(
        n for gram, n in zip(*counts, strict=True) if len(gram) in (3, 4)
    )
    assert (ours[[1]].nnz, (ours[[0]] != ours[[2]]).nnz) == (0, 0)


def test_a_rating_is_read_as_scipys_truncated_normal():
    lower, upper = np.array([-30, -0.3, 2.5]), np.array([-1, 0.4, 30])
    fit = OrderedProbitFit(
        CensoredOpinions(np.arange(3), np.arange(3), lower, upper), np.zeros(3), 3, ()
    )
    (residual, precision), variance = fit.evidence(), 0.5 + 0.15 + 0.3
    expected = truncnorm(lower / variance**0.5, upper / variance**0.5, scale=variance**0.5)
    assert residual * precision * variance == pytest.approx(expected.mean())
    assert variance * (1 - precision * variance) == pytest.approx(expected.var())


def test_the_panel_recovers_planted_traits():
    rng = np.random.default_rng(0)
    offset, slope, noise = rng.normal(0, 0.5, 20), rng.normal(1, 0.4, 20), rng.uniform(0.2, 1, 20)
    opinions = offset + slope * rng.normal(size=(300, 1)) + noise * rng.normal(size=(300, 20))
    values = 1 + np.digitize(opinions, [-1.5, -0.5, 0.5, 1.5])
    rows = [(f"t{t}", f"a{a:02d}", value) for (t, a), value in np.ndenumerate(values)]
    panel = fitted("chorus", ratings_of(rows))[0].parameters.effects.probit
    for found, planted in zip(
        [*panel.traits, panel.noise**0.5], [offset, slope, noise], strict=True
    ):
        assert np.corrcoef(found[:-1], planted)[0, 1] > 0.95


@pytest.mark.parametrize("words", [("awful", "lovely"), ("糟糕", "可爱"), ("فظيع", "جميل")])
def test_a_new_text_is_judged_by_its_wording_in_any_script(words):
    rows = [(f"{t}{words[t % 2]}{t}", who, 1 + 4 * (t % 2)) for t in range(60) for who in "abc"]
    queries = ratings_of([(f"{n}x{word}", "a", 1) for n, word in enumerate(words)])
    low, high = fitted("chorus", ratings_of(rows))[0].predict(queries.pairs)
    assert low < 2 < 4 < high


def test_the_corrections_left_out_values_are_those_of_a_refit():
    rng = np.random.default_rng(0)
    signals, errors = rng.normal(size=(50, 3)), rng.normal(size=50)
    _, left_out = Correction.fit(signals, errors, np.random.default_rng(1))
    # A row that is given its own left-out value has no pull on the fit.
    neutral, _ = Correction.fit(signals, np.r_[left_out[0], errors[1:]], np.random.default_rng(1))
    assert neutral(signals)[0] == pytest.approx(left_out[0])


def test_intervals_are_the_shortest_that_hold_the_mass():
    thresholds, rng = Thresholds.of(small_panel()), np.random.default_rng(0)
    shares = rng.dirichlet(np.full(5, 0.5), 200)
    runs = [(i, j) for i in range(5) for j in range(i, 5)]
    best = [
        min(
            (r for r in runs if row[r[0] : r[1] + 1].sum() >= 0.8),
            key=lambda r: (r[1] - r[0], -row[r[0] : r[1] + 1].sum()),
        )
        for row in shares
    ]
    lower, upper = 1 + np.transpose(best)
    np.testing.assert_array_equal(
        shortest(thresholds, shares, (lower + upper) / 2, 0.8), [lower, upper]
    )


@pytest.mark.parametrize("splitter", ["fixed-fifth", "new-texts"])
@pytest.mark.parametrize("continuous", [False, True])
def test_intervals_cover_and_distributions_have_the_prediction_as_their_mean(splitter, continuous):
    ratings = simulate_panel(texts=800, annotators=30, per_text=6)
    if continuous:
        jitter = np.random.default_rng(0).uniform(-0.5, 0.5, len(ratings))
        ratings = replace(ratings, values=ratings.values + jitter, scale=Scale(0.5, 5.5))
    made = Splitter.named(splitter).split(ratings, 0)
    model, test = fitted("chorus", made.train())[0], made.test()
    prediction, (lower, upper) = model.predict(test.pairs), model.predict_interval(test.pairs)
    assert 0.86 < np.mean((lower <= test.values) & (test.values <= upper)) < 0.94
    assert ((lower <= prediction) & (prediction <= upper)).all()
    shares = model.distribution(test.pairs)
    assert (shares @ shares.columns).to_numpy() == pytest.approx(prediction, abs=0.01)


def categories_of(rows, count):
    return replace(ratings_of(rows, (0, count - 1)), scale=Categories.of(map(str, range(count))))


def test_on_categories_it_learns_wording_skill_and_confusions():
    rng, words = np.random.default_rng(0), ["apple", "brick", "cloud", "drum"]
    raters = {
        "sound": lambda truth: truth,
        "fair": lambda truth: truth if rng.random() < 0.8 else rng.integers(4),
        "also": lambda truth: truth if rng.random() < 0.8 else rng.integers(4),
        "mixer": lambda truth: 3 if truth == 2 else truth,
        "random": lambda _: rng.integers(4),
    }
    rows = [
        (f"{t} {words[t % 4]}", who, rate(t % 4))
        for t in range(200)
        for who, rate in raters.items()
    ]
    model = fitted("chorus", categories_of(rows, 4))[0]
    queries = categories_of([("a cloud", who, 0) for who in ("mixer", "random", "sound")], 4).pairs
    mixer, random, sound = model.distribution(queries).to_numpy()
    assert min(mixer[3], sound[2]) > 0.85
    assert random.max() < 0.5
    assert np.ptp(model.distribution_blind(queries).to_numpy(), axis=0).max() < 1e-6


def test_on_two_points_it_is_no_matter_which_is_the_higher():
    panel = small_panel()
    ratings = replace(panel, values=(panel.values > 3) * 1.0, scale=Scale(0, 1))
    one, other = (
        fitted("chorus", each)[0] for each in (ratings, replace(ratings, values=1 - ratings.values))
    )
    assert one.predict(panel.pairs) == pytest.approx(1 - other.predict(panel.pairs), abs=1e-12)
    np.testing.assert_array_equal(
        one.distribution(panel.pairs), other.distribution(panel.pairs).iloc[:, ::-1]
    )


def test_a_nearly_unanimous_panel_is_predicted_nearly_exactly():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((200, 12)) < 0.002, 3, rng.integers(1, 6, (200, 1)))
    ratings = ratings_of((f"t{t}", f"a{a}", value) for (t, a), value in np.ndenumerate(values))
    made = Splitter.named("fixed-fifth").split(ratings, 0)
    prediction = fitted("chorus", made.train())[0].predict(made.test().pairs)
    assert ratings.scale.loss(made.test().values, prediction).mean() < 0.002


def test_it_learns_which_points_an_annotator_never_uses():
    rng = np.random.default_rng(0)
    values = np.rint(rng.uniform(1, 5, (150, 1)) + rng.normal(0, 0.6, (150, 4))).clip(1, 5)
    values[:, 0] = np.where(values[:, 0] > 2, 5, 1)
    ratings = ratings_of((f"t{t}", f"a{a}", value) for (t, a), value in np.ndenumerate(values))
    queries = ratings_of([("new", "a0", 1), ("new", "a1", 1)]).pairs
    extreme, usual = fitted("chorus", ratings)[0].distribution(queries)[[2, 3, 4]].sum(axis=1)
    assert extreme < 0.1 < 0.45 < usual


def test_ids_are_no_feature_of_texts_without_a_wording():
    items, who = [f"{'ab'[t % 2] * 9}{t}" for t in range(60)] * 2, ["x"] * 60 + ["y"] * 60
    rows = pd.DataFrame({"item": items, "annotator": who, "rating": [1, 5] * 60})
    ratings = perspectivist.read(rows, item="item")
    is_new = np.isin(ratings.texts.codes, [0, 59]) & (ratings.annotators.codes == 0)
    model = fitted("chorus", ratings.take(~np.isin(ratings.texts.codes, [0, 59])))[0]
    assert np.ptp(model.predict(ratings.take(is_new).pairs)) < 1e-6
