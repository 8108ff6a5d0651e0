"""The inputs of the paper's regression, as arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.measures.hypotheses.summary import TERMS
from perspectivist.stats.grouping import sums_by

KEY = ("dataset", "algorithm", "seed", "annotator")
FIFTHS = 5


@dataclass(frozen=True, eq=False)
class Design:
    """A row for each row of the per-annotator table that has a disagreement score.

    Attributes:
        values: The z-score of each term, then the NMSE, less their weighted means in the cell.
        weights: Test ratings, divided by the number of algorithms in the row's family.
        cells: Dataset × algorithm: the fixed effects, and one way of clustering.
        raters: Dataset × annotator, the other way.
        people: Family × annotator, numbered in the order of the families. Someone who answers
            several questions is one person.
        families: The dataset's family.
    """

    values: FloatArray
    weights: FloatArray
    cells: IntArray
    raters: IntArray
    people: IntArray
    families: IntArray

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """Demean a valid per-annotator table, and number its clusters."""
        table = table[table["z_disagreement"].notna()]
        siblings = table.groupby("algorithm_family")["algorithm"].transform("nunique")
        weights = (table["n_test"] / siblings).to_numpy(np.float64)
        values = table[[*(f"z_{term}" for term in TERMS), "nmse"]].to_numpy(np.float64)
        cells = _codes(table, "dataset", "algorithm")
        means = sums_by(cells, weights[:, None] * values) / np.bincount(cells, weights)[:, None]
        raters, people = (
            _codes(table, each, "annotator") for each in ("dataset", "dataset_family")
        )
        return cls(
            values - means[cells], weights, cells, raters, people, _codes(table, "dataset_family")
        )

    def __len__(self) -> int:
        return len(self.weights)


def fifth_of(scores: "pd.Series[float]") -> "pd.Series[float]":
    """Each score's fifth, from 0 for the lowest to 4 for the highest; NaN where undefined."""
    return (scores.rank() - 0.5) * FIFTHS // max(scores.count(), 1)


def _codes(table: pd.DataFrame, *columns: str) -> IntArray:
    return np.asarray(table.groupby(list(columns)).ngroup(), np.intp)
