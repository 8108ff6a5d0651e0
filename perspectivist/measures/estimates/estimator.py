"""Prediction-powered inference for a finite set of texts: the survey regression estimator."""

import numpy as np

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.measures.estimates.intervals import Intervals, intervals_of
from perspectivist.measures.estimates.regression import Slopes, fit_slopes
from perspectivist.measures.estimates.sample import Sample

# With fewer rated texts, a slice that chose its own weight would fit chance.
_FEWEST_TO_TUNE = 20


def humans_alone(scores: FloatArray, sample: Sample, step: float) -> Intervals:
    """The mean of the rated texts' scores in each slice."""
    return intervals_of(sample.means(scores), sample.centred(scores), scores, sample, step)


def corrected(scores: FloatArray, features: FloatArray, sample: Sample, step: float) -> Intervals:
    """The humans' mean, plus what the judges show the rated texts to lack.

        estimate = ȳ + λ · β · (x̄ over all texts − x̄ over the rated ones)

    With one judge and one slice this is PPI++ (Angelopoulos, Duchi and Zrnic 2023), whose weight
    is β · (1 − n/N). β is fitted within the slices and shared by them. λ is 1, except that each of
    several slices with enough rated texts turns it down if the judges do worse there. The interval
    rests on held-out residuals, so a fit to chance does not narrow it.

    Args:
        scores: The humans' score of each rated text, from 0 to 1.
        features: `features_of` the judges' scores, for all texts.
        sample: The rated texts, and the slices.
        step: How far a plain mistake moves a score.
    """
    targets, fit = sample.centred(scores), fitted(scores, features, sample)
    predictions, held_out = features @ fit.slopes, sample.centred(fit.held_out)
    lacking = sample.means_of_all(predictions) - sample.means(predictions[sample.rated])
    weights = _weights(targets, held_out, sample)
    residuals = targets - weights[sample.rated_slices] * held_out
    residuals *= np.sqrt(_optimism(targets, residuals, sample))[sample.rated_slices]
    return intervals_of(sample.means(scores) + weights * lacking, residuals, scores, sample, step)


def fitted(scores: FloatArray, features: FloatArray, sample: Sample) -> Slopes:
    """The regression of the humans' scores on the judges', within the slices."""
    of_rated = np.column_stack([sample.centred(column) for column in features[sample.rated].T])
    return fit_slopes(of_rated, sample.centred(scores), sample)


def worth_of(alone: Intervals, helped: Intervals, sample: Sample) -> FloatArray:
    """The number of rated texts times the ratio of the two variances."""
    has_variance = helped.variance > 0
    ratio = alone.variance / np.where(has_variance, helped.variance, 1)
    return np.asarray(sample.counts * np.where(has_variance, ratio, 1), np.float64)


def more_to_halve(rated: int, texts: int) -> int:
    """How many more rated texts halve an interval, whose variance goes with 1/n − 1/N."""
    return -(-4 * rated * texts // (texts + 3 * rated)) - rated


def _optimism(targets: FloatArray, residuals: FloatArray, sample: Sample) -> FloatArray:
    """The factor on the variance, where λ or the fit was chosen by the residuals that give it.

    For one parameter and m units, Akaike's final prediction error has 1 + 2/(m − 1). The second
    term is scaled by the fit's correlation, so that a judge that goes unused costs nothing.
    """
    total = sample.sums(targets**2)
    explained = (total - sample.sums(residuals**2)) / np.where(total > 0, total, np.inf)
    chosen = np.where(_is_tuned(sample), 1, sample.clumping)
    cost = 2 * np.sqrt(explained.clip(min=0)) / np.maximum(sample.unit_counts - 1, 1)
    return np.asarray(1 + chosen * cost, np.float64)


def _is_tuned(sample: Sample) -> BoolArray:
    return (sample.counts >= _FEWEST_TO_TUNE) & (len(sample.sizes) > 1)


def _weights(targets: FloatArray, held_out: FloatArray, sample: Sample) -> FloatArray:
    """λ: each slice's slope of the scores on the predictions, kept between 0 and 1."""
    squares = sample.sums(held_out**2)
    slopes = sample.sums(targets * held_out) / np.where(squares > 0, squares, np.inf)
    return np.where(_is_tuned(sample), slopes.clip(0, 1), 1)
