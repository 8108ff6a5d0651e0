"""The range of a dataset's ratings."""

import math
from dataclasses import dataclass
from typing import Self

from perspectivist.errors import InputError, quote


@dataclass(frozen=True)
class Scale:
    """The lowest and the highest possible rating."""

    low: float
    high: float

    def __post_init__(self) -> None:
        if not (math.isfinite(self.low) and math.isfinite(self.high) and self.low < self.high):
            raise InputError(
                f"The scale {self} has no width. Give the lowest rating, then the highest: "
                "--scale 1:5."
            )
        # 1 and 1.0 must give one trial id.
        object.__setattr__(self, "low", float(self.low))
        object.__setattr__(self, "high", float(self.high))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a scale written as `1:5`."""
        try:
            low, high = map(float, text.split(":"))
        except ValueError:
            raise InputError(
                f"{quote(text)} is not a scale. Write the lowest and the highest rating with a "
                "colon between them: --scale 1:5."
            ) from None
        return cls(low, high)

    @property
    def width(self) -> float:
        """The highest rating minus the lowest."""
        return self.high - self.low

    def __str__(self) -> str:
        return f"{self.low:g}:{self.high:g}"
