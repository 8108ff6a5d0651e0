"""How each of the paper's text models is built and trained, and the GPU memory that it needs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from perspectivist.algorithms.text import hub

if TYPE_CHECKING:
    from perspectivist.algorithms.protocol import Size

_MASDA_WEIGHTS_PER_INPUT = 6
_BYTES_PER_GOLD_INPUT = 8


@dataclass(frozen=True)
class Recipe:
    """Everything in which Multitask and MASDA differ.

    Attributes:
        pretrained: The paper's encoder. The costs are estimated from its shape.
        head: The name of a class in `network`.
        optimiser: The name of a class in `torch.optim`.
        rate_falls: Whether the learning rates fall linearly to zero.
        shuffles: Whether each epoch has other batches.
        frozen: Whether only the head is trained.
    """

    pretrained: hub.Pretrained
    pooling: hub.Pooling
    head: Literal["MultitaskHead", "CategoricalHead", "OrdinalHead"]
    batch: int
    optimiser: Literal["Adam", "AdamW"]
    encoder_rate: float
    head_rate: float
    decay: float
    rate_falls: bool
    shuffles: bool
    epochs: int = 30
    frozen: bool = False

    def gpu_gigabytes(self, size: Size) -> float:
        """The most memory that a fit is expected to hold on a GPU."""
        inputs = size.annotators * self.pretrained.width
        head = hub.BYTES_PER_TRAINED_WEIGHT * inputs * max(size.levels, _MASDA_WEIGHTS_PER_INPUT)
        if self.head == "CategoricalHead":  # Its gold pathway shows each text to every annotator.
            head += _BYTES_PER_GOLD_INPUT * self.batch * inputs
        return hub.gigabytes(head + self.pretrained.gpu_bytes(size, self.batch, not self.frozen))


MULTITASK = Recipe(
    hub.BERT,
    pooling="first",
    head="MultitaskHead",
    batch=32,
    optimiser="AdamW",
    encoder_rate=5e-5,
    head_rate=5e-5,
    decay=0.01,
    rate_falls=True,
    shuffles=False,
)
MASDA = Recipe(
    hub.MINILM,
    pooling="mean",
    head="CategoricalHead",
    batch=64,
    optimiser="Adam",
    encoder_rate=1e-5,
    head_rate=1e-3,
    decay=1e-4,
    rate_falls=False,
    shuffles=True,
)
BY_SLUG = {
    "multitask-albert": replace(MULTITASK, pretrained=hub.ALBERT),
    "multitask-bert": MULTITASK,
    "multitask-distilbert": replace(MULTITASK, pretrained=hub.DISTILBERT),
    "multitask-gpt2": replace(MULTITASK, pretrained=hub.GPT2, pooling="last"),
    "multitask-roberta": replace(MULTITASK, pretrained=hub.ROBERTA),
    "masda-categorical": MASDA,
    "masda-ordinal": replace(MASDA, head="OrdinalHead"),
}
