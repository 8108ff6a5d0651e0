"""The look that all figures share: size, colours, labels and legend."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any
from unicodedata import east_asian_width

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from perspectivist.arrays import FloatArray

# Okabe and Ito's colours, which people with any colour vision can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#6e7781"
# In inches. At the narrow width, words are 11 pixels high on a phone.
NARROW, WIDE, LINE = 4.4, 7.6, 0.17
# The letters in a line of a row's label, by the figure's width.
SIDE = {NARROW: 20, WIDE: 34}
STYLE: dict[Any, Any] = {
    "svg.hashsalt": "perspectivist",
    # The browser sets the words, so every script shows, in its own direction.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}

_MARKERS, _DASHES = "osD^v", ("-", "--", ":", "-.")
_LETTERS_AN_INCH = 11
_JOINERS = "\u200c\u200d"


@dataclass(frozen=True)
class Grid:
    """How a figure's panels are arranged."""

    panels: int = 1
    columns: int = 1
    width: float = NARROW

    @classmethod
    def of(cls, panels: int, columns: tuple[int, int], phone: bool) -> "Grid":
        """Be wide only where that gives more columns. `columns` are the most at each width."""
        few, many = (min(panels, most) for most in columns)
        return cls(panels, few) if phone or few == many else cls(panels, many, WIDE)

    @property
    def letters(self) -> int:
        """How many fit across a panel."""
        return int(_LETTERS_AN_INCH * (self.width / self.columns - 0.45))

    def canvas(self, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
        """A figure with its panels, each of this height."""
        rows = ceil(self.panels / self.columns)
        figure = Figure(figsize=(self.width, height * rows + 0.3), layout="constrained")
        grid = list(figure.subplots(rows, self.columns, squeeze=False, **shared).ravel())
        for spare in grid[self.panels :]:
            spare.remove()
        return figure, grid[: self.panels]


class Rows:
    """Labels down the side of a panel. Each row is as high as its label's lines."""

    def __init__(self, labels: Sequence[object], letters: int, least: float = 1.0) -> None:
        self.labels = [wrapped(each, letters) for each in labels]
        heights = [max(each.count("\n") + 1, least) + 0.45 for each in self.labels]
        self.edges: FloatArray = np.r_[0, np.cumsum(heights)]
        self.middles: FloatArray = (self.edges[:-1] + self.edges[1:]) / 2
        self.inches = float(LINE * self.edges[-1])

    def name(self, axes: Axes) -> None:
        """Put the labels on a panel, as plain texts: each of Matplotlib's ticks is five artists."""
        self.fit(axes)
        beside = offset_copy(axes.get_yaxis_transform(), axes.get_figure(True), -4, units="points")
        for middle, label in zip(self.middles, self.labels, strict=True):
            axes.text(0, middle, label, ha="right", va="center", transform=beside)

    def fit(self, axes: Axes) -> None:
        """Give a panel these rows, without their labels."""
        axes.set(yticks=[], ylim=(self.edges[-1], 0))


def look(number: int, *, marked: bool = True) -> dict[str, Any]:
    """A series' colour, marker and dashes. The last two tell it apart in print."""
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": _MARKERS[number % len(_MARKERS)] * marked,
        "linestyle": _DASHES[number % len(_DASHES)],
        "markersize": 4.5,
    }


def breadth(label: object) -> float:
    """About how many ordinary letters a label is wide."""
    return sum(
        1.7 if each in "MWm" or east_asian_width(each) in "WF" else 1.2 if each.isupper() else 1
        for each in str(label)
    )


def wrapped(label: object, letters: int, most_lines: int = 6) -> str:
    """Break a label into lines. A very long one loses its middle: names differ at the end."""
    text = "".join(each if each.isprintable() or each in _JOINERS else " " for each in str(label))
    lines = textwrap.wrap(text, max(int(letters * len(text) / (breadth(text) or 1)), 1))
    if len(lines) > most_lines:
        lines = [*lines[: most_lines - 2], f"{lines[most_lines - 2]}…", lines[-1]]
    return "\n".join(lines)


def legend(figure: Figure, grid: Sequence[Axes]) -> None:
    """One legend for the whole figure, above it, if there are series to tell apart."""
    room = int(_LETTERS_AN_INCH * figure.get_figwidth())
    series: list[Any] = [each for axes in grid for each in (*axes.lines, *axes.containers)]
    # Matplotlib gives what has no label one that starts so.
    named = {
        wrapped(label, room - 6): each
        for each in series
        if not (label := str(each.get_label())).startswith("_child")
    }
    if named:
        columns = min(len(named), int(room // (max(map(breadth, named)) + 4)) or 1)
        lines = sum(each.count("\n") + 1 for each in named)
        figure.set_figheight(figure.get_figheight() + 1.3 * LINE * ceil(lines / columns))
        close: dict[str, Any] = {"columnspacing": 1, "handletextpad": 0.5, "ncols": columns}
        figure.legend([*named.values()], [*named], loc="outside upper center", **close)
