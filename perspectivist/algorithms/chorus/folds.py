"""Holding training ratings out, so that later steps learn from honest predictions of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from perspectivist.algorithms.chorus.wording import Single
from perspectivist.arrays import IntArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import deal

# As seen, without the text, without the annotator, and without either.
CASES = 4

_FOLDS = 10
_MOST_HELD_OUT = 40_000
_MOST_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Asked:
    """Pairs to predict: their codes, with -1 for the unseen, and their texts' descriptions."""

    text: IntArray
    annotator: IntArray
    described: Single

    @property
    def cases(self) -> IntArray:
        """0 where both are known; plus 1 for a new text, plus 2 for a new annotator."""
        cases: IntArray = (self.text == UNSEEN) + 2 * (self.annotator == UNSEEN)
        return cases

    def take(self, rows: IntArray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


def held_out(
    train: Ratings,
    pairs: Asked,
    levels: int,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> Iterator[tuple[IntArray, IntArray, Asked]]:
    """Yield each fold's rows to fit on, the rows to predict, and how to ask about those.

    Some are asked about again as if their text or annotator were new, so that what is learnt from
    them holds for those too.
    """
    fold, most = deal(train.texts, _FOLDS, rng), min(_MOST_HELD_OUT, _MOST_CELLS // levels)
    folds = min(_FOLDS, len(fold), 1 + most * _FOLDS // len(fold))
    for number in range(folds):
        fitted = np.flatnonzero((fold != number) | (len(fold) == 1))
        rows = rng.permutation(np.flatnonzero(fold == number))[:most]
        again = rows[: max(len(rows) // 3, 100)]
        hidden = np.r_[np.zeros(len(rows), np.intp), 1 + np.arange(len(again)) % (CASES - 1)]
        asked = pairs.take(rows := np.r_[rows, again])
        for bit, codes, all_codes in (
            (1, asked.text, pairs.text),
            (2, asked.annotator, pairs.annotator),
        ):
            codes[(hidden & bit > 0) | ~np.isin(codes, all_codes[fitted])] = UNSEEN
        yield fitted, rows, asked
        progress((number + 1) / folds)
