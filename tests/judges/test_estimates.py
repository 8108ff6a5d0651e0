"""The corrected rate: its estimator, its intervals, and the test of a random sample."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.estimates import FIRST_SEED, Population, alt_test, outcomes, raises_alarm, simulated
from perspectivist.data.categories import Categories
from perspectivist.data.keys import Keys
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import from_columns
from perspectivist.data.scale import Scale
from perspectivist.measures.estimates.estimator import corrected, humans_alone, more_to_halve
from perspectivist.measures.estimates.quantities import (
    MEAN,
    Quantity,
    leading_quantity,
    quantities_of,
)
from perspectivist.measures.estimates.randomness import p_of_scores, p_of_slices
from perspectivist.measures.estimates.regression import features_of
from perspectivist.measures.estimates.sample import Sample

SEEDS = range(FIRST_SEED, FIRST_SEED + 250)
# Three standard errors of so many draws. The benchmark has enough draws to say more.
HOLDS = pytest.approx(0.95, abs=0.041)


def sample_of(rated, texts, clusters=None):
    return Sample(np.asarray(rated), np.zeros(texts, np.intp), clusters)


def estimated(population, sample):
    features = features_of(population.judges)
    return corrected(population.humans[sample.rated], features, sample, population.step)


@pytest.mark.thorough
@pytest.mark.parametrize("is_binary", [True, False])
def test_it_equals_ppi_python_with_one_judge_and_many_independent_texts(is_binary):
    import ppi_py as ppi

    random = np.random.default_rng(0)
    humans = random.uniform(0.2, 0.8, 500_000)
    judge = humans + 0.05 + random.uniform(-0.15, 0.15, len(humans))
    if is_binary:
        humans, judge = (humans > 0.55).astype(float), (judge > 0.55).astype(float)
    found = estimated(Population(humans, judge[:, None]), sample_of(range(2000), len(humans)))
    given = humans[:2000], judge[:2000], judge[2000:]
    weight = np.polyfit(judge[:2000], humans[:2000], 1)[0] * (1 - 2000 / len(humans))
    assert found.estimate == pytest.approx(ppi.ppi_mean_pointestimate(*given, lam=weight), abs=1e-9)
    # Left to itself, it divides by the judge's variance on all texts, and not on the rated ones.
    low, high = np.ravel(ppi.ppi_mean_ci(*given, alpha=0.05))
    ours, theirs = (
        (found.estimate, found.low, found.high),
        (ppi.ppi_mean_pointestimate(*given), low, high),
    )
    assert np.ravel(ours) == pytest.approx(np.hstack(theirs), abs=0.05 * (high - low))
    assert found.high - found.low == pytest.approx(high - low, rel=0.02)


def test_without_a_judge_it_is_students_interval_for_a_finite_set():
    scores = np.linspace(0.2, 0.8, 40)
    found = humans_alone(scores, sample_of(range(40), 160), 0.25)
    expected = stats.t.interval(0.95, 39, 0.5, stats.sem(scores) * 0.75**0.5)
    assert (found.low[0], found.high[0]) == pytest.approx(expected)


def test_whole_clusters_give_students_interval_of_their_means():
    means, clusters = np.linspace(0.3, 0.7, 10), np.arange(400) // 4
    scores = np.repeat(means, 4) + np.tile([-0.1, 0.1], 20)
    found = humans_alone(scores, sample_of(range(40), 400, clusters), 0.25)
    expected = stats.t.interval(0.95, 9, 0.5, stats.sem(means) * 0.9**0.5)
    assert (found.low[0], found.high[0]) == pytest.approx(expected)


def test_clumping_tells_how_the_texts_were_drawn():
    population = simulated(0, size=20)
    found = [population.drawn(0, how, 300).clumping for how in ("texts", "halves", "clusters")]
    assert found == [0, pytest.approx(0.9, abs=0.05), pytest.approx(1)]


def test_a_slice_that_is_one_cluster_is_a_plain_sample_of_it():
    clusters, rated = np.arange(1000) // 100, np.r_[0:40, 100:120]
    assert sample_of(rated, 1000, clusters).clumping > 0.8
    assert Sample(rated, clusters, clusters).unit_counts[:3].tolist() == [40, 20, 0]


@pytest.mark.thorough
@pytest.mark.parametrize("design", ["texts", "clusters"])
def test_intervals_hold_on_clustered_texts(design):
    population = simulated(1, texts=1500)
    rows = outcomes(population, (population.drawn(seed, design) for seed in SEEDS))
    assert rows["holds"].mean() == HOLDS
    assert rows["width"].mean() < 0.75 * rows["humans_width"].mean()


@pytest.mark.thorough
@pytest.mark.parametrize(("name", "least"), [("lesion", 330), ("framing", 175)])
def test_all_judges_together_are_worth_many_texts(name, least, data_dir):
    _, population = next(alt_test(data_dir, name))
    rows = outcomes(population, (population.drawn(seed) for seed in SEEDS))
    assert rows["worth"].median() >= least
    assert rows["holds"].mean() == HOLDS


def test_useless_judges_neither_widen_nor_narrow_the_interval():
    population = simulated(0, noise=100, texts=1000)
    rows = outcomes(population, (population.drawn(seed) for seed in range(60)))
    assert (rows["width"] / rows["humans_width"]).between(0.9, 1.05).all()
    assert rows["worth"].mean() == pytest.approx(100, abs=3)


@pytest.mark.parametrize("answer", [0.3, np.nan])
def test_a_constant_or_silent_judge_leaves_the_humans_interval(answer):
    population = simulated(0, texts=500)
    population = replace(population, judges=np.full((500, 2), answer))
    row = outcomes(population, [population.drawn(0)]).iloc[0]
    assert row[["width", "error", "worth"]].tolist() == pytest.approx(
        [row["humans_width"], row["humans_error"], 100]
    )


def test_a_judge_that_only_tells_a_clusters_texts_apart_does_not_widen_the_interval():
    random, clusters = np.random.default_rng(0), np.arange(2000) // 4
    humans = 0.5 + np.tile([-0.3, 0.3], 1000) + random.normal(0, 0.02, 2000)
    judge = humans + random.normal(0, 0.1, 500)[clusters]
    population = Population(humans, judge[:, None], clusters, step=0.01)
    rows = outcomes(population, (population.drawn(seed, "clusters") for seed in range(20)))
    assert rows["width"].mean() < 1.05 * rows["humans_width"].mean()


def test_a_slice_in_which_the_judge_is_useless_does_without_it():
    random, slices = np.random.default_rng(0), np.arange(2000) % 2
    humans = random.random(2000)
    judge = np.where(slices == 0, humans, random.random(2000))
    population = Population(humans, judge[:, None], step=0.25)
    rows = outcomes(population, [Sample(np.arange(200), slices)])
    good, useless = rows["width"] / rows["humans_width"]
    assert good < 0.6
    assert useless < 1.02


def test_a_label_that_was_never_seen_and_a_judge_that_never_erred_leave_room():
    sample = sample_of(range(100), 100_000)
    never = estimated(Population(np.zeros(100_000), np.zeros((100_000, 1))), sample)
    assert (never.estimate[0], never.low[0]) == (0, 0)
    assert never.high[0] == pytest.approx(0.03, abs=0.002)
    humans = np.arange(100_000) % 2.0
    perfect = estimated(Population(humans, humans[:, None]), sample)
    assert (perfect.low[0], perfect.high[0]) == pytest.approx((0.47, 0.53), abs=0.003)


def test_an_estimate_stays_within_what_the_unrated_texts_could_make_it():
    judge = np.r_[np.linspace(0, 0.1, 50), np.ones(50)]
    found = estimated(Population(judge * 10, judge[:, None]), sample_of(range(50), 100))
    assert found.estimate[0] == found.high[0] == pytest.approx(0.75)
    assert 0.25 < found.low[0] < 0.75


def test_slices_with_none_one_and_all_of_their_texts_rated():
    slices = np.repeat([0, 1, 2], [10, 10, 2])
    found = humans_alone(np.array([1.0, 0, 1]), Sample(np.array([10, 20, 21]), slices), 1)
    expected = [[np.nan, 1, 0.5], [np.nan, 0.1, 0.5], [np.nan, 1, 0.5]]
    np.testing.assert_allclose([found.estimate, found.low, found.high], expected)


def test_a_judge_that_answered_few_unrated_texts_cannot_narrow_the_interval_much():
    population = simulated(0, noise=0.1, lenience=1, texts=2000)
    judges = population.judges[:, :1].copy()
    judges[150:] = np.nan
    sample, answers = sample_of(range(100), 2000), replace(population, judges=judges).answers()
    evened = answers.evened(sample, np.random.default_rng(0)).scores(Quantity(MEAN))
    assert outcomes(replace(population, judges=judges), [sample])["worth"][0] > 300
    assert outcomes(replace(population, judges=evened), [sample])["worth"][0] < 115


def test_a_slice_that_a_judge_skipped_is_not_drawn_toward_the_others():
    slices = np.arange(1000) % 2
    humans = np.random.default_rng(0).uniform(0, 0.5, 1000) + slices / 2
    judge = np.where((slices == 1) & (np.arange(1000) >= 100), np.nan, humans)
    population, sample = Population(humans, judge[:, None]), Sample(np.arange(100), slices)
    evened = population.answers().evened(sample, np.random.default_rng(0)).scores(Quantity(MEAN))
    found = estimated(replace(population, judges=evened), sample)
    assert found.estimate == pytest.approx([humans[::2].mean(), humans[1:100:2].mean()])


def test_halving_allows_for_the_finite_number_of_texts():
    assert more_to_halve(100, 10**9) == 300
    assert more_to_halve(100, 500) == 150  # 1/250 − 1/500 is a quarter of 1/100 − 1/500.


@pytest.mark.parametrize("design", ["texts", "clusters"])
def test_the_p_values_of_random_samples_are_uniform(design):
    population = simulated(0, texts=1000)
    scores = population.judges.mean(axis=1)
    p = np.array([p_of_scores(scores, population.drawn(seed, design)) for seed in range(500)])
    assert 0.025 < (p < 0.05).mean() < 0.08
    assert 0.43 < (p < 0.5).mean() < 0.57


def test_a_slice_is_tested_as_its_indicator_would_be():
    population = simulated(0, texts=500)
    sample, slices = (
        population.drawn(0, "clusters"),
        (population.clusters + np.arange(500) // 400) % 3,
    )
    expected = [p_of_scores((slices == n).astype(float), sample) for n in range(3)]
    assert p_of_slices(slices, sample) == pytest.approx(expected)


def test_samples_that_follow_a_judge_a_slice_or_the_clusters_are_found_out():
    population = simulated(0, texts=2000)
    clusters, slices = population.clusters, Keys.encode((np.arange(2000) % 4).astype(str))
    assert not raises_alarm(population, population.drawn(0), slices)
    flagged = np.flatnonzero(population.judges[:, 0])[:100]
    assert raises_alarm(population, sample_of(flagged, 2000, clusters))
    assert raises_alarm(population, sample_of(range(0, 200, 2), 2000, clusters), slices)
    one_of_each = np.unique(clusters, return_index=True)[1]
    assert raises_alarm(population, sample_of(one_of_each, 2000, clusters))


@pytest.mark.parametrize(
    ("scale", "values", "names", "leading"),
    [
        (Scale(1, 3), [1, 3], ["mean", "1", "2", "3"], "mean"),
        (Scale(0, 1), [0, 1], ["mean", "0", "1"], "1"),
        (Scale(0, 1), [0.13, 0.7], ["mean"], "mean"),
        (Scale(0, 100), [0, 70], ["mean"], "mean"),
        (Scale(0, 2, ((0, "no"), (2, "yes"))), [0, 2], ["mean", "no", "yes"], "yes"),
        (
            Categories.of(["kind", "mean", "dull"]),
            [1, 1],
            ["kind", "mean (label)", "dull"],
            "mean (label)",
        ),
    ],
)
def test_each_scale_has_its_quantities(scale, values, names, leading):
    ratings = from_columns(["a", "b"], ["x", "x"], values, scale, Origin(name="q", family="q"))
    assert [quantity.name for quantity in quantities_of(ratings)] == names
    assert leading_quantity(ratings).name == leading


def test_a_probability_counts_for_both_labels():
    values = np.array([0, 0.8, 1])
    assert Quantity("no", 0).scores(values) == pytest.approx([1, 0.2, 0])
    assert Quantity("yes", 1).scores(values) == pytest.approx([0, 0.8, 1])
