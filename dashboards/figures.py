"""Drawing each kind of chart with Matplotlib, for a wide page or for a phone."""

from functools import singledispatch
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from dashboards import labelled
from dashboards.canvas import (
    COLOURS,
    GREY,
    NARROW,
    SIDE,
    Grid,
    Rows,
    breadth,
    legend,
    look,
    wrapped,
)
from perspectivist.arrays import FloatArray
from perspectivist.reporting import charts

POINTS = np.linspace(0, 1, 400)
_KERNEL = np.exp(-0.5 * (np.arange(-4, 5) / 1.25) ** 2)
_MOST_POINTS = 2000


@singledispatch
def draw(chart: charts.Chart, phone: bool = False) -> Figure:
    """Draw a chart. For a phone it is narrow; otherwise it is wide only if it needs the room."""
    raise TypeError(f"Nothing draws a {type(chart).__name__}.")


def density(counts: ArrayLike) -> FloatArray:
    """Smooth a histogram over [0, 1] as the paper does, and give its heights at `POINTS`."""
    heights = np.asarray(counts, dtype=float)
    smooth = np.convolve(heights / heights.mean(), _KERNEL / _KERNEL.sum(), "same")
    return np.asarray(np.interp(POINTS, (np.arange(len(smooth)) + 0.5) / len(smooth), smooth))


draw.register(labelled.forest)
draw.register(labelled.bars)
draw.register(labelled.heatmap)


@draw.register
def _histograms(chart: charts.Histograms, phone: bool = False) -> Figure:
    grid = Grid.of(len(chart.samples), (3, 3), phone)
    figure, panels = grid.canvas(1.8, sharey=True)
    for axes, (title, values) in zip(panels, chart.samples.items(), strict=True):
        counts, edges = np.histogram(values.dropna().clip(-1, 1), 40, (-1, 1))
        axes.stairs(counts, edges, fill=True, color=COLOURS[0])
        axes.set_xlabel(wrapped(title, grid.letters))
    return figure


@draw.register
def _scatter(chart: charts.Scatter, phone: bool = False) -> Figure:
    figure, (axes,) = Grid().canvas(2.8)
    size = 4 if len(chart.x) > 50 else 7
    if len(chart.x) <= _MOST_POINTS and chart.kinds is not None and chart.kinds.notna().any():
        _points_by_kind(axes, chart.x, chart.y, chart.kinds, size)
        legend(figure, [axes])
    elif len(chart.x) <= _MOST_POINTS:
        axes.plot(chart.x, chart.y, "o", c=COLOURS[0], ms=size, alpha=0.6, markeredgewidth=0)
    else:
        cells = axes.hexbin(
            chart.x, chart.y, gridsize=(30, 14), bins="log", mincnt=1, cmap="cividis_r"
        )
        figure.colorbar(cells, label="Count", format="%d")
    axes.locator_params(nbins=5)
    axes.set(xlabel=wrapped(chart.titles[0], 38), ylabel=wrapped(chart.titles[1], 30))
    return figure


def _points_by_kind(axes: Axes, x: pd.Series, y: pd.Series, kinds: pd.Series, size: int) -> None:
    names = sorted({*kinds.dropna()} - {charts.TO_REVIEW})
    # The second colour is kept for those to review.
    styles: dict[str, dict[str, Any]]
    styles = {"Others": {"color": GREY, "marker": "o", "alpha": 0.5}}
    styles |= {name: look(n + (n > 0)) | {"alpha": 0.7} for n, name in enumerate(names)}
    styles[charts.TO_REVIEW] = {"color": COLOURS[1], "marker": "X", "markersize": size + 3}
    for name, style in styles.items():
        is_own = (kinds.fillna("Others") == name).to_numpy()
        if is_own.any():
            plain: dict[str, Any] = {"linestyle": "", "markeredgewidth": 0, "label": name}
            if name != charts.TO_REVIEW:
                plain["markersize"] = size
            axes.plot(x.to_numpy()[is_own], y.to_numpy()[is_own], **style | plain)


