"""The arrays of a fitted chorus, and the function that learns them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from perspectivist.algorithms.chorus.correction import Asked, Correction, Knowledge, Reading
from perspectivist.algorithms.chorus.ladder import Ladder, calibrated_mass
from perspectivist.algorithms.chorus.panel import PanelFit, Rows
from perspectivist.algorithms.chorus.wording import Single, Wording
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import deal

_FOLDS = 10
_MOST_HELD_OUT = 40_000
_MOST_CALIBRATED_ON = 5000
# As seen, without the text, without the annotator, and without either.
_CASES = 4


@dataclass(frozen=True, eq=False)
class Parameters:
    """A fitted chorus. The names of its fields, and of theirs, are the saved model's format.

    Attributes:
        described: The description of each training text.
        masses: The probability that an interval must hold, for each of `case_of`'s cases.
    """

    ladder: Ladder
    wording: Wording
    described: Single
    knowledge: Knowledge
    correction: Correction
    masses: FloatArray

    def predict(self, asked: Asked) -> tuple[FloatArray, FloatArray]:
        """Each pair's expected rating, and the standard deviation of its opinion."""
        reading = self.knowledge.read(asked, self.ladder)
        corrected = reading.rating + self.correction(reading.signals)
        return np.clip(corrected, *self.ladder.values[[0, -1]]), reading.sd


def case_of(text: IntArray, annotator: IntArray) -> IntArray:
    """0 for a pair of which both are known; plus 1 for a new text, plus 2 for a new annotator."""
    case: IntArray = (text == UNSEEN) + 2 * (annotator == UNSEEN)
    return case


def learn(
    train: Ratings,
    without: Collection[str],
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> Parameters:
    """Fit the panel, measure its errors on held-out folds, and learn the correction from them."""
    ladder, (wording, described) = Ladder.of(train), Wording.fit(train, rng)
    if "wording" in without:
        wording.weights[:, 0] = described[:, 0] = 0
    fits = _CrossFit(train, ladder, described, without)
    held_out, cases, reading = fits.out_of_fold(rng, progress)

    ratings = train.values[held_out]
    correction, corrections = Correction.fit(reading.signals, ratings - reading.rating, rng)
    if "correction" in without:
        correction, corrections = replace(correction, weights=0 * correction.weights), 0 * ratings
    predicted = np.clip(reading.rating + corrections, *ladder.values[[0, -1]])
    masses = []
    for case in range(_CASES):
        rows = rng.permutation(np.flatnonzero(cases == case))[:_MOST_CALIBRATED_ON]
        shares = ladder.shares(predicted[rows], reading.sd[rows])
        masses.append(calibrated_mass(ladder, shares, predicted[rows], ratings[rows]))
    return Parameters(ladder, wording, described, fits.knowledge, correction, np.array(masses))


class _CrossFit:
    """Fits the panel on all training ratings, and again without each fold of them."""

    def __init__(
        self, train: Ratings, ladder: Ladder, described: Single, without: Collection[str]
    ) -> None:
        self._train, self._ladder, self._described = train, ladder, described
        self._without = without
        self._rows = Rows(train.texts.codes, train.annotators.codes, *ladder.bounds(train.values))
        self._places = (train.values - train.values.min()) / (np.ptp(train.values) or 1.0)
        self.knowledge = self._fit(np.arange(len(train)))

    def out_of_fold(
        self, rng: np.random.Generator, progress: Callable[[float], None]
    ) -> tuple[IntArray, IntArray, Reading]:
        """Predict each fold from the others. Return the ratings' rows, cases and predictions.

        Some are asked about again as if their text or annotator were new, so that the correction
        and the intervals hold for those too.
        """
        fold = deal(self._train.texts, _FOLDS, rng)
        folds = min(_FOLDS, len(fold), 1 + _MOST_HELD_OUT * _FOLDS // len(fold))
        found = []
        for number in range(folds):
            others = np.flatnonzero(fold != number)
            knowledge = self._fit(others) if len(others) else self.knowledge
            rows = rng.permutation(np.flatnonzero(fold == number))[:_MOST_HELD_OUT]
            again = rows[: max(len(rows) // 3, 100)]
            hidden = np.r_[np.zeros(len(rows), np.intp), 1 + np.arange(len(again)) % (_CASES - 1)]
            rows = np.r_[rows, again]
            asked = self._asked(rows, hidden, others)
            reading = knowledge.read(asked, self._ladder)
            found.append((rows, case_of(asked.text, asked.annotator), *vars(reading).values()))
            progress((number + 1) / folds)
        rows, cases, *columns = (np.concatenate(each) for each in zip(*found, strict=True))
        return rows, cases, Reading(*columns)

    def _asked(self, rows: IntArray, hidden: IntArray, fitted: IntArray) -> Asked:
        text, annotator = self._rows.text, self._rows.annotator
        codes = (
            np.where((hidden & bit == 0) & np.isin(each[rows], each[fitted]), each[rows], UNSEEN)
            for bit, each in ((1, text), (2, annotator))
        )
        return Asked(*codes, described=self._described[text[rows]])  # type: ignore[misc]

    def _fit(self, kept: IntArray) -> Knowledge:
        rows, guess = self._rows.take(kept), self._described[:, 0].astype(np.float64)
        fit = PanelFit(rows, guess, self._train.annotators.count, self._without)
        panel, places = fit.run(), self._places[kept]
        return Knowledge.of(fit, panel, rows, places, self._described, self._without)
