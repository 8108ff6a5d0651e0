"""Texts' values and annotators' offsets, without assuming that texts were dealt at random.

    rating[i, j] = value[i] + offset[j] + noise,    value[i] = pile[i] + the text's own part

An offset comes only from comparing raters of the same text: the within estimator, with a ridge.
So whatever the overlap cannot show to be a leaning is left with the texts. A text's pile is what
the other texts of its raters lead one to expect (Mundlak 1978), and its value is shrunk toward it.

Ratings are the scale's `vectors`, so categories have a column each.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.collection import Collection, collection_of
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.models.additive import AdditiveFit

_ESTIMATING_STEPS = 6
_STRENGTHS = (0.25, 1000.0)
# Piles count only if they predict the texts by this many standard errors.
_EVIDENT = 3.0
# Both piles and values start from a few ratings' worth of what is usual.
_PRIOR_TEXTS = 5
# A text always keeps this much of what sets it apart, so that the texts stay in order.
_LEAST_KEPT = 0.1


@dataclass(frozen=True, eq=False)
class Offsets:
    """The fitted model. Each array has a row for each text or annotator.

    Attributes:
        values: What a rater without an offset would say of each text.
        offsets: How much each annotator adds to that.
        text_piles: What each text's value was expected to be, from who rated it.
        annotator_piles: The same for a text that only this annotator rated.
        noise: The mean squared distance of a new rating from value + offset.
    """

    values: FloatArray
    offsets: FloatArray
    text_piles: FloatArray
    annotator_piles: FloatArray
    noise: float

    @classmethod
    def fit(cls, ratings: Ratings) -> Self:
        """Fit a cleaned dataset. Both variances are estimated, where its collection allows that."""
        texts, annotators = ratings.texts, ratings.annotators
        points = ratings.scale.vectors(ratings.values)
        if collection_of(ratings) not in (Collection.ORDINARY, Collection.ESCALATED):
            return cls._assumed(texts, annotators, points)
        fit, noise, offset_variances = _within_texts(texts, annotators, points)
        means, sizes = fit.mean + fit.text, texts.sizes()
        errors = (noise + texts.sums(offset_variances[annotators.codes]) / sizes) / sizes
        text_piles, annotator_piles = piles(texts.codes, annotators.codes, means)
        spread = max(float(np.mean(_squares(means - text_piles) - errors)), 1e-12)
        kept = np.maximum(spread / (spread + errors), _LEAST_KEPT)
        values = text_piles + kept[:, None] * (means - text_piles)
        unexplained = noise + np.mean(kept * errors) + np.mean(offset_variances)
        return cls(values, fit.annotator, text_piles, annotator_piles, float(unexplained))

    @classmethod
    def _assumed(cls, texts: Keys, annotators: Keys, points: FloatArray) -> Self:
        """Without a measure of noise: no offsets, and raters vary as much as texts do."""
        overall, sizes = points.mean(axis=0), texts.sizes()
        values = (_sums(texts.codes, points) + overall) / (sizes[:, None] + 1)
        noise = _squares(points - overall).mean() / 2 * np.mean(1 + 1 / (sizes + 1))
        everywhere = np.tile(overall, (texts.count, 1)), np.tile(overall, (annotators.count, 1))
        return cls(values, np.zeros_like(everywhere[1]), *everywhere, float(noise))


def _within_texts(
    texts: Keys, annotators: Keys, points: FloatArray
) -> tuple[AdditiveFit, float, FloatArray]:
    """The fit with free texts, the variance of the noise, and that of each offset's error.

    The ridge's strength, noise / the offsets' variance, is MacKay's (1992) fixed point.
    """
    fit, strength = AdditiveFit(texts, annotators, points), 2.0
    comparisons = annotators.sums(1 - 1 / texts.sizes()[texts.codes])
    for _ in range(_ESTIMATING_STEPS):
        fit.solve(0.0, strength)
        residuals = points - fit.mean - fit.text[texts.codes] - fit.annotator[annotators.codes]
        determined = np.sum(comparisons / (comparisons + strength))
        noise = float(_squares(residuals).sum() / max(len(points) - texts.count - determined, 1))
        spread = _squares(fit.annotator).sum() / determined
        strength = float(np.clip(noise / (spread + 1e-30), *_STRENGTHS))
    fit.solve(0.0, strength)
    return fit, noise, noise / (comparisons + strength)


def piles(text: IntArray, annotator: IntArray, rows: FloatArray) -> tuple[FloatArray, FloatArray]:
    """What who rated a text tells of its row: for each text, then for each annotator.

    Each text's row is regressed on the mean of its raters' other texts. Unless that slope is
    clearly positive, the texts were dealt at random and every pile is the overall mean.

    Args:
        text: The code of each rating's text. Every code up to the highest is used.
        annotator: The code of its annotator, likewise.
        rows: A row for each text.
    """
    overall = rows.mean(axis=0)
    gaps, workloads = rows - overall, np.bincount(annotator)[:, None] + _PRIOR_TEXTS
    totals = _sums(annotator, gaps[text])
    others = (totals[annotator] - gaps[text]) / (workloads[annotator] - 1)
    expected = _sums(text, others) / np.bincount(text)[:, None]
    centre = expected.mean(axis=0)
    products = ((expected - centre) * gaps).sum(axis=1)
    slope = 0.0
    # Each pair of texts is in two products, which doubles their variance.
    if products.sum() > _EVIDENT * np.sqrt(2 * products @ products):
        slope = products.sum() / _squares(expected - centre).sum()
    of_annotators = totals / workloads - centre
    # Leaving a text out would draw its pile away from it, and so disorder the texts of one rater.
    of_texts = _sums(text, of_annotators[annotator]) / np.bincount(text)[:, None]
    return overall + slope * of_texts, overall + slope * of_annotators


def unlinked_offsets(ratings: Ratings) -> FloatArray:
    """For each text, the part of its raters' mean that could be their offsets, or else their pile.

    It is the difference between two weak ridges on the offsets: one toward none, and one toward
    each rater's own mean. Where shared texts link the raters, the two agree. In the scale's
    `vectors`, of shape (texts, columns).
    """
    texts, annotators = ratings.texts, ratings.annotators
    points = ratings.scale.vectors(ratings.values)
    workloads = annotators.sizes()[:, None] + _PRIOR_TEXTS
    own_means = (_sums(annotators.codes, points - points.mean(axis=0)) / workloads)[
        annotators.codes
    ]
    fit = AdditiveFit(texts, annotators, own_means)
    fit.solve(0.0, min(_STRENGTHS))
    unlinked: FloatArray = fit.mean + fit.text
    return unlinked


def _sums(codes: IntArray, rows: FloatArray) -> FloatArray:
    return np.column_stack([np.bincount(codes, column) for column in rows.T])


def _squares(rows: FloatArray) -> FloatArray:
    squares: FloatArray = (rows**2).sum(axis=1)
    return squares
