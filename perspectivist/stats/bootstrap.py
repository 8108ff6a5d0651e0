"""The cluster bootstrap of anything that is a function of sums over rows."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.stats.estimate import Estimate, Interval
from perspectivist.stats.grouping import group_count

SHARE, CORRELATION, UNBOUNDED = (0.0, 1.0), (-1.0, 1.0), (-np.inf, np.inf)


def resampled_counts(units: int, draws: int, rng: np.random.Generator) -> IntArray:
    """How often each bootstrap draw takes each unit, of shape (draws, units)."""
    taken = rng.integers(units, size=(draws, units))
    taken += np.arange(draws)[:, None] * units
    return np.bincount(taken.ravel(), minlength=draws * units).reshape(draws, units)


class ClusterBootstrap:
    """Draws clusters of rows with replacement.

    A result has one value for the data as they are, and then one for each draw. Results can be
    combined by arithmetic, and `estimate` turns any of them into a percentile interval.

    Many clusters are first dealt into bundles at random. That leaves the intervals as wide, and
    makes the draws cost the same at any size.
    """

    def __init__(
        self,
        clusters: IntArray,
        rng: np.random.Generator,
        *,
        draws: int = 1000,
        most_bundles: int = 1000,
        fewest_clusters: int = 1,
        small_sample: bool = False,
    ) -> None:
        """Draw the bundles.

        Args:
            clusters: The cluster of each row, numbered from 0.
            rng: Decides the bundles and the draws.
            draws: With 0, results have no interval.
            most_bundles: How many bundles the clusters are dealt into.
            fewest_clusters: A mean over fewer has no interval.
            small_sample: Percentiles from few clusters G are too narrow. This stretches their
                distances from the estimate by √(G / (G − 1)) · t(G − 1) / z, as in a cluster-robust
                t-interval.
        """
        count = group_count(clusters)
        self.bundles = min(count, most_bundles)
        self._bundle = (rng.permutation(count) % self.bundles)[clusters]
        drawn = resampled_counts(self.bundles, draws, rng)
        self._weights = np.vstack([np.ones(self.bundles), drawn])
        self._fewest, self._stretch = fewest_clusters, 1.0
        if small_sample and self.bundles > 1:
            t_over_z = stdtrit(self.bundles - 1, 0.975) / ndtri(0.975)
            self._stretch = t_over_z * np.sqrt(self.bundles / (self.bundles - 1))

    def total(self, values: ArrayLike) -> FloatArray:
        """The sum of a value for each row, of shape (1 + draws,)."""
        totals: FloatArray = self._weights @ np.bincount(
            self._bundle, np.asarray(values), self.bundles
        )
        return totals

    def counts(self, codes: IntArray, count: int, rows: BoolArray | None = None) -> FloatArray:
        """How many of the rows have each code, of shape (1 + draws, count)."""
        cells = np.bincount(self._bundle * count + codes, rows, self.bundles * count)
        return np.asarray(self._weights @ cells.reshape(self.bundles, count))

    def mean(self, values: FloatArray | BoolArray, weights: FloatArray | BoolArray) -> FloatArray:
        """The weighted mean of a value for each row. Rows without weight may hold anything."""
        return self.total(np.where(weights > 0, values, 0) * weights) / self._weight(weights)

    def shares(self, codes: IntArray, count: int, rows: BoolArray) -> FloatArray:
        """The share of each code among some rows, of shape (1 + draws, count)."""
        return np.asarray(self.counts(codes, count, rows) / self._weight(rows)[:, None])

    def estimate(self, result: FloatArray, possible: Interval = UNBOUNDED) -> Estimate:
        """A result with its 95% interval, which stays within the possible values."""
        value, drawn = float(result[0]), result[1:][np.isfinite(result[1:])]
        if not len(drawn):
            return Estimate(value)
        percentiles = np.quantile(drawn, [0.025, 0.975])
        low, high = (value + self._stretch * (percentiles - value)).clip(*possible)
        return Estimate(value, float(low), float(high))

    def standard_error(self, result: FloatArray) -> float:
        """A result's standard error, stretched as its interval is."""
        drawn = result[1:][np.isfinite(result[1:])]
        if len(drawn) < 2:
            return np.nan
        return float(self._stretch * drawn.std(ddof=1))

    def _weight(self, weights: FloatArray | BoolArray) -> FloatArray:
        """The weight in each draw. It is NaN if there is none, or too few clusters to resample."""
        of_bundles = np.bincount(self._bundle, weights, self.bundles)
        totals = self._weights @ of_bundles
        if np.count_nonzero(of_bundles) < self._fewest:
            totals[1:] = 0
        return np.where(totals > 0, totals, np.nan)
