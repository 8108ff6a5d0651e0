"""Plain predictions of known texts, for where chorus has nothing to learn from.

Chorus learns from held-out ratings, so it knows only pairs like those. Three kinds are unlike any:
a known text if no text has a second rating to hold out; a known text if texts got further ratings
because of their first ones; and a text of one team, asked about a rater of another.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Ratings
from perspectivist.models.offsets import Offsets
from perspectivist.models.thresholds import Thresholds

# Piles are far apart beyond this share of the training pairs, and this share of the ratings' SD.
_USUAL_PAIRS, _LEAST_GAP = 0.99, 0.3
_LEAST_SHARE = 1e-3


@dataclass(frozen=True, eq=False)
class Fallback:
    """The model of `Offsets`, as distributions.

    Attributes:
        values, offsets: Those of `Offsets`, then a row for an unseen text or annotator.
        reach: How far apart the piles of a text and an annotator may be for chorus to answer. It
            is negative if chorus answers for no known text.
        sd: The standard deviation of a prediction's error, over that of the ratings.
    """

    values: FloatArray
    offsets: FloatArray
    text_piles: FloatArray
    annotator_piles: FloatArray
    reach: FloatArray
    sd: FloatArray

    @classmethod
    def of(cls, train: Ratings) -> Self:
        fit = Offsets.fit(train)
        spread = np.sqrt(train.scale.vectors(train.values).var(axis=0).sum()) + 1e-12
        piles = fit.text_piles[train.texts.codes], fit.annotator_piles[train.annotators.codes]
        gaps = np.linalg.norm(piles[0] - piles[1], axis=1)
        return cls(
            np.r_[fit.values, fit.values.mean(axis=0, keepdims=True)],
            np.r_[fit.offsets, np.zeros_like(fit.offsets[:1])],
            fit.text_piles,
            fit.annotator_piles,
            np.array(max(np.quantile(gaps, _USUAL_PAIRS), _LEAST_GAP * spread)),
            np.array(np.clip(np.sqrt(fit.noise) / spread, 0.1, 1)),
        )

    def everywhere(self) -> Self:
        """This fallback, answering for every known text."""
        return replace(self, reach=np.array(-1.0))

    def answers_for(self, text: IntArray, annotator: IntArray) -> BoolArray:
        """Which pairs it answers in place of chorus."""
        gaps = np.linalg.norm(self.text_piles[text] - self.annotator_piles[annotator], axis=1)
        # An unseen annotator is of no team.
        gaps[annotator == UNSEEN] = 0
        answered: BoolArray = (text != UNSEEN) & (gaps > self.reach)
        return answered

    def shares(
        self, text: IntArray, annotator: IntArray, thresholds: Thresholds | None
    ) -> FloatArray:
        """For each pair, the probability of each level or, without any, category."""
        expected = self.values[text] + self.offsets[annotator]
        if thresholds is None:
            # A category's column is its share, up to a constant factor.
            shares: FloatArray = expected.clip(_LEAST_SHARE / expected.shape[1])
            shares /= shares.sum(axis=1, keepdims=True)
            return shares
        low, high = thresholds.lows[0], thresholds.highs[-1]
        ratings = low + (high - low) * expected[:, 0].clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
        return thresholds.shares(ratings, np.full(len(ratings), self.sd))
