"""Bootstrap intervals over the texts, or over what the texts share."""

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.experiments.judges.bench import Bench
from perspectivist.readers.judges.clusters import FEWEST_CLUSTERS
from perspectivist.seeds import generator, resampled_counts

DRAWS = 1000
FEWEST_TEXTS = 10
SHARE, CORRELATION, UNBOUNDED = (0.0, 1.0), (-1.0, 1.0), (-np.inf, np.inf)
_MOST_BUNDLES = 500


class Resamples:
    """Bootstrap draws of `Bench.unit`. Results have a value for the data, then one for each draw.

    Many units are first dealt into bundles, so that the draws cost the same at any size.

    Percentiles from G clusters are too narrow when G is small. Their distances from the estimate
    are therefore stretched by sqrt(G / (G − 1)) · t(G − 1) / z, as in a cluster-robust t-interval.
    """

    def __init__(self, bench: Bench, seed: int) -> None:
        units, rng = int(bench.unit.max()) + 1, generator(seed, "judges", "texts")
        self._count = min(units, _MOST_BUNDLES)
        self._bundle = (rng.permutation(units) % self._count)[bench.unit]
        drawn = resampled_counts(self._count, DRAWS, rng)
        self._draws = np.vstack([np.ones(self._count), drawn])
        self._fewest, self._stretch = FEWEST_TEXTS, 1.0
        if bench.clusters is not None:
            self._fewest = FEWEST_CLUSTERS
            widening = stdtrit(self._count - 1, 0.975) / ndtri(0.975)
            self._stretch = widening * np.sqrt(self._count / (self._count - 1))

    def mean(self, values: FloatArray | BoolArray, weights: FloatArray | BoolArray) -> FloatArray:
        """The weighted mean of a value for each rating. Rows without weight may hold anything."""
        sums = np.bincount(self._bundle, np.where(weights > 0, values, 0) * weights, self._count)
        return np.asarray(self._draws @ sums / self._totals(weights))

    def shares(self, codes: IntArray, count: int, rows: BoolArray) -> FloatArray:
        """The share of each code among some ratings, of shape (1 + draws, count)."""
        cells = np.bincount(self._bundle * count + codes, rows, self._count * count)
        totals = self._draws @ cells.reshape(self._count, count)
        return np.asarray(totals / self._totals(rows)[:, None])

    def estimate(
        self, name: str, draws: FloatArray, bounds: tuple[float, float] = UNBOUNDED
    ) -> dict[str, float]:
        """A result as a value with its 95% interval, which stays within the possible values."""
        value, drawn = draws[0], draws[1:][np.isfinite(draws[1:])]
        ends = np.quantile(drawn, [0.025, 0.975]) if len(drawn) else np.full(2, np.nan)
        low, high = (value + self._stretch * (ends - value)).clip(*bounds)
        return {name: value, f"{name}_low": low, f"{name}_high": high}

    def error(self, draws: FloatArray) -> float:
        """A result's standard error, stretched as its interval is."""
        return float(self._stretch * pd.Series(draws[1:]).std())

    def _totals(self, weights: FloatArray | BoolArray) -> FloatArray:
        """The weight in each draw. It is NaN if there is none, or too few units to resample."""
        bundles = np.bincount(self._bundle, weights, self._count)
        totals = self._draws @ bundles
        if np.count_nonzero(bundles) < self._fewest:
            totals[1:] = 0
        return np.where(totals > 0, totals, np.nan)
