"""What the annotators' disagreements say about whole numbers: are they points of one scale?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from perspectivist.arrays import BoolArray, FloatArray, IntArray

# With fewer shared ratings, a rater's correlation with the others says nothing.
_FEWEST_TO_JUDGE = 8
_STEPS, _RIDGE = 25, 1e-3


@dataclass(frozen=True, eq=False)
class Votes:
    """The codes of the text and the annotator, and the rating, in each row."""

    text: IntArray
    annotator: IntArray
    value: FloatArray

    def take(self, rows: BoolArray) -> "Votes":
        return Votes(self.text[rows], self.annotator[rows], self.value[rows])

    def mean_of_others(self, counted: BoolArray) -> FloatArray:
        """For each row, the mean of the text's other `counted` ratings; NaN if there is none."""
        own = self.value * counted
        others = np.bincount(self.text, counted)[self.text] - counted
        total = np.bincount(self.text, own)[self.text] - own
        return np.where(others > 0, total / np.maximum(others, 1), np.nan)

    def by_followers(self, counted: BoolArray) -> BoolArray:
        """The rows of all but those whose `counted` ratings are constant, random or reversed.

        Such a rater's correlation with the others is below half the panel's upper quartile.
        """
        others = self.mean_of_others(counted)
        shared = counted & ~np.isnan(others)
        who, own, others = self.annotator[shared], self.value[shared], others[shared]
        counts = np.bincount(who)
        for values in (own, others):
            values -= (np.bincount(who, values) / np.maximum(counts, 1))[who]
        spreads = np.sqrt(np.bincount(who, own**2) * np.bincount(who, others**2)).clip(min=1e-9)
        correlation = np.bincount(who, own * others) / spreads
        # Or the rounding of a constant rater's mean would decide the sign.
        judged = pd.Series(correlation.round(12))[counts >= _FEWEST_TO_JUDGE]
        astray = judged.index[(judged <= 0) | (judged < judged.quantile(0.75) / 2)]
        sizes = np.bincount(self.annotator)
        hardly_counted = np.bincount(self.annotator, counted) < sizes / 5
        left_out = hardly_counted & (sizes >= _FEWEST_TO_JUDGE)
        return ~(np.isin(self.annotator, astray) | left_out[self.annotator])


@dataclass(frozen=True)
class Confusions:
    """How often two raters of a text give the levels i and j, as a log-linear model.

    log m_ij = a_i + a_j + `agreement` [i = j] - `nearness` |i - j| / d, where d is the mean
    distance between two different levels. On an ordered scale near levels are confused more than
    far ones, so `nearness` is positive. Among codes it is about 0.
    """

    agreement: float
    nearness: float
    nearness_se: float
    opposition: float = 0.0

    @classmethod
    def of(cls, votes: Votes, *, with_opposites: bool = False) -> "Confusions":
        """Fit the model by Newton's method. A text with n ratings counts as n - 1 pairs.

        `with_opposites` adds `opposition` for the pairs that mirror each other, as factions do.
        """
        levels, level = np.unique(votes.value, return_inverse=True)
        weight = 2 / np.bincount(votes.text)[votes.text]
        tally = sparse.csr_array((np.sqrt(weight), (votes.text, level)))
        pairs = (tally.T @ tally).toarray() - np.diag(np.bincount(level, weight))
        i, j = np.triu_indices(len(levels))
        counts = np.where(i == j, 0.5, 1) * pairs[i, j].clip(min=0)
        distance = (j - i) / ((len(levels) + 1) / 3)
        margins = np.eye(len(levels))[i] + np.eye(len(levels))[j]
        design = np.column_stack([i == j, -distance, margins])
        if with_opposites:
            design = np.column_stack([design, (i + j == len(levels) - 1) & (i != j)])
        offset = np.where(i == j, np.log(0.5), 0)
        expected = counts + 0.5
        for _ in range(_STEPS):
            information = design.T @ (design * expected[:, None]) + _RIDGE * np.eye(design.shape[1])
            working = expected * (np.log(expected) - offset) + counts - expected
            coefficients = np.linalg.solve(information, design.T @ working)
            expected = np.exp((design @ coefficients + offset).clip(-30, 30))
        variance = np.linalg.inv(information)[1, 1]
        opposition = float(coefficients[-1]) if with_opposites else 0.0
        return cls(float(coefficients[0]), float(coefficients[1]), np.sqrt(variance), opposition)

    @property
    def show_order(self) -> bool:
        """Whether near levels are clearly confused more than far ones."""
        return self.nearness > 3 * self.nearness_se

    @property
    def show_opposed_views(self) -> bool:
        """Whether the numbers have an order, apart from many answers that mirror each other."""
        return self.show_order and self.opposition > self.agreement / 4

    @property
    def show_no_order(self) -> bool:
        """Whether people agree, and how near two levels are has clearly little part in it."""
        return self.agreement > 1 and self.nearness + 2 * self.nearness_se < self.agreement / 4
