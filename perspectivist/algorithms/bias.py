"""The additive model: a global mean, an offset per text and an offset per annotator."""

from itertools import product
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveFloat
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from perspectivist.algorithms.protocol import NO_VALIDATION, Context, Cost, Size
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.data.splits import validation_split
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
    Predictions stay within the range of the training ratings.
    """

    slug: ClassVar[str] = "bias"
    Config: ClassVar[type[Record]] = BiasConfig

    def __init__(self, config: BiasConfig) -> None:
        self._grid = list(product(config.text_strengths, config.annotator_strengths))

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=_SECONDS_PER_RATING_AND_FIT * size.ratings * len(self._grid))

    def fit(self, train: Ratings, context: Context) -> None:
        text_strength, annotator_strength = self._choose_strengths(train, context)
        context.details.update(text_strength=text_strength, annotator_strength=annotator_strength)
        self._offsets = _Offsets(train)
        self._offsets.solve(text_strength, annotator_strength)

    def predict(self, pairs: Pairs) -> FloatArray:
        return self._offsets.predict(*self._offsets.locate(pairs))

    def predict_blind(self, pairs: Pairs) -> FloatArray:
        texts, _ = self._offsets.locate(pairs)
        return self._offsets.predict(texts, np.full_like(texts, UNSEEN))

    def _choose_strengths(self, train: Ratings, context: Context) -> tuple[float, float]:
        fitted, validation = validation_split(train, context.rng)
        grid = self._in_numbers(train)
        if not len(validation):
            context.warnings.append(f"{NO_VALIDATION}: took the first strengths.")
            return grid[0]
        offsets = _Offsets(fitted)
        positions = offsets.locate(validation.pairs)
        errors = []
        for strengths in grid:
            offsets.solve(*strengths)
            errors.append(np.mean((offsets.predict(*positions) - validation.values) ** 2))
        context.details["validation_rmse"] = float(np.sqrt(min(errors)))
        return grid[int(np.argmin(errors))]

    def _in_numbers(self, train: Ratings) -> list[tuple[float, float]]:
        wanted = any(isinstance(each, str) for pair in self._grid for each in pair)
        text, annotator = _Offsets(train).estimated_strengths(train) if wanted else (0.0, 0.0)
        return [
            (text if isinstance(t, str) else t, annotator if isinstance(a, str) else a)
            for t, a in self._grid
        ]


class _Offsets:
    """Minimises Σ (rating − mean − t − a)² + text_strength Σ t² + annotator_strength Σ a²."""

    def __init__(self, ratings: Ratings) -> None:
        texts, annotators = ratings.texts, ratings.annotators
        self._names = texts.names, annotators.names
        self._mean = ratings.values.mean()
        self._range = ratings.values.min(), ratings.values.max()
        self._rated = sparse.csr_array((np.ones(len(ratings)), (texts.codes, annotators.codes)))
        self._sizes = texts.sizes(), annotators.sizes()
        residuals = ratings.values - self._mean
        self._sums = texts.sums(residuals), annotators.sums(residuals)
        self._text = np.zeros(texts.count)
        self._annotator = np.zeros(annotators.count)

    def solve(self, text_strength: float, annotator_strength: float) -> None:
        """Eliminate the text offsets, and find the annotators' by conjugate gradients."""
        rated, by_annotator = self._rated, self._rated.T
        text_weight = self._sizes[0] + text_strength
        annotator_weight = self._sizes[1] + annotator_strength
        shape = (len(annotator_weight), len(annotator_weight))
        system = LinearOperator(
            shape,
            matvec=lambda a: annotator_weight * a - by_annotator @ (rated @ a / text_weight),
            dtype=np.float64,
        )
        jacobi = LinearOperator(shape, matvec=lambda a: a / annotator_weight, dtype=np.float64)
        target = self._sums[1] - by_annotator @ (self._sums[0] / text_weight)
        self._annotator, unconverged = cg(system, target, x0=self._annotator, M=jacobi, rtol=1e-8)
        if unconverged:
            raise ArithmeticError("The offsets did not converge. Use larger strengths.")
        self._text = (self._sums[0] - rated @ self._annotator) / text_weight

    def estimated_strengths(self, ratings: Ratings) -> tuple[float, float]:
        """Estimate both strengths from the fitted ratings, by MacKay's (1992) fixed point."""
        strengths, codes = np.full(2, 2.0), self.locate(ratings.pairs)
        for _ in range(_ESTIMATING_STEPS):
            self.solve(*strengths)
            fitted = self._mean + self._text[codes[0]] + self._annotator[codes[1]]
            free = [np.sum(n / (n + s)) for n, s in zip(self._sizes, strengths, strict=True)]
            noise = np.sum((ratings.values - fitted) ** 2) / max(len(ratings) - sum(free), 1)
            spreads = np.divide([self._text @ self._text, self._annotator @ self._annotator], free)
            strengths = np.clip(noise / (spreads + 1e-30), min(_GRID), max(_GRID))
        return float(strengths[0]), float(strengths[1])

    def locate(self, pairs: Pairs) -> tuple[IntArray, IntArray]:
        texts, annotators = self._names
        return pairs.texts.positions_in(texts), pairs.annotators.positions_in(annotators)

    def predict(self, texts: IntArray, annotators: IntArray) -> FloatArray:
        text = np.where(texts == UNSEEN, 0.0, self._text[texts])
        annotator = np.where(annotators == UNSEEN, 0.0, self._annotator[annotators])
        predictions: FloatArray = np.clip(self._mean + text + annotator, *self._range)
        return predictions
