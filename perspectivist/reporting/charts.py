"""The kinds of chart that a report can show, as plain values. `dashboards` draws them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.measures.hypotheses.summary import Spread

# The kind of point that stands out.
TO_REVIEW = "To review"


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
        clear: By a panel's title, whether each row passed its test. The others are drawn hollow.
        focus: The label of a row that stands out.
    """

    labels: Sequence[object]
    panels: Mapping[str, Any]
    mark: float | None = 0.0
    ratios: bool = False
    clear: Mapping[str, Sequence[bool]] = field(default_factory=dict)
    focus: object = None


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
    """A point for each row or, where points would hide one another, their density.

    Attributes:
        kinds: If given, points of each kind have their own mark. Those of no kind are grey.
    """

    x: pd.Series
    y: pd.Series
    titles: tuple[str, str]
    kinds: pd.Series | None = None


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
    """A panel for each dataset, with the density of each of its samples, given `binned`."""

    samples: Mapping[str, Mapping[str, Any]]


def binned(values: FloatArray) -> IntArray:
    """Count values in the paper's 40 equal bins of [0, 1]."""
    return np.histogram(np.clip(values, 0, 1), 40, (0, 1))[0]


@dataclass(frozen=True)
class Shares(Chart):
    """Bars of how often each answer was given, on a scale of steps or of categories.

    Attributes:
        counts: By each panel's title, a row for each answer, labelled as it is shown, and a
            column of counts for each sample. Each column is drawn as shares of its total.
    """

    counts: Mapping[str, pd.DataFrame]


@dataclass(frozen=True)
class Curves(Chart):
    """Lines with bands around them, over whole numbers.

    Attributes:
        points: Rows of `panel`, `series`, `x`, `y` and, for a band, `low` and `high`.
        titles: Of the x axis and of the y axis.
        percent: Whether y is a share.
    """

    points: pd.DataFrame
    titles: tuple[str, str]
    percent: bool = False
