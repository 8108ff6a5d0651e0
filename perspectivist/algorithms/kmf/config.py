"""The grid that KMF searches."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from perspectivist.records import Record

Kernel = Literal["linear", "rbf", "sigmoid"]


@dataclass(frozen=True)
class Run:
    """One point of the grid."""

    factors: int
    kernel: Kernel
    rate: float


class KMFConfig(Record):
    """The defaults are the paper's 63 runs of 512 epochs."""

    factors: tuple[PositiveInt, ...] = Field((64, 32, 16, 8, 4, 2, 1), min_length=1)
    kernels: tuple[Kernel, ...] = Field(("linear", "rbf", "sigmoid"), min_length=1)
    rates: tuple[PositiveFloat, ...] = Field((1e-2, 1e-3, 1e-4), min_length=1)
    decay: NonNegativeFloat = 0.01
    epochs: PositiveInt = 512

    def runs(self) -> list[Run]:
        """Every run, in the order that settles ties."""
        return [Run(*point) for point in product(self.factors, self.kernels, self.rates)]

    def is_scored(self, epoch: int) -> bool:
        """Whether runs are candidates after this epoch: 1, 2, 4, … and the last."""
        return epoch.bit_count() == 1 or epoch == self.epochs
