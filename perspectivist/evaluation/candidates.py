"""Scoring a candidate of a search on the dev ratings, and choosing among the candidates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from perspectivist.data.splits import FOR_TUNING, Fold, Split
from perspectivist.data.splitters import GivenDev
from perspectivist.evaluation.scores import HIGHER_IS_BETTER


@dataclass(frozen=True)
class OnDev:
    """The condition of a candidate: it learns from train alone, and is scored on dev.

    It is not given dev to stop on, since a candidate that learnt from dev would always win.
    """

    number: int
    fits = 1
    identity = "on dev"

    @property
    def labels(self) -> dict[str, int | str]:
        return {"candidate": self.number}

    def folds(self, split: Split, seed: int) -> Iterator[Fold]:
        is_dev = split.is_test if isinstance(split.splitter, GivenDev) else split.fold == FOR_TUNING
        yield Fold(split.train(), np.flatnonzero(is_dev))


def best_of(scores: Sequence[Mapping[str, float]], metric: str) -> int:
    """The position of the best. Labels often tie, and then the lower NMSE wins; then the first."""
    sign = -1 if metric in HIGHER_IS_BETTER else 1
    keys = [(round(sign * score[metric], 12), score["nmse"]) for score in scores]
    return keys.index(min(keys))
