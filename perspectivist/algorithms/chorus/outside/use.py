"""How the panel, and each annotator, use the outside features of a text.

    rating = guess[text] + offset[annotator] + features[text] · personal[annotator] + noise
    guess  = trust × the wording's guess + features[text] · shared

Both are ridge regressions, so an annotator with few ratings stays near the panel. Ratings are
standardised; on categories there is one such equation for each.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.algorithms.chorus.outside.design import (
    Feature,
    Scaling,
    as_numbers,
    detail_columns,
    feature_of_columns,
)
from perspectivist.algorithms.chorus.outside.regression import Problem, RidgeFit
from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.algorithms.chorus.wording.description import TOPICS, text_means, trust_in
from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.stats.grouping import sums_by

# A useless feature gets about this share of the importance by chance.
LEAST_IMPORTANCE = 0.02

# An annotator's offset is shrunk by so many imagined ratings, as in `text_means`.
_IMAGINED = 3


@dataclass(frozen=True, eq=False)
class FeatureUse:
    """The fitted regressions.

    Attributes:
        design: The scaled features of each training text.
        is_covered: Which of those texts have any feature.
        level: The mean guess.
        trust: The weight of the wording's guess, for a text that has features.
        shared: Of shape (columns, guesses).
        personal: Of shape (annotators + 1, columns, guesses). The last is the unseen annotator.
    """

    scaling: Scaling
    design: Single
    is_covered: BoolArray
    level: FloatArray
    trust: FloatArray
    shared: Single
    personal: Single

    @classmethod
    def fit(
        cls,
        train: Ratings,
        features: Sequence[Feature],
        described: Single,
        without: Collection[str],
    ) -> tuple[Self, Single, Single] | None:
        """Learn the use of the features. None if they predict no held-out rating.

        Also returns the descriptions with their new guesses, and each rating's personal term. Both
        leave the text's own ratings out, so they are no better than those for a new text.
        """
        numbers = as_numbers(train.pairs.text_features(), features)
        is_detail = detail_columns(features)
        scaling, is_covered = Scaling.of(numbers), _has_any(numbers)
        design, texts = scaling(numbers), np.flatnonzero(is_covered)
        sizes, means = train.texts.sizes()[texts], text_means(train)[texts]
        roots = np.sqrt(sizes / (sizes + 2))
        level = np.average(means, axis=0, weights=roots**2)
        of_texts = Problem(design, texts, means - level, roots, [np.arange(len(texts))])

        described, trust = described.copy(), np.array([1.0, 0.0])
        shared = np.zeros((design.shape[1], len(level)), np.float32)
        by_panel = of_texts.solve(is_detail)
        if by_panel is not None:
            guesses = np.stack([described[texts, :-TOPICS] - level, by_panel.held_out], axis=-1)
            trust = trust_in(guesses.astype(np.float32), of_texts.targets, roots[:, None])
            described[texts, :-TOPICS] = level + guesses @ trust
            shared[:] = trust[1] * by_panel.coefficients[0]

        by_person = None
        if "personal" not in without:
            by_person = _of_people(train, design, is_covered, described[:, :-TOPICS], is_detail)
        if by_panel is None and by_person is None:
            return None
        personal = np.zeros((train.annotators.count + 1, *shared.shape), np.float32)
        held_out = np.zeros((len(train), len(level)), np.float32)
        if by_person is not None:
            personal[:-1] = by_person.coefficients
            held_out[is_covered[train.texts.codes]] = by_person.held_out
        use = cls(scaling, design, is_covered, level, np.array(trust[0]), shared, personal)
        return use, described, held_out

    def of_texts(
        self, known: IntArray, table: pd.DataFrame, features: Sequence[Feature]
    ) -> tuple[Single, BoolArray]:
        """`design` and `is_covered` of some texts. `table` has a row for each that is unseen."""
        design, is_covered = self.design[known], self.is_covered[known]
        numbers = as_numbers(table, features)
        design[known < 0], is_covered[known < 0] = self.scaling(numbers), _has_any(numbers)
        return design, is_covered

    def importances(self, features: Sequence[Feature]) -> FloatArray:
        """Each feature's share of Σ variance × coefficient², shared and personal. 0 if unused."""
        squares = np.sum(self.shared**2 + np.mean(self.personal[:-1] ** 2, axis=0), axis=1)
        of_columns = self.design.var(axis=0, dtype=np.float64) * squares
        totals = np.bincount(feature_of_columns(features), of_columns)
        shares: FloatArray = totals / (totals.sum() or 1.0)
        return shares

    def with_guesses(self, described: Single, design: Single, is_covered: BoolArray) -> Single:
        """The descriptions of new texts, with the features' part in each guess."""
        by_wording = described[:, :-TOPICS]
        guesses = self.level + self.trust * (by_wording - self.level) + design @ self.shared
        guesses = np.where(is_covered[:, None], guesses, by_wording)
        return np.hstack([guesses, described[:, -TOPICS:]], dtype=np.float32)

    def personal_terms(self, design: Single, annotator: IntArray) -> Single:
        """How far each pair's annotator departs from the panel on these features."""
        terms: Single = np.einsum("pc,pcg->pg", design, self.personal[annotator])
        return terms


def _has_any(numbers: FloatArray) -> BoolArray:
    return np.asarray(~np.isnan(numbers).all(axis=1))


def _of_people(
    train: Ratings, design: Single, is_covered: BoolArray, guesses: Single, is_detail: BoolArray
) -> RidgeFit | None:
    """Regress what the guess and their offset leave of each annotator's ratings."""
    rows, people = np.flatnonzero(is_covered[train.texts.codes]), train.annotators.count
    text, annotator = train.texts.codes[rows], train.annotators.codes[rows]
    if train.scale.has_order:
        given = ((train.values - train.values.mean()) / (train.values.std() or 1.0))[rows, None]
    else:
        given = np.equal.outer(train.values[rows], np.arange(guesses.shape[1])).astype(np.float64)
    residuals, sizes = given - guesses[text], np.bincount(annotator, minlength=people)
    residuals -= residuals.mean(axis=0)
    residuals -= sums_by(annotator, residuals)[annotator] / (sizes[annotator, None] + _IMAGINED)
    groups = np.split(np.argsort(annotator, kind="stable"), np.cumsum(sizes)[:-1])
    return Problem(design, text, residuals, np.ones(len(rows)), groups).solve(is_detail)
