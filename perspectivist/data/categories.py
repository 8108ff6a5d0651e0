"""Ratings without an order."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.scale import Scale, most_probable

MOST_CATEGORIES = 200


@dataclass(frozen=True, eq=False)
class Categories(Scale):
    """Unordered labels. A rating is the position of its word, from 0.

    A prediction is a row of probabilities, and its loss is half the Brier score. Two categories
    behave as the scale 0:1, on which a prediction is the probability of the second.
    """

    kind = "categories"

    @classmethod
    def of(cls, names: Iterable[str]) -> Categories:
        """Number two or more distinct words in the order given."""
        words = tuple((float(code), name) for code, name in enumerate(names))
        return cls(0, len(words) - 1, words)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Categories) and self.words == other.words

    def __hash__(self) -> int:
        return hash(self.words)

    @property
    def names(self) -> list[str]:
        """The words, in the order of their codes."""
        return [word for _, word in self.words]

    @property
    def identity(self) -> dict[str, Any]:
        return {"kind": self.kind, "names": self.names}

    @property
    def has_order(self) -> bool:
        return len(self.words) == 2

    def levels(self, values: FloatArray) -> FloatArray:
        return np.arange(len(self.words), dtype=np.float64)

    def one_hot(self, values: FloatArray) -> BoolArray:
        """A row for each rating and a column for each category."""
        return np.equal.outer(values, self.levels(values))

    def vectors(self, values: FloatArray) -> FloatArray:
        return super().vectors(values) if self.has_order else self.one_hot(values) * 0.5**0.5

    def best_guess(self, shares: FloatArray, levels: FloatArray) -> FloatArray:
        """The most probable category of each row; the first of several."""
        return most_probable(shares, levels)

    def loss(self, ratings: FloatArray, predictions: FloatArray) -> FloatArray:
        """Half the Brier score of each row of probabilities. A lone category is right or wrong."""
        if predictions.ndim > ratings.ndim:
            halves: FloatArray = ((predictions - self.one_hot(ratings)) ** 2).sum(axis=-1) / 2
            return halves
        if self.has_order:
            return super().loss(ratings, predictions)
        return np.not_equal(ratings, predictions).astype(np.float64)

    def summed_distances(self, cells: pd.DataFrame) -> FloatArray:
        others = cells.groupby("text")["count"].transform("sum") - cells["count"]
        return others.to_numpy(np.float64)

    def by_first_use(self, values: FloatArray) -> tuple[Categories, IntArray]:
        """Number the categories as these ratings first use them, whatever they are called.

        Returns:
            The renumbered scale, and the new code of each old one.
        """
        order = pd.unique(np.r_[values, self.levels(values)]).astype(np.intp)
        return Categories.of(self.names[old] for old in order), np.argsort(order)

    def labels(self, values: FloatArray) -> pd.Categorical[str]:
        return pd.Categorical.from_codes(values.astype(np.intp), pd.Index(self.names))

    def show(self, value: float) -> str:
        return dict(self.words).get(value) or super().show(value)

    def __str__(self) -> str:
        return f"{len(self.words)} categories"
