"""The estimators and tests that the analyses share.

statsmodels and scipy.stats take a second to load, so this package imports them where they are used.
"""

import gc
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.inference.summary import Interval

FEWEST_CLUSTERS = 20
FEWEST_PAIRS = 3
# A smaller variance is rounding noise: with two annotators, say, a fit passes through both.
NO_VARIANCE = 1e-24
# Tables keep about eight digits, so less than this share of the variance is rounding.
_NEGLIGIBLE = 1e-11


def group_count(codes: IntArray) -> int:
    """The number of groups, given codes that run from zero without gaps."""
    return int(codes.max(initial=-1)) + 1


def sums_by(codes: IntArray, values: FloatArray) -> FloatArray:
    """Add up the rows of each group: shape (rows, …) becomes (groups, …)."""
    sums = np.zeros((group_count(codes), *values.shape[1:]))
    np.add.at(sums, codes, values)
    return sums


def invert(moments: FloatArray, weight: FloatArray | float) -> tuple[FloatArray, BoolArray]:
    """Pseudo-invert X'WX, or a stack of them, and tell which terms can be estimated.

    A term cannot be estimated if it does not vary, or if the other terms determine it.

    Args:
        moments: X'WX of z-scores, of shape (…, terms, terms).
        weight: The sum of the weights, which sets the scale, of shape (…).
    """
    eigenvalues, vectors = np.linalg.eigh(moments)
    kept = eigenvalues > _NEGLIGIBLE * np.expand_dims(weight, -1)
    reciprocals = kept / np.where(kept, eigenvalues, 1.0)
    inverse = np.einsum("...ik,...k,...jk->...ij", vectors, reciprocals, vectors)
    undetermined = np.einsum("...ik,...k->...i", vectors**2, ~kept)
    return inverse, undetermined < np.sqrt(_NEGLIGIBLE)


def least_squares(
    x: FloatArray, y: FloatArray, weight: float
) -> tuple[FloatArray, FloatArray, int]:
    """Regress every column of y on x. `benchmarks/regression.py` sets this beside statsmodels.

    The sums avoid BLAS, whose results depend on the number of threads.

    Args:
        x: The terms, of shape (rows, terms), each row times the root of its weight.
        y: The outcomes, of shape (rows, outcomes), scaled as x is.
        weight: The sum of the weights.

    Returns:
        The coefficients, of shape (terms, outcomes), NaN for a term that cannot be estimated; each
        row's influence on them, of shape (rows, terms, outcomes); and the rank of x.
    """
    moments = np.einsum("ni,nj->ij", x, x)
    inverse, estimable = invert(moments, weight)
    coefficients = inverse @ np.einsum("ni,na->ia", x, y)
    residuals = y - np.einsum("ni,ia->na", x, coefficients)
    influence = np.einsum("ni,ij->nj", x, inverse)[:, :, None] * residuals[:, None]
    rank = round(np.trace(inverse @ moments))
    return np.where(estimable[:, None], coefficients, np.nan), influence, rank


def clustered_covariance(influence: FloatArray, rows: int = 2, parameters: int = 1) -> FloatArray:
    """The cluster-robust covariance, with statsmodels' correction G/(G−1) · (n−1)/(n−k).

    Args:
        influence: Each cluster's part in the errors of some estimates: (clusters, …, estimates).
        rows: n, the observations. It matters only with several parameters.
        parameters: k, fixed effects included.

    Returns:
        Of shape (…, estimates, estimates); NaN with one cluster, or no more rows than parameters.
    """
    clusters = len(influence)
    spare = (clusters - 1) * (rows - parameters) if clusters > 1 and rows > parameters else np.nan
    products: FloatArray = np.einsum("g...a,g...b->...ab", influence, influence)
    return products * (clusters * (rows - 1) / spare)


def t_test(estimate: float, error: float, freedom: float) -> tuple[Interval, float]:
    """The 95% interval and the two-sided p-value of an estimate with this standard error."""
    margin = float(stdtrit(freedom, 0.975)) * error
    p = 2 * stdtr(freedom, -abs(estimate) / error) if error else estimate == 0
    return (estimate - margin, estimate + margin), float(p)


def jackknife(
    influence: FloatArray, leverage: FloatArray, shares: FloatArray
) -> tuple[float, float]:
    """A standard error that holds with few or unequal clusters, and its degrees of freedom.

    The error is that of leaving out each cluster in turn (CR3), to first order. The degrees of
    freedom are the effective number of clusters (Carter et al. 2017) less one. For the mean of
    equal clusters, this is the t-test.

    Args:
        influence: Each cluster's part in the estimate's error.
        leverage: How much of its own fit each cluster decides, from 0 to 1.
        shares: Each cluster's expected part in the variance, in any unit.
    """
    left_out = influence / np.maximum(1 - leverage, 0.01)
    variance = clustered_covariance(left_out[:, None]).item() * (1 - 1 / len(influence)) ** 2
    return float(np.sqrt(variance)), max(float(shares.sum() ** 2 / (shares**2).sum()) - 1, 1)


def cluster_weights(
    x: FloatArray, weight: float, clusters: IntArray
) -> tuple[FloatArray, FloatArray]:
    """The leverage and, for each term, the shares that `jackknife` needs after `least_squares`."""
    pulls = np.einsum("ni,ij->nj", x, invert(np.einsum("ni,nj->ij", x, x), weight)[0])
    return sums_by(clusters, (pulls * x).sum(axis=1)), sums_by(clusters, pulls**2)


def added(ways: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """One error and its degrees of freedom (Satterthwaite's), from those of each way of clustering.

    The variances are added, which errs on the safe side.
    """
    errors, freedoms = np.transpose(ways)
    error = float(np.linalg.norm(errors))
    return error, float(1 / np.sum((errors / error) ** 4 / freedoms)) if error else 1


def t_interval(estimate: float, *ways: tuple[ArrayLike, ArrayLike]) -> tuple[Interval, float]:
    """`t_test` of a smooth function of sums over clusters; NaN with a single cluster.

    Args:
        estimate: The function's value.
        *ways: For each way of clustering, the clusters' parts in the error, and their weights.
    """
    shares = [np.asarray(weights) / np.sum(weights) for _, weights in ways]
    errors = [
        jackknife(np.asarray(way[0]), own, own) for way, own in zip(ways, shares, strict=True)
    ]
    return t_test(estimate, *added(errors))


def holm(p_values: ArrayLike) -> FloatArray:
    """Holm-adjusted p-values. A NaN stays, and does not count as a test."""
    from statsmodels.stats.multitest import multipletests

    adjusted = np.array(p_values, dtype=np.float64)
    tested = ~np.isnan(adjusted)
    # multipletests collects garbage, which takes long unless the existing objects are exempt.
    gc.freeze()
    adjusted[tested] = multipletests(adjusted[tested], method="holm")[1]
    gc.unfreeze()
    return adjusted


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
