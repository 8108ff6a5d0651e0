"""The three baselines that predict a mean, or the frequencies, of the training ratings."""

from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.state import Arrays
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Pairs, Ratings


class _Mean:
    """The ratings of the pair's group. The last group, that of an unseen name, holds them all."""

    family: ClassVar[str] = "mean"
    takes_categories: ClassVar[bool] = True
    _column: ClassVar[str | None] = None

    def fit(self, train: Ratings, context: Context) -> None:
        level, self._levels = pd.factorize(train.values, sort=True)
        self._means = train.values.mean(keepdims=True)
        self._counts = sparse.csr_array([np.bincount(level)])
        if self._column:
            groups: Keys = getattr(train, self._column)
            self._names = groups.names
            self._means = np.r_[groups.sums(train.values) / groups.sizes(), self._means]
            counts = sparse.csr_array((np.ones(len(train)), (groups.codes, level)))
            self._counts = sparse.vstack([counts, self._counts], format="csr")

    def predict(self, pairs: Pairs) -> FloatArray:
        means: FloatArray = self._means[self._groups(pairs)]
        return means

    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        counts = self._counts[self._groups(pairs)].toarray()
        return pd.DataFrame(counts / counts.sum(axis=1, keepdims=True), columns=self._levels)

    def to_arrays(self) -> dict[str, ArrayLike]:
        counts = self._counts.tocoo()
        return {
            "levels": self._levels,
            "means": self._means,
            "counts": counts.data,
            "cells": np.array(counts.coords),
            "names": self._names if self._column else [],
        }

    def load_arrays(self, arrays: Arrays) -> None:
        self._levels, self._means = arrays["levels"], arrays["means"]
        groups, levels = arrays["cells"]
        self._counts = sparse.csr_array((arrays["counts"], (groups, levels)))
        self._names = pd.Index(arrays["names"], dtype="str")

    def _groups(self, pairs: Pairs) -> IntArray:
        if not self._column:
            return np.zeros(len(pairs), np.intp)
        groups: Keys = getattr(pairs, self._column)
        return groups.positions_in(self._names)


class GlobalMean(_Mean):
    """The mean of all training ratings."""

    slug: ClassVar[str] = "global-mean"


class ExampleMean(_Mean):
    """The text's mean rating; the global mean for an unseen text."""

    slug: ClassVar[str] = "example-mean"
    _column = "texts"


class UserMean(_Mean):
    """The annotator's mean rating; the global mean for an unseen annotator."""

    slug: ClassVar[str] = "user-mean"
    _column = "annotators"
