"""Drawing each kind of chart with Matplotlib."""

import warnings
from collections.abc import Sequence
from functools import singledispatch
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dashboards.canvas import COLOURS, GREY, STYLE, canvas, legend, look, short
from perspectivist.arrays import FloatArray
from perspectivist.reporting import charts

POINTS = np.linspace(0, 1, 400)
_BINS = 40
_KERNEL = np.exp(-0.5 * (np.arange(-4, 5) / 1.25) ** 2)
_WIDTH_OF_A_CONSTANT = 0.015
_MOST_POINTS = 2000


def rendered(chart: charts.Chart) -> dict[str, bytes]:
    """Draw a chart, and return it as `svg` and as `pdf`."""
    files = {}
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = draw(chart)
        for kind, undated in (("svg", {"Date": None}), ("pdf", {"CreationDate": None})):
            figure.savefig(content := BytesIO(), format=kind, metadata=undated)
            figure.set_layout_engine(None)
            files[kind] = content.getvalue()
    return files


def density(values: FloatArray) -> FloatArray:
    """A smoothed histogram of values in [0, 1], at `POINTS`, as the paper draws it."""
    if (counts := np.asarray(values)).dtype.kind == "i":
        values = np.repeat((np.arange(_BINS) + 0.5) / _BINS, counts)
    if values.std() < 1e-6:
        peak = np.exp(-0.5 * ((POINTS - values.mean()) / _WIDTH_OF_A_CONSTANT) ** 2)
        return np.asarray(peak / np.trapezoid(peak, POINTS))
    heights, edges = np.histogram(np.clip(values, 0, 1), _BINS, (0, 1), density=True)
    smooth = np.convolve(heights, _KERNEL / _KERNEL.sum(), "same")
    return np.asarray(np.interp(POINTS, (edges[:-1] + edges[1:]) / 2, smooth))


@singledispatch
def draw(chart: charts.Chart) -> Figure:
    """Draw a chart as a Matplotlib figure."""
    raise TypeError(f"Nothing draws a {type(chart).__name__}.")


@draw.register
def _forest(chart: charts.Forest) -> Figure:
    labels, panels, mark = chart.labels, chart.panels, chart.mark
    figure, grid = canvas(0.24 * len(labels), len(panels), sharey=True)
    for axes, (title, values) in zip(grid, panels.items(), strict=True):
        middle, low, high = np.array(values, dtype=float).T
        axes.hlines(range(len(labels)), low, high, color=COLOURS[0])
        axes.plot(middle, range(len(labels)), "o", color=COLOURS[0], markersize=5)
        if title in chart.clear:
            unclear = np.flatnonzero(~np.array(chart.clear[title], dtype=bool))
            axes.plot(middle[unclear], unclear, "o", color="white", markersize=3)
        if chart.focus in labels:
            row = labels.index(chart.focus)
            axes.axhspan(row - 0.5, row + 0.5, color="#fff3cd", zorder=0)
        if mark is not None:
            axes.axvline(mark, color=GREY, linestyle="--", linewidth=0.8)
        axes.set_xlabel(title)
        if chart.ratios:
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:g}")
        else:
            axes.locator_params(axis="x", nbins=4)
        axes.grid(axis="y", color="#eaeef2")
    _name_rows(grid[0], labels)
    return figure


@draw.register
def _bars(chart: charts.Bars) -> Figure:
    values, title = chart.values, chart.title
    figure, (axes,) = canvas(0.26 * len(values))
    axes.bar_label(
        axes.barh(range(len(values)), values, 0.65, color=COLOURS[0]), fmt="%.3g", padding=4
    )
    axes.set_xlabel(title)
    axes.margins(x=0.12)
    _name_rows(axes, [*values.index])
    return figure


