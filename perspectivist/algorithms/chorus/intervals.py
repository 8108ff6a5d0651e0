"""The shortest run of rungs that holds enough probability, and how much is enough."""

import numpy as np

from perspectivist.algorithms.chorus.ladder import Ladder
from perspectivist.arrays import FloatArray

COVERAGE = 0.9

_HALVINGS = 9


def shortest(
    ladder: Ladder, shares: FloatArray, prediction: FloatArray, mass: float | FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Each row's lowest and highest rating, stretched if need be to hold its prediction."""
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
