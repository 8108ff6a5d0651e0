import numpy as np
import pytest
import statsmodels.api as sm

from perspectivist.stats.grouping import sums_by
from perspectivist.stats.least_squares import clustered_covariance, least_squares


def test_the_fit_and_its_clustered_covariance_are_those_of_statsmodels():
    rng, clusters = np.random.default_rng(0), np.arange(60) % 11
    x, y, weights = rng.normal(size=(60, 3)), rng.normal(size=(60, 1)), rng.uniform(1, 4, 60)
    root = np.sqrt(weights)[:, None]
    coefficients, influence, rank = least_squares(x * root, y * root, weights.sum())
    expected = sm.WLS(y, x, weights).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    assert coefficients[:, 0] == pytest.approx(expected.params)
    covariance = clustered_covariance(sums_by(clusters, influence[:, :, 0]), 60, rank)
    assert covariance == pytest.approx(expected.cov_params())


def test_terms_that_determine_each_other_are_unknown_and_leave_the_rest_right():
    x, twin, y = np.random.default_rng(0).normal(size=(3, 40))
    terms = np.column_stack([x, twin, -twin, np.zeros(40)])
    coefficients, _, rank = least_squares(terms, y[:, None], 40)
    expected = sm.OLS(y, terms[:, :2]).fit().params[0]
    assert coefficients[:, 0] == pytest.approx([expected, np.nan, np.nan, np.nan], nan_ok=True)
    assert rank == 2


@pytest.mark.parametrize(("clusters", "rows"), [(1, 10), (3, 2)])
def test_one_cluster_or_no_spare_row_gives_no_covariance(clusters, rows):
    assert np.isnan(clustered_covariance(np.ones((clusters, 2)), rows, 2)).all()
