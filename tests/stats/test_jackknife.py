import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from perspectivist.stats.grouping import sums_by
from perspectivist.stats.jackknife import (
    cluster_weights,
    jackknife,
    jackknife_t_test,
    jackknife_variance,
    satterthwaite,
)
from perspectivist.stats.least_squares import least_squares


def error_by_refitting(statistic, clusters):
    """The jackknife's standard error, from a statistic of the rows that a mask keeps."""
    whole, count = statistic(clusters >= 0), clusters.max() + 1
    squares = sum((statistic(clusters != left_out) - whole) ** 2 for left_out in range(count))
    return np.sqrt(squares * (count - 1) / count)


def test_the_variance_of_a_mean_is_the_usual_one():
    values = np.random.default_rng(0).normal(size=(9, 2))
    moves = [np.delete(values, row, axis=0).mean(axis=0) - values.mean(axis=0) for row in range(9)]
    assert jackknife_variance(np.array(moves)) == pytest.approx(stats.sem(values) ** 2)


def test_for_equal_clusters_it_is_scipys_t_test():
    values = np.random.default_rng(0).normal(0.5, size=7)
    interval, p = jackknife_t_test(values.mean(), ((values - values.mean()) / 7, np.ones(7)))
    expected = stats.ttest_1samp(values, 0)
    assert (*interval, p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_for_unequal_clusters_it_is_leaving_each_out_and_has_less_freedom():
    sizes = np.array([1, 1, 2, 2, 4, 10])
    clusters, values = np.repeat(np.arange(6), sizes), np.random.default_rng(0).normal(size=20)
    influence = np.bincount(clusters, values - values.mean()) / 20
    error, freedom = jackknife(influence, sizes / 20, sizes)
    assert error == pytest.approx(error_by_refitting(lambda rows: values[rows].mean(), clusters))
    assert freedom == pytest.approx(400 / 126 - 1)


def test_for_a_slope_it_is_refitting_with_statsmodels():
    rng, clusters = np.random.default_rng(0), np.repeat(np.arange(8), np.arange(2, 10))
    x = rng.normal(size=(len(clusters), 1))
    y = x + rng.normal(size=x.shape)
    _, influence, _ = least_squares(x, y, len(x))
    leverage, shares = cluster_weights(x, len(x), clusters)
    error, _ = jackknife(sums_by(clusters, influence[:, 0, 0]), leverage, shares[:, 0])
    expected = error_by_refitting(lambda rows: sm.OLS(y[rows], x[rows]).fit().params[0], clusters)
    assert error == pytest.approx(expected)


def test_two_ways_of_clustering_add_up_as_in_welchs_test():
    rng = np.random.default_rng(0)
    first, second = rng.normal(0, 3, 5), rng.normal(1, 1, 14)
    difference, expected = (
        first.mean() - second.mean(),
        stats.ttest_ind(first, second, equal_var=False),
    )
    error, freedom = satterthwaite([(stats.sem(first), 4), (stats.sem(second), 13)])
    assert (difference / error, freedom) == pytest.approx((expected.statistic, expected.df))
    ways = [((x - x.mean()) / len(x), np.ones(len(x))) for x in (first, second)]
    interval, p = jackknife_t_test(difference, *ways)
    assert (*interval, p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_one_cluster_gives_no_test():
    interval, p = jackknife_t_test(0.3, ([0.0], [5]))
    assert np.isnan([*interval, p]).all()


@pytest.mark.parametrize(("estimate", "p"), [(0, 1), (0.5, 0)])
def test_clusters_that_all_agree_leave_no_doubt(estimate, p):
    assert jackknife_t_test(estimate, (np.zeros(4), np.ones(4))) == ((estimate, estimate), p)
