"""What the whole panel would say of each text, had everyone rated it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from perspectivist.algorithms.chorus.algorithm import Chorus, ChorusConfig
from perspectivist.algorithms.protocol import Context
from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.levels import on_levels
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.evaluation.fitting import one_order_of_sums
from perspectivist.evaluation.scores import scored_levels
from perspectivist.seeds import generator

_FEWEST_ASKED = 20
_FEWEST_SHARED = 20
_POINTS_IF_CONTINUOUS = 51
_SHARES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Absent:
    """The predicted ratings of the annotators who did not rate each text.

    Attributes:
        count: How many they are.
        shares: Their mean probability of each level, a row for each text.
        variance: The mean variance of one's rating, on a scale of width 1.
    """

    count: IntArray
    shares: FloatArray
    variance: FloatArray


def levels_of(ratings: Ratings) -> FloatArray:
    """The points of the scale or, if it is continuous, evenly spaced ones that stand for it."""
    scale, levels = ratings.scale, scored_levels(ratings)
    return np.linspace(scale.low, scale.high, _POINTS_IF_CONTINUOUS) if levels is None else levels


def predict_absent(
    ratings: Ratings, known: BoolArray, levels: FloatArray, seed: int, most_pairs: int
) -> Absent:
    """Fit `chorus` on the known rows, and ask about their annotators and all the texts.

    Past `most_pairs`, annotators who spread evenly from the lowest rater to the highest stand for
    all.
    """
    train, model = ratings.take(known), Chorus(ChorusConfig())
    texts, places = ratings.texts.count, (levels - ratings.scale.low) / ratings.scale.width
    people = _representatives(train, max(most_pairs // texts, _FEWEST_ASKED))
    rated = ratings.pairs.codes()[known]
    codes = ratings.annotators.names.get_indexer(people)
    row_of = np.unique(ratings.texts.codes, return_index=True)[1]
    shares, variance = np.zeros((texts, len(levels))), np.zeros(texts)
    with one_order_of_sums():
        model.fit(train, Context(generator(seed, "algorithm", model.slug)))
        batches = 1 + texts * len(people) * len(levels) // _SHARES_AT_ONCE
        for some in np.array_split(np.arange(texts), min(batches, texts)):
            offered = model.distribution(_crossed(ratings.pairs.take(row_of[some]), people))
            each = on_levels(offered, levels).reshape(len(some), len(people), -1)
            pairs = some[:, None] * ratings.annotators.count + codes
            # Where all of them rated a text, they stand for the absent themselves.
            weights = 1e-9 + (rated[rated.searchsorted(pairs).clip(max=len(rated) - 1)] != pairs)
            weights /= weights.sum(axis=1, keepdims=True)
            shares[some] = np.einsum("tp,tpl->tl", weights, each)
            variance[some] = (weights * (each @ places**2 - (each @ places) ** 2)).sum(axis=1)
    present = np.bincount(ratings.texts.codes[known], minlength=texts)
    return Absent(train.annotators.count - present, shares, variance.clip(1e-12))


def mean_bounds(absent: Absent, mean: FloatArray, present: IntArray) -> FloatArray:
    """The 90% bounds of the absent annotators' mean rating, on a scale of width 1.

    What is unknown about a text moves all its ratings together. By the normal model that is
    1 / (n + k + 1) of one rating's variance, where n ratings are known and k is the variance of a
    rater's noise over that of the texts. A beta distribution keeps the bounds on the scale.
    """
    shared = absent.variance / (present + 2)
    # Without texts that were rated twice, k cannot be estimated, and stays at 1.
    for _ in range(20 if np.count_nonzero(present > 1) >= _FEWEST_SHARED else 0):
        noise_ratio = np.mean(absent.variance - shared) / (mean.var() + shared.mean())
        shared = absent.variance / (present + noise_ratio + 1)
    variance = shared + (absent.variance - shared) / absent.count.clip(1)
    mean = mean.clip(1e-6, 1 - 1e-6)
    size = (mean * (1 - mean) / variance - 1).clip(1e-3, 1e6)
    lower, upper = betaincinv(mean * size, (1 - mean) * size, np.array([[0.05], [0.95]]))
    return np.array([np.minimum(lower, mean), np.maximum(upper, mean)])


def _representatives(train: Ratings, most: int) -> "pd.Index[str]":
    people, texts = train.annotators, train.texts
    if people.count <= most:
        return people.names
    # Without an order, the first category stands for the direction of a leaning.
    values = train.values if train.scale.has_order else 1.0 * (train.values == 0)
    gaps = values - (texts.sums(values) / texts.sizes())[texts.codes]
    order = np.argsort((people.sums(gaps) / (people.sizes() + 1)).round(9), kind="stable")
    return people.names[np.sort(order[((np.arange(most) + 0.5) * people.count / most).astype(int)])]


def _crossed(texts: Pairs, people: "pd.Index[str]") -> Pairs:
    rows = np.repeat(np.arange(len(texts)), len(people))
    return replace(texts.take(rows), annotators=Keys(people, np.arange(len(rows)) % len(people)))
