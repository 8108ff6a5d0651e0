"""The signals that describe a pair, and a correction of the panel's errors learnt from them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from perspectivist.algorithms.chorus.folds import Asked
from perspectivist.algorithms.chorus.ladder import Ladder
from perspectivist.algorithms.chorus.panel import Panel, PanelFit
from perspectivist.algorithms.chorus.usage import Kinds, Usage
from perspectivist.algorithms.chorus.wording import Single, conjugate_gradients
from perspectivist.arrays import FloatArray, IntArray

_LANDMARKS = 200
_LINEAR_WEIGHT = 0.12
_FARTHEST = 8.0
_STRENGTH = 40.0


@dataclass(frozen=True, eq=False)
class Correction:
    """Kernel ridge regression on standardised signals: linear, plus Gaussians on landmarks."""

    centre: FloatArray
    spread: FloatArray
    landmarks: FloatArray
    weights: FloatArray

    @classmethod
    def fit(
        cls, signals: FloatArray, errors: FloatArray, rng: np.random.Generator
    ) -> tuple[Self, FloatArray]:
        """Learn the correction. Also return its leave-one-out value for each row."""
        spread = signals.std(axis=0)
        blank = cls(signals.mean(axis=0), np.where(spread > 1e-6, spread, 1), signals, errors)
        chosen = signals[rng.permutation(len(signals))[:_LANDMARKS]]
        blank = replace(blank, landmarks=blank._standardised(chosen))
        # Nyström's map makes the penalty that of the kernel itself.
        values, vectors = np.linalg.eigh(blank._features(chosen)[:, : len(chosen)])
        whiten = np.eye(len(chosen) + signals.shape[1])
        whiten[: len(chosen), : len(chosen)] = vectors / np.sqrt(np.maximum(values, 1e-6))

        features = blank._features(signals) @ whiten
        inverse = np.linalg.inv(features.T @ features + _STRENGTH * np.eye(len(whiten)))
        weights = inverse @ (features.T @ errors)
        leverage = np.einsum("ij,ij->i", features @ inverse, features)
        left_out = errors - (errors - features @ weights) / (1 - leverage)
        return replace(blank, weights=whiten @ weights), left_out

    def __call__(self, signals: FloatArray) -> FloatArray:
        return self._features(signals) @ self.weights

    def _standardised(self, signals: FloatArray) -> FloatArray:
        return np.clip((signals - self.centre) / self.spread, -_FARTHEST, _FARTHEST)

    def _features(self, signals: FloatArray) -> FloatArray:
        points = self._standardised(signals)
        squares = np.sum(points**2, axis=1)[:, None] + np.sum(self.landmarks**2, axis=1)
        distances = (squares - 2 * points @ self.landmarks.T) / points.shape[1]
        return np.column_stack([np.exp(-distances / 2), _LINEAR_WEIGHT * points])


_TASTE_STRENGTH = 10.0
_TASTE_STEPS = 5
_KINDS, _REACH = 7, 1.8
_MOST_PRIOR_RATINGS = 1000


@dataclass(frozen=True, eq=False)
class Reading:
    """The panel's predictions for some pairs, before the correction.

    Attributes:
        rating: The expected rating.
        sd: The standard deviation of the opinion.
        signals: What the correction may use, of shape (pairs, signals).
        usage: The log-share of each rung on texts of this value, then the departures from it that
            `Usage.read` gives, of shape (pairs, clues, rungs).
    """

    rating: FloatArray
    sd: FloatArray
    signals: FloatArray
    usage: Single


@dataclass(frozen=True, eq=False)
class Knowledge:
    """The panel, tastes and habits learnt from some ratings. Each last row is for the unseen.

    Attributes:
        tastes: How the topics shift an annotator's opinion, then how they turn their slope, of
            shape (2, annotators, topics).
        text_habits: Plain statistics of each text's ratings.
        annotator_habits: The same statistics of each annotator's ratings.
    """

    panel: Panel
    tastes: Single
    text_habits: FloatArray
    annotator_habits: FloatArray
    usage: Usage | None = None

    @classmethod
    def of(
        cls,
        fit: PanelFit,
        rows: Asked,
        rungs: IntArray,
        places: FloatArray,
        shape: tuple[int, int, int],
        without: Collection[str],
    ) -> Self:
        """Fit the panel, and add tastes and habits. `places` are the ratings, from 0 to 1."""
        panel = fit.run()
        annotators, topics = len(panel.noise), rows.described[:, 1:]
        tastes = np.zeros((2, annotators, topics.shape[1]), np.float32)
        if "tastes" not in without:
            of_each = partial(by_annotator, rows.annotator, annotators, *fit.evidence())
            tastes = np.stack([of_each(topics), of_each(topics * fit.value[:, None])])
        habits = (
            _habits(rows.text, len(panel.surplus), places, 1.0),
            _habits(rows.annotator, annotators, places, _prior_ratings(rows.annotator, places)),
        )
        usage = Usage.of(rows, rungs, _kinds(fit.value), shape)
        return cls(panel, tastes, *(each * ("habits" not in without) for each in habits), usage)

    def read(self, asked: Asked, ladder: Ladder) -> Reading:
        text, annotator = asked.text, asked.annotator
        guess, topics = asked.described[:, 0].astype(np.float64), asked.described[:, 1:]
        value = self.panel.value(text, guess)
        mean, sd = self.panel.opinion(text, annotator, value)
        rating = ladder.expected(mean, sd)
        shift, turn = np.einsum("kpt,pt->kp", self.tastes[:, annotator], topics)
        # How far the rating moves with the opinion: hardly, at an end of the scale.
        response = ladder.expected(mean + 0.5, sd) - rating
        signals = [rating, sd, value, guess, *self.panel.traits[:, annotator]]
        signals += [response * shift, response * turn * value]
        habits = self.text_habits[text], self.annotator_habits[annotator]
        usage = np.empty((len(text), 0, 0), np.float32)
        if self.usage:
            typical, departures = self.usage.read(asked, _kinds(value))
            usage = np.stack([np.log(typical), *departures], axis=1, dtype=np.float32)
        return Reading(rating, sd, np.column_stack([*signals, *habits]), usage)


def _kinds(value: FloatArray) -> Kinds:
    """Share each value between the two nearest of a few even steps."""
    place = np.interp(value, [-_REACH, _REACH], [0, _KINDS - 1])
    below = np.minimum(place.astype(np.intp), _KINDS - 2)[:, None] + np.arange(2)
    return Kinds(below, 1 - np.abs(place[:, None] - below), _KINDS)


def by_annotator(
    annotator: IntArray,
    annotators: int,
    residual: FloatArray,
    precision: FloatArray,
    features: FloatArray | Single,
) -> Single:
    """Each annotator's own ridge regression of their residuals on the features."""
    columns, rows = features.astype(np.float32), np.arange(len(annotator))
    weights = (precision / precision.mean()).astype(np.float32)
    total = sparse.csr_array((weights, (annotator, rows)), shape=(annotators, len(rows)))
    products = columns * residual[:, None].astype(np.float32)
    targets, information = total @ products, total @ columns**2
    by_chance = total @ (weights[:, None] * products**2)
    # A topic on which annotators differ by more than chance is shrunk less.
    excess = np.sum(targets**2 - by_chance, axis=0) - 2 * np.sqrt(2 * np.sum(by_chance**2, axis=0))
    variance = np.maximum(excess, 0) / (np.sum(information**2, axis=0) + 1e-9)
    strength = 1 / (1 / _TASTE_STRENGTH + variance[:, None] * np.float32(precision.mean()))

    def apply(x: Single) -> Single:
        fitted = np.einsum("pt,pt->p", columns, np.ascontiguousarray(x.T)[annotator])
        image: Single = (total @ (columns * fitted[:, None])).T + strength * x
        return image

    return conjugate_gradients(apply, targets.T, _TASTE_STEPS).T


def _habits(codes: IntArray, groups: int, places: FloatArray, prior: float) -> FloatArray:
    """For each group: how few ratings it has, their mean and spread, and the share at either end.

    Each is shrunk by `prior` imagined ratings that are like everyone's.
    """
    sizes = np.bincount(codes, minlength=groups) + prior

    def mean(values: FloatArray) -> FloatArray:
        means: FloatArray = (np.bincount(codes, values, groups) + prior * values.mean()) / sizes
        return means

    level = mean(places)
    spread = np.sqrt(np.maximum(mean(places**2) - level**2, 0))
    ends = (mean((places == end).astype(np.float64)) for end in (0, 1))
    return np.column_stack([np.sqrt(prior / sizes), level, spread, *ends])


def _prior_ratings(annotator: IntArray, places: FloatArray) -> float:
    """How many ratings to shrink by: the variance within annotators over that between them."""
    gaps, sizes = places - places.mean(), np.bincount(annotator)
    products = np.bincount(annotator, gaps) ** 2 - np.bincount(annotator, gaps**2)
    between = products.sum() / max(np.sum(sizes * (sizes - 1)), 1)
    return float(np.clip(gaps.var() / max(between, 1e-12) - 1, 1, _MOST_PRIOR_RATINGS))
