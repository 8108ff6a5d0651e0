"""How a model that reads the text is built and trained."""

from dataclasses import dataclass
from typing import Literal

from perspectivist.algorithms.text.hub import Pooling


@dataclass(frozen=True)
class Recipe:
    """Everything in which Multitask and MASDA differ.

    Attributes:
        head: The name of a class in `heads`.
        frozen: Whether only the head is trained.
        optimiser: The name of a class in `torch.optim`.
        rate_falls: Whether the learning rates fall linearly to zero.
        shuffles: Whether each epoch has other batches.
    """

    encoder: str
    pooling: Pooling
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
