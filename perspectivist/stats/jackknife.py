"""The cluster jackknife: standard errors that hold with few or unequal clusters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.stats.estimate import Interval
from perspectivist.stats.grouping import sums_by
from perspectivist.stats.least_squares import invert
from perspectivist.stats.significance import t_test


def jackknife_variance(left_out: FloatArray) -> FloatArray:
    """(G − 1) / G · Σ_g d_g², where d_g is how an estimate moves when cluster g is left out.

    Args:
        left_out: The moves d_g, of shape (clusters, …).

    Returns:
        Of shape (…); NaN with a single cluster.
    """
    clusters = len(left_out)
    if clusters < 2:
        return np.full(left_out.shape[1:], np.nan)
    return np.asarray((left_out**2).sum(axis=0) * (clusters - 1) / clusters)


def jackknife(
    influence: FloatArray, leverage: FloatArray, shares: FloatArray
) -> tuple[float, float]:
    """The jackknife's standard error without refitting (CR3), and its degrees of freedom.

    To first order, d_g = influence_g / (1 − leverage_g). The degrees of freedom are the effective
    number of clusters, (Σ s_g)² / Σ s_g² (Carter et al. 2017), less one. For the mean of equal
    clusters, this is the t-test.

    Args:
        influence: Each cluster's part in the estimate's error.
        leverage: How much of its own fit each cluster decides, from 0 to 1.
        shares: Each cluster's expected part s_g in the variance, in any unit.
    """
    variance = jackknife_variance(influence / np.maximum(1 - leverage, 0.01))
    effective_clusters = float(shares.sum() ** 2 / (shares**2).sum())
    return float(np.sqrt(variance)), max(effective_clusters - 1, 1)


def cluster_weights(
    x: FloatArray, weight: float, clusters: IntArray
) -> tuple[FloatArray, FloatArray]:
    """The leverage and, for each term, the shares that `jackknife` needs after `least_squares`."""
    inverse, _ = invert(np.einsum("ni,nj->ij", x, x), weight)
    row_weights = np.einsum("ni,ij->nj", x, inverse)
    return sums_by(clusters, (row_weights * x).sum(axis=1)), sums_by(clusters, row_weights**2)


def satterthwaite(ways: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """One standard error and its degrees of freedom, from those of each way of clustering.

    The variances v_i are added, which errs on the safe side. The degrees of freedom are
    (Σ v_i)² / Σ (v_i² / df_i).
    """
    errors, freedoms = np.transpose(ways)
    error = float(np.linalg.norm(errors))
    if error == 0:
        return error, 1
    return error, float(1 / np.sum((errors / error) ** 4 / freedoms))


def jackknife_t_test(estimate: float, *ways: tuple[ArrayLike, ArrayLike]) -> tuple[Interval, float]:
    """`t_test` of a smooth function of sums over clusters; NaN with a single cluster.

    Args:
        estimate: The function's value.
        *ways: For each way of clustering, the clusters' parts in the error, and their weights.
    """
    errors = []
    for influence, weights in ways:
        shares = np.asarray(weights) / np.sum(weights)
        errors.append(jackknife(np.asarray(influence), shares, shares))
    return t_test(estimate, *satterthwaite(errors))
