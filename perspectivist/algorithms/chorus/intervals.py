"""The shortest 90% interval of a distribution over levels, calibrated on held-out ratings."""

import numpy as np

from perspectivist.arrays import FloatArray
from perspectivist.models.thresholds import Thresholds

COVERAGE = 0.9

_HALVINGS = 9


def shortest(
    thresholds: Thresholds, shares: FloatArray, prediction: FloatArray, mass: float | FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The bounds of each row's shortest run of levels with this mass, widened to its prediction."""
    rows, levels = shares.shape
    row = np.arange(rows)[:, None]
    # Lifting each row above the one before lets one search serve them all.
    through = np.cumsum(shares, axis=1) + 2 * row
    before = through - shares
    wanted = before + np.reshape(mass, (-1, 1)) - 1e-7
    last = np.searchsorted(through.ravel(), wanted) - levels * row
    possible, last = last < levels, np.clip(last, np.arange(levels), levels - 1)
    widths = (thresholds.highs[last] - thresholds.lows) / (
        thresholds.highs[-1] - thresholds.lows[0]
    )
    held = through[row, last] - before
    first = np.argmin(np.where(possible, widths - 1e-6 * held, np.inf), axis=1)
    lower, upper = thresholds.lows[first], thresholds.highs[last[row[:, 0], first]]
    return np.minimum(lower, prediction), np.maximum(upper, prediction)


def calibrated_mass(
    thresholds: Thresholds, shares: FloatArray, prediction: FloatArray, ratings: FloatArray
) -> float:
    """The least mass at which intervals cover `COVERAGE` of these held-out ratings.

    As in conformal prediction one rating more is counted, so with very few it is all the mass.
    """
    too_little, enough = 0.0, 1.0
    for _ in range(_HALVINGS):
        mass = (too_little + enough) / 2
        lower, upper = shortest(thresholds, shares, prediction, mass)
        if np.sum((lower <= ratings) & (ratings <= upper)) >= COVERAGE * (len(ratings) + 1):
            enough = mass
        else:
            too_little = mass
    return enough
