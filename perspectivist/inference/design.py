"""The regression's inputs as arrays, and the least-squares step that its refits share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray

KEY = ("dataset", "algorithm", "seed", "annotator")
TERMS = ("disagreement", "sparsity", "log_test_count")
HYPOTHESES = TERMS[:2]
FIFTHS = 5

# Tables keep about eight digits, so less than this share of the variance is rounding.
_NEGLIGIBLE = 1e-11


@dataclass(frozen=True, eq=False)
class Design:
    """A row for each row of the per-annotator table that has a disagreement score.

    Attributes:
        values: The z-score of each term, then the NMSE, less their weighted means in the cell.
        weights: Test ratings, divided by the number of algorithms in the row's family.
        cells: Dataset × algorithm: the fixed effects, and one way of clustering.
        people: Dataset × annotator, the other way. Numbered in the order of the datasets.
        datasets: The dataset.
        families: The dataset's family.
    """

    values: FloatArray
    weights: FloatArray
    cells: IntArray
    people: IntArray
    datasets: IntArray
    families: IntArray

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """The design of a valid per-annotator table."""
        table = table[table["z_disagreement"].notna()]
        siblings = table.groupby("algorithm_family")["algorithm"].transform("nunique")
        weights = (table["n_test"] / siblings).to_numpy(np.float64)
        values = table[[*(f"z_{term}" for term in TERMS), "nmse"]].to_numpy(np.float64)
        cells = _codes(table, "dataset", "algorithm")
        means = sums_by(cells, weights[:, None] * values) / np.bincount(cells, weights)[:, None]
        people = _codes(table, "dataset", "annotator")
        datasets, families = _codes(table, "dataset"), _codes(table, "dataset_family")
        return cls(values - means[cells], weights, cells, people, datasets, families)

    def __len__(self) -> int:
        return len(self.weights)


def count(codes: IntArray) -> int:
    """The number of groups, of codes that run from zero without gaps."""
    return int(codes.max(initial=-1)) + 1


def sums_by(codes: IntArray, values: FloatArray) -> FloatArray:
    """The column sums of each group: (rows, columns) to (groups, columns)."""
    return np.stack([np.bincount(codes, column) for column in values.T], axis=1, dtype=np.float64)


def fifth_of(scores: "pd.Series[float]") -> "pd.Series[float]":
    """From 0 for the lowest fifth of the scores to 4 for the highest; NaN where undefined."""
    return (scores.rank() - 0.5) * FIFTHS // max(scores.count(), 1)


def invert(moments: FloatArray, weight: FloatArray | float) -> tuple[FloatArray, BoolArray]:
    """Pseudo-invert X'WX, or a stack of them, and tell which terms can be estimated.

    A term cannot if it does not vary, or if other terms determine it.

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


def _codes(table: pd.DataFrame, *columns: str) -> IntArray:
    return np.asarray(table.groupby(list(columns)).ngroup(), np.intp)
