"""The points of a discrete scale."""

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray

_STEPS = (1.0, 0.5)
_MOST_LEVELS = 1001


def levels_between(values: FloatArray) -> FloatArray | None:
    """Each whole or half step from the lowest value to the highest; None for continuous ones."""
    low, high = values.min(), values.max()
    for step in _STEPS:
        if not (values % step).any() and (high - low) / step < _MOST_LEVELS:
            return np.arange(low, high + step / 2, step, dtype=np.float64)
    return None


def points_of(values: FloatArray, low: float, high: float) -> FloatArray | None:
    """Each step of a scale that these ratings were given on; None if it is continuous."""
    return levels_between(np.r_[pd.unique(values), low, high])


def between_neighbours(values: FloatArray, levels: FloatArray) -> pd.DataFrame:
    """For each value, the distribution on the two nearest levels that has it as its mean."""
    place = np.interp(values, levels, np.arange(len(levels)))
    shares = np.zeros((len(values), len(levels)))
    rows, below = np.arange(len(values)), place.astype(np.intp)
    shares[rows, np.minimum(below + 1, len(levels) - 1)] = place - below
    shares[rows, below] = 1 - (place - below)
    return pd.DataFrame(shares, columns=levels, copy=False)


def on_levels(distributions: pd.DataFrame, levels: FloatArray) -> FloatArray:
    """Move distributions, whose columns are headed by their values, onto these levels."""
    spread = between_neighbours(distributions.columns.to_numpy(np.float64), levels)
    shares: FloatArray = distributions.to_numpy(np.float64) @ spread.to_numpy()
    return shares
