"""Whether disagreement or sparsity explains the errors, and how robust that is."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dashboards.figures import COLOURS, GREY, canvas, forest, legend, look, scatter, short
from perspectivist.inference.summary import LEVEL, Estimate, Regression, Summary
from perspectivist.reporting.blocks import ERROR, P_VALUE, Block, Plot, Table, Text
from perspectivist.reporting.findings import H1, H2, Verdict, verdicts
from perspectivist.runs.manifest import Manifest

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BOUNDS = {"From": ERROR, "To": ERROR}


def coefficients(summary: Summary) -> Table:
    """Both effects, beside the paper's."""
    found = [(each.hypothesis, "this study", each.estimate) for each in verdicts(summary)]
    if summary.by_distance:
        found.insert(1, (H1, "by distance", summary.by_distance.disagreement))
    rows: list[tuple[Any, ...]] = [
        (h, source, *_spread(each), each and each.p_holm) for h, source, each in found
    ]
    rows += [(h, "the paper", h.paper_coef, *h.paper_ci, h.paper_p_holm) for h in (H1, H2)]
    rows.sort(key=lambda row: row[0].label)
    return Table.of(
        "hypotheses",
        "How much higher the NMSE is with one standard deviation more disagreement (β_D) or "
        "sparsity (β_S), with 95% intervals and one-sided p-values.",
        {"Test": "", "Source": "", "Effect": ERROR}
        | _BOUNDS
        | {"p (Holm)": P_VALUE, "Verdict": ""},
        [(f"{h.label}, {h.symbol}", *cells, p, _outcome(p)) for h, *cells, p in rows],
    )


def hypotheses(summary: Summary, manifest: Manifest, people: pd.DataFrame) -> Iterator[Block]:
    """Error against disagreement, and the paper's Figures 2 and 3."""
    crossfit = summary.regression.method == "within-text"
    if any(each.nmse_by_disagreement for each in summary.algorithms.values()):
        caption = (
            "Each algorithm's error, from those who disagree least to those who disagree most."
        )
        apart = " Disagreement is measured on other texts than the error." * crossfit
        yield Plot("disagreement", caption + apart, partial(_by_fifth, summary))
    yield coefficients(summary)
    if len(scored := people.dropna(subset="disagreement")):
        titles = "Disagreement: the share of other raters who differ", "NMSE"
        caption = f"Each annotator's error under {', '.join(scored['algorithm'].unique())}."
        same = " Both axes come from the same ratings, so some slope is inevitable." * crossfit
        draw = partial(scatter, scored["disagreement"], scored["nmse"], titles)
        yield Plot("annotators", caption + same, draw)
    yield from _robustness(summary, manifest)


def _robustness(summary: Summary, manifest: Manifest) -> Iterator[Block]:
    drawn = [each for each in verdicts(summary) if each.spread and each.spread.histogram]
    if drawn or summary.leave_one_out:
        yield Text("Does the result hold up?", "heading")
    if drawn:
        bootstrap = summary.bootstrap
        caption = (
            f"{bootstrap.draws:,} bootstrap draws of {bootstrap.resampled}. The solid line is the "
            "median, and the dashed one is zero."
        )
        yield Plot("bootstrap", caption, partial(_histograms, drawn))
    without = {f"without {family}": fit for family, fit in summary.leave_one_out.items()}
    yield from _refits("leave-one-out", "Each family of algorithms left out", without)
    names = manifest.algorithms()
    alone = {
        names[each]: summary.by_algorithm[each]
        for each in summary.algorithms
        if each in summary.by_algorithm
    }
    yield from _refits("by-algorithm", "Each algorithm alone", alone)
    datasets = {manifest.labels()[name]: fit for name, fit in summary.by_dataset.items()}
    yield from _refits("by-dataset", "Each dataset alone", datasets)


def _refits(name: str, what: str, fits: Mapping[str, Regression]) -> Iterator[Block]:
    panels = {
        f"{each.symbol} ({each.term})": [_spread(getattr(fit, each.term)) for fit in fits.values()]
        for each in (H1, H2)
    }
    estimated = {title: rows for title, rows in panels.items() if not np.isnan(rows).all()}
    if len(fits) < 2 or not estimated:
        return
    caption = f"{what}, with 95% intervals."
    yield Plot(name, caption, partial(forest, [*fits], estimated))
    columns = {f"{each.symbol}{end}": ERROR for each in (H1, H2) for end in ("", " from", " to")}
    rows = [(label, *d, *s) for label, d, s in zip(fits, *panels.values(), strict=True)]
    yield Table.of(name, caption, {"Fit": ""} | columns, rows, folded="The numbers")


def _spread(estimate: Estimate | None) -> tuple[float, ...]:
    return (estimate.coef, *estimate.ci) if estimate else (np.nan,) * 3


def _outcome(p: float | None) -> str:
    return "not estimable" if p is None else "supported" if p < LEVEL else "not supported"


def _by_fifth(summary: Summary) -> Figure:
    figure, (axes,) = canvas(3.0)
    for number, (name, errors) in enumerate(summary.labelled().items()):
        if errors.nmse_by_disagreement:
            axes.plot(errors.nmse_by_disagreement, label=short(name, 22), **look(number))
    axes.set_xticks(range(5), ["least", "2", "3", "4", "most"])
    axes.set(xlabel="Fifths of the annotators, by disagreement", ylabel="Test NMSE", ylim=0)
    legend(figure, axes)
    return figure


def _histograms(drawn: list[Verdict]) -> Figure:
    figure, grid = canvas(1.7, len(drawn))
    for axes, verdict in zip(grid, drawn, strict=True):
        if (spread := verdict.spread) and (bins := spread.histogram):
            edges = np.linspace(*bins.span, len(bins.counts) + 1)
            axes.stairs(bins.counts, edges, fill=True, color=COLOURS[5])
            axes.axvline(spread.median, color="black")
            axes.axvline(0, color=GREY, linestyle="--")
            title = f"Positive in {spread.positive_rate:.1%}"
            axes.set(xlabel=verdict.hypothesis.symbol, title=title, yticks=[])
            axes.spines["left"].set_visible(False)
            axes.locator_params(axis="x", nbins=4)
    return figure
