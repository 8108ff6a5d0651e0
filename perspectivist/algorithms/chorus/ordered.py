"""Chorus on an ordered scale: the panel, its correction, and the blend that shapes the two."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from perspectivist.algorithms.chorus.blend import Blend, Clues
from perspectivist.algorithms.chorus.correction import Correction, Knowledge, Reading
from perspectivist.algorithms.chorus.folds import CASES, Asked, held_out
from perspectivist.algorithms.chorus.ladder import Ladder, calibrated_mass
from perspectivist.algorithms.chorus.panel import PanelFit, Rows
from perspectivist.algorithms.chorus.wording import Single, Wording
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.ratings import Ratings

_MOST_CALIBRATED_ON = 3000


@dataclass(frozen=True, eq=False)
class Ordered:
    """A chorus fitted on a scale. Its fields' names, and theirs, are the saved model's format.

    Attributes:
        described: The description of each training text.
        masses: The probability that an interval must hold, for each of `Asked.cases`.
        blend: None in a model of format 1.
    """

    ladder: Ladder
    wording: Wording
    described: Single
    knowledge: Knowledge
    correction: Correction
    masses: FloatArray
    blend: Blend | None = None

    @classmethod
    def learn(
        cls,
        train: Ratings,
        wording: Wording,
        described: Single,
        without: Collection[str],
        rng: np.random.Generator,
        progress: Callable[[float], None],
    ) -> Self:
        """Fit the panel, and learn the other steps from its predictions of held-out folds."""
        ladder = Ladder.of(train)
        pairs = Asked(train.texts.codes, train.annotators.codes, described[train.texts.codes])
        rated, rungs = (
            Rows(pairs.text, pairs.annotator, *ladder.bounds(train.values)),
            ladder.rungs(train.values),
        )
        places = (train.values - train.values.min()) / (np.ptp(train.values) or 1.0)
        shape = train.texts.count, train.annotators.count, len(ladder.values)

        def fit(kept: IntArray) -> Knowledge:
            panel = PanelFit(rated.take(kept), described[:, 0].astype(float), shape[1], without)
            return Knowledge.of(panel, pairs.take(kept), rungs[kept], places[kept], shape, without)

        found = [
            (train.values[rows], asked.cases, *vars(fit(kept).read(asked, ladder)).values())
            for kept, rows, asked in held_out(train, pairs, shape[2], rng, progress)
        ]
        ratings, cases, *columns = (np.concatenate(each) for each in zip(*found, strict=True))
        reading = Reading(*columns)
        correction, corrections = Correction.fit(reading.signals, ratings - reading.rating, rng)
        if "correction" in without:
            correction, corrections = (
                replace(correction, weights=0 * correction.weights),
                0 * ratings,
            )
        predicted = np.clip(reading.rating + corrections, *ladder.values[[0, -1]])
        shares, blend = ladder.shares(predicted, reading.sd), None
        if "blend" not in without:
            clues = _clues(ladder, reading, predicted, shares)
            blend = Blend.fit(clues, ladder.rungs(ratings), rng)
            shares = blend(clues)
            predicted = shares @ ladder.values
        masses = []
        for case in range(CASES):
            rows = rng.permutation(np.flatnonzero(cases == case))[:_MOST_CALIBRATED_ON]
            masses.append(calibrated_mass(ladder, shares[rows], predicted[rows], ratings[rows]))
        knowledge = fit(np.arange(len(train)))
        return cls(ladder, wording, described, knowledge, correction, np.array(masses), blend)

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


def _clues(ladder: Ladder, reading: Reading, predicted: FloatArray, shares: FloatArray) -> Clues:
    """What speaks for each rung: the panel, the counts of rungs, and where the rung lies."""
    gaps = (ladder.values - predicted[:, None]) / np.ptp(ladder.values)
    start = np.log(shares + 1e-3 / shares.shape[1], dtype=np.float32)
    typical, *departures = reading.usage.swapaxes(0, 1)
    clues = [start, typical - start, *departures, 2 * gaps, 2 * np.abs(gaps)]
    return Clues.of(clues, np.column_stack([predicted, reading.signals]))
