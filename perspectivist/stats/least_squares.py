"""Least squares that tells which terms it cannot estimate, and its clustered covariance."""

import numpy as np

from perspectivist.arrays import BoolArray, FloatArray

# Tables keep about eight digits, so less than this share of the variance is rounding.
_NEGLIGIBLE = 1e-11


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
