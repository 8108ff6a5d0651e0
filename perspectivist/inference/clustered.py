"""Intervals for estimates whose errors are sums over independent clusters."""

import numpy as np
from scipy.special import stdtr, stdtrit

from perspectivist.arrays import FloatArray
from perspectivist.inference.summary import Interval


def t_interval(estimate: float, influence: FloatArray) -> tuple[Interval, float] | None:
    """The 95% interval and the two-sided p-value; None with fewer than two clusters.

    Args:
        estimate: Any smooth function of sums over the clusters.
        influence: Each cluster's first-order part in its error. They add up to 0.
    """
    if (clusters := len(influence)) < 2:
        return None
    error = float(np.sqrt(clusters / (clusters - 1) * np.sum(influence**2)))
    margin = float(stdtrit(clusters - 1, 0.975)) * error
    p = 2 * stdtr(clusters - 1, -abs(estimate) / error) if error else estimate == 0
    return (estimate - margin, estimate + margin), float(p)
