"""What further ratings of each text would gain, and the best way to spend a number of them."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from scipy.special import ndtr

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.stats.grouping import sums_by

# People err on the same texts, so n ratings are worth n / (1 + (n − 1) ρ) independent ones.
_ERROR_CORRELATION = 0.3
_RIVALS = 3
# Any text without a rating comes first. No other gain reaches this.
_OF_A_FIRST_RATING = 10.0


class Gains(Protocol):
    """What more ratings are worth."""

    def after(self, more: IntArray) -> FloatArray:
        """Each text's gain from so many more ratings, of shape (texts, columns) as `more` is."""


@dataclass(frozen=True, eq=False)
class LessNoise:
    """The fall in the variance of a text's plain average, in units of one rating's: 1/n − 1/(n+k).

    Attributes:
        sizes: Each text's n. It may be 0.
    """

    sizes: FloatArray

    def after(self, more: IntArray) -> FloatArray:
        sizes = self.sizes[:, None]
        now, then = (
            np.where(each > 0, 1 / np.maximum(each, 1), _OF_A_FIRST_RATING)
            for each in (sizes, sizes + more)
        )
        return now - then


@dataclass(frozen=True, eq=False)
class FirstRatings:
    """The gain on texts without a rating, of which features may tell something.

    They come before all others, the least confident first. One that can be left to the features
    does not: its k ratings gain (1 − confidence) k / (k + 1), as if it had one already.

    Attributes:
        confidence: The probability of each text's label; 0 if nothing tells.
        is_sure: Which can be left to the features.
    """

    confidence: FloatArray
    is_sure: BoolArray

    def after(self, more: IntArray) -> FloatArray:
        confidence = self.confidence[:, None]
        first = LessNoise(np.zeros(len(more))).after(more) - np.where(more > 0, confidence, 0)
        return np.where(self.is_sure[:, None], (1 - confidence) * more / (more + 1), first)


@dataclass(frozen=True, eq=False)
class MoreAccuracy:
    """The rise in the chance that a text's likeliest answer is the right one.

    Let L be the log-odds of that answer over a rival. Ratings that are worth m independent ones add
    a normal amount to L, with the variance v = m d² and the mean ±v / 2 as either is right. The
    label changes if the sum falls below 0, which gains

        P(rival) Φ((v / 2 − L) / √v) − P(answer) Φ((−v / 2 − L) / √v).

    d² = −8 log Σ √(P(rating | answer) P(rating | rival)) is how well one rating tells the two apart
    (Bhattacharyya 1943). The gains over the likeliest rivals are added.

    Attributes:
        sizes: Each text's number of ratings.
        leading: The probability of its likeliest answer.
        rivals, separations: The probabilities of the next ones, and their d²: (texts, rivals).
    """

    sizes: FloatArray
    leading: FloatArray
    rivals: FloatArray
    separations: FloatArray

    @classmethod
    def of(cls, ratings: Ratings, levels: FloatArray, shares: FloatArray) -> Self:
        """From a cleaned dataset, and each text's probabilities of the levels."""
        answers, texts = levels.searchsorted(ratings.values), ratings.texts.codes
        confusion = np.eye(len(levels)) + 1 / len(levels)
        counts = sums_by(answers, shares[texts])
        confusion[: len(counts)] += counts
        roots = np.sqrt(confusion / confusion.sum(axis=0))
        separations = -8 * np.log(roots.T @ roots)
        order = np.argsort(-shares, axis=1, kind="stable")[:, : 1 + _RIVALS]
        leading, *rivals = np.take_along_axis(shares, order, axis=1).T
        between = separations[order[:, :1], order[:, 1:]]
        sizes = ratings.texts.sizes().astype(np.float64)
        return cls(sizes, leading, np.column_stack(rivals), between)

    def after(self, more: IntArray) -> FloatArray:
        sizes, leading = self.sizes[:, None], self.leading[:, None]
        worth, gains = _independent(sizes + more) - _independent(sizes), np.zeros(more.shape)
        for rival, separation in zip(self.rivals.T, self.separations.T, strict=True):
            variance = worth * separation[:, None].clip(min=0) + 1e-12
            lead = np.log(leading / rival[:, None].clip(min=1e-12))
            to_the_right, to_the_wrong = (
                ndtr((side * variance / 2 - lead) / np.sqrt(variance)) for side in (1, -1)
            )
            gains += rival[:, None] * to_the_right - leading * to_the_wrong
        return np.minimum(gains, 1 - leading)


def _independent(sizes: FloatArray) -> FloatArray:
    return sizes / (1 + (sizes - 1) * _ERROR_CORRELATION)


def best_order(
    gains: Gains, room: IntArray, count: int, ties: FloatArray, discount: float = 1.0
) -> IntArray:
    """The text of each of the `count` ratings that gain most, the most useful first.

    Args:
        gains: Of all texts.
        room: How many more ratings each can get. They add up to `count` or more.
        count: How many to choose.
        ties: Among equal gains, a text's earlier ratings come first, and then the lowest of these.
        discount: Each further rating of a text counts this share of the one before.
    """
    depth = 4 + 2 * count // len(room)
    while np.minimum(room, depth).sum() < count:
        depth *= 2
    more = np.tile(np.arange(min(depth, room.max()) + 1), (len(room), 1))
    steps = np.diff(gains.after(more), axis=1) * discount ** more[:, :-1]
    # One rating may be unable to change a label that two could, and is then worth the second.
    steps = np.maximum.accumulate(steps[:, ::-1], axis=1)[:, ::-1]
    texts, turns = np.nonzero(more[:, :-1] < room[:, None])
    order: IntArray = texts[np.lexsort((ties[texts], turns, -steps[texts, turns].round(12)))]
    return order[:count]


def evenly(gains: Gains, per_text: float, texts: int) -> FloatArray:
    """Each text's expected gain if all get the same number more, and the rest go by lot."""
    each = int(per_text)
    fewer, more = gains.after(np.tile([each, each + 1], (texts, 1))).T
    expected: FloatArray = fewer + (more - fewer) * (per_text - each)
    return expected
