"""What the algorithms that read the text share. PyTorch loads only when one is fitted."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveInt
from scipy.special import softmax

from perspectivist.algorithms.protocol import AlgorithmUnavailableError, Context, Cost, Size
from perspectivist.algorithms.text.hub import Pretrained
from perspectivist.algorithms.text.recipe import Recipe
from perspectivist.arrays import FloatArray
from perspectivist.data.levels import levels_between
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.records import Record

_CONTINUOUS = "It predicts classes, and this scale is continuous."


class TextConfig(Record):
    """The options that they all have.

    Attributes:
        encoder: Another model of the Hugging Face Hub, or a folder.
        frozen: Train only the heads, on cached embeddings. The paper fine-tunes.
        expectation: Predict the mean of the distribution. The paper takes its likeliest class.
        threads: On a CPU. The last digits of the results depend on it.
    """

    encoder: str | None = None
    frozen: bool = False
    expectation: bool = False
    epochs: PositiveInt = 30
    threads: PositiveInt = 1


class TextModel:
    """A classifier for each annotator, on one encoder. An unseen annotator gets the mean head."""

    pretrained: ClassVar[Pretrained]

    def __init__(self, config: Any) -> None:
        self._config = config

    def recipe(self) -> Recipe:
        raise NotImplementedError

    def unavailable(self) -> str | None:
        return None if self._config.encoder else self.pretrained.unavailable()

    def unsuitable(self, size: Size) -> str | None:
        return None if size.levels else _CONTINUOUS

    def cost(self, size: Size) -> Cost:
        recipe, threads = self.recipe(), self._config.threads
        heads = size.annotators * self.pretrained.width * max(size.levels, 6)
        cost = self.pretrained.cost(
            size, 0 if recipe.frozen else recipe.epochs, recipe.batch, heads
        )
        return replace(cost, seconds=cost.seconds / threads, cpus=threads)

    def fit(self, train: Ratings, context: Context) -> None:
        from perspectivist.algorithms.text.fitting import Fit

        self._levels = self._levels_of(train)
        self._fit = Fit(self.recipe(), train, self._levels, context)
        self._fit.train()
        self._asked: tuple[Pairs, FloatArray] | None = None

    def predict(self, pairs: Pairs) -> FloatArray:
        shares = self.distribution(pairs).to_numpy()
        likeliest = np.where(
            np.isnan(shares).any(axis=1), np.nan, self._levels[shares.argmax(axis=1)]
        )
        predictions: FloatArray = shares @ self._levels if self._config.expectation else likeliest
        return predictions

    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        return pd.DataFrame(softmax(self._outputs(pairs), axis=1), columns=self._levels)

    def _levels_of(self, train: Ratings) -> FloatArray:
        if (levels := levels_between(train.values)) is None:
            raise AlgorithmUnavailableError(_CONTINUOUS)
        return levels

    def _outputs(self, pairs: Pairs) -> FloatArray:
        """A trial asks for the predictions and the distributions of the same pairs."""
        if not len(pairs):
            return np.empty((0, len(self._levels)))
        if not self._asked or self._asked[0] is not pairs:
            self._asked = pairs, self._fit.outputs(pairs)
        return self._asked[1]
