"""The thresholds of an ordered probit model, which turn a normal opinion into a rating.

P(level k) = Φ((cut[k] − mean) / sd) − Φ((cut[k − 1] − mean) / sd)
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.levels import levels_between
from perspectivist.data.ratings import Ratings

_MOST_LEVELS = 256
_BINS = 100
_FARTHEST = 3.3


@dataclass(frozen=True, eq=False)
class Thresholds:
    """The scale as levels: its points, or bins if it is fine. Cuts divide opinions among them.

    Attributes:
        values: The rating of each level, ascending.
        lows: The lowest rating of each level.
        highs: The highest rating of each level.
        cuts: The bounds between levels. Under N(0, 1), each level has its share of the ratings.
    """

    values: FloatArray
    lows: FloatArray
    highs: FloatArray
    cuts: FloatArray

    @classmethod
    def of(cls, train: Ratings) -> Self:
        ends = [train.scale.low, train.scale.high]
        values = np.unique(np.r_[train.values, ends])
        levels = levels_between(values)
        if levels is not None and len(levels) <= _MOST_LEVELS:
            values = levels
        lows = highs = values
        if len(values) > _MOST_LEVELS:
            shares = np.arange(1, _BINS) / _BINS
            inner = np.quantile(train.values, shares, method="lower")
            highs = np.r_[np.unique(inner[inner < train.values.max()]), ends[1]]
            lows = np.r_[ends[0], highs[:-1]]
            level_index = np.searchsorted(highs, train.values)
            values = np.bincount(level_index, train.values) / np.bincount(level_index)
        # One rating is shared out, so that no level is impossible.
        counts = np.bincount(np.searchsorted(highs, train.values), minlength=len(values))
        below = np.cumsum(counts + 1 / len(values))
        return cls(values, lows, highs, ndtri(below[:-1] / below[-1]))

    def level_index(self, ratings: FloatArray) -> IntArray:
        return np.searchsorted(self.highs, ratings)

    def bounds(self, ratings: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The cuts between which the opinion behind each rating lay."""
        cuts, level_index = np.r_[-30.0, self.cuts, 30.0], self.level_index(ratings)
        return cuts[level_index], cuts[level_index + 1]

    def expected(self, mean: FloatArray, sd: FloatArray) -> FloatArray:
        """The mean rating, for opinions with these means and standard deviations."""
        total = np.full(len(mean), self.values[0])
        for cut, step in zip(self.cuts, np.diff(self.values), strict=True):
            total += step * ndtr((mean - cut) / sd)
        return total

    def shares(self, ratings: FloatArray, sd: FloatArray) -> FloatArray:
        """The probability of each level, for opinions that have these mean ratings and spreads."""
        # A few rounded spreads, so that the inverse of `expected` is a few tables.
        spreads, which = np.unique(np.exp(np.round(16 * np.log(sd)) / 16), return_inverse=True)
        mean = np.empty(len(ratings))
        for number, spread in enumerate(spreads):
            reach = self.cuts[0] - _FARTHEST * spread, self.cuts[-1] + _FARTHEST * spread
            grid, rows = np.linspace(*reach, 257), which == number
            table = ndtr((grid[:, None] - self.cuts) / spread) @ np.diff(self.values)
            mean[rows] = np.interp(ratings[rows], self.values[0] + table, grid)
        below = ndtr((self.cuts - mean[:, None]) / spreads[which, None])
        shares: FloatArray = np.diff(below, axis=1, prepend=0, append=1)
        return shares
