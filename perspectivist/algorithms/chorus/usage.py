"""Which levels of the scale each text was given, and which each annotator gives to what."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from perspectivist.algorithms.chorus.folds import EncodedPairs
from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.stats.grouping import cross_counts

_IMAGINED_OF_TEXT, _IMAGINED_OF_ANNOTATOR = 2.0, 4.0


@dataclass(frozen=True, eq=False)
class Kinds:
    """What kind of text each pair has: a few kinds with their weights, of shape (pairs, few).

    A kind is a likely category, or a stretch of an ordered scale.
    """

    kinds: IntArray
    weights: FloatArray
    count: int

    def columns(self, annotator: IntArray, annotators: int) -> IntArray:
        """A number for each of a pair's kinds together with its annotator."""
        columns: IntArray = (annotator % annotators)[:, None] * self.count + self.kinds
        return columns

    def matrix(self, annotator: IntArray, annotators: int) -> sparse.csr_array:
        """A row for each pair, and a column for each annotator and kind."""
        columns = self.columns(annotator, annotators)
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
        of_texts = cross_counts(pairs.text, given, (texts, levels)).astype(np.float32)
        by_annotator = cross_counts(pairs.annotator, given, (annotators, levels))
        of_annotators = by_annotator.astype(np.float32)
        repeated, weights = np.repeat(given, kinds.kinds.shape[1]), kinds.weights.ravel()
        of_kinds = cross_counts(kinds.kinds.ravel(), repeated, (kinds.count, levels), weights)
        of_kinds += _overall(of_annotators)
        cells = kinds.columns(pairs.annotator, annotators).ravel(), repeated
        own = sparse.csr_array((weights, cells), shape=(annotators * kinds.count, levels))
        own.eliminate_zeros()
        return cls(of_texts, of_annotators, of_kinds / of_kinds.sum(axis=1, keepdims=True), own)

    def read(self, queries: EncodedPairs, kinds: Kinds) -> tuple[FloatArray, list[FloatArray]]:
        """Everyone's shares on texts of these kinds, and how the text and annotator depart."""
        overall = _overall(self.of_annotators)
        typical = np.einsum("pk,pkl->pl", kinds.weights, self.of_kinds[kinds.kinds])
        own = (kinds.matrix(queries.annotator, len(self.of_annotators)) @ self.own).toarray()
        return typical, [
            _log_ratio(self.of_texts[queries.text], overall, _IMAGINED_OF_TEXT),
            _log_ratio(self.of_annotators[queries.annotator], overall, _IMAGINED_OF_ANNOTATOR),
            _log_ratio(own, typical, _IMAGINED_OF_ANNOTATOR),
        ]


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
