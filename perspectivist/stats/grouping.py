"""Sums over the rows of each group, and blocks of rows."""

from collections.abc import Iterator

import numpy as np

from perspectivist.arrays import FloatArray, IntArray

_ROWS_AT_ONCE = 2**15


def group_count(codes: IntArray) -> int:
    """The number of groups, given codes that run from zero without gaps."""
    return int(codes.max(initial=-1)) + 1


def blocks(rows: int) -> Iterator[slice]:
    """Cut rows into blocks, so that a wide array for each of millions is never whole in memory."""
    return (slice(first, first + _ROWS_AT_ONCE) for first in range(0, rows, _ROWS_AT_ONCE))


def cross_counts(
    groups: IntArray, levels: IntArray, shape: tuple[int, ...], weights: FloatArray | None = None
) -> FloatArray:
    """How many rows each group has at each level, of shape (groups, levels)."""
    cells = np.bincount(groups * shape[1] + levels, weights, shape[0] * shape[1])
    return cells.reshape(shape).astype(np.float64, copy=False)


def sums_by(codes: IntArray, values: FloatArray) -> FloatArray:
    """Add up the rows of each group: shape (rows, …) becomes (groups, …)."""
    sums = np.zeros((group_count(codes), *values.shape[1:]))
    np.add.at(sums, codes, values)
    return sums
