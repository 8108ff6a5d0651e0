"""The look of every figure, and the kinds of plot that reports share. Matplotlib loads on use."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which people with any colour vision can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#6e7781"

_MARKERS, _DASHES = "osD^v", ("-", "--", ":", "-.")
_WIDTH = 7.2
_LONGEST_LABEL = 44
_MOST_POINTS = 2000
_STYLE: dict[Any, Any] = {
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


def rendered(draw: Callable[[], Figure]) -> dict[str, bytes]:
    """A figure as `svg` and as `pdf`."""
    from matplotlib import rc_context

    files = {}
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = draw()
        for kind, undated in (("svg", {"Date": None}), ("pdf", {"CreationDate": None})):
            figure.savefig(content := BytesIO(), format=kind, metadata=undated)
            figure.set_layout_engine(None)
            files[kind] = content.getvalue()
    return files


def canvas(
    height: float, panels: int = 1, columns: int = 0, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A figure as wide as the page, with this many panels of this height, in one row by default."""
    from matplotlib.figure import Figure

    columns = min(columns or panels, panels)
    rows = ceil(panels / columns)
    figure = Figure(figsize=(_WIDTH, height * rows + 0.8), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).ravel())
    for spare in grid[panels:]:
        spare.remove()
    return figure, grid[:panels]


def look(number: int, *, marked: bool = True) -> dict[str, Any]:
    """A series' colour, marker and dashes: in print, the last two still tell it apart."""
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": _MARKERS[number % len(_MARKERS)] * marked,
        "linestyle": _DASHES[number % len(_DASHES)],
        "markersize": 4.5,
    }


def short(label: object, most: int = _LONGEST_LABEL) -> str:
    """A name that fits beside an axis. Both ends stay, since related names differ at the end."""
    text = "".join(each if each.isprintable() else " " for each in str(label))
    return text if len(text) <= most else f"{text[: most // 3]}…{text[most // 3 + 1 - most :]}"


def legend(figure: Figure, axes: Axes) -> None:
    """One legend for the whole figure, above it."""
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=min(len(labels), 5) or 1)


def forest(
    labels: Sequence[object],
    panels: Mapping[str, Any],
    mark: float | None = 0.0,
    *,
    ratios: bool = False,
) -> Figure:
    """For each label, an estimate with its interval.

    Args:
        labels: The rows, from the top.
        panels: By the title of its axis, each panel's rows of (estimate, low, high).
        mark: Where a dashed line shows no effect.
        ratios: Whether the axis is logarithmic.
    """
    figure, grid = canvas(0.24 * len(labels), len(panels), sharey=True)
    for axes, (title, values) in zip(grid, panels.items(), strict=True):
        middle, low, high = np.array(values, dtype=float).T
        axes.hlines(range(len(labels)), low, high, color=COLOURS[0])
        axes.plot(middle, range(len(labels)), "o", color=COLOURS[0], markersize=5)
        if mark is not None:
            axes.axvline(mark, color=GREY, linestyle="--", linewidth=0.8)
        axes.set_xlabel(title)
        if ratios:
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:g}")
        else:
            axes.locator_params(axis="x", nbins=4)
        axes.grid(axis="y", color="#eaeef2")
    _name_rows(grid[0], labels)
    return figure


def bars(values: pd.Series, title: str) -> Figure:
    """A bar for each label of the index."""
    figure, (axes,) = canvas(0.26 * len(values))
    axes.bar_label(
        axes.barh(range(len(values)), values, 0.65, color=COLOURS[0]), fmt="%.3g", padding=4
    )
    axes.set_xlabel(title)
    axes.margins(x=0.12)
    _name_rows(axes, [*values.index])
    return figure


def heatmap(values: pd.DataFrame, title: str, *, signed: bool = False) -> Figure:
    """A cell for each row and column, with its number where there is room."""
    slanted = values.shape[1] * max(len(short(each)) + 2 for each in values) > 60
    figure, (axes,) = canvas(0.22 * len(values) + 0.9 * slanted + 0.3)
    colours: dict[str, Any] = (
        {"cmap": "PuOr_r", "vmin": -1, "vmax": 1} if signed else {"cmap": "cividis_r"}
    )
    cells = values.to_numpy(float)
    mesh = axes.pcolormesh(*(np.arange(n + 1) - 0.5 for n in cells.shape[::-1]), cells, **colours)
    if cells.shape[1] <= 16:
        for row, column in np.argwhere(~np.isnan(cells)):
            is_dark = np.dot(mesh.to_rgba(cells[row, column])[:3], (0.3, 0.6, 0.1)) < 0.52
            ink = "white" if is_dark else "black"
            number = f"{cells[row, column]:.2f}"
            axes.text(
                column, row, number, ha="center", va="center", color=ink, size=7.5, in_layout=False
            )
    slant: dict[str, Any] = (
        {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    )
    axes.set_xticks(range(cells.shape[1]), [short(each, 24) for each in values], **slant)
    _name_rows(axes, [*values.index])
    figure.colorbar(mesh, label=title, aspect=max(10, len(values)))
    return figure


def histograms(samples: Mapping[str, pd.Series]) -> Figure:
    """A panel for each sample of values between −1 and 1."""
    figure, grid = canvas(1.4, len(samples), sharey=True)
    for axes, (title, values) in zip(grid, samples.items(), strict=True):
        counts, edges = np.histogram(values.dropna().clip(-1, 1), 40, (-1, 1))
        axes.stairs(counts, edges, fill=True, color=COLOURS[0])
        axes.set_xlabel(title)
    return figure


def scatter(x: pd.Series, y: pd.Series, titles: tuple[str, str]) -> Figure:
    """A point for each row or, where they would hide one another, their density."""
    figure, (axes,) = canvas(2.8)
    if len(x) <= _MOST_POINTS:
        axes.plot(x, y, "o", color=COLOURS[0], markersize=4, alpha=0.6, markeredgewidth=0)
    else:
        cells = axes.hexbin(x, y, gridsize=(40, 14), bins="log", mincnt=1, cmap="cividis_r")
        figure.colorbar(cells, label="Count", format="%d")
    axes.set(xlabel=titles[0], ylabel=titles[1])
    return figure


def _name_rows(axes: Axes, labels: Sequence[object]) -> None:
    axes.set_yticks(range(len(labels)), [short(each) for each in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
