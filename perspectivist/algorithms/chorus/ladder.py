"""The ladder that turns a hidden, normally distributed opinion into a rating."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.levels import levels_between
from perspectivist.data.ratings import Ratings

_MOST_RUNGS = 256
_BINS = 100
_FARTHEST = 3.3


@dataclass(frozen=True, eq=False)
class Ladder:
    """An opinion between two cuts gives one rung: a point of the scale, or a bin of a fine one.

    Attributes:
        values: The rating of each rung, ascending.
        lows: The lowest rating that it stands for.
        highs: The highest.
        cuts: One fewer, placed so that N(0, 1) gives each rung its share of the ratings.
    """

    values: FloatArray
    lows: FloatArray
    highs: FloatArray
    cuts: FloatArray

    @classmethod
    def of(cls, train: Ratings) -> Self:
        ends = [train.scale.low, train.scale.high]
        values = np.unique(np.r_[train.values, ends])
        if (levels := levels_between(values)) is not None and len(levels) <= _MOST_RUNGS:
            values = levels
        lows = highs = values
        if len(values) > _MOST_RUNGS:
            shares = np.arange(1, _BINS) / _BINS
            inner = np.quantile(train.values, shares, method="lower")
            highs = np.r_[np.unique(inner[inner < train.values.max()]), ends[1]]
            lows = np.r_[ends[0], highs[:-1]]
            rungs = np.searchsorted(highs, train.values)
            values = np.bincount(rungs, train.values) / np.bincount(rungs)
        # One rating is shared out, so that no rung is impossible.
        counts = np.bincount(np.searchsorted(highs, train.values), minlength=len(values))
        below = np.cumsum(counts + 1 / len(values))
        return cls(values, lows, highs, ndtri(below[:-1] / below[-1]))

    def rungs(self, ratings: FloatArray) -> IntArray:
        return np.searchsorted(self.highs, ratings)

    def bounds(self, ratings: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The cuts between which the opinion behind each rating lay."""
        cuts, rungs = np.r_[-30.0, self.cuts, 30.0], self.rungs(ratings)
        return cuts[rungs], cuts[rungs + 1]

    def expected(self, mean: FloatArray, sd: FloatArray) -> FloatArray:
        """The mean rating, for opinions with these means and standard deviations."""
        total = np.full(len(mean), self.values[0])
        for cut, step in zip(self.cuts, np.diff(self.values), strict=True):
            total += step * ndtr((mean - cut) / sd)
        return total

    def shares(self, ratings: FloatArray, sd: FloatArray) -> FloatArray:
        """The probability of each rung, for opinions that have these mean ratings and spreads."""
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
