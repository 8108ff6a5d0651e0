"""The least recall and precision that are asked of a judge, and whether it has them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from scipy.special import bdtr, ndtri

from perspectivist.measures.judges.recall import Recall
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.significance import LEVEL

# What is asked beside one human, unless the user says. With a rare answer, a high recall alone
# would pass a judge that is wrong nearly every time that it gives it.
MIN_RECALL, MIN_PRECISION = 0.8, 0.5
# The rarest answers need no evidence of their own while they make up less than this of the texts.
_NEGLIGIBLE_SHARE = 0.02
# The column of `Recall.by_answer` that each measure is a share of.
_CASES = {"recall": "texts", "precision": "given"}


class Shortfall(NamedTuple):
    """An answer whose `measure`, a `share` of some `cases`, is not shown to reach its bound."""

    answer: str
    measure: str
    share: Estimate
    cases: int

    def columns(self) -> dict[str, object]:
        """Its columns of `judges.parquet`."""
        named = {"short_of": self.answer, "short_in": self.measure, "short_cases": self.cases}
        return {**named, **self.share.columns("short")}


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
        """The lowest share whose whole 95% interval lies below its bound.

        Among many rare answers, one miss out of one would do that by chance. So the exact
        binomial test must agree, with Bonferroni's correction for the answers.
        """
        for measure, bound in self._asked(recall).items():
            answers = recall.bounded
            p = bdtr(answers["found"], answers[_CASES[measure]], bound)
            is_below = (answers[f"{measure}_high"] < bound) & (p * len(answers) < LEVEL)
            if is_below.any():
                return _lowest(answers[is_below], measure, f"{measure}_high")
        return None

    def unproven(self, recall: Recall, *, with_rarest: bool = False) -> Shortfall | None:
        """The share whose interval reaches furthest below its bound."""
        for measure, bound in self._asked(recall).items():
            answers = recall.bounded if with_rarest else _without_rarest(recall.bounded)
            is_open = answers[f"{measure}_low"] < bound
            if is_open.any():
                return _lowest(answers[is_open], measure, f"{measure}_low")
        return None

    def _asked(self, recall: Recall) -> dict[str, float]:
        stated = {"recall": self.recall, "precision": self.precision}
        asked = {measure: bound for measure, bound in stated.items() if bound is not None}
        return asked if asked and len(recall.bounded) else {}


NO_BOUNDS = Bounds()


def _without_rarest(answers: pd.DataFrame) -> pd.DataFrame:
    answers = answers.sort_values("texts", kind="stable")
    is_negligible = answers["texts"].cumsum() < _NEGLIGIBLE_SHARE * answers["texts"].sum()
    # The rarer of two answers is often the one that matters.
    is_negligible.iloc[-2:] = False
    return answers.iloc[int(is_negligible.sum()) :]


def _lowest(answers: pd.DataFrame, measure: str, by: str) -> Shortfall:
    row = answers.iloc[answers[by].argmin()].to_dict()
    return Shortfall(row["answer"], measure, Estimate.in_row(row, measure), row[_CASES[measure]])


def cases_needed(share: float, bound: float) -> int:
    """How many independent cases with this share of hits put Wilson's interval above the bound.

    The interval holds the bound b while n < z² · b(1 − b) / (share − b)².
    """
    return math.ceil(ndtri(0.975) ** 2 * bound * (1 - bound) / (share - bound) ** 2)
