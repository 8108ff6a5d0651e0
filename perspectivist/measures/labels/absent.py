"""What the annotators who did not rate a text would have said of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.algorithms.chorus.algorithm import Chorus, ChorusConfig
from perspectivist.algorithms.chorus.fallback import Fallback
from perspectivist.algorithms.protocol import Context
from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.as_written import are_three_words
from perspectivist.data.collection import Collection, collection_of
from perspectivist.data.keys import Keys
from perspectivist.data.levels import on_levels
from perspectivist.data.preferences import Preferences
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.evaluation.fitting import limit_blas_threads
from perspectivist.evaluation.scores import scored_levels
from perspectivist.models.offsets import Offsets
from perspectivist.models.thresholds import Thresholds
from perspectivist.stats.seeds import generator

_FEWEST_ASKED = 20
_POINTS_IF_CONTINUOUS = 51
_SHARES_AT_ONCE = 2_000_000
# The trial of chorus holds out a rating of some texts: at most this share of the ratings.
_HELD_OUT = 0.2
_FEWEST_HELD_OUT, _MOST_TRIED_ON, _MOST_PAIRS_IN_TRIAL = 40, 40_000, 60_000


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

    def toward(self, other: Self, weight: float) -> Self:
        """The mixture of two predictions, with this weight on the other."""
        return replace(
            self,
            shares=self.shares + weight * (other.shares - self.shares),
            variance=self.variance + weight * (other.variance - self.variance),
        )


def levels_of(ratings: Ratings) -> FloatArray:
    """The points of the scale or, if it is continuous, evenly spaced ones that stand for it."""
    scale, levels = ratings.scale, scored_levels(ratings)
    return np.linspace(scale.low, scale.high, _POINTS_IF_CONTINUOUS) if levels is None else levels


def is_graded(ratings: Ratings) -> bool:
    """Whether the scale is one on which a panel's label is its median."""
    scale, levels = ratings.scale, levels_of(ratings)
    if len(levels) == 3 and are_three_words(ratings.as_written.spellings):
        return False
    return scale.has_order and len(levels) > 2 and not isinstance(scale, Preferences)


def predict_absent(
    ratings: Ratings, known: BoolArray, levels: FloatArray, seed: int, most_pairs: int
) -> Absent:
    """Predict by offsets, and move toward `chorus` as far as held-out ratings show that it helps.

    Args:
        ratings: One cleaned dataset. The result has a row for each of its texts.
        known: The rows to learn from. Their annotators are the panel.
        levels: What `levels_of` returns.
        seed: Decides what is held out, and the fits.
        most_pairs: Past this, annotators from the lowest rater to the highest stand for all.
    """
    absent = by_offsets(ratings, known, levels, most_pairs)
    weight = _earned_weight(ratings.take(known), levels, seed)
    if weight == 0:
        return absent
    return absent.toward(by_chorus(ratings, known, levels, seed, most_pairs), weight)


def by_offsets(ratings: Ratings, known: BoolArray, levels: FloatArray, most_pairs: int) -> Absent:
    """Predict by the model of `Offsets`. The arguments are those of `predict_absent`."""
    train = ratings.take(known)
    model, thresholds = Fallback.of(train), Thresholds.of(train) if train.scale.has_order else None

    def distribution(pairs: Pairs) -> pd.DataFrame:
        text = pairs.texts.positions_in(train.texts.names)
        annotator = pairs.annotators.positions_in(train.annotators.names)
        columns = levels if thresholds is None else thresholds.values
        return pd.DataFrame(model.shares(text, annotator, thresholds), columns=columns)

    return _averaged(ratings, known, levels, most_pairs, distribution)


def by_chorus(
    ratings: Ratings, known: BoolArray, levels: FloatArray, seed: int, most_pairs: int
) -> Absent:
    """Predict by `chorus`. The arguments are those of `predict_absent`."""
    model = Chorus(ChorusConfig())
    with limit_blas_threads():
        model.fit(ratings.take(known), Context(generator(seed, "algorithm", model.slug)))
        return _averaged(ratings, known, levels, most_pairs, model.distribution)


