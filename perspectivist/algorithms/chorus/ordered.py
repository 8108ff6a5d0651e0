"""Chorus on an ordered scale: the panel, its correction, and the blend that shapes the two."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from perspectivist.algorithms.chorus.blend import Blend, Clues
from perspectivist.algorithms.chorus.correction import Correction
from perspectivist.algorithms.chorus.fallback import Fallback
from perspectivist.algorithms.chorus.folds import CASES, Asked, Lesson
from perspectivist.algorithms.chorus.knowledge import Knowledge, Reading
from perspectivist.algorithms.chorus.ladder import Ladder, calibrated_mass
from perspectivist.algorithms.chorus.panel import PanelFit, Rows
from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.algorithms.chorus.wording.description import Wording
from perspectivist.arrays import FloatArray, IntArray

_MOST_CALIBRATED_ON = 3000


@dataclass(frozen=True, eq=False)
class Ordered:
    """A chorus fitted on a scale. Its fields' names, and theirs, are the saved model's format.

    Attributes:
        described: The description of each training text.
        masses: The probability that an interval must hold, for each of `Asked.cases`.
        blend: None in a model of format 1.
        fallback: None in a model of format 1 or 2.
    """

    ladder: Ladder
    wording: Wording
    described: Single
    knowledge: Knowledge
    correction: Correction
    masses: FloatArray
    blend: Blend | None = None
    fallback: Fallback | None = None

    @classmethod
    def learn(cls, lesson: Lesson, wording: Wording, described: Single) -> Self:
        """Fit the panel, and learn the other steps from its predictions of held-out folds."""
        ladder, rng = Ladder.of(lesson.train), lesson.context.rng
        knowledge, ratings, cases, reading = _cross_fit(lesson, ladder, described)
        errors = (ratings - reading.rating) * ("correction" not in lesson.without)
        correction, corrections = Correction.fit(reading.signals, errors, rng)
        predicted = np.clip(reading.rating + corrections, *ladder.values[[0, -1]])
        shares, blend = ladder.shares(predicted, reading.sd), None
        if "blend" not in lesson.without:
            clues = _clues(ladder, reading, predicted, shares)
            blend = Blend.fit(clues, ladder.rungs(ratings), rng)
            shares = blend(clues)
            predicted = shares @ ladder.values
        masses = []
        for case in range(CASES):
            rows = rng.permutation(np.flatnonzero(cases == case))[:_MOST_CALIBRATED_ON]
            masses.append(calibrated_mass(ladder, shares[rows], predicted[rows], ratings[rows]))
        return cls(ladder, wording, described, knowledge, correction, np.array(masses), blend)

    @property
    def levels(self) -> FloatArray:
        return self.ladder.values

    def predict(self, asked: Asked) -> tuple[FloatArray, FloatArray]:
        """Each pair's expected rating, and the probability of each rung."""
        ladder, reading = self.ladder, self.knowledge.read(asked, self.ladder)
        corrected = reading.rating + self.correction(reading.signals)
        predicted = np.clip(corrected, *ladder.values[[0, -1]])
        shares = ladder.shares(predicted, reading.sd)
        if self.blend is None:
            return predicted, shares
        shares = self.blend(_clues(ladder, reading, predicted, shares))
        return shares @ ladder.values, shares


def _cross_fit(
    lesson: Lesson, ladder: Ladder, described: Single
) -> tuple[Knowledge, FloatArray, IntArray, Reading]:
    """What all ratings tell; then held-out ratings, their cases, and what the rest tell."""
    train, pairs, without = lesson.train, lesson.pairs, lesson.without
    rated = Rows(pairs.text, pairs.annotator, *ladder.bounds(train.values))
    guess, annotators = described[:, 0].astype(np.float64), train.annotators.count
    whole = PanelFit(rated, guess, annotators, without)
    knowledge, found = Knowledge.of(whole, ladder, pairs, train.values, without), []
    for kept, rows, asked in lesson.folds(len(ladder.values)):
        fit = PanelFit(rated.take(kept), guess, annotators, without).start_from(whole)
        others = Knowledge.of(fit, ladder, pairs.take(kept), train.values[kept], without)
        found.append((train.values[rows], asked.cases, *vars(others.read(asked, ladder)).values()))
    ratings, cases, *columns = (np.concatenate(each) for each in zip(*found, strict=True))
    return knowledge, ratings, cases, Reading(*columns)


def _clues(ladder: Ladder, reading: Reading, predicted: FloatArray, shares: FloatArray) -> Clues:
    """What speaks for each rung: the panel, the counts of rungs, and where the rung lies."""
    gaps = (ladder.values - predicted[:, None]) / np.ptp(ladder.values)
    start = np.log(shares + 1e-3 / shares.shape[1], dtype=np.float32)
    typical, *departures = reading.usage.swapaxes(0, 1)
    clues = [start, typical - start, *departures, 2 * gaps, 2 * np.abs(gaps)]
    return Clues.of(clues, np.column_stack([predicted, reading.signals]))
