"""A column of repeated names, held as integer codes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.arrays import BoolArray, FloatArray, IntArray

UNSEEN = -1


@dataclass(frozen=True, eq=False)
class Keys:
    """The texts or the annotators of a table.

    Attributes:
        names: The distinct values, sorted. Each occurs in at least one row.
        codes: For each row, the position of its value in `names`.
    """

    names: pd.Index[str]
    codes: IntArray

    @classmethod
    def encode(cls, values: Any) -> Keys:
        """Encode strings without gaps: a list, a NumPy or pandas column, or an Arrow array."""
        column = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values)
        column = pc.dictionary_encode(column)
        if isinstance(column, pa.ChunkedArray):
            column = column.combine_chunks()
        names = column.dictionary.cast(pa.large_string())
        order = pc.sort_indices(names).to_numpy()
        rank = np.empty(len(order), dtype=np.intp)
        rank[order] = np.arange(len(order))
        sorted_names = pd.Index(pd.array(names.take(order), dtype="str"))
        return cls._without_unused(sorted_names, rank[column.indices.to_numpy()])

    @classmethod
    def _without_unused(cls, names: pd.Index[str], codes: IntArray) -> Keys:
        used = np.zeros(len(names), dtype=bool)
        used[codes] = True
        if used.all():
            return cls(names, codes)
        return cls(names[used], (np.cumsum(used) - 1)[codes])

    @property
    def count(self) -> int:
        """The number of distinct values."""
        return len(self.names)

    def take(self, rows: IntArray | BoolArray) -> Keys:
        """Select rows, keeping only the names that they use."""
        return self._without_unused(self.names, self.codes[rows])

    def positions_in(self, names: pd.Index[str]) -> IntArray:
        """For each row, the position of its value among other names, or -1 if it is absent."""
        return names.get_indexer(self.names)[self.codes]

    def sizes(self) -> IntArray:
        """The number of rows of each name."""
        return np.bincount(self.codes, minlength=self.count)

    def sums(self, values: FloatArray | BoolArray) -> FloatArray:
        """The sum of a per-row quantity for each name."""
        return np.bincount(self.codes, values, minlength=self.count).astype(np.float64, copy=False)

    def ranks(self, values: FloatArray) -> IntArray:
        """Each row's place, from 0, among the rows of its name, by ascending value."""
        order, sizes = np.lexsort((values, self.codes)), self.sizes()
        ranks = np.empty(len(order), np.intp)
        ranks[order] = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        return ranks

    def to_pandas(self) -> pd.Categorical[str]:
        """The column for a DataFrame, without repeating any name in memory."""
        return pd.Categorical.from_codes(self.codes, self.names)

    def to_arrow(self) -> pa.DictionaryArray:
        """The column for an Arrow table, without repeating any name in memory."""
        return pa.DictionaryArray.from_arrays(
            self.codes.astype(np.int32), pa.array(self.names, pa.large_string())
        )
