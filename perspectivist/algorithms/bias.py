"""The additive model: a global mean, an offset per text and an offset per annotator."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, PositiveFloat

from perspectivist.algorithms.protocol import NO_VALIDATION, Context, Cost, Size
from perspectivist.algorithms.state import Arrays
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.levels import between_neighbours
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.models.additive import AdditiveFit
from perspectivist.records import Record

Strengths = Annotated[tuple[PositiveFloat | Literal["estimated"], ...], Field(min_length=1)]

_GRID = (2.0, 0.25, 0.5, 1.0, 4.0, 8.0, 16.0, 64.0, 1024.0)
_ESTIMATING_STEPS = 25
_SECONDS_PER_RATING_AND_FIT = 1e-7


class BiasConfig(Record):
    """Ridge strengths to try. A strength of s counts as s extra ratings with no offset.

    `estimated` stands for the noise's variance over the offsets'. Unlike validation, that also
    suits annotators who have far fewer ratings than the others.
    """

    text_strengths: Strengths = _GRID
    annotator_strengths: Strengths = _GRID


class Bias:
    """Global mean + text offset + annotator offset, both shrunk toward zero.

    The two strengths are chosen on a validation set (the first pair wins ties), and the offsets
    are then refitted on all training ratings. An unseen text or annotator has no offset.
    Predictions stay within the range of the training ratings. Each unordered category has
    offsets of its own, which move its probability.
    """

    slug: ClassVar[str] = "bias"
    takes_categories: ClassVar[bool] = True
    Config: ClassVar[type[Record]] = BiasConfig

    def __init__(self, config: BiasConfig) -> None:
        self._grid = list(product(config.text_strengths, config.annotator_strengths))

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=_SECONDS_PER_RATING_AND_FIT * size.ratings * len(self._grid))

    def fit(self, train: Ratings, context: Context) -> None:
        text_strength, annotator_strength = self._choose_strengths(train, context)
        context.details.update(text_strength=text_strength, annotator_strength=annotator_strength)
        self._offsets = _OffsetFit(train).solved(text_strength, annotator_strength)
        self._has_order, levels = train.scale.has_order, train.scale.levels(train.values)
        self._levels = np.array([train.scale.low, train.scale.high]) if levels is None else levels

    def predict(self, pairs: Pairs) -> FloatArray:
        return self._offsets.predict(*self._offsets.locate(pairs))[:, 0]

    def predict_blind(self, pairs: Pairs) -> FloatArray:
        return self._blind(pairs)[:, 0]

    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        predicted = self._offsets.predict(*self._offsets.locate(pairs))
        if self._has_order:
            return between_neighbours(predicted[:, 0], self._levels)
        return pd.DataFrame(predicted)

    def distribution_blind(self, pairs: Pairs) -> pd.DataFrame:
        return pd.DataFrame(self._blind(pairs))

    def to_arrays(self) -> dict[str, ArrayLike]:
        return vars(self._offsets) | {"has_order": self._has_order, "levels": self._levels}

    def load_arrays(self, arrays: Arrays) -> None:
        self._has_order, self._levels = bool(arrays["has_order"]), arrays["levels"]
        self._offsets = _Offsets(
            pd.Index(arrays["text_names"], dtype="str"),
            pd.Index(arrays["annotator_names"], dtype="str"),
            *(arrays[name] for name in ("mean", "text", "annotator", "bounds")),
        )

    def _blind(self, pairs: Pairs) -> FloatArray:
        texts, _ = self._offsets.locate(pairs)
        return self._offsets.predict(texts, np.full_like(texts, UNSEEN))

    def _choose_strengths(self, train: Ratings, context: Context) -> tuple[float, float]:
        fitted, validation = context.validation(train)
        grid = self._in_numbers(train)
        if not len(validation):
            context.warnings.append(f"{NO_VALIDATION}: took the first strengths.")
            return grid[0]
        fit = _OffsetFit(fitted)
        positions = fit.offsets().locate(validation.pairs)
        errors, targets = [], _targets(validation)
        for strengths in grid:
            errors.append(np.mean((fit.solved(*strengths).predict(*positions) - targets) ** 2))
        context.details["validation_rmse"] = float(np.sqrt(min(errors)))
        return grid[int(np.argmin(errors))]

    def _in_numbers(self, train: Ratings) -> list[tuple[float, float]]:
        wanted = any(isinstance(each, str) for pair in self._grid for each in pair)
        text, annotator = _OffsetFit(train).estimated_strengths(train) if wanted else (0.0, 0.0)
        return [
            (text if isinstance(t, str) else t, annotator if isinstance(a, str) else a)
            for t, a in self._grid
        ]


def _targets(ratings: Ratings) -> FloatArray:
    """One column of ratings, or else a column of 0 and 1 for each category."""
    values = ratings.values[:, None]
    return values if ratings.scale.has_order else 1.0 * (values == ratings.scale.levels(values))


@dataclass(frozen=True, eq=False)
class _Offsets:
    """The terms of `AdditiveFit`, which predict pairs by their names, within `bounds`."""

    text_names: "pd.Index[str]"
    annotator_names: "pd.Index[str]"
    mean: FloatArray
    text: FloatArray
    annotator: FloatArray
    bounds: FloatArray

    def locate(self, pairs: Pairs) -> tuple[IntArray, IntArray]:
        texts = pairs.texts.positions_in(self.text_names)
        return texts, pairs.annotators.positions_in(self.annotator_names)

    def predict(self, texts: IntArray, annotators: IntArray) -> FloatArray:
        """A row of targets for each pair. Probabilities add up to 1."""
        text = np.where(texts[:, None] == UNSEEN, 0.0, self.text[texts])
        annotator = np.where(annotators[:, None] == UNSEEN, 0.0, self.annotator[annotators])
        rows: FloatArray = np.clip(self.mean + text + annotator, *self.bounds)
        return rows / rows.sum(axis=1, keepdims=True) if len(self.mean) > 1 else rows


class _OffsetFit(AdditiveFit):
    """The fit of a dataset's targets."""

    def __init__(self, ratings: Ratings) -> None:
        targets = _targets(ratings)
        super().__init__(ratings.texts, ratings.annotators, targets)
        self._names = ratings.texts.names, ratings.annotators.names
        self._bounds = np.array([targets.min(), targets.max()])

    def offsets(self) -> _Offsets:
        return _Offsets(*self._names, self.mean, self.text, self.annotator, self._bounds)

    def solved(self, text_strength: float, annotator_strength: float) -> _Offsets:
        self.solve(text_strength, annotator_strength)
        return self.offsets()

    def estimated_strengths(self, ratings: Ratings) -> tuple[float, float]:
        """Estimate both strengths from the fitted ratings, by MacKay's (1992) fixed point."""
        strengths, targets = np.full(2, 2.0), _targets(ratings)
        codes = ratings.texts.codes, ratings.annotators.codes
        for _ in range(_ESTIMATING_STEPS):
            self.solve(*strengths)
            fitted = self.mean + self.text[codes[0]] + self.annotator[codes[1]]
            free = [np.sum(n / (n + s)) for n, s in zip(self._sizes, strengths, strict=True)]
            noise = np.sum((targets - fitted) ** 2) / max(len(ratings) - sum(free), 1)
            spreads = np.divide([np.sum(self.text**2), np.sum(self.annotator**2)], free)
            strengths = np.clip(noise / (spreads + 1e-30), min(_GRID), max(_GRID))
        return float(strengths[0]), float(strengths[1])
