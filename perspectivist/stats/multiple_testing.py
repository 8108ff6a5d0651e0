"""Adjusting p-values for the number of tests."""

import numpy as np
from numpy.typing import ArrayLike

from perspectivist.arrays import FloatArray


def holm(p_values: ArrayLike) -> FloatArray:
    """Holm's (1979) adjusted p-values. A NaN stays, and does not count as a test.

    With the m p-values ascending, the i-th becomes max over j ≤ i of (m − j + 1) · p_j, at most 1.
    """
    adjusted = np.array(p_values, dtype=np.float64)
    tested = np.flatnonzero(~np.isnan(adjusted))
    ascending = tested[np.argsort(adjusted[tested])]
    scaled = adjusted[ascending] * np.arange(len(ascending), 0, -1)
    adjusted[ascending] = np.maximum.accumulate(scaled).clip(max=1)
    return adjusted
