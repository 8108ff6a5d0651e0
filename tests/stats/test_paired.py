"""Paired tests, beside SciPy's and statsmodels'."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from benchmarks.comparisons import Design, rejections
from perspectivist.stats.paired import Jackknifed, group_differences, paired_test


def mean_of(values, weights=None):
    weights = np.ones(len(values)) if weights is None else weights
    return Jackknifed.ratio(values * weights, weights)


def test_one_seed_is_the_paired_t_test_and_repeating_it_adds_nothing():
    first, second = np.random.default_rng(0).random((2, 40))
    expected = stats.ttest_rel(first, second)
    for seeds in (1, 5):
        test = paired_test([mean_of(first)] * seeds, [mean_of(second)] * seeds)
        assert test.p == pytest.approx(expected.pvalue)
        assert test.difference[1:] == pytest.approx(tuple(expected.confidence_interval()))


def test_seeds_that_test_other_texts_are_one_larger_test_set():
    first, second = np.random.default_rng(1).random((2, 400))
    second[200:] += (first - second)[200:].mean() - (first - second)[:200].mean()
    halves = np.repeat(np.eye(2), 200, axis=1)
    test = paired_test(*([mean_of(side, half) for half in halves] for side in (first, second)))
    assert test.p == pytest.approx(stats.ttest_rel(first, second).pvalue, rel=0.02)


def test_luck_in_training_is_tested_over_the_seeds():
    base, luck = np.random.default_rng(2).random(50), np.array([0.3, -0.1, 0.2, 0.05])
    test = paired_test([mean_of(base + shift) for shift in luck], [mean_of(base)] * 4)
    assert test.p == pytest.approx(stats.ttest_1samp(luck, 0).pvalue)


@pytest.mark.parametrize(("differing", "p"), [(0, 1), (1, 1), (5, 1 / 16), (6, 1 / 32)])
def test_a_few_texts_give_no_less_than_the_sign_test(differing, p):
    wrong = (np.arange(8) < differing).astype(float)
    test = paired_test([mean_of(wrong)], [mean_of(np.zeros(8))])
    assert test.p == p
    assert test.difference.excludes_zero == (p < 0.05)


def test_one_cluster_has_no_test():
    test = paired_test([mean_of(np.ones(1))], [mean_of(np.zeros(1))])
    assert test.difference.value == 1
    assert np.isnan(test.p)


def test_a_groups_test_is_mcnemars_with_one_more_discordant_text():
    gaps = np.repeat([1.0, -1, 0, 0], [30, 12, 58, 20])
    means, margins, p = group_differences(np.repeat([0, 1], [100, 20]), gaps, np.ones(120))
    statistic = mcnemar([[58, 30], [12, 0]], exact=False, correction=False).statistic
    assert means.tolist() == [0.18, 0]
    assert p == pytest.approx([stats.chi2.sf(statistic * 42 / 43, 1), 1])
    assert margins[1] == pytest.approx(1.96 / 20, rel=1e-3)


@pytest.mark.thorough
@pytest.mark.parametrize("design", [Design(seeds=5), Design(500, seeds=5, tested=0.2)])
def test_equal_models_are_seldom_told_apart_whatever_the_seeds(design):
    rng = np.random.default_rng(0)
    studies = [rejections(design, rng) for _ in range(600)]
    rates = {name: np.mean([study[name] for study in studies]) for name in studies[0]}
    assert rates.pop("t-test, seeds pooled") > 0.09 > max(rates.values())
