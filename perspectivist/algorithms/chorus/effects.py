"""What ratings on a scale tell about texts and annotators, and the signals that describe a pair."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from perspectivist.algorithms.chorus.circles import Circles, pooled
from perspectivist.algorithms.chorus.folds import EncodedPairs
from perspectivist.algorithms.chorus.ridge import Single, by_annotator
from perspectivist.algorithms.chorus.usage import Kinds, Usage
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.models.ordered_probit import OrderedProbit, OrderedProbitFit
from perspectivist.models.thresholds import Thresholds

_KINDS, _REACH = 7, 1.8
_MOST_PRIOR_RATINGS = 1000


@dataclass(frozen=True, eq=False)
class ProbitPrediction:
    """The panel's predictions for some pairs, before the correction.

    Attributes:
        rating: The expected rating.
        sd: The standard deviation of the opinion.
        signals: What the correction may use, of shape (pairs, signals).
        usage: The log-share of each level on texts of this value, then the departures from it that
            `Usage.read` gives, of shape (pairs, clues, levels).
    """

    rating: FloatArray
    sd: FloatArray
    signals: FloatArray
    usage: Single


@dataclass(frozen=True, eq=False)
class FittedEffects:
    """The panel, tastes and habits learnt from some ratings. Each last row is for the unseen.

    Attributes:
        tastes: How the topics shift an annotator's opinion, then how they turn their slope, of
            shape (2, annotators, topics).
        text_habits: Plain statistics of each text's ratings.
        annotator_habits: The same statistics of each annotator's ratings.
        usage: None in a model of format 1, as are the next two.
        of_groups: How each group of annotators departs in offset, slope, mean rating and tastes.
    """

    probit: OrderedProbit
    tastes: Single
    text_habits: FloatArray
    annotator_habits: FloatArray
    usage: Usage | None = None
    circles: Circles | None = None
    of_groups: Single | None = None

    @classmethod
    def of(
        cls,
        fit: OrderedProbitFit,
        thresholds: Thresholds,
        pairs: EncodedPairs,
        ratings: FloatArray,
        without: Collection[str],
    ) -> Self:
        """Fit the panel to these ratings, and learn the rest from what it leaves unexplained."""
        probit, topics = fit.run(), pairs.described[:, 1:]
        texts, annotators = len(probit.surplus), len(probit.noise)
        places = (ratings - ratings.min()) / (np.ptp(ratings) or 1.0)
        tastes = np.zeros((2, annotators, topics.shape[1]), np.float32)
        if "tastes" not in without:
            of_each = partial(by_annotator, pairs.annotator, annotators, *fit.evidence())
            tastes = np.stack([of_each(topics), of_each(topics * fit.value[:, None])])
        of_texts = _habits(pairs.text, texts, places, 1.0)
        of_people = _habits(
            pairs.annotator, annotators, places, _prior_ratings(pairs.annotator, places)
        )
        if "habits" in without:
            of_texts[:] = of_people[:] = 0
        shape = texts - 1, annotators - 1, len(thresholds.values)
        usage = Usage.of(pairs, thresholds.level_index(ratings), _kinds(fit.value), shape)
        mean, sd = fit.opinions()
        expected = thresholds.expected(mean + pairs.personal.sum(axis=1), sd)
        residual = (ratings - expected) / np.ptp(thresholds.values)
        if "circles" in without:
            residual[:] = 0
        circles = Circles.of(pairs, places, residual, (texts, annotators))
        of_groups = pooled(pairs, np.column_stack([*probit.traits, of_people[:, 1], tastes[0]]))
        return cls(probit, tastes, of_texts, of_people, usage, circles, of_groups)

    def predict(self, queries: EncodedPairs, thresholds: Thresholds) -> ProbitPrediction:
        text, annotator = queries.text, queries.annotator
        guess, topics = queries.described[:, 0].astype(np.float64), queries.described[:, 1:]
        value = self.probit.value(text, guess)
        mean, sd = self.probit.opinion(text, annotator, value)
        mean = mean + queries.personal.sum(axis=1)
        rating = thresholds.expected(mean, sd)
        shift, turn = np.einsum("kpt,pt->kp", self.tastes[:, annotator], topics)
        # How far the rating moves with the opinion: hardly, at an end of the scale.
        response = thresholds.expected(mean + 0.5, sd) - rating
        signals = [rating, sd, value, guess, *self.probit.traits[:, annotator]]
        signals += [response * shift, response * turn * value]
        signals += [*queries.personal.T, *queries.is_covered.T]
        habits = self.text_habits[text], self.annotator_habits[annotator]
        usage = np.empty((len(text), 0, 0), np.float32)
        if self.usage and self.circles and self.of_groups is not None:
            typical, departures = self.usage.read(queries, _kinds(value))
            usage = np.stack([np.log(typical), *departures], axis=1, dtype=np.float32)
            signals.append(self.circles(queries))
            if len(self.of_groups):
                alike = queries.groups @ self.of_groups
                taste = np.einsum("pt,pt->p", alike[:, 3:], topics)
                signals += [alike[:, 0] + alike[:, 1] * value, alike[:, 2], response * taste]
        return ProbitPrediction(rating, sd, np.column_stack([*signals, *habits]), usage)


def _kinds(value: FloatArray) -> Kinds:
    """Share each value between the two nearest of a few even steps."""
    place = np.interp(value, [-_REACH, _REACH], [0, _KINDS - 1])
    below = np.minimum(place.astype(np.intp), _KINDS - 2)[:, None] + np.arange(2)
    return Kinds(below, 1 - np.abs(place[:, None] - below), _KINDS)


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
