import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from perspectivist.stats.bootstrap import SHARE, ClusterBootstrap


def clustered(count, seed=0):
    """The cluster and the value of each row. A cluster has 1 to 8 rows, which share a level."""
    rng = np.random.default_rng(seed)
    clusters = np.repeat(np.arange(count), rng.integers(1, 9, count))
    return clusters, rng.normal(size=count)[clusters] + rng.normal(size=len(clusters))


def bootstrap(clusters, seed=0, **options):
    return ClusterBootstrap(clusters, np.random.default_rng(seed), **options)


def mean_of(drawn, values):
    return drawn.mean(values, np.ones(len(values)))


def test_a_draw_is_the_statistic_of_whole_clusters_repeated():
    clusters, values = clustered(12)
    rng, drawn = np.random.default_rng(1), bootstrap(clusters, draws=20)
    weights, codes, chosen = rng.random(len(values)), rng.integers(3, size=len(values)), values > 0
    times = (drawn.counts(clusters, 12) / np.bincount(clusters)).astype(int)
    assert (times[0] == 1).all()
    assert (times.sum(axis=1) == 12).all()
    assert len(np.unique(times, axis=0)) == 21
    for draw, repeats in enumerate(times):
        rows = np.repeat(np.arange(len(values)), repeats[clusters])
        assert drawn.total(values)[draw] == pytest.approx(values[rows].sum())
        expected = np.average(values[rows], weights=weights[rows])
        assert drawn.mean(values, weights)[draw] == pytest.approx(expected)
        counts = np.bincount(codes[rows][chosen[rows]], minlength=3)
        assert drawn.shares(codes, 3, chosen)[draw] == pytest.approx(counts / counts.sum())


def test_the_interval_is_scipys_on_the_clusters_sums():
    clusters, values = clustered(80)
    expected = stats.bootstrap(
        (np.bincount(clusters, values), np.bincount(clusters)),
        lambda sums, sizes, axis: sums.sum(axis) / sizes.sum(axis),
        paired=True,
        method="percentile",
        rng=np.random.default_rng(1),
    )
    drawn = bootstrap(clusters, draws=10_000)
    mean = mean_of(drawn, values)
    assert drawn.estimate(mean) == pytest.approx(
        (values.mean(), *expected.confidence_interval), abs=0.1 * expected.standard_error
    )
    assert drawn.standard_error(mean) == pytest.approx(expected.standard_error, rel=0.03)


def test_bundles_keep_the_cluster_robust_error_of_statsmodels():
    clusters, values = clustered(5000)
    model = sm.OLS(values, np.ones(len(values)))
    (expected,) = model.fit(cov_type="cluster", cov_kwds={"groups": clusters}).bse
    drawn = bootstrap(clusters)
    assert drawn.bundles == 1000
    assert drawn.standard_error(mean_of(drawn, values)) == pytest.approx(expected, rel=0.08)
    assert expected > 1.5 * model.fit().bse[0]


def test_a_small_sample_gets_the_width_of_students_interval():
    values = np.random.default_rng(0).normal(size=8)
    expected = np.ptp(stats.ttest_1samp(values, 0).confidence_interval())
    widths = {}
    for small_sample in (False, True):
        drawn = bootstrap(np.arange(8), draws=10_000, small_sample=small_sample)
        _, low, high = drawn.estimate(mean_of(drawn, values))
        widths[small_sample] = high - low
    assert widths[True] == pytest.approx(expected, rel=0.04)
    assert widths[False] < 0.8 * expected


def test_a_stretched_interval_stays_within_what_is_possible():
    drawn = bootstrap(np.arange(4), small_sample=True)
    share = mean_of(drawn, np.array([1, 1, 1, 0]))
    assert drawn.estimate(share).high > 1
    assert drawn.estimate(share, SHARE).high == 1


@pytest.mark.parametrize("options", [{"draws": 0}, {"fewest_clusters": 4}])
def test_without_draws_or_enough_clusters_there_is_a_value_and_no_interval(options):
    drawn, values = bootstrap(np.arange(5), **options), np.array([1, 2, 6, np.nan, np.inf])
    mean = drawn.mean(values, np.isfinite(values))
    assert drawn.estimate(mean) == pytest.approx((3, np.nan, np.nan), nan_ok=True)
    assert np.isnan(drawn.standard_error(mean))


def test_draws_that_miss_every_weighted_row_are_left_out():
    drawn, values = bootstrap(np.arange(5)), np.arange(5.0)
    mean = drawn.mean(values, values == 2)
    assert np.isnan(mean).any()
    assert drawn.estimate(mean) == (2, 2, 2)


def test_the_generator_decides_the_draws():
    clusters, values = clustered(30)
    first, again, other = (bootstrap(clusters, seed).total(values) for seed in (0, 0, 1))
    assert first.tolist() == again.tolist() != other.tolist()
