"""The scale of a dataset's ratings: its valid values, its loss and its distance."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

from perspectivist.errors import InputError, quote
from perspectivist.registry import SCALES

if TYPE_CHECKING:
    import pandas as pd

    from perspectivist.arrays import BoolArray, FloatArray

Words = tuple[tuple[float, str], ...]


def most_probable(shares: FloatArray, levels: FloatArray) -> FloatArray:
    """The level with the largest share in each row; the first of several."""
    modes: FloatArray = levels[(shares >= shares.max(axis=1)[:, None] - 1e-14).argmax(axis=1)]
    return modes


@dataclass(frozen=True)
class Scale:
    """Ordered ratings between a lowest and a highest value.

    Another kind of scale subclasses this one, and is listed in `registry.SCALES` under its `kind`.

    Attributes:
        words: The values that the annotators knew by a word, ascending, each with its word.
    """

    kind: ClassVar[str] = "ordered"

    low: float
    high: float
    words: Words = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        if not (math.isfinite(self.low) and math.isfinite(self.high) and self.low < self.high):
            raise InputError(
                f"The scale {self} has no width. Give the lowest rating, then the highest: "
                "--scale 1:5."
            )
        # 1 and 1.0 must give one trial id.
        object.__setattr__(self, "low", float(self.low))
        object.__setattr__(self, "high", float(self.high))

    @staticmethod
    def of_kind(kind: str, low: float, high: float, words: Words = ()) -> Scale:
        """Build a scale of a registered kind."""
        scale: Scale = resolve_name(SCALES[kind])(low, high, words)
        return scale

    @staticmethod
    def parse(text: str) -> Scale:
        """Read a scale written as `1:5` or, for a kind other than ordered, as `KIND:1:5`."""
        kind, _, rest = text.partition(":")
        kind, bounds = (kind, rest) if kind in SCALES else (Scale.kind, text)
        try:
            low, high = map(float, bounds.split(":"))
        except ValueError:
            raise InputError(
                f"{quote(text)} is not a scale. Write the lowest and the highest rating with a "
                "colon between them: --scale 1:5."
            ) from None
        return Scale.of_kind(kind, low, high)

    @property
    def width(self) -> float:
        """The highest rating minus the lowest."""
        return self.high - self.low

    @property
    def identity(self) -> dict[str, Any]:
        """The scale's part in a trial's id."""
        kind = {} if self.kind == Scale.kind else {"kind": self.kind}
        return {"low": self.low, "high": self.high, **kind}

    @property
    def has_order(self) -> bool:
        """Whether a mean of ratings, or a difference between two, means anything."""
        return True

    def levels(self, values: FloatArray) -> FloatArray | None:
        """The points of the scale that these ratings were given on; None if it is continuous."""
        from perspectivist.data.levels import points_of

        return points_of(values, self.low, self.high)

    def vectors(self, values: FloatArray) -> FloatArray:
        """A row for each rating, such that the loss is the squared distance between two rows.

        A mean of rows is a prediction, so statistics on them hold for every kind of scale.
        """
        return ((values - self.low) / self.width)[:, None]

    def best_guess(self, shares: FloatArray, levels: FloatArray) -> FloatArray:
        """The label of each row of probabilities: its median, the best under absolute distance."""
        medians: FloatArray = levels[(shares.cumsum(axis=1) >= 0.5 - 1e-14).argmax(axis=1)]
        return medians

    def mirrored(self, values: FloatArray) -> FloatArray:
        """Each value as far from the other end: a preference with its sides exchanged."""
        return self.low + self.high - values

    def holds(self, values: FloatArray) -> BoolArray:
        """Whether each value lies on the scale."""
        return (self.low <= values) & (values <= self.high)

    def nearest(self, predictions: FloatArray) -> FloatArray:
        """Move each prediction that is off the scale to the nearest value on it."""
        return predictions.clip(self.low, self.high)

    def loss(self, ratings: FloatArray, predictions: FloatArray) -> FloatArray:
        """The error of each prediction, from 0 to 1. Its mean is the NMSE of every table."""
        return ((predictions - ratings) / self.width) ** 2

    def summed_distances(self, cells: pd.DataFrame) -> FloatArray:
        """Sum each cell's distances, from 0 to 1, to all the ratings of its text.

        Args:
            cells: Each distinct `text` and `value`, ascending, with its `count` of ratings.
        """
        place = (cells["value"] - self.low) / self.width
        # Running sums tell the ratings below from those above, without comparing every pair.
        by_text = cells[["count"]].assign(sum=cells["count"] * place).groupby(cells["text"])
        net = 2 * by_text.cumsum() - by_text.transform("sum")
        distances: FloatArray = (place * net["count"] - net["sum"]).to_numpy()
        return distances

    def show(self, value: float) -> str:
        """Write a value as people read it."""
        return f"{value:g}"

    def with_word(self, value: float) -> str:
        """A rating with the word that the annotators knew it by, as in `5 (very)`."""
        shown, word = self.show(value), self.word(value)
        if word == shown:
            return shown
        return f"{shown} ({word})"

    def word(self, value: float) -> str:
        """The word that the annotators knew a value by, or else the value."""
        return dict(self.words).get(value) or self.show(value)

    def labels(self, values: FloatArray) -> pd.Categorical[str] | None:
        """The column `label` that is written beside ratings which are only codes."""
        return None

    def __str__(self) -> str:
        return f"{self.show(self.low)}:{self.show(self.high)}"
