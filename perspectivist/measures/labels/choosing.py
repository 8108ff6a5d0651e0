"""From each text's distribution to its label, with an eye on the plain majority."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from perspectivist.arrays import BoolArray, FloatArray, IntArray

_TOLERANCE = 1e-9
# A plain median stands while at most 60% of the panel lie on either side of it.
_NEARLY_MEDIAN = 0.1


@dataclass(frozen=True, eq=False)
class Choice:
    """Each text's label, and how it stands to the plain answer of its votes.

    Attributes:
        level: The label's place among the levels.
        is_overruled: Whether it is no plain answer.
        was_tied: Whether there were several plain answers.
        is_drawn: Whether the lot decided among equally good labels.
        by_median: Whether the plain answer is the median, and not the majority.
    """

    level: IntArray
    is_overruled: BoolArray
    was_tied: BoolArray
    is_drawn: BoolArray
    by_median: bool = False

    def held_to(self, shares: FloatArray, is_known: BoolArray) -> Self:
        """This choice, with the likeliest level for the texts whose answer is known."""
        return replace(
            self,
            level=np.where(is_known, shares.argmax(axis=1), self.level),
            is_overruled=self.is_overruled & ~is_known,
            was_tied=self.was_tied & ~is_known,
        )


def choose_labels(
    shares: FloatArray,
    votes: FloatArray,
    rng: np.random.Generator,
    *,
    by_median: bool,
    may_overrule: bool = True,
) -> Choice:
    """Choose each row's most probable level, or its median.

    Among equals, a plain answer comes first, then for a median the level nearest the mean, and then
    the lot decides. A rare label is kept from vanishing: see `_keeping_recall`.

    Args:
        shares: The probability of each level, of shape (texts, levels).
        votes: The count of each, likewise.
        rng: Draws the lots.
        by_median: Whether labels and plain answers are medians.
        may_overrule: Whether a label may be other than a plain answer.
    """
    voted = votes / votes.sum(axis=1, keepdims=True)
    if by_median:
        plain, best, fitting = _medians(voted), _medians(shares), _medians(shares, _NEARLY_MEDIAN)
    else:
        plain, best, fitting = _modes(voted), _modes(shares), _modes(shares)
    if not may_overrule:
        fitting = _modes(np.where(plain, shares, -1))
    best = _first_with_any(best & plain, fitting & plain, best)
    if by_median:
        # A point that nobody in the whole project chose may not even have a word.
        best = _first_with_any(best & votes.any(axis=0), best)
        places = np.arange(shares.shape[1])
        best = _modes(np.where(best, -np.abs(places - (shares @ places)[:, None]), -np.inf))
    level = np.where(best, rng.random(shares.shape), -1).argmax(axis=1)
    if not by_median:
        level = _keeping_recall(level, shares, plain, best)
    is_overruled = ~plain[np.arange(len(level)), level]
    return Choice(level, is_overruled, plain.sum(axis=1) > 1, best.sum(axis=1) > 1, by_median)


def _first_with_any(*masks: BoolArray) -> BoolArray:
    """For each row, that of the first mask which marks any level."""
    first: BoolArray = np.select([mask.any(axis=1, keepdims=True) for mask in masks], masks, False)
    return first


def _modes(shares: FloatArray) -> BoolArray:
    modes: BoolArray = shares >= shares.max(axis=1, keepdims=True) - _TOLERANCE
    return modes


def _medians(shares: FloatArray, slack: float = _TOLERANCE) -> BoolArray:
    """Mask of the levels with at most half of a row's shares on either side."""
    so_far = shares.cumsum(axis=1)
    medians: BoolArray = (so_far >= 0.5 - slack) & (so_far - shares <= 0.5 + slack)
    return medians


def _keeping_recall(
    level: IntArray, shares: FloatArray, plain: BoolArray, best: BoolArray
) -> IntArray:
    """Give plain answers back until the expected balanced accuracy is that of the majority.

    The most probable label is seldom a rare one, so a model gains accuracy by dropping it. Giving
    text i the label c adds shares[i, c] / Σ shares[:, c] to the expected recall of c. The answers
    that buy most recall for least accuracy go back first.
    """
    rows = np.arange(len(level))
    recall = shares / (shares.sum(axis=0) + _TOLERANCE)
    # A lot counts as its mean, here and for the majority.
    ours, theirs = ((recall * each).sum(axis=1) / each.sum(axis=1) for each in (best, plain))
    shortfall = theirs.sum() - ours.sum()
    if shortfall <= _TOLERANCE:
        return level
    other = np.where(plain, recall, -1).argmax(axis=1)
    gains, costs = recall[rows, other] - ours, shares[rows, level] - shares[rows, other]
    useful = np.flatnonzero(gains > 0)
    useful = useful[np.argsort(costs[useful] / gains[useful], kind="stable")]
    restored = useful[: np.searchsorted(np.cumsum(gains[useful]), shortfall) + 1]
    level = level.copy()
    level[restored] = other[restored]
    return level
