"""MASDA (Sullivan, Yasin and Jacobs 2023): a small map for each annotator, and one decoder."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt
from scipy.special import expit

from perspectivist.algorithms.protocol import Size
from perspectivist.algorithms.text import hub
from perspectivist.algorithms.text.base import TextConfig, TextModel
from perspectivist.algorithms.text.recipe import Recipe
from perspectivist.arrays import FloatArray
from perspectivist.data.levels import between_neighbours, levels_between
from perspectivist.data.ratings import Pairs, Ratings


class MasdaConfig(TextConfig):
    """The rates are those of the public scripts. The paper states no batch size or epochs."""

    batch: PositiveInt = 64
    rate: PositiveFloat = 1e-5
    head_rate: PositiveFloat = 1e-3


class MasdaCategorical(TextModel):
    """Each annotator's view of a fine-tuned MiniLM, decoded into classes."""

    family: ClassVar[str] = "masda"
    Config: ClassVar[type[MasdaConfig]] = MasdaConfig
    pretrained = hub.MINILM

    def recipe(self) -> Recipe:
        config: MasdaConfig = self._config
        return Recipe(
            encoder=config.encoder or self.pretrained.name,
            pooling="mean",
            head="CategoricalHead",
            frozen=config.frozen,
            epochs=config.epochs,
            batch=config.batch,
            optimiser="Adam",
            encoder_rate=config.rate,
            head_rate=config.head_rate,
            decay=1e-4,
            rate_falls=False,
            shuffles=True,
        )


class MasdaOrdinal(MasdaCategorical):
    """Each annotator's view of a fine-tuned MiniLM, decoded into a place on the scale.

    Its distribution shares a prediction between the two nearest levels.
    """

    def recipe(self) -> Recipe:
        return replace(super().recipe(), head="OrdinalHead")

    def unsuitable(self, size: Size) -> None:
        return None

    def predict(self, pairs: Pairs) -> FloatArray:
        places = expit(self._outputs(pairs)[:, 0])
        predictions: FloatArray = self._levels[0] + np.ptp(self._levels) * places
        return predictions

    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        return between_neighbours(self.predict(pairs), self._levels)

    def _levels_of(self, train: Ratings) -> FloatArray:
        levels = levels_between(train.values)
        return np.array([train.values.min(), train.values.max()]) if levels is None else levels
