"""The least recall and precision that are asked of a judge, and whether it has them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from scipy.special import ndtri

from perspectivist.measures.judges.recall import Recall

# What is asked beside one human, unless the user says. With a rare answer, a high recall alone
# would pass a judge that is wrong nearly every time that it gives it.
MIN_RECALL, MIN_PRECISION = 0.8, 0.5
# The rarest answers need no evidence of their own while they make up less than this of the texts.
_NEGLIGIBLE_SHARE = 0.02


class Shortfall(NamedTuple):
    """An answer, and the `measure` of it that is not shown to reach its bound."""

    answer: str
    measure: str


@dataclass(frozen=True)
class Bounds:
    """The least recall and precision of every answer. None asks nothing."""

    recall: float | None = None
    precision: float | None = None

    def for_one_human(self) -> "Bounds":
        """These bounds, with the usual ones where none is stated."""
        recall = MIN_RECALL if self.recall is None else self.recall
        precision = min(MIN_PRECISION, recall) if self.precision is None else self.precision
        return Bounds(recall, precision)

    def failed(self, recall: Recall) -> Shortfall | None:
        """The widest gap by which a whole 95% interval lies below its bound."""
        return self._widest_gap(recall.bounded, "high")

    def unproven(self, recall: Recall) -> Shortfall | None:
        """The widest gap by which an interval reaches below its bound."""
        answers = recall.bounded
        if answers.empty:
            return None
        answers = answers.sort_values("texts", kind="stable")
        is_negligible = answers["texts"].cumsum() < _NEGLIGIBLE_SHARE * answers["texts"].sum()
        # The rarer of two answers is often the one that matters.
        is_negligible.iloc[-2:] = False
        return self._widest_gap(answers[~is_negligible], "low")

    def _widest_gap(self, answers: pd.DataFrame, end: str) -> Shortfall | None:
        for measure, bound in {"recall": self.recall, "precision": self.precision}.items():
            if bound is None or answers.empty:
                continue
            ends = answers.set_index("answer")[f"{measure}_{end}"]
            if (ends < bound).any():
                return Shortfall(str(ends.idxmin()), measure)
        return None


NO_BOUNDS = Bounds()


def cases_needed(share: float, bound: float) -> int:
    """How many independent cases with this share of hits put Wilson's interval above the bound.

    The interval holds the bound b while n < z² · b(1 − b) / (share − b)².
    """
    return math.ceil(ndtri(0.975) ** 2 * bound * (1 - bound) / (share - bound) ** 2)
