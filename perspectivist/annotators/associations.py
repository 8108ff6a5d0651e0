"""Two of SciPy's tests, for samples that may be small, constant or full of ties."""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp, pearsonr

FEWEST_PAIRS = 3


def correlation(first: pd.Series, second: pd.Series) -> tuple[float, float, int]:
    """Pearson's r, its p-value and the number of rows that have both. NaN if either is constant."""
    both = pd.concat([first, second], axis=1, ignore_index=True).dropna()
    if len(both) < FEWEST_PAIRS or (both.std() < 1e-12).any():
        return np.nan, np.nan, len(both)
    found = pearsonr(both[0], both[1])
    return float(found.statistic), float(found.pvalue), len(both)


def kolmogorov_smirnov(first: pd.Series, second: pd.Series) -> tuple[float, float]:
    """The two-sided statistic and its p-value, which is asymptotic where it cannot be exact."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "ks_2samp: Exact calculation unsuccessful")
        # Rounded, so that equal shares which were summed in other orders tie.
        found = ks_2samp(first.round(12), second.round(12))
    return float(found.statistic), float(found.pvalue)