@draw.register
def _heatmap(chart: charts.Heatmap) -> Figure:
    values, title = chart.values, chart.title
    slanted = values.shape[1] * max(len(short(each)) + 2 for each in values) > 60
    figure, (axes,) = canvas(0.22 * len(values) + 0.9 * slanted + 0.3)
    colours: dict[str, Any] = (
        {"cmap": "PuOr_r", "vmin": -1, "vmax": 1} if chart.signed else {"cmap": "cividis_r"}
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


@draw.register
def _histograms(chart: charts.Histograms) -> Figure:
    figure, grid = canvas(1.4, len(chart.samples), sharey=True)
    for axes, (title, values) in zip(grid, chart.samples.items(), strict=True):
        counts, edges = np.histogram(values.dropna().clip(-1, 1), 40, (-1, 1))
        axes.stairs(counts, edges, fill=True, color=COLOURS[0])
        axes.set_xlabel(title)
    return figure


@draw.register
def _scatter(chart: charts.Scatter) -> Figure:
    x, y, titles = chart.x, chart.y, chart.titles
    figure, (axes,) = canvas(2.8)
    if len(x) <= _MOST_POINTS:
        axes.plot(x, y, "o", color=COLOURS[0], markersize=4, alpha=0.6, markeredgewidth=0)
    else:
        cells = axes.hexbin(x, y, gridsize=(40, 14), bins="log", mincnt=1, cmap="cividis_r")
        figure.colorbar(cells, label="Count", format="%d")
    axes.set(xlabel=titles[0], ylabel=titles[1])
    return figure


@draw.register
def _lines(chart: charts.Lines) -> Figure:
    figure, (axes,) = canvas(3.0)
    for number, (name, values) in enumerate(chart.series.items()):
        axes.plot(values, label=short(name, 22), **look(number))
    axes.set_xticks(range(len(chart.ticks)), chart.ticks)
    axes.set(xlabel=chart.titles[0], ylabel=chart.titles[1], ylim=0)
    legend(figure, axes)
    return figure


@draw.register
def _draws(chart: charts.Draws) -> Figure:
    figure, grid = canvas(1.7, len(chart.spreads))
    for axes, (symbol, spread) in zip(grid, chart.spreads.items(), strict=True):
        if bins := spread.histogram:
            edges = np.linspace(*bins.span, len(bins.counts) + 1)
            axes.stairs(bins.counts, edges, fill=True, color=COLOURS[5])
            axes.axvline(spread.median, color="black")
            axes.axvline(0, color=GREY, linestyle="--")
            title = f"Positive in {spread.positive_rate:.1%}"
            axes.set(xlabel=symbol, title=title, yticks=[])
            axes.spines["left"].set_visible(False)
            axes.locator_params(axis="x", nbins=4)
    return figure


@draw.register
def _densities(chart: charts.Densities) -> Figure:
    samples = chart.samples
    figure, grid = canvas(1.3 if len(samples) < 5 else 0.85, len(samples), columns=4)
    for axes, (name, series) in zip(grid, samples.items(), strict=True):
        for number, (label, values) in enumerate(series.items()):
            if len(values):
                heights = density(values)
                axes.plot(
                    POINTS, heights / heights.max(), label=label, **look(number, marked=False)
                )
        axes.set_title(short(name, 26), size=8)
        axes.set(xlim=(0, 1), ylim=0, yticks=[], xticks=[0, 1])
        axes.spines["left"].set_visible(False)
    legend(figure, grid[0])
    return figure


@draw.register
def _shares(chart: charts.Shares) -> Figure:
    figure, grid = canvas(1.5, len(chart.counts), columns=3)
    for axes, (title, counts) in zip(grid, chart.counts.items(), strict=True):
        width = 0.8 / counts.shape[1]
        for number, (name, each) in enumerate(counts.items()):
            places = np.arange(len(counts)) + (number + 0.5) * width - 0.4
            axes.bar(
                places, each / each.sum(), width, label=short(name), color=look(number)["color"]
            )
        axes.set_xticks(range(len(counts)), [short(each, 12) for each in counts.index])
        axes.set_title(short(title, 30))
    legend(figure, grid[0])
    return figure


@draw.register
def _cost_curves(chart: charts.CostCurves) -> Figure:
    names = {"dataset": "panel", "arm": "series", "kept": "x", "cost": "y"}
    points = chart.points.rename(columns=names | {"ci_low": "low", "ci_high": "high"})
    titles = ("Training ratings kept under the person's own id", "Rise in error")
    return draw(charts.Curves(points, titles, percent=True))


@draw.register
def _curves(chart: charts.Curves) -> Figure:
    panels = chart.points.groupby("panel", sort=False)
    figure, grid = canvas(2.4 if len(panels) < 3 else 1.5, len(panels), columns=3)
    for axes, (title, rows) in zip(grid, panels, strict=True):
        for number, (name, curve) in enumerate(rows.sort_values("x").groupby("series")):
            style = look(number)
            if "low" in curve:
                band = (curve["x"], curve["low"], curve["high"])
                axes.fill_between(*band, color=style["color"], alpha=0.15, linewidth=0)
            axes.plot(curve["x"], curve["y"], label=short(name), **style)
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.set_title(short(title, 30))
        axes.locator_params(axis="x", integer=True, nbins=5)
        if chart.percent:
            axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:z.3g}%")
    figure.supxlabel(chart.titles[0], size="medium")
    figure.supylabel(chart.titles[1], size="medium")
    legend(figure, grid[0])
    return figure


def _name_rows(axes: Axes, labels: Sequence[object]) -> None:
    axes.set_yticks(range(len(labels)), [short(each) for each in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
