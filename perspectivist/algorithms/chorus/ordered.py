"""Chorus on an ordered scale: the panel, its correction, and the blend that shapes the two."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from perspectivist.algorithms.chorus.blend import Blend, Clues
from perspectivist.algorithms.chorus.correction import Correction
from perspectivist.algorithms.chorus.effects import FittedEffects, ProbitPrediction
from perspectivist.algorithms.chorus.fallback import Fallback
from perspectivist.algorithms.chorus.folds import CASES, EncodedPairs, TrainingData
from perspectivist.algorithms.chorus.intervals import calibrated_mass
from perspectivist.algorithms.chorus.outside.use import FeatureUse
from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.algorithms.chorus.wording.description import Wording
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.models.ordered_probit import CensoredOpinions, OrderedProbitFit
from perspectivist.models.thresholds import Thresholds

_MOST_CALIBRATED_ON = 3000


@dataclass(frozen=True, eq=False)
class Ordered:
    """A chorus fitted on a scale.

    Attributes:
        described: The description of each training text.
        masses: The probability that an interval must hold, for each of `EncodedPairs.cases`.
        blend: None in a model of format 1.
        fallback: None in a model of format 1 or 2.
        feature_use: None without outside features, or if they tell nothing.
    """

    thresholds: Thresholds
    wording: Wording
    described: Single
    effects: FittedEffects
    correction: Correction
    masses: FloatArray
    blend: Blend | None = None
    fallback: Fallback | None = None
    feature_use: FeatureUse | None = None

    @classmethod
    def learn(cls, training: TrainingData, wording: Wording, described: Single) -> Self:
        """Fit the panel, and learn the other steps from its predictions of held-out folds."""
        thresholds, rng = Thresholds.of(training.train), training.context.rng
        effects, ratings, cases, uncorrected = _cross_fit(training, thresholds, described)
        errors = ratings - uncorrected.rating
        if "correction" in training.without:
            errors = np.zeros_like(errors)
        correction, corrections = Correction.fit(uncorrected.signals, errors, rng)
        predicted = np.clip(uncorrected.rating + corrections, *thresholds.values[[0, -1]])
        shares, blend = thresholds.shares(predicted, uncorrected.sd), None
        if "blend" not in training.without:
            clues = _clues(thresholds, uncorrected, predicted, shares)
            blend = Blend.fit(clues, thresholds.level_index(ratings), rng)
            shares = blend(clues)
            predicted = shares @ thresholds.values
        masses = []
        for case in range(CASES):
            rows = rng.permutation(np.flatnonzero(cases == case))[:_MOST_CALIBRATED_ON]
            masses.append(calibrated_mass(thresholds, shares[rows], predicted[rows], ratings[rows]))
        return cls(thresholds, wording, described, effects, correction, np.array(masses), blend)

    @property
    def levels(self) -> FloatArray:
        return self.thresholds.values

    def predict(self, queries: EncodedPairs) -> tuple[FloatArray, FloatArray]:
        """Each pair's expected rating, and the probability of each level."""
        thresholds, uncorrected = self.thresholds, self.effects.predict(queries, self.thresholds)
        corrected = uncorrected.rating + self.correction(uncorrected.signals)
        predicted = np.clip(corrected, *thresholds.values[[0, -1]])
        shares = thresholds.shares(predicted, uncorrected.sd)
        if self.blend is None:
            return predicted, shares
        shares = self.blend(_clues(thresholds, uncorrected, predicted, shares))
        return shares @ thresholds.values, shares


def _cross_fit(
    training: TrainingData, thresholds: Thresholds, described: Single
) -> tuple[FittedEffects, FloatArray, IntArray, ProbitPrediction]:
    """What all ratings tell; then held-out ratings, their cases, and what the rest tell."""
    train, pairs, without = training.train, training.pairs, training.without
    # What an annotator makes of the features is a known part of their opinion.
    lower, upper = (cuts - pairs.personal.sum(axis=1) for cuts in thresholds.bounds(train.values))
    rated = CensoredOpinions(pairs.text, pairs.annotator, lower, upper)
    guess, annotators = described[:, 0].astype(np.float64), train.annotators.count
    whole = OrderedProbitFit(rated, guess, annotators, without)
    effects, found = FittedEffects.of(whole, thresholds, pairs, train.values, without), []
    for kept, rows, queries in training.folds(len(thresholds.values)):
        fit = OrderedProbitFit(rated.take(kept), guess, annotators, without).start_from(whole)
        others = FittedEffects.of(fit, thresholds, pairs.take(kept), train.values[kept], without)
        found.append(
            (train.values[rows], queries.cases, *vars(others.predict(queries, thresholds)).values())
        )
    ratings, cases, *columns = (np.concatenate(each) for each in zip(*found, strict=True))
    return effects, ratings, cases, ProbitPrediction(*columns)


def _clues(
    thresholds: Thresholds, uncorrected: ProbitPrediction, predicted: FloatArray, shares: FloatArray
) -> Clues:
    """What speaks for each level: the panel, the counts of levels, and where the level lies."""
    gaps = (thresholds.values - predicted[:, None]) / np.ptp(thresholds.values)
    start = np.log(shares + 1e-3 / shares.shape[1], dtype=np.float32)
    typical, *departures = uncorrected.usage.swapaxes(0, 1)
    clues = [start, typical - start, *departures, 2 * gaps, 2 * np.abs(gaps)]
    return Clues.of(clues, np.column_stack([predicted, uncorrected.signals]))