@draw.register
def _lines(chart: charts.Lines, phone: bool = False) -> Figure:
    figure, (axes,) = Grid().canvas(2.8)
    for number, (name, values) in enumerate(chart.series.items()):
        axes.plot(values, label=name, **look(number))
    ticks = [wrapped(each, 42 // len(chart.ticks)) for each in chart.ticks]
    axes.set_xticks(range(len(ticks)), ticks)
    axes.locator_params(axis="y", nbins=5)
    axes.set(xlabel=wrapped(chart.titles[0], 40), ylabel=wrapped(chart.titles[1], 30), ylim=0)
    legend(figure, [axes])
    return figure


@draw.register
def _draws(chart: charts.Draws, phone: bool = False) -> Figure:
    figure, panels = Grid.of(len(chart.spreads), (2, 2), phone).canvas(1.8)
    for axes, (symbol, spread) in zip(panels, chart.spreads.items(), strict=True):
        if bins := spread.histogram:
            edges = np.linspace(*bins.span, len(bins.counts) + 1)
            axes.stairs(bins.counts, edges, fill=True, color=COLOURS[5])
            axes.axvline(spread.median, color="black")
            axes.axvline(0, color=GREY, linestyle="--")
            axes.set(xlabel=symbol, title=f"Positive in {spread.positive_rate:.1%}", yticks=[])
            axes.spines["left"].set_visible(False)
            axes.locator_params(axis="x", nbins=3)
    return figure


@draw.register
def _densities(chart: charts.Densities, phone: bool = False) -> Figure:
    grid = Grid.of(len(chart.samples), (2, 4), phone)
    figure, panels = grid.canvas(1.6 if grid.panels < 5 else 1.25)
    order = [*dict.fromkeys(label for series in chart.samples.values() for label in series)]
    for axes, (name, series) in zip(panels, chart.samples.items(), strict=True):
        for label, counts in series.items():
            heights, style = density(counts), look(order.index(label), marked=False)
            axes.plot(POINTS, heights / heights.max(), label=label, **style)
        axes.set(
            title=wrapped(name, grid.letters, 3), xlim=(0, 1), ylim=0, yticks=[], xticks=[0, 1]
        )
        axes.spines["left"].set_visible(False)
    legend(figure, panels)
    return figure


@draw.register
def _shares(chart: charts.Shares, phone: bool = False) -> Figure:
    """Short answers, such as the steps of a scale, stand side by side. Words go down the side."""
    frames = chart.counts.values()
    standing = all(breadth(label) <= 3 for counts in frames for label in counts.index)
    grid = Grid.of(len(frames), (2, 4) if standing else (1, 2), phone)
    sides = [Rows([*each.index], SIDE[NARROW], 0.55 * each.shape[1]) for each in frames]
    figure, panels = grid.canvas(1.7 if standing else max(each.inches for each in sides) + 0.7)
    order = [*dict.fromkeys(name for counts in frames for name in counts)]
    for axes, rows, (title, counts) in zip(panels, sides, chart.counts.items(), strict=True):
        places, room = (
            (np.arange(len(counts)), 0.8)
            if standing
            else (rows.middles, 0.8 * np.diff(rows.edges).min())
        )
        each = room / counts.shape[1]
        for number, (name, column) in enumerate(counts.items()):
            style = {"color": look(order.index(name))["color"], "label": name}
            at = places + (number + 0.5) * each - room / 2
            (axes.bar if standing else axes.barh)(at, column / (column.sum() or 1), each, **style)
        axes.set_title(wrapped(title, min(grid.letters, 40 if standing else 26), 3))
        _name_answers(axes, counts, grid.letters) if standing else rows.name(axes)
        (axes.yaxis if standing else axes.xaxis).set_major_formatter(_percent)
        axes.locator_params(axis="y" if standing else "x", nbins=4)
    legend(figure, panels if len(order) > 1 else [])
    return figure


def _name_answers(axes: Axes, counts: pd.DataFrame, letters: int) -> None:
    step = ceil(sum(breadth(each) + 0.5 for each in counts.index) / letters)
    axes.set_xticks(range(0, len(counts), step), [*map(str, counts.index[::step])])


@draw.register
def _curves(chart: charts.Curves, phone: bool = False) -> Figure:
    by_panel, order = chart.points.groupby("panel", sort=False), [*chart.points["series"].unique()]
    grid = Grid.of(len(by_panel), (1 if len(by_panel) < 4 else 2, 3), phone)
    figure, panels = grid.canvas(2.7 if grid.panels == 1 else 2.1)
    for axes, (title, rows) in zip(panels, by_panel, strict=True):
        for name, curve in rows.sort_values("x").groupby("series", sort=False):
            style = look(order.index(name))
            if "low" in curve:
                band = (curve["x"], curve["low"], curve["high"])
                axes.fill_between(*band, color=style["color"], alpha=0.15, linewidth=0)
            axes.plot(curve["x"], curve["y"], label=name, **style)
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.set_title(wrapped(title, grid.letters - 3, 3))
        axes.locator_params(axis="x", integer=True, nbins=5)
        axes.locator_params(axis="y", nbins=5)
        if chart.percent:
            axes.yaxis.set_major_formatter(_percent)
    figure.supxlabel(wrapped(chart.titles[0], 44), size="medium")
    figure.supylabel(wrapped(chart.titles[1], 26), size="medium")
    legend(figure, panels)
    return figure


def _percent(share: float, _: float) -> str:
    return f"{100 * share:z,.4g}%"
