"""The linear algebra that the steps share: ridge regressions and main axes, in single precision."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from perspectivist.arrays import FloatArray, IntArray

Single = NDArray[np.float32]
Matrix = Single | sparse.csr_array | sparse.csc_array

_STEPS = 12
_TARGETS_AT_ONCE = 16
_TASTE_STRENGTH = 10.0
_TASTE_STEPS = 5


def conjugate_gradients(apply: Callable[[Single], Any], targets: Single, steps: int) -> Single:
    """Solve `apply(x) = targets`, where each column is a positive definite system of its own."""
    solution, residual = np.zeros_like(targets), targets.copy()
    direction, size = residual.copy(), _dots(residual, residual)
    for _ in range(steps):
        image = apply(direction)
        length = size / (_dots(direction, image) + 1e-20)
        solution += length * direction
        residual -= length * image
        size, before = _dots(residual, residual), size
        direction *= size / (before + 1e-20)
        direction += residual
    return solution


def cross_fitted(
    rows: Matrix, targets: FloatArray, roots: Single, steps: int = _STEPS
) -> tuple[Single, Single]:
    """Ridge regressions without each fold: their mean coefficients, and each row's held-out fit.

    Args:
        rows: The features.
        targets: A column for each thing to predict.
        roots: The root of each row's weight in each fold's regression: 0 in its own fold's.
        steps: How many steps of conjugate gradients to take.
    """
    (count, folds), found = roots.shape, []
    for some in np.array_split(targets, -(-targets.shape[1] // _TARGETS_AT_ONCE), axis=1):
        weigh = np.tile(roots, some.shape[1])
        duals = conjugate_gradients(
            lambda x, weigh=weigh: weigh * (rows @ (rows.T @ (weigh * x))) + x,  # type: ignore[misc]
            weigh * np.repeat(some, folds, axis=1).astype(np.float32),
            steps,
        )
        by_fold = rows.T @ (weigh * duals)
        fitted = (rows @ by_fold).reshape(count, -1, folds)[np.arange(count), :, roots.argmin(1)]
        found.append((by_fold.reshape(len(by_fold), some.shape[1], folds).mean(axis=2), fitted))
    coefficients, held_out = (np.hstack(each) for each in zip(*found, strict=True))
    return coefficients, held_out


def main_axes(rows: Matrix, count: int, rng: np.random.Generator) -> Single:
    """The directions in which the rows are longest, by subspace iteration (Halko et al. 2011)."""
    basis = rng.standard_normal((rows.shape[0], count + 8), np.float32)
    columns = rows.T
    for _ in range(2):
        basis = np.linalg.qr(rows @ (columns @ basis))[0]
    spanning = columns @ basis
    squares, turn = np.linalg.eigh((spanning.T @ spanning).astype(np.float64))
    kept = np.flatnonzero(squares > 1e-5 * squares[-1] + 1e-9)[::-1][:count]
    # An eigenvector's sign differs between libraries.
    turn = turn[:, kept] * np.sign(turn[:, kept].sum(axis=0)) / np.sqrt(squares[kept])
    axes = np.zeros((len(spanning), count), np.float32)
    axes[:, : len(kept)] = spanning @ turn.astype(np.float32)
    return axes


def by_annotator(
    annotator: IntArray,
    annotators: int,
    residual: FloatArray,
    precision: FloatArray,
    features: FloatArray | Single,
) -> Single:
    """Each annotator's own ridge regression of their residuals on the features."""
    columns, starts = features.astype(np.float32), np.arange(len(annotator) + 1)
    weights = (precision / precision.mean()).astype(np.float32)
    total = sparse.csc_array((weights, annotator, starts), shape=(annotators, len(annotator)))
    products = columns * residual[:, None].astype(np.float32)
    targets, information = total @ products, total @ columns**2
    by_chance = total @ (weights[:, None] * products**2)
    # A topic on which annotators differ by more than chance is shrunk less.
    excess = np.sum(targets**2 - by_chance, axis=0) - 2 * np.sqrt(2 * np.sum(by_chance**2, axis=0))
    variance = np.maximum(excess, 0) / (np.sum(information**2, axis=0) + 1e-9)
    strength = 1 / (1 / _TASTE_STRENGTH + variance[:, None] * np.float32(precision.mean()))

    def apply(x: Single) -> Single:
        fitted = np.einsum("pt,pt->p", columns, np.ascontiguousarray(x.T)[annotator])
        image: Single = (total @ (columns * fitted[:, None])).T + strength * x
        return image

    return conjugate_gradients(apply, targets.T, _TASTE_STEPS).T


def _dots(left: Single, right: Single) -> Single:
    dots: Single = np.einsum("ij,ij->j", left, right)
    return dots
