"""Which levels of the scale each text was given, and which each annotator gives to what."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from perspectivist.algorithms.chorus.folds import EncodedPairs
from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.arrays import FloatArray, IntArray

_IMAGINED_OF_TEXT, _IMAGINED_OF_ANNOTATOR = 2.0, 4.0


@dataclass(frozen=True, eq=False)
class Kinds:
    """What kind of text each pair has: a few kinds with their weights, of shape (pairs, few).

    A kind is a likely category, or a stretch of an ordered scale.
    """

    kinds: IntArray
    weights: FloatArray
    count: int

    def matrix(self, annotator: IntArray, annotators: int) -> sparse.csr_array:
        """A row for each pair, and a column for each annotator and kind."""
        columns = (annotator % annotators)[:, None] * self.count + self.kinds
        starts = np.arange(len(columns) + 1) * columns.shape[1]
        shape = len(columns), annotators * self.count
        return sparse.csr_array((self.weights.ravel(), columns.ravel(), starts), shape=shape)


@dataclass(frozen=True, eq=False)
class Usage:
    """Counts of levels. Each last text and annotator is the unseen one.

    Attributes:
        of_texts: Of shape (texts, levels).
        of_annotators: Of shape (annotators, levels).
        of_kinds: Everyone's shares of the levels, of shape (kinds, levels).
        own: The counts for each annotator and kind, of shape (annotators × kinds, levels).
    """

    of_texts: Single
    of_annotators: Single
    of_kinds: FloatArray
    own: sparse.csr_array

    @classmethod
    def of(
        cls, pairs: EncodedPairs, given: IntArray, kinds: Kinds, shape: tuple[int, int, int]
    ) -> Self:
        """Count the levels given. `shape` is the number of texts, annotators and levels."""
        texts, annotators, levels = shape[0] + 1, shape[1] + 1, shape[2]
        of_texts = counts(pairs.text, given, texts, levels)
        of_annotators = counts(pairs.annotator, given, annotators, levels)
        rows = np.arange(len(given) + 1)
        chosen = sparse.csr_array((np.ones(len(given)), given, rows), shape=(len(given), levels))
        of_kinds = (kinds.matrix(0 * given, 1).T @ chosen).toarray() + _overall(of_annotators)
        own = sparse.csr_array(kinds.matrix(pairs.annotator, annotators).T @ chosen)
        return cls(of_texts, of_annotators, of_kinds / of_kinds.sum(axis=1, keepdims=True), own)

    def read(self, queries: EncodedPairs, kinds: Kinds) -> tuple[FloatArray, list[FloatArray]]:
        """Everyone's shares on texts of these kinds, and how the text and annotator depart."""
        overall = _overall(self.of_annotators)
        typical = kinds.matrix(0 * queries.text, 1) @ self.of_kinds
        own = (kinds.matrix(queries.annotator, len(self.of_annotators)) @ self.own).toarray()
        return typical, [
            _log_ratio(self.of_texts[queries.text], overall, _IMAGINED_OF_TEXT),
            _log_ratio(self.of_annotators[queries.annotator], overall, _IMAGINED_OF_ANNOTATOR),
            _log_ratio(own, typical, _IMAGINED_OF_ANNOTATOR),
        ]


def counts(
    codes: IntArray, given: IntArray, groups: int, levels: int, weights: FloatArray | None = None
) -> Single:
    """How often each group has each level."""
    cells = np.bincount(codes * levels + given, weights, groups * levels)
    return cells.reshape(groups, levels).astype(np.float32)


def _overall(by_group: Single) -> FloatArray:
    totals: FloatArray = by_group.sum(axis=0, dtype=np.float64) + 1 / by_group.shape[1]
    totals /= totals.sum()
    return totals


def _log_ratio(found: Single, expected: FloatArray, imagined: float) -> FloatArray:
    """The logarithm of shares over expected shares, after adding ratings that are as expected."""
    sizes = found.sum(axis=1, keepdims=True)
    ratios: FloatArray = np.log(
        (found / expected + imagined) / (sizes + imagined), dtype=np.float32
    )
    return ratios
