"""Multitask (Davani et al. 2022) and MASDA (Sullivan, Yasin and Jacobs 2023).

Both put a head for each annotator on one encoder. PyTorch loads only when one is fitted.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt
from scipy.special import expit, softmax

from perspectivist.algorithms.protocol import AlgorithmUnavailableError, Context, Cost, Size
from perspectivist.algorithms.text import hub
from perspectivist.arrays import FloatArray
from perspectivist.data.levels import between_neighbours, levels_between
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.records import Record


@dataclass(frozen=True)
class Recipe:
    """How a text model is built and trained: everything in which Multitask and MASDA differ.

    Attributes:
        head: The name of a class in `network`.
        frozen: Whether only the head is trained.
        optimiser: The name of a class in `torch.optim`.
        rate_falls: Whether the learning rates fall linearly to zero.
        shuffles: Whether each epoch has other batches.
    """

    encoder: str
    pooling: hub.Pooling
    head: Literal["MultitaskHead", "CategoricalHead", "OrdinalHead"]
    frozen: bool
    epochs: int
    batch: int
    optimiser: Literal["Adam", "AdamW"]
    encoder_rate: float
    head_rate: float
    decay: float
    rate_falls: bool
    shuffles: bool


_CONTINUOUS = "It predicts classes, and this scale is continuous."


class TextConfig(Record):
    """The options that Multitask and MASDA share.

    Attributes:
        encoder: Another model of the Hugging Face Hub, or a folder.
        frozen: Train only the heads, on cached embeddings. The paper fine-tunes.
        expectation: Predict the mean of the distribution. The paper takes its likeliest class.
        threads: The CPU threads of one trial. The last digits of the results depend on it.
    """

    encoder: str | None = None
    frozen: bool = False
    expectation: bool = False
    epochs: PositiveInt = 30
    threads: PositiveInt = 1


class TextModel:
    """A classifier for each annotator, on one encoder. An unseen annotator gets the mean head."""

    pretrained: ClassVar[hub.Pretrained]

    def __init__(self, config: Any) -> None:
        self._config = config

    def recipe(self) -> Recipe:
        raise NotImplementedError

    def weight_folders(self) -> list[str | None]:
        return [self._config.encoder]

    def unused_options(self) -> dict[str, str]:
        if self._config.frozen:
            return {"rate": "with frozen=true the encoder is not trained"}
        return {"frozen_rate": "it applies only with frozen=true"}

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
        from perspectivist.algorithms.text.training import Fit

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
        """The head's outputs. The last are kept, since a trial asks twice about the same pairs."""
        if not len(pairs):
            return np.empty((0, len(self._levels)))
        if not self._asked or self._asked[0] is not pairs:
            self._asked = pairs, self._fit.outputs(pairs)
        return self._asked[1]


class MultitaskConfig(TextConfig):
    """Multitask's options, the paper's by default. With `frozen`, heads learn at `frozen_rate`."""

    batch: PositiveInt = 32
    rate: PositiveFloat = 5e-5
    frozen_rate: PositiveFloat = 2e-3


class _Multitask(TextModel):
    family: ClassVar[str] = "multitask"
    Config: ClassVar[type[MultitaskConfig]] = MultitaskConfig
    pooling: ClassVar[hub.Pooling] = "first"

    def recipe(self) -> Recipe:
        config: MultitaskConfig = self._config
        return Recipe(
            encoder=config.encoder or self.pretrained.name,
            pooling=self.pooling,
            head="MultitaskHead",
            frozen=config.frozen,
            epochs=config.epochs,
            batch=config.batch,
            optimiser="AdamW",
            encoder_rate=config.rate,
            head_rate=config.frozen_rate if config.frozen else config.rate,
            decay=0.01,
            rate_falls=True,
            shuffles=False,
        )


class MultitaskAlbert(_Multitask):
    """A head for each annotator on a fine-tuned ALBERT."""

    pretrained = hub.ALBERT


class MultitaskBert(_Multitask):
    """A head for each annotator on a fine-tuned BERT."""

    pretrained = hub.BERT


class MultitaskDistilbert(_Multitask):
    """A head for each annotator on a fine-tuned DistilBERT."""

    pretrained = hub.DISTILBERT


class MultitaskGpt2(_Multitask):
    """A head for each annotator on the last token of a fine-tuned GPT-2."""

    pretrained, pooling = hub.GPT2, "last"


class MultitaskRoberta(_Multitask):
    """A head for each annotator on a fine-tuned RoBERTa."""

    pretrained = hub.ROBERTA


class MasdaConfig(TextConfig):
    """MASDA's options. The rates are its scripts'; the paper states no batch size or epochs."""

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

    def unused_options(self) -> dict[str, str]:
        return super().unused_options() | {"expectation": "masda-ordinal predicts no classes"}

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


ALL = (*_Multitask.__subclasses__(), MasdaCategorical, MasdaOrdinal)
