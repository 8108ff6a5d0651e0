"""The kinds of chart that a report can show, as plain values. `dashboards` draws them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.inference.summary import Spread


class Chart:
    """The data of one figure."""


@dataclass(frozen=True)
class Forest(Chart):
    """For each label, an estimate with its interval.

    Attributes:
        labels: The rows, from the top.
        panels: By the title of its axis, each panel's rows of (estimate, low, high).
        mark: Where a dashed line shows no effect.
        ratios: Whether the axis is logarithmic.
    """

    labels: Sequence[object]
    panels: Mapping[str, Any]
    mark: float | None = 0.0
    ratios: bool = False


@dataclass(frozen=True)
class Bars(Chart):
    """A bar for each label of the index."""

    values: pd.Series
    title: str


@dataclass(frozen=True)
class Heatmap(Chart):
    """A cell for each row and column. `signed` values lie between −1 and 1."""

    values: pd.DataFrame
    title: str
    signed: bool = False


@dataclass(frozen=True)
class Histograms(Chart):
    """A panel for each sample of values between −1 and 1."""

    samples: Mapping[str, pd.Series]


@dataclass(frozen=True)
class Scatter(Chart):
    """A point for each row or, where points would hide one another, their density."""

    x: pd.Series
    y: pd.Series
    titles: tuple[str, str]


@dataclass(frozen=True)
class Lines(Chart):
    """A line for each series, with a value at each of the ticks."""

    series: Mapping[str, Sequence[float]]
    ticks: Sequence[str]
    titles: tuple[str, str]


@dataclass(frozen=True)
class Draws(Chart):
    """A histogram of the bootstrap draws of each coefficient."""

    spreads: Mapping[str, Spread]


@dataclass(frozen=True)
class Densities(Chart):
    """A panel for each dataset, with the density of each of its samples of values in [0, 1]."""

    samples: Mapping[str, Mapping[str, FloatArray]]


@dataclass(frozen=True)
class CostCurves(Chart):
    """A panel for each `dataset`: each `arm`'s `cost` by `kept`, from `ci_low` to `ci_high`."""

    points: pd.DataFrame
