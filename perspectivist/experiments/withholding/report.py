"""The report of the withholding experiment."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from dashboards.figures import GREY, canvas, legend, look, short
from perspectivist.experiments.errors.report import setup
from perspectivist.experiments.withholding.costs import LEAST_COST, advice
from perspectivist.reporting.blocks import (
    COUNT,
    ERROR,
    Block,
    Plot,
    Points,
    Section,
    Table,
    Text,
    section,
)
from perspectivist.reporting.provenance import PAPER, cited
from perspectivist.study.result import Run, records_of, table_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLE = "What does sharing fewer ratings cost?"

_FEW_PEOPLE = (
    "With fewer than 20 annotators, a curve depends on which of their ratings happened to be kept, "
    "and its interval does not show that. More --seeds even it out."
)
_METHOD = (
    "We cut a random fifth of the annotators down to k training ratings, refitted, rotated through "
    "the fifths, and compared each person's normalised squared error (Sivakumar et al. 2026) with "
    "their own under full training. The withheld ratings were either deleted, or each kept under a "
    "fresh id. Intervals were clustered by annotator, or by text with fewer than 20 annotators. We "
    f"claim a cost where its 95% interval excludes zero and it exceeds {LEAST_COST:.0%}."
)


def answer(run: Run) -> Iterator[Block]:
    """The cost of not being known, and how many ratings are worth buying."""
    manifest, curves = records_of(run)[0], table_of(run, "withholding")
    if curves.empty:
        yield Text("Too few trials are done for any point of a curve.", "lead")
        return
    labels = manifest.labels()
    yield Text("What does it cost a person not to be known to the model?", "heading")
    yield Points([f"{labels[d]}, {a}: {words}" for d, a, words in advice(curves)])
    if (curves["clustered_by"] == "text").any():
        yield Text(_FEW_PEOPLE, "notice")


def details(run: Run) -> Iterator[Section]:
    """The curves."""
    manifest, curves = records_of(run)[0], table_of(run, "withholding")
    if curves.empty:
        return
    curves = curves.assign(dataset=curves["dataset"].map(manifest.labels()))
    caption = (
        "How much a person's error rises under {}, with 95% intervals. Anonymised ratings still "
        "say what the texts are like; deleted ones are lost altogether."
    )
    plots = [
        Plot(
            f"withholding-{number}",
            caption.format(name),
            partial(_curves, rows),
        )
        for number, (name, rows) in enumerate(curves.groupby("algorithm"), 1)
    ]
    columns = {each: (each.capitalize(), "") for each in ("dataset", "algorithm", "arm")}
    columns |= {"kept": ("Kept", COUNT), "nmse": ("NMSE", ERROR), "nmse_full": ("With all", ERROR)}
    columns |= {"cost": ("Cost", "+.1%"), "ci_low": ("From", "+.1%"), "ci_high": ("To", "+.1%")}
    table = Table.picked(
        "withholding", "Every point of the curves.", curves, columns, "The numbers"
    )
    yield from section("curves", "The curves", [*plots, table])


def methods(run: Run) -> Iterator[Block]:
    """What was done, in the past tense."""
    manifest = records_of(run)[0]
    yield from cited(f"{setup(manifest)} {_METHOD}", [PAPER], manifest.datasets)


def _curves(points: pd.DataFrame) -> Figure:
    datasets = points.groupby("dataset")
    figure, grid = canvas(2.4 if len(datasets) < 3 else 1.5, len(datasets), columns=3)
    for axes, (name, rows) in zip(grid, datasets, strict=True):
        for number, (arm, curve) in enumerate(rows.sort_values("kept").groupby("arm")):
            style, bounds = look(number), (curve["ci_low"], curve["ci_high"])
            axes.fill_between(curve["kept"], *bounds, color=style["color"], alpha=0.15, linewidth=0)
            axes.plot(curve["kept"], curve["cost"], label=arm, **style)
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.set_title(short(name, 30))
        axes.locator_params(axis="x", integer=True, nbins=5)
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:+.3g}%")
    figure.supxlabel("Training ratings kept under the person's own id", size="medium")
    legend(figure, grid[0])
    return figure
