"""The look that all figures share: size, colours, labels and legend."""

from math import ceil
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which people with any colour vision can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#6e7781"

_MARKERS, _DASHES = "osD^v", ("-", "--", ":", "-.")
_WIDTH = 7.2
_LONGEST_LABEL = 44
STYLE: dict[Any, Any] = {
    "svg.hashsalt": "perspectivist",
    # The browser sets the words, so every script shows, in its own direction.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


def canvas(
    height: float, panels: int = 1, columns: int = 0, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure as wide as the page, with this many panels of this height, in one row by default."""
    columns = min(columns or panels, panels)
    rows = ceil(panels / columns)
    figure = Figure(figsize=(_WIDTH, height * rows + 0.8), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).ravel())
    for spare in grid[panels:]:
        spare.remove()
    return figure, grid[:panels]


def look(number: int, *, marked: bool = True) -> dict[str, Any]:
    """A series' colour, marker and dashes. The last two tell it apart in print."""
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": _MARKERS[number % len(_MARKERS)] * marked,
        "linestyle": _DASHES[number % len(_DASHES)],
        "markersize": 4.5,
    }


def short(label: object, most: int = _LONGEST_LABEL) -> str:
    """Shorten a label in the middle, since related names differ at the end."""
    text = "".join(each if each.isprintable() else " " for each in str(label))
    return text if len(text) <= most else f"{text[: most // 3]}…{text[most // 3 + 1 - most :]}"


def legend(figure: Figure, axes: Axes) -> None:
    """One legend for the whole figure, above it."""
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=min(len(labels), 5) or 1)
