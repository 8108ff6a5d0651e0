"""Recognising features that are the humans' own ratings. With one, a test would be no test."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings
from perspectivist.readers.cells import folded
from perspectivist.stats.grouping import cross_counts

# A feature that is at least this like the ratings is named, and one that equals them is left out.
SUSPECT = 0.97

# A good judge may be perfect on fewer texts than this, those with the usual answer aside.
_FEWEST_TELLING = 15
_NEARLY_ALL = 0.9
_MOST_LEVELS, _MOST_TEXTS = 30, 20_000
_ROUNDING, _NEARLY_PROPORTIONAL = 0.051, 0.99


class Leaks:
    """Compares features with each annotator's ratings, and with what sums up a text's."""

    def __init__(self, ratings: Ratings) -> None:
        step = 1 + ratings.texts.count // _MOST_TEXTS
        self._ratings = ratings = ratings.take(ratings.texts.codes % step == 0)
        texts = ratings.texts
        rows = pd.DataFrame({"text": texts.codes, "value": ratings.values})
        votes = rows.groupby(["text", "value"])["text"].transform("size")
        self._is_commonest = (votes == votes.groupby(rows["text"]).transform("max")).to_numpy()
        self._is_unusual = ratings.values != rows["value"].mode().iloc[0]
        spelt = (*ratings.scale.words, *ratings.as_written.spellings)
        words = folded(pd.Series([word for _, word in spelt], dtype="str"))
        self._by_word = dict(zip(words, (value for value, _ in spelt), strict=True))

        levels, level = np.unique(ratings.values, return_inverse=True)
        self._levels, self._middles, summaries = len(levels), [], []
        if ratings.scale.has_order:
            by_text = rows.groupby("text")["value"]
            self._middles = [by_text.mean().to_numpy(), by_text.median().to_numpy()]
            summaries += [*self._middles, by_text.sum().to_numpy()]
        if len(levels) <= _MOST_LEVELS:
            counts = cross_counts(texts.codes, level, (texts.count, len(levels))).T
            summaries += [*counts, *(counts / texts.sizes())]
        self._summaries = np.reshape(summaries, (-1, texts.count))

    def has_their_answers(self, feature: "pd.Series[Any]") -> bool:
        """Whether nearly all of a feature's values are answers that the humans give."""
        values = feature.dropna()
        if not pd.api.types.is_numeric_dtype(values):
            values = values.map(self._by_word)
        return bool(values.isin(np.unique(self._ratings.values)).mean() >= _NEARLY_ALL)

    def likeness(self, feature: "pd.Series[Any]") -> float:
        """1 if a feature repeats the ratings wherever both are known, and less the less it does."""
        feature = feature.reindex(self._ratings.texts.names)
        if pd.api.types.is_numeric_dtype(feature):
            values = feature.to_numpy(np.float64)
            found = [*self._shares(values), self._correlation(values)]
        else:
            # A word that is no rating is a difference, and not a gap.
            values = feature.map(self._by_word).astype(np.float64).fillna(np.inf).to_numpy()
            found = [*self._shares(np.where(feature.isna(), np.nan, values))]
        if 1 < feature.nunique() <= min(self._levels, _MOST_LEVELS):
            found += self._shares(self._recoded(feature))
        return max(found, default=0.0)

    def _recoded(self, feature: "pd.Series[Any]") -> FloatArray:
        """Each of a feature's few values as the rating that it goes with most."""
        ratings, codes = self._ratings, pd.factorize(feature)[0] + 1
        levels, level = np.unique(ratings.values, return_inverse=True)
        shape, weights = (codes.max() + 1, len(levels)), self._is_commonest.astype(np.float64)
        counts = cross_counts(codes[ratings.texts.codes], level, shape, weights)
        return np.where(codes > 0, levels[counts.argmax(axis=1)][codes], np.nan)

    def _shares(self, values: FloatArray) -> Iterator[float]:
        """1 − differences / unusual answers, for each comparison that has enough of those.

        Plain agreement would be high for any feature, where nearly all the answers are one.
        """
        ratings, texts = self._ratings, self._ratings.texts
        is_known, is_same = ~np.isnan(values), values[texts.codes] == ratings.values
        people, compared = ratings.annotators, is_known[texts.codes]
        unusual = people.sums(compared & self._is_unusual)
        can_tell = unusual >= _FEWEST_TELLING
        # One of many annotators may equal a good judge on their few texts by chance.
        can_tell &= people.sums(compared) > is_known.sum() / 2
        yield from 1 - people.sums(compared & ~is_same)[can_tell] / unusual[can_tell]
        if compared.sum() >= _FEWEST_TELLING and unusual.any() and is_same[compared].all():
            yield SUSPECT
        telling = np.sum(is_known & (texts.sums(self._is_unusual) > texts.sizes() / 2))
        if telling >= _FEWEST_TELLING:
            rounding = min(_ROUNDING, ratings.scale.width / 100)
            alike = [np.abs(values - middle) <= rounding for middle in self._middles]
            alike.append(texts.sums(is_same & self._is_commonest) > 0)
            yield from (float(1 - np.sum(is_known & ~each) / telling) for each in alike)

    def _correlation(self, values: FloatArray) -> float:
        """The highest with a mean, a sum or an answer's share, which may be in other units."""
        is_known = ~np.isnan(values)
        own = values[is_known]
        if len(own) < _FEWEST_TELLING or np.sum(own != np.median(own)) < _FEWEST_TELLING:
            return 0.0
        own, others = own - own.mean(), self._summaries[:, is_known]
        others = others - others.mean(axis=1, keepdims=True)
        sizes = np.linalg.norm(others, axis=1) * np.linalg.norm(own)
        highest = round(float(np.max(np.abs(others @ own) / sizes.clip(1e-300), initial=0)), 4)
        return highest if highest >= _NEARLY_PROPORTIONAL else 0.0
