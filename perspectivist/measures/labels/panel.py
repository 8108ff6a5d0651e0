"""What the whole panel would say of each text, had everyone rated it."""

from dataclasses import replace

import numpy as np
from scipy.special import betaincinv

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.collection import Collection, collection_of
from perspectivist.data.ratings import Ratings
from perspectivist.evaluation.scores import scored_levels
from perspectivist.measures.labels.absent import Absent, by_offsets, predict_absent
from perspectivist.measures.labels.estimates import Estimates, Obstacle, obstacle_to, votes_of
from perspectivist.models.offsets import unlinked_offsets

_FLAGGED_WEIGHT = 0.1
_MOST_PAIRS = 1_000_000
# Positions in a row stand for raters without number.
_COUNTLESS = 1000
# The share of the ratings' variance from which a gap between teams is worth a word.
_UNLINKED_SHARE = 0.05


def panel_estimates(
    ratings: Ratings, levels: FloatArray, is_flagged: BoolArray, seed: int
) -> Estimates:
    """Keep the given ratings, predict the others, and average them all.

    Args:
        ratings: One cleaned dataset.
        levels: What `levels_of` returns.
        is_flagged: The rows that are not learnt from, and count a tenth.
        seed: Equal seeds give equal estimates.
    """
    scale, texts, trusted = ratings.scale, ratings.texts, ~is_flagged
    absent, obstacle = _absent(ratings, trusted, levels, seed)
    weights = np.where(trusted, 1.0, _FLAGGED_WEIGHT)
    filled_in = absent.count if obstacle is None else np.zeros_like(absent.count)
    voices = texts.sums(weights) + filled_in
    mean = (texts.sums(weights * ratings.values) + filled_in * (absent.shares @ levels)) / voices
    shares = None
    if scored_levels(ratings) is not None:
        votes = votes_of(ratings, levels, weights) + filled_in[:, None] * absent.shares
        shares = votes / voices[:, None]

    present = texts.sums(trusted).astype(np.intp)
    bounds = scale.low + scale.width * _bounds(ratings, trusted, levels, absent, present)
    lower, upper = (texts.sums(trusted * ratings.values) + absent.count * bounds) / (
        present + absent.count
    )
    mean = scale.nearest(mean)
    return Estimates(shares, mean, np.minimum(lower, mean), np.maximum(upper, mean), obstacle)


def has_unlinked_teams(ratings: Ratings) -> bool:
    """Whether teams that share no texts, though their members do, rate clearly differently."""
    if obstacle_to(ratings) is not None:
        return False
    variance = ratings.scale.vectors(ratings.values).var(axis=0).sum()
    return bool(unlinked_offsets(ratings).var(axis=0).sum() > _UNLINKED_SHARE * variance)


def _absent(
    ratings: Ratings, trusted: BoolArray, levels: FloatArray, seed: int
) -> tuple[Absent, Obstacle | None]:
    """The absent ratings, and any reason why they may serve only for the interval."""
    train, texts = ratings.take(trusted), ratings.texts.count
    obstacle = obstacle_to(train)
    if obstacle == Obstacle.POSITIONS:
        absent = by_offsets(ratings, trusted, levels, _MOST_PAIRS)
        return replace(absent, count=absent.count + _COUNTLESS), obstacle
    if len(train) == texts * train.annotators.count > texts:
        evenly = np.full((texts, len(levels)), 1 / len(levels))
        return Absent(np.zeros(texts, np.intp), evenly, np.ones(texts)), None
    if obstacle is not None:
        return by_offsets(ratings, trusted, levels, _MOST_PAIRS), obstacle
    return predict_absent(ratings, trusted, levels, seed, _MOST_PAIRS), None


def _bounds(
    ratings: Ratings, trusted: BoolArray, levels: FloatArray, absent: Absent, present: IntArray
) -> FloatArray:
    """The 90% bounds of the absent annotators' mean rating, on a scale of width 1.

    What is unknown about a text moves all its ratings together. By the normal model that is
    1 / (n + k + 1) of one rating's variance, where n ratings are known and k is the variance of a
    rater's noise over that of the texts. A beta distribution keeps the bounds on the scale.

    Where no shared texts link two teams, their gap may lie in their texts or in their standards.
    The bounds hold either way.
    """
    scale = ratings.scale
    if not scale.has_order or not absent.count.any():
        return np.zeros((2, len(present)))
    mean = ((absent.shares @ levels - scale.low) / scale.width).clip(1e-6, 1 - 1e-6)
    shared = absent.variance / (present + 2)
    # Otherwise k cannot be estimated, and stays at 1.
    if collection_of(ratings.take(trusted)) in (Collection.ORDINARY, Collection.ESCALATED):
        for _ in range(20):
            noise_ratio = np.mean(absent.variance - shared) / (mean.var() + shared.mean())
            shared = absent.variance / (present + noise_ratio + 1)
    variance = shared + (absent.variance - shared) / absent.count.clip(1)
    size = (mean * (1 - mean) / variance - 1).clip(1e-3, 1e6)
    lower, upper = betaincinv(mean * size, (1 - mean) * size, np.array([[0.05], [0.95]]))
    unlinked = unlinked_offsets(ratings)[:, 0]
    bounds: FloatArray = np.array([lower - unlinked.clip(min=0), upper - unlinked.clip(max=0)])
    if scored_levels(ratings) is not None:
        # A mean of whole ratings takes only some values, and is often at the very end of the scale.
        steps = absent.count.clip(1) * (len(levels) - 1)
        bounds = np.round(bounds * steps) / steps
    return bounds.clip(0, 1)
