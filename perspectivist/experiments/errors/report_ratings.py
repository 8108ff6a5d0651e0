"""The paper's Figures 5 and 6: how ratings, agreement and response rates are spread."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from dashboards.figures import canvas, legend, look, short
from perspectivist.arrays import FloatArray
from perspectivist.data.splits import Split
from perspectivist.evaluation.behaviour import behaviour
from perspectivist.reporting.blocks import Block, Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POINTS = np.linspace(0, 1, 400)

_BINS = 40
_KERNEL = np.exp(-0.5 * (np.arange(-4, 5) / 1.25) ** 2)
_WIDTH_OF_A_CONSTANT = 0.015
_MOST_PANELS = 60


def density(values: FloatArray) -> FloatArray:
    """A smoothed histogram of values in [0, 1], at `POINTS`, as the paper draws it."""
    if values.std() < 1e-6:
        peak = np.exp(-0.5 * ((POINTS - values.mean()) / _WIDTH_OF_A_CONSTANT) ** 2)
        return np.asarray(peak / np.trapezoid(peak, POINTS))
    heights, edges = np.histogram(np.clip(values, 0, 1), _BINS, (0, 1), density=True)
    smooth = np.convolve(heights, _KERNEL / _KERNEL.sum(), "same")
    return np.asarray(np.interp(POINTS, (edges[:-1] + edges[1:]) / 2, smooth))


def densities(splits: Sequence[Split]) -> Iterator[Block]:
    """One panel for each dataset."""
    ratings, people = {}, {}
    for split in splits[:_MOST_PANELS]:
        scale, name, own = split.ratings.scale, split.ratings.origin.label, behaviour(split)
        scaled = (split.ratings.values - scale.low) / scale.width
        sides = {"train": scaled[~split.is_test], "test": scaled[split.is_test]}
        ratings[name] = {"all": scaled} | ({} if split.is_test.all() else sides)
        people[name] = {
            "agreement": 1 - own["disagreement"].dropna().to_numpy(),
            "response rate": 1 - own["sparsity"].to_numpy(),
        }
    some = f" The first {_MOST_PANELS} datasets are shown." * (len(splits) > _MOST_PANELS)
    caption = "The density of the ratings, from the scale's lowest point (0) to its highest (1)."
    yield Plot("ratings", caption + some, partial(_panels, ratings))
    caption = (
        "The density of the annotators' agreement with others, and of the share of the texts that "
        "they rated. Each curve is scaled to its own peak."
    )
    yield Plot("agreement", caption + some, partial(_panels, people))


def _panels(samples: Mapping[str, Mapping[str, FloatArray]]) -> Figure:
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
