"""Sums over the rows of each group."""

import numpy as np

from perspectivist.arrays import FloatArray, IntArray


def group_count(codes: IntArray) -> int:
    """The number of groups, given codes that run from zero without gaps."""
    return int(codes.max(initial=-1)) + 1


def sums_by(codes: IntArray, values: FloatArray) -> FloatArray:
    """Add up the rows of each group: shape (rows, …) becomes (groups, …)."""
    sums = np.zeros((group_count(codes), *values.shape[1:]))
    np.add.at(sums, codes, values)
    return sums
