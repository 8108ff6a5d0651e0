"""Levels and simple tests. scipy.stats takes a second to load, so it is imported on first use."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from perspectivist.stats.estimate import Interval

LEVEL = 0.05
FEWEST_CLUSTERS = 20

FEWEST_PAIRS = 3

# A smaller variance is rounding noise: with two annotators, say, a fit passes through both.
NO_VARIANCE = 1e-24


def t_test(estimate: float, error: float, freedom: float) -> tuple[Interval, float]:
    """The 95% interval and the two-sided p-value of an estimate with this standard error."""
    margin = float(stdtrit(freedom, 0.975)) * error
    p = 2 * stdtr(freedom, -abs(estimate) / error) if error else estimate == 0
    return (estimate - margin, estimate + margin), float(p)


def correlation(first: pd.Series, second: pd.Series) -> tuple[float, float, int]:
    """Pearson's r, its p-value and the number of rows that have both. NaN if either is constant."""
    from scipy.stats import pearsonr

    both = pd.concat([first, second], axis=1, ignore_index=True).dropna()
    if len(both) < FEWEST_PAIRS or (both.std() < 1e-12).any():
        return np.nan, np.nan, len(both)
    found = pearsonr(both[0], both[1])
    return float(found.statistic), float(found.pvalue), len(both)


def kolmogorov_smirnov(first: pd.Series, second: pd.Series) -> tuple[float, float]:
    """The two-sided statistic and its p-value, which is asymptotic where it cannot be exact."""
    from scipy.stats import ks_2samp

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "ks_2samp: Exact calculation unsuccessful")
        # Rounded, so that equal shares which were summed in other orders tie.
        found = ks_2samp(first.round(12), second.round(12))
    return float(found.statistic), float(found.pvalue)
