"""One source's answers about systems, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from perspectivist.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A row for each answer. Codes mean the same in all the sources of a question.

    Attributes:
        systems: Of shape (rows, 1) for single outputs, or (rows, 2) for pairs in the order shown.
        values: The rating, or the first side's share of the win: 1, ½ for a tie, or 0.
        texts: What was rated.
        clusters: What the text shares with others, or else the text itself.
        raters: Who answered.
        lengths: Of each output, shaped like `systems`; NaN where unknown.
    """

    systems: IntArray
    values: FloatArray
    texts: IntArray
    clusters: IntArray
    raters: IntArray
    lengths: FloatArray

    def __len__(self) -> int:
        return len(self.values)

    @property
    def are_pairs(self) -> bool:
        return bool(self.systems.shape[1] == 2)

    def take(self, rows: IntArray | BoolArray) -> Self:
        """Select rows."""
        return replace(self, **{name: column[rows] for name, column in vars(self).items()})

    def design(self) -> sparse.csr_array:
        """X, of shape (rows, systems): 1 for a row's first system, and −1 for its second."""
        rows, sides = self.systems.shape
        signs = np.tile([1.0, -1.0][:sides], rows)
        return sparse.csr_array((signs, self.systems.ravel(), np.arange(rows + 1) * sides))

    def linked_sets(self) -> Iterator[tuple[IntArray, IntArray, Self]]:
        """Each set of systems that a chain of comparisons links, the largest first.

        Yields:
            Its systems' codes, ascending; the positions of its rows; and those rows, whose systems
            are numbered from 0 in that order. Single outputs are one set, since they share a scale.
        """
        if not len(self):
            return
        count = int(self.systems.max()) + 1
        labels = np.zeros(count, np.intp)
        if self.are_pairs:
            links = sparse.coo_array((np.ones(len(self)), tuple(self.systems.T)), (count, count))
            labels = connected_components(links, directed=False)[1].astype(np.intp)
        used = np.flatnonzero(np.bincount(self.systems.ravel()))
        members = [used[each] for each in _positions_by(labels[used])]
        sets = zip(members, _positions_by(labels[self.systems[:, 0]]), strict=True)
        for systems, rows in sorted(sets, key=lambda each: -len(each[0])):
            own = self.take(rows)
            yield systems, rows, replace(own, systems=systems.searchsorted(own.systems))


def _positions_by(labels: IntArray) -> list[IntArray]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
