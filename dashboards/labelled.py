"""Drawing the charts that have a row for each label."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from dashboards.canvas import COLOURS, GREY, LINE, NARROW, SIDE, WIDE, Grid, Rows, breadth, wrapped
from perspectivist.reporting import charts

_MOST_NUMBERS = 1500


def forest(chart: charts.Forest, phone: bool = False) -> Figure:
    """Panels stand side by side or, on a phone, one under another."""
    grid = Grid.of(len(chart.panels), (1, 3), phone)
    rows = Rows(chart.labels, SIDE[grid.width])
    figure, panels = grid.canvas(rows.inches + 0.55)
    for axes, (title, values) in zip(panels, chart.panels.items(), strict=True):
        middle, low, high = np.array(values, dtype=float).T
        clear = np.array(chart.clear.get(title, [True] * len(middle)), dtype=bool)
        axes.hlines(rows.middles, low, high, color=COLOURS[0])
        for which, face in ((clear, COLOURS[0]), (~clear, "white")):
            axes.plot(middle[which], rows.middles[which], "o", c=COLOURS[0], mfc=face, ms=5.5)
        if chart.focus in (labels := [*chart.labels]):
            axes.axhspan(*rows.edges[labels.index(chart.focus) :][:2], color="#fff3cd", zorder=0)
        if chart.mark is not None:
            axes.axvline(chart.mark, color=GREY, linestyle="--", linewidth=0.8)
        axes.set_title(wrapped(title, 26))
        if chart.ratios:
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:.3g}")
            axes.locator_params(axis="x", numticks=5)
        else:
            axes.locator_params(axis="x", nbins=4)
        across = axes.get_yaxis_transform()
        axes.hlines(rows.middles, 0, 1, color="#eaeef2", linewidth=0.8, transform=across, zorder=1)
        rows.name(axes) if axes in panels[:: grid.columns] else rows.fit(axes)
    return figure


def bars(chart: charts.Bars, phone: bool = False) -> Figure:
    """Each bar has its value at its end."""
    rows = Rows([*chart.values.index], SIDE[NARROW])
    figure, (axes,) = Grid().canvas(rows.inches + 0.4)
    drawn = axes.barh(rows.middles, chart.values, 1, color=COLOURS[0])
    axes.bar_label(drawn, fmt="{:z.3g}", padding=4)
    axes.set_xlabel(wrapped(chart.title, 26))
    axes.locator_params(axis="x", nbins=4)
    axes.margins(x=0.25)
    rows.name(axes)
    return figure


def heatmap(chart: charts.Heatmap, phone: bool = False) -> Figure:
    """More columns than fit across go on in further panels below."""
    values, across = chart.values, chart.values.shape[1]
    width, most = (NARROW, 6) if phone or across <= 4 else (WIDE, 15)
    blocks = np.array_split(np.arange(across), ceil(across / most))
    rows = Rows([*values.index], SIDE[width] * 3 // 4)
    heads = [wrapped(each, 18, 2) for each in values]
    longest = max(breadth(line) for each in heads for line in each.split("\n"))
    upright = len(blocks[0]) * (longest + 1) > 6 * width
    height = rows.inches + (0.085 * longest if upright else 2 * LINE) + 0.15 + 0.5 / len(blocks)
    figure, panels = Grid(len(blocks), 1, width).canvas(height)
    known = values.to_numpy(float)
    colours: dict[str, Any] = {"cmap": "PuOr_r", "vmin": -1, "vmax": 1}
    if not chart.signed:
        colours = {"cmap": "cividis_r", "vmin": values.min().min(), "vmax": values.max().max()}
    for axes, block in zip(panels, blocks, strict=True):
        cells = known[:, block]
        mesh = axes.pcolormesh(np.arange(len(block) + 1) - 0.5, rows.edges, cells, **colours)
        for row, column in np.argwhere(~np.isnan(cells)) if known.size <= _MOST_NUMBERS else ():
            is_dark = np.dot(mesh.to_rgba(cells[row, column])[:3], (0.3, 0.6, 0.1)) < 0.52
            ink: dict[str, Any] = {
                "color": "white" if is_dark else "black",
                "size": 9,
                "in_layout": False,
            }
            number = f"{cells[row, column]:z.2f}"
            axes.text(column, rows.middles[row], number, ha="center", va="center", **ink)
        axes.set_xticks(range(len(block)), [heads[each] for each in block], rotation=90 * upright)
        axes.xaxis.tick_top()
        rows.name(axes)
    bar: dict[str, Any] = {"location": "bottom", "pad": 0.1 / height, "aspect": 25}
    figure.colorbar(mesh, ax=panels, label=wrapped(chart.title, 26), **bar).ax.locator_params(
        nbins=4
    )
    return figure
