"""Whether a panel's ratings say anything about its annotators."""

from enum import StrEnum

import numpy as np
from scipy.special import chdtrc

from perspectivist.arrays import FloatArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.evaluation.behaviour import disagreements
from perspectivist.stats.grouping import sums_by
from perspectivist.stats.seeds import generator

# Stricter than a verdict's level, since any of several tests can overturn `Silence.AT_RANDOM`.
STRICT_LEVEL = 0.01

_SURE = 3.0
# Centring someone's ratings on their own mean costs one of them, which is too much of so few.
_FEWEST_FOR_A_LEVEL = 5
# With two or three ratings a text, a p-value up to this may be below `STRICT_LEVEL` in truth.
_DOUBTFUL = 0.3
# On more ratings, the agreement that the approximation misses is too slight to matter.
_SHUFFLES, _MOST_SHUFFLED = 499, 5_000


class Silence(StrEnum):
    """Why a dataset says nothing about its annotators. Run folders store these values."""

    POSITIONS = "positions"
    ONE_ANNOTATOR = "one-annotator"
    ONE_VALUE = "one-value"
    NO_OVERLAP = "no-overlap"
    UNANIMOUS = "unanimous"
    # Plain means find nothing. Only this can be overturned, by factions or by a model.
    AT_RANDOM = "at-random"


def screen(ratings: Ratings) -> Silence | None:
    """Why cleaned ratings say nothing about their annotators; None if they may."""
    texts, people, values = ratings.texts, ratings.annotators, ratings.values
    if ratings.origin.positional:
        return Silence.POSITIONS
    if people.count == 1:
        return Silence.ONE_ANNOTATOR
    if np.ptp(values) == 0:
        return Silence.ONE_VALUE
    if texts.count == len(ratings):
        return Silence.NO_OVERLAP
    if np.nanmax(disagreements(ratings)) == 0:
        return Silence.UNANIMOUS
    points = ratings.scale.vectors(values)
    boldness = ((points - points.mean(axis=0)) ** 2).sum(axis=1)
    p_agree = p_of_agreement(ratings)
    # Opposed camps agree less than chance would have it.
    p_oppose = 1 - p_agree
    p_lean, p_bolder = p_of_offsets(points, people, texts), p_of_offsets(boldness, people, texts)
    if min(p_agree, p_oppose, p_lean, p_bolder) < STRICT_LEVEL:
        return None
    return Silence.AT_RANDOM


def beats_the_mean(ratings: Ratings, tested: FloatArray, losses: FloatArray) -> bool:
    """Whether a model clearly beats the mean of all ratings, so that they are not random.

    Args:
        ratings: One dataset.
        tested: The values of some of its test ratings.
        losses: The model's loss on each of those.
    """
    if len(tested) < 2:
        return False
    everyone = ratings.scale.vectors(ratings.values).mean(axis=0)
    gains = ((ratings.scale.vectors(tested) - everyone) ** 2).sum(axis=1) - losses
    return bool(gains.mean() > _SURE * gains.std(ddof=1) / np.sqrt(len(gains)))


def p_of_agreement(ratings: Ratings) -> float:
    """The p-value of a text's raters agreeing more than chance would have it.

    Each person's ratings are shuffled among their texts. Those who rated only a few are shuffled
    together, and texts with one rating are left out, since they would only dilute the rest.
    """
    people, shared = ratings.annotators, (ratings.texts.sizes() > 1)[ratings.texts.codes]
    if not shared.any():
        return 0.5
    is_light = people.sums(shared) < _FEWEST_FOR_A_LEVEL
    blocks = Keys(people.names, np.where(is_light[people.codes], is_light.argmax(), people.codes))
    points = ratings.scale.vectors(ratings.values)[shared]
    texts, blocks = ratings.texts.take(shared), blocks.take(shared)
    p = p_of_offsets(points, texts, blocks)
    if p < STRICT_LEVEL:
        return p
    is_doubtful = p < _DOUBTFUL and len(points) <= _MOST_SHUFFLED
    # The approximation misses agreement on a rare label that a few people give most often.
    is_missed = len(points) <= 10 * _MOST_SHUFFLED and _z_of_pairs(points, texts, blocks) > _SURE
    if is_doubtful or is_missed:
        return min(p, _p_by_shuffling(points, texts, blocks))
    return p


def _centred(points: FloatArray, blocks: Keys) -> FloatArray:
    """Each point less the mean of its block."""
    return points - (sums_by(blocks.codes, points) / blocks.sizes()[:, None])[blocks.codes]


def _z_of_pairs(points: FloatArray, groups: Keys, blocks: Keys) -> float:
    """The summed products of two centred values in a group, over its SD under no relation."""
    centred = _centred(points, blocks)
    products = (sums_by(groups.codes, centred) ** 2).sum() - (centred**2).sum()
    moments, sizes = centred.T @ centred / len(points), groups.sizes()
    return float(products / np.sqrt(2 * np.sum(sizes * (sizes - 1)) * np.sum(moments**2) + 1e-30))


def _p_by_shuffling(points: FloatArray, groups: Keys, blocks: Keys) -> float:
    """What `p_of_offsets` approximates, from actual shuffles within the blocks."""
    order = np.argsort(blocks.codes, kind="stable")
    centred = _centred(points, blocks)
    centred, block, group = centred[order], blocks.codes[order], groups.codes[order]
    sizes = groups.sizes()[:, None]

    def between(rows: FloatArray) -> float:
        return float((sums_by(group, rows) ** 2 / sizes).sum())

    rng, observed = generator(0, "agreement"), between(centred) * (1 - 1e-9)
    shuffles = (np.argsort(block + rng.random(len(block))) for _ in range(_SHUFFLES))
    as_large = sum(between(centred[rows]) >= observed for rows in shuffles)
    return (1 + as_large) / (1 + _SHUFFLES)


def p_of_offsets(values: FloatArray, groups: Keys, blocks: Keys) -> float:
    """The p-value of some groups' values lying higher than others' in the same blocks.

    Each group's sum of centred values is set against its variance under shuffles within the
    blocks. Where every block holds every group, this is Friedman's test on the values, or
    Cochran's Q. Elsewhere it is conservative. 0.5 if nothing varies within a block.

    `values` may be a scale's `vectors`. Their columns then count as Satterthwaite's effective
    number of dimensions.
    """
    points, sizes = values.reshape(len(values), -1), blocks.sizes()
    centred = _centred(points, blocks)
    spreads = (blocks.sums((centred**2).sum(axis=1)) / sizes)[blocks.codes]
    variances = groups.sums(spreads)
    varies = variances > 1e-20 * np.ptp(values) ** 2
    if not varies.any() or not np.ptp(values):
        return 0.5
    # A block's centred values add up to 0, which ties its groups together and costs freedom.
    free = 1 - np.average(1 / sizes[blocks.codes], weights=spreads)
    moments = centred.T @ centred
    free *= np.trace(moments) ** 2 / (moments**2).sum()
    squares = (sums_by(groups.codes, centred) ** 2).sum(axis=1)[varies] / variances[varies]
    return float(chdtrc(free * varies.sum(), free * squares.sum()))
