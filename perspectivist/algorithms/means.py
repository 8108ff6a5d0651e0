"""The three baselines that predict a mean of the training ratings."""

from typing import ClassVar

import numpy as np

from perspectivist.algorithms.protocol import Context
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.keys import UNSEEN, Keys
from perspectivist.data.ratings import Pairs, Ratings


class _Mean:
    family: ClassVar[str] = "mean"


class GlobalMean(_Mean):
    """The mean of all training ratings."""

    slug: ClassVar[str] = "global-mean"

    def fit(self, train: Ratings, context: Context) -> None:
        self._mean = train.values.mean()

    def predict(self, pairs: Pairs) -> FloatArray:
        return np.full(len(pairs), self._mean)


class _GroupMean(_Mean):
    _column: ClassVar[str]

    def fit(self, train: Ratings, context: Context) -> None:
        groups: Keys = getattr(train, self._column)
        self._names = groups.names
        self._means = groups.sums(train.values) / groups.sizes()
        self._global_mean = train.values.mean()

    def predict(self, pairs: Pairs) -> FloatArray:
        positions: IntArray = getattr(pairs, self._column).positions_in(self._names)
        return np.where(positions == UNSEEN, self._global_mean, self._means[positions])


class ExampleMean(_GroupMean):
    """The text's mean rating; the global mean for an unseen text."""

    slug: ClassVar[str] = "example-mean"
    _column = "texts"


class UserMean(_GroupMean):
    """The annotator's mean rating; the global mean for an unseen annotator."""

    slug: ClassVar[str] = "user-mean"
    _column = "annotators"
