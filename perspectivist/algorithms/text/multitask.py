"""Multitask (Davani et al. 2022): a fine-tuned encoder, and a linear head for each annotator."""

from typing import ClassVar

from pydantic import PositiveFloat, PositiveInt

from perspectivist.algorithms.text import hub
from perspectivist.algorithms.text.base import TextConfig, TextModel
from perspectivist.algorithms.text.recipe import Recipe


class MultitaskConfig(TextConfig):
    """The defaults are the paper's. Heads on a frozen encoder need the higher `frozen_rate`."""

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


ALL = MultitaskAlbert, MultitaskBert, MultitaskDistilbert, MultitaskGpt2, MultitaskRoberta
