"""Holding training ratings out, so that later steps learn from honest predictions of them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.algorithms.protocol import Context
from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import deal
from perspectivist.stats.grouping import group_count

# What is unseen about a pair. The two add up, so there are four cases.
NEW_TEXT, NEW_ANNOTATOR = 1, 2
CASES = 4

_FOLDS = 10
_FEW_RATINGS = 6000
_MOST_HELD_OUT = 40_000
_MOST_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class EncodedPairs:
    """Pairs of a text and an annotator, as the model sees them.

    Attributes:
        text, annotator: Their codes, or `UNSEEN`, of shape (pairs,).
        described: What the text's wording tells, of shape (pairs, guesses + topics).
        groups: The annotator's groups, of shape (pairs, groups).
        personal: How far the annotator departs from the panel on the text's outside features, of
            shape (pairs, guesses). Without features it has no columns, and nor has the next.
        is_covered: Whether the text has any of them, of shape (pairs, 1).
    """

    text: IntArray
    annotator: IntArray
    described: Single
    groups: sparse.csr_array
    personal: Single
    is_covered: BoolArray

    @property
    def cases(self) -> IntArray:
        """0 where both are known, plus `NEW_TEXT` and `NEW_ANNOTATOR` where those apply."""
        cases: IntArray = np.where(self.text == UNSEEN, NEW_TEXT, 0)
        cases += np.where(self.annotator == UNSEEN, NEW_ANNOTATOR, 0)
        return cases

    def take(self, rows: IntArray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True, eq=False)
class TrainingData:
    """What a fit learns from.

    Attributes:
        pairs: The pair of each rating.
        without: The parts to leave out.
        for_new_texts: Whether the dev ratings show that most questions will be about new texts.
    """

    train: Ratings
    pairs: EncodedPairs
    without: Collection[str]
    for_new_texts: bool
    context: Context

    def folds(self, levels: int) -> Iterator[tuple[IntArray, IntArray, EncodedPairs]]:
        """Yield each fold's rows to fit on, the rows to predict, and how to ask about those.

        Some are asked about again as if their text or annotator were new, so that what is learnt
        from them holds for those too.
        """
        rng, size = self.context.rng, len(self.train)
        count = _FOLDS if size < _FEW_RATINGS else _FOLDS // 2
        fold, most = deal(self.train.texts, count, rng), min(_MOST_HELD_OUT, _MOST_CELLS // levels)
        used = min(count, size, 1 + most * count // size)
        for number in range(used):
            fitted = np.flatnonzero((fold != number) | (size == 1))
            rows = rng.permutation(np.flatnonzero(fold == number))[:most]
            again = rows[: max(len(rows) // 3, 100)]
            parts = [
                (rows, np.zeros(len(rows), np.intp)),
                (again, 1 + np.arange(len(again)) % (CASES - 1)),
            ]
            if self.for_new_texts:
                parts.append((rows, np.full(len(rows), NEW_TEXT)))
            rows, hidden = (np.concatenate(column) for column in zip(*parts, strict=True))
            yield fitted, rows, self._queries(rows, hidden, fitted)
            self.context.progress((number + 1) / used)

    def _queries(self, rows: IntArray, hidden: IntArray, fitted: IntArray) -> EncodedPairs:
        def unless_hidden(codes: IntArray, case: int) -> IntArray:
            is_fitted = np.bincount(codes[fitted], minlength=group_count(codes)) > 0
            is_known = (hidden & case == 0) & is_fitted[codes[rows]]
            return np.where(is_known, codes[rows], UNSEEN)

        text = unless_hidden(self.pairs.text, NEW_TEXT)
        annotator = unless_hidden(self.pairs.annotator, NEW_ANNOTATOR)
        groups = self.pairs.groups[rows]
        # Half of the hidden annotators come without attributes, as in a blind prediction.
        told = (hidden < NEW_ANNOTATOR) | (np.arange(len(rows)) % 2 == 0)
        groups.data *= np.repeat(told, np.diff(groups.indptr))
        personal = self.pairs.personal[rows] * (annotator != UNSEEN)[:, None]
        described, is_covered = self.pairs.described[rows], self.pairs.is_covered[rows]
        return EncodedPairs(text, annotator, described, groups, personal, is_covered)
