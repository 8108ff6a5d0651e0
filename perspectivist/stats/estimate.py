"""A figure with its 95% interval."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

Interval = tuple[float, float]


class Estimate(NamedTuple):
    """A figure with its 95% interval. What is unknown is NaN."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def in_row(cls, row: Mapping[Any, Any], name: str, bounds: str | None = None) -> Self:
        """Read the columns that `columns` wrote."""
        return cls(*(row[column] for column in _column_names(name, bounds)))

    def columns(self, name: str, bounds: str | None = None) -> dict[str, float]:
        """The columns NAME, NAME_low and NAME_high. `bounds` is another stem for the last two."""
        return dict(zip(_column_names(name, bounds), self, strict=True))

    @property
    def has_interval(self) -> bool:
        return not np.isnan(self.low)

    @property
    def excludes_zero(self) -> bool:
        return bool(self.low > 0 or self.high < 0)

    def scaled(self, factor: float, offset: float = 0.0) -> Self:
        """The estimate of offset + factor × this figure."""
        value, low, high = (offset + factor * number for number in self)
        if factor < 0:
            low, high = high, low
        return type(self)(value, low, high)


def _column_names(name: str, bounds: str | None) -> tuple[str, str, str]:
    return name, f"{bounds or name}_low", f"{bounds or name}_high"
