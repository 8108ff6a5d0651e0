"""Multitask (Davani et al. 2022) and MASDA (Sullivan, Yasin and Jacobs 2023).

Both put a head for each annotator on one encoder. PyTorch loads only when one is fitted.
"""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt
from scipy.special import expit, softmax

from perspectivist.algorithms.protocol import AlgorithmUnavailableError, Context, Cost, Size
from perspectivist.algorithms.text.recipes import BY_SLUG, MASDA, MULTITASK, Recipe
from perspectivist.arrays import FloatArray
from perspectivist.data.levels import between_neighbours, levels_between
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.records import Record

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
    epochs: PositiveInt = MULTITASK.epochs
    threads: PositiveInt = 1


class TextModel:
    """A classifier for each annotator, on one encoder. An unseen annotator gets the mean head."""

    paper: ClassVar[Recipe]
    takes_categories: ClassVar[bool] = True

    def __init__(self, config: Any) -> None:
        self._config = config

    def recipe(self) -> Recipe:
        """The paper's recipe, changed by the options."""
        config = self._config
        options = {"frozen": config.frozen, "epochs": config.epochs, "batch": config.batch}
        return replace(self.paper, **options, encoder_rate=config.rate, head_rate=self._head_rate())

    def weight_folders(self) -> list[str | None]:
        return [self._config.encoder]

    def unused_options(self) -> dict[str, str]:
        if self._config.frozen:
            return {"rate": "with frozen=true the encoder is not trained"}
        return {"frozen_rate": "it applies only with frozen=true"}

    def unavailable(self) -> str | None:
        return None if self._config.encoder else self.paper.pretrained.unavailable()

    def unsuitable(self, size: Size) -> str | None:
        return None if size.levels else _CONTINUOUS

    def cost(self, size: Size) -> Cost:
        recipe, threads = self.recipe(), self._config.threads
        cost = recipe.pretrained.cost(size, 0 if recipe.frozen else recipe.epochs, recipe.batch)
        memory = recipe.gpu_gigabytes(size)
        return replace(cost, seconds=cost.seconds / threads, cpus=threads, gpu_gigabytes=memory)

    def fit(self, train: Ratings, context: Context) -> None:
        from perspectivist.algorithms.text.fit import Fit

        self._levels = self._levels_of(train)
        self._takes_mean = self._config.expectation and train.scale.has_order
        encoder = self._config.encoder or self.paper.pretrained.name
        self._fit = Fit(self.recipe(), encoder, train, self._levels, context)
        self._fit.train()
        self._asked: tuple[Pairs, FloatArray] | None = None

    def predict(self, pairs: Pairs) -> FloatArray:
        shares = self.distribution(pairs).to_numpy()
        likeliest = np.where(
            np.isnan(shares).any(axis=1), np.nan, self._levels[shares.argmax(axis=1)]
        )
        predictions: FloatArray = shares @ self._levels if self._takes_mean else likeliest
        return predictions

    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        return pd.DataFrame(softmax(self._outputs(pairs), axis=1), columns=self._levels)

    def _head_rate(self) -> float:
        raise NotImplementedError

    def _levels_of(self, train: Ratings) -> FloatArray:
        scale, values = train.scale, train.values
        if (levels := levels_between(values) if scale.has_order else scale.levels(values)) is None:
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

    batch: PositiveInt = MULTITASK.batch
    rate: PositiveFloat = MULTITASK.encoder_rate
    frozen_rate: PositiveFloat = 2e-3


class _Multitask(TextModel):
    family: ClassVar[str] = "multitask"
    Config: ClassVar[type[MultitaskConfig]] = MultitaskConfig

    def _head_rate(self) -> float:
        config: MultitaskConfig = self._config
        return config.frozen_rate if config.frozen else config.rate


class MultitaskAlbert(_Multitask):
    """A head for each annotator on a fine-tuned ALBERT."""

    paper = BY_SLUG["multitask-albert"]


class MultitaskBert(_Multitask):
    """A head for each annotator on a fine-tuned BERT."""

    paper = BY_SLUG["multitask-bert"]


class MultitaskDistilbert(_Multitask):
    """A head for each annotator on a fine-tuned DistilBERT."""

    paper = BY_SLUG["multitask-distilbert"]


class MultitaskGpt2(_Multitask):
    """A head for each annotator on the last token of a fine-tuned GPT-2."""

    paper = BY_SLUG["multitask-gpt2"]


class MultitaskRoberta(_Multitask):
    """A head for each annotator on a fine-tuned RoBERTa."""

    paper = BY_SLUG["multitask-roberta"]


class MasdaConfig(TextConfig):
    """MASDA's options. The rates are its scripts'; the paper states no batch size or epochs."""

    batch: PositiveInt = MASDA.batch
    rate: PositiveFloat = MASDA.encoder_rate
    head_rate: PositiveFloat = MASDA.head_rate


class MasdaCategorical(TextModel):
    """Each annotator's view of a fine-tuned MiniLM, decoded into classes."""

    family: ClassVar[str] = "masda"
    Config: ClassVar[type[MasdaConfig]] = MasdaConfig
    paper = BY_SLUG["masda-categorical"]

    def _head_rate(self) -> float:
        config: MasdaConfig = self._config
        return config.head_rate


class MasdaOrdinal(MasdaCategorical):
    """Each annotator's view of a fine-tuned MiniLM, decoded into a place on the scale.

    Its distribution shares a prediction between the two nearest levels.
    """

    paper = BY_SLUG["masda-ordinal"]
    takes_categories = False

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
