"""Turning a hidden, normally distributed opinion into a rating, a distribution or an interval."""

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
    """The scale as rungs: its points, or bins if it is fine. Cuts divide opinions among them.

    Attributes:
        values: The rating of each rung, ascending.
        lows: The lowest rating of each rung.
        highs: The highest rating of each rung.
        cuts: The bounds between rungs. Under N(0, 1), each rung has its share of the ratings.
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


COVERAGE = 0.9

_HALVINGS = 9


def shortest(
    ladder: Ladder, shares: FloatArray, prediction: FloatArray, mass: float | FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The bounds of each row's shortest run of rungs with this mass, widened to its prediction."""
    rows, rungs = shares.shape
    row = np.arange(rows)[:, None]
    # Lifting each row above the one before lets one search serve them all.
    through = np.cumsum(shares, axis=1) + 2 * row
    before = through - shares
    wanted = before + np.reshape(mass, (-1, 1)) - 1e-7
    last = np.searchsorted(through.ravel(), wanted) - rungs * row
    possible, last = last < rungs, np.clip(last, np.arange(rungs), rungs - 1)
    widths = (ladder.highs[last] - ladder.lows) / (ladder.highs[-1] - ladder.lows[0])
    held = through[row, last] - before
    first = np.argmin(np.where(possible, widths - 1e-6 * held, np.inf), axis=1)
    lower, upper = ladder.lows[first], ladder.highs[last[row[:, 0], first]]
    return np.minimum(lower, prediction), np.maximum(upper, prediction)


def calibrated_mass(
    ladder: Ladder, shares: FloatArray, prediction: FloatArray, ratings: FloatArray
) -> float:
    """The least mass at which intervals cover `COVERAGE` of these held-out ratings.

    As in conformal prediction one rating more is counted, so with very few it is all the mass.
    """
    too_little, enough = 0.0, 1.0
    for _ in range(_HALVINGS):
        mass = (too_little + enough) / 2
        lower, upper = shortest(ladder, shares, prediction, mass)
        if np.sum((lower <= ratings) & (ratings <= upper)) >= COVERAGE * (len(ratings) + 1):
            enough = mass
        else:
            too_little = mass
    return enough
