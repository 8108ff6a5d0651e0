"""Holding training ratings out, so that later steps learn from honest predictions of them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.algorithms.protocol import Context
from perspectivist.arrays import IntArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import deal

# As seen, without the text, without the annotator, and without either.
CASES = 4

_FOLDS = 10
_FEW_RATINGS = 6000
_MOST_HELD_OUT = 40_000
_MOST_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Asked:
    """Pairs to predict: their codes, -1 for the unseen, with their descriptions and groups."""

    text: IntArray
    annotator: IntArray
    described: Single
    groups: sparse.csr_array

    @property
    def cases(self) -> IntArray:
        """0 where both are known; plus 1 for a new text, plus 2 for a new annotator."""
        cases: IntArray = (self.text == UNSEEN) + 2 * (self.annotator == UNSEEN)
        return cases

    def take(self, rows: IntArray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Lesson:
    """What a fit learns from.

    Attributes:
        pairs: The pair of each rating.
        without: The parts to leave out.
        for_new_texts: Whether the dev ratings show that most questions will be about new texts.
    """

    train: Ratings
    pairs: Asked
    without: Collection[str]
    for_new_texts: bool
    context: Context

    def folds(self, levels: int) -> Iterator[tuple[IntArray, IntArray, Asked]]:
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
            hidden = np.r_[np.zeros(len(rows), np.intp), 1 + np.arange(len(again)) % (CASES - 1)]
            rows = np.r_[rows, again, rows[: len(rows) * self.for_new_texts]]
            hidden = np.r_[hidden, np.ones(len(rows) - len(hidden), np.intp)]
            yield fitted, rows, self._asked(rows, hidden, fitted)
            self.context.progress((number + 1) / used)

    def _asked(self, rows: IntArray, hidden: IntArray, fitted: IntArray) -> Asked:
        text, annotator = (
            np.where((hidden & bit == 0) & np.isin(each[rows], each[fitted]), each[rows], UNSEEN)
            for bit, each in ((1, self.pairs.text), (2, self.pairs.annotator))
        )
        # Half of the hidden annotators come without attributes, as in a blind prediction.
        told = (hidden < 2) | (np.arange(len(rows)) % 2 == 0)
        groups = sparse.csr_array(self.pairs.groups[rows] * told[:, None], dtype=np.float32)
        return Asked(text, annotator, self.pairs.described[rows], groups)