def weight_of_chorus(
    ratings: Ratings, known: BoolArray, levels: FloatArray, plain: Absent, chorus: Absent
) -> float:
    """The least-squares weight on `chorus` for the rows that are not known, from 0 to 1.

    Each of those ratings is first rid of its rater's offset, as shared texts show it. So a label
    gains nothing by taking a team's texts for its leaning.
    """
    train, hidden, scale = ratings.take(known), ratings.take(~known), ratings.scale
    offsets = Offsets.fit(train).offsets
    # A rater without a known rating has the last row: no offset.
    offsets = np.r_[offsets, np.zeros_like(offsets[:1])]
    text = ratings.texts.codes[~known]
    aims = (
        scale.vectors(hidden.values)
        - offsets[hidden.annotators.positions_in(train.annotators.names)]
    )
    base = (plain.shares @ scale.vectors(levels))[text]
    moves = (chorus.shares @ scale.vectors(levels))[text] - base
    return float(np.clip(np.sum(moves * (aims - base)) / (np.sum(moves**2) + 1e-12), 0, 1))


def _earned_weight(ratings: Ratings, levels: FloatArray, seed: int) -> float:
    """Hold some ratings out, fit both models on the rest, and weigh them."""
    if collection_of(ratings) != Collection.ORDINARY:
        return 0.0
    rng = generator(seed, "held out")
    share = _MOST_TRIED_ON / len(ratings)
    ratings = ratings.take((rng.random(ratings.texts.count) < share)[ratings.texts.codes])
    texts = ratings.texts
    is_spare = (texts.ranks(rng.random(len(ratings))) == 0) & (texts.sizes() > 1)[texts.codes]
    # Half of the overlap stays, for the models to learn from.
    count = int(min(_HELD_OUT * len(ratings), (len(ratings) - texts.count) / 2))
    held_out = rng.permutation(np.flatnonzero(is_spare))[:count]
    if len(held_out) < _FEWEST_HELD_OUT:
        return 0.0
    known = ~np.isin(np.arange(len(ratings)), held_out)
    plain = by_offsets(ratings, known, levels, _MOST_PAIRS_IN_TRIAL)
    chorus = by_chorus(ratings, known, levels, seed, _MOST_PAIRS_IN_TRIAL)
    return weight_of_chorus(ratings, known, levels, plain, chorus)


def _averaged(
    ratings: Ratings,
    known: BoolArray,
    levels: FloatArray,
    most_pairs: int,
    distribution: Callable[[Pairs], pd.DataFrame],
) -> Absent:
    """Average a model's distributions over the absent annotators of each text."""
    train = ratings.take(known)
    texts, places = ratings.texts.count, (levels - ratings.scale.low) / ratings.scale.width
    people = representatives(train, max(most_pairs // texts, _FEWEST_ASKED))
    rated = ratings.pairs.codes()[known]
    codes = ratings.annotators.names.get_indexer(people)
    row_of = np.unique(ratings.texts.codes, return_index=True)[1]
    shares, variance = np.zeros((texts, len(levels))), np.zeros(texts)
    batches = 1 + texts * len(people) * len(levels) // _SHARES_AT_ONCE
    for some in np.array_split(np.arange(texts), min(batches, texts)):
        offered = distribution(crossed(ratings.pairs.take(row_of[some]), people))
        each = on_levels(offered, levels).reshape(len(some), len(people), -1)
        pairs = some[:, None] * ratings.annotators.count + codes
        # Where all of them rated a text, they stand for the absent themselves.
        weights = 1e-9 + (rated[rated.searchsorted(pairs).clip(max=len(rated) - 1)] != pairs)
        weights /= weights.sum(axis=1, keepdims=True)
        shares[some] = np.einsum("tp,tpl->tl", weights, each)
        variance[some] = (weights * (each @ places**2 - (each @ places) ** 2)).sum(axis=1)
    present = np.bincount(ratings.texts.codes[known], minlength=texts)
    return Absent(train.annotators.count - present, shares, variance.clip(1e-12))


def representatives(train: Ratings, most: int) -> "pd.Index[str]":
    """The annotators or, of too many, an even spread from the lowest rater to the highest."""
    people, texts = train.annotators, train.texts
    if people.count <= most:
        return people.names
    # Without an order, the first category stands for the direction of a leaning.
    values = train.values if train.scale.has_order else 1.0 * (train.values == 0)
    gaps = values - (texts.sums(values) / texts.sizes())[texts.codes]
    order = np.argsort((people.sums(gaps) / (people.sizes() + 1)).round(9), kind="stable")
    return people.names[np.sort(order[((np.arange(most) + 0.5) * people.count / most).astype(int)])]


def crossed(texts: Pairs, people: "pd.Index[str]") -> Pairs:
    """Each row's text with each of these annotators."""
    rows = np.repeat(np.arange(len(texts)), len(people))
    return replace(texts.take(rows), annotators=Keys(people, np.arange(len(rows)) % len(people)))
