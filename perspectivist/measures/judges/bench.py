"""The human ratings as a bench on which a judge and each human are scored alike.

A judge is an array with a value for each text: NaN where it gave no answer, and `UNREADABLE` where
its answer is neither a number nor a label of the humans'.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale
from perspectivist.readers.judges.vocabulary import sides_in

Scoring = Literal["accuracy", "neg_rmse"]
UNREADABLE = np.inf
# What the alternative annotator test needs: so many humans, each with so many shared texts.
ADVISED_HUMANS, FEWEST_ITEMS = 3, 30


@dataclass(frozen=True, eq=False)
class Bench:
    """Cleaned ratings, and how two answers are compared. Arrays have a value for each rating.

    Attributes:
        clusters: For each text, the number of the document or prompt that it shares with others.
        flagged: For each annotator, whether they were flagged. They set no standard for a judge.
    """

    ratings: Ratings
    scoring: Scoring
    clusters: IntArray | None = None
    flagged: BoolArray | None = None

    @property
    def is_exact(self) -> bool:
        """Whether answers only match or differ. Otherwise their loss is the squared difference."""
        return self.scoring == "accuracy"

    @cached_property
    def is_single(self) -> bool:
        """Whether most texts have one rater, and too few are shared to test against a panel."""
        testable = (self.ratings.annotators.sums(self.others > 0) >= FEWEST_ITEMS).sum()
        return bool(testable < ADVISED_HUMANS and (self.ratings.texts.sizes() > 1).mean() < 0.5)

    @property
    def text(self) -> IntArray:
        return self.ratings.texts.codes

    @cached_property
    def unit(self) -> IntArray:
        """What is independent: each rating's cluster, or else its text."""
        return self.text if self.clusters is None else self.clusters[self.text]

    @property
    def cluster_count(self) -> int:
        """How many groups the texts come in, or 0."""
        return 0 if self.clusters is None else len(np.unique(self.clusters))

    @cached_property
    def trusted(self) -> BoolArray:
        """Which ratings are by annotators without a flag."""
        if self.flagged is None:
            return np.ones(len(self.ratings), dtype=bool)
        return ~self.flagged[self.ratings.annotators.codes]

    @cached_property
    def constant(self) -> float:
        """The best answer to give without reading the text."""
        values = self.ratings.values
        if self.is_exact:
            return float(pd.Series(values).mode()[0])
        return float(self.used[np.abs(self.used - values.mean()).argmin()])

    @cached_property
    def others(self) -> IntArray:
        """How many other humans rated the same text."""
        return self.ratings.texts.sizes()[self.text] - 1

    @cached_property
    def used(self) -> FloatArray:
        """The distinct ratings, ascending."""
        return np.unique(self.ratings.values)

    @cached_property
    def human_loss(self) -> FloatArray:
        """Each rating's mean loss against the other ratings of its text."""
        return self.loss_to_others(self.ratings.values)

    @cached_property
    def text_mean(self) -> FloatArray:
        return self.ratings.texts.sums(self.ratings.values)[self.text] / (self.others + 1)

    @cached_property
    def others_mean(self) -> FloatArray:
        return self.per_other(self.text_mean * (self.others + 1) - self.ratings.values)

    @cached_property
    def others_variance(self) -> FloatArray:
        squares = (self.ratings.values - self.text_mean) ** 2
        rest = self.ratings.texts.sums(squares)[self.text] - squares
        return np.maximum(self.per_other(rest) - (self.others_mean - self.text_mean) ** 2, 0)

    @cached_property
    def others_majority(self) -> tuple[FloatArray, FloatArray]:
        """How many of the others gave their commonest answer, and how many answers tie for that."""
        own, texts = self.votes(self.ratings.values), self.ratings.texts
        most = pd.Series(own).groupby(self.text).transform("max").to_numpy()
        first, second = (texts.sums((own == n) / own)[self.text].round() for n in (most, most - 1))
        alone = (own == most) & (first == 1)
        return most - alone, np.where(alone, 1 + second, first - (own == most))

    def per_other(self, sums: FloatArray) -> FloatArray:
        """Divide by the number of other raters; NaN where there is none."""
        return sums / np.where(self.others > 0, self.others, np.nan)

    def codes(self, answers: FloatArray) -> IntArray:
        """Each answer's place in `used`, or one past the end if no human gave it."""
        at = np.searchsorted(self.used, answers).clip(max=len(self.used) - 1)
        return np.where(self.used[at] == answers, at, len(self.used))

    def votes(self, answers: FloatArray) -> FloatArray:
        """How many humans gave each rating's text this answer."""
        cells, counts = self._cells
        wanted = self._cell(answers)
        at = np.searchsorted(cells, wanted).clip(max=len(cells) - 1)
        return np.where(cells[at] == wanted, counts[at], 0.0)

    def votes_of_others(self, answers: FloatArray) -> FloatArray:
        """`votes`, without each rating's own."""
        return self.votes(answers) - np.equal(answers, self.ratings.values)

    def loss(self, answers: FloatArray) -> FloatArray:
        """Each answer's loss against the rating in its row."""
        if self.is_exact:
            return np.not_equal(answers, self.ratings.values).astype(np.float64)
        return (answers - self.ratings.values) ** 2

    def loss_to_others(self, answers: FloatArray) -> FloatArray:
        """Each answer's mean loss against the ratings of its text, without the one in its row."""
        if self.is_exact:
            return 1 - self.per_other(self.votes_of_others(answers))
        return (answers - self.others_mean) ** 2 + self.others_variance

    def is_on_scale(self, judge: FloatArray) -> BoolArray:
        """Which of a judge's answers a human could have given."""
        scale = self.ratings.scale
        if self.is_exact and (levels := scale.levels(self.ratings.values)) is not None:
            return np.isin(judge, levels) | np.isin(judge, self.used)
        return scale.holds(judge)

    def rounded(self, judge: FloatArray) -> FloatArray:
        """A judge's answers, with those between two points of the scale at the nearer one."""
        levels = self.ratings.scale.levels(self.ratings.values)
        if self.is_exact or levels is None:
            return judge
        nearest = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, judge, side="right")]
        return np.where(self.is_on_scale(judge), nearest, judge)

    def charged(self, judge: FloatArray) -> FloatArray:
        """A judge's answer for each rating, for means of losses. NaN marks one that has no loss.

        On an ordered scale an unreadable answer has no distance, and any number in its place would
        make one up. A number stays within one width of the scale.
        """
        answers, scale = judge[self.text], self.ratings.scale
        if self.is_exact:
            return answers
        bounded = answers.clip(scale.low - scale.width, scale.high + scale.width)
        return np.where(answers == UNREADABLE, np.nan, bounded)

    @cached_property
    def _cells(self) -> tuple[IntArray, IntArray]:
        return np.unique(self._cell(self.ratings.values), return_counts=True)

    def _cell(self, answers: FloatArray) -> IntArray:
        return self.text * (len(self.used) + 1) + self.codes(answers)


def sides_of(scale: Scale) -> tuple[float, float] | None:
    """The values that prefer the first and the second of a pair, if the ratings are preferences."""
    sides = sides_in(scale)
    return (sides["0"], sides["2"]) if sides else None
