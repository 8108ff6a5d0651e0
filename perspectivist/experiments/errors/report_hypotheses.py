"""Whether disagreement or sparsity explains the errors, and how robust that is."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.inference.summary import Estimate, Regression, Summary
from perspectivist.reporting.blocks import ERROR, P_VALUE, Block, Plot, Table, Text
from perspectivist.reporting.charts import (
    Draws,
    Forest,
    Lines,
    Scatter,
)
from perspectivist.reporting.findings import H1, H2, Verdict, verdicts
from perspectivist.runs.manifest import Manifest

_FIFTHS = ("least", "2", "3", "4", "most")
_BOUNDS = {"From": ERROR, "To": ERROR}


def coefficients(summary: Summary) -> Table:
    """The table of both hypotheses' coefficients, beside the paper's."""
    found = [("this study", each) for each in verdicts(summary)]
    if summary.by_distance:
        found.insert(1, ("by distance", Verdict(H1, summary.by_distance)))
    rows: list[tuple[Any, ...]] = [
        (v.hypothesis, source, *_spread(v.estimate), v.estimate and v.estimate.p_holm, v.outcome)
        for source, v in found
    ]
    rows += [
        (h, "the paper", h.paper_coef, *h.paper_ci, h.paper_p_holm, outcome)
        for h, outcome in ((H1, "supported"), (H2, "not supported"))
    ]
    rows.sort(key=lambda row: row[0].label)
    return Table.of(
        "hypotheses",
        "How much higher the NMSE is with one standard deviation more disagreement (β_D) or "
        "sparsity (β_S), with 95% intervals and one-sided p-values.",
        {"Test": "", "Source": "", "Effect": ERROR}
        | _BOUNDS
        | {"p (Holm)": P_VALUE, "Verdict": ""},
        [(f"{h.label}, {h.symbol}", *cells) for h, *cells in rows],
    )


def hypotheses(summary: Summary, manifest: Manifest, people: pd.DataFrame) -> Iterator[Block]:
    """Error against disagreement, and the paper's Figures 2 and 3."""
    crossfit = summary.regression.method == "within-text"
    by_algorithm = summary.labelled().items()
    if fifths := {name: f for name, each in by_algorithm if (f := each.nmse_by_disagreement)}:
        titles = "Fifths of the annotators, by disagreement", "Test NMSE"
        caption = (
            "Each algorithm's error, from those who disagree least to those who disagree most."
        )
        apart = " Disagreement is measured on other texts than the error." * crossfit
        apart += " The differences could be chance." * (not verdicts(summary)[0].supported)
        yield Plot("disagreement", caption + apart, Lines(fifths, _FIFTHS, titles))
    yield coefficients(summary)
    if len(scored := people.dropna(subset="disagreement")):
        titles = "Disagreement: the share of other raters who differ", "NMSE"
        caption = f"Each annotator's error under {', '.join(scored['algorithm'].unique())}."
        same = " Both axes come from the same ratings, so some slope is inevitable." * crossfit
        chart = Scatter(scored["disagreement"], scored["nmse"], titles)
        yield Plot("annotators", caption + same, chart)
    yield from _robustness(summary, manifest)


def _robustness(summary: Summary, manifest: Manifest) -> Iterator[Block]:
    drawn = {
        each.hypothesis.symbol: each.spread
        for each in verdicts(summary)
        if each.spread and each.spread.histogram
    }
    if drawn or summary.leave_one_out:
        yield Text("Does the result hold up?", "heading")
    if drawn:
        bootstrap = summary.bootstrap
        caption = (
            f"{bootstrap.draws:,} bootstrap draws of {bootstrap.resampled}. The solid line is the "
            "median, and the dashed one is zero."
        )
        yield Plot("bootstrap", caption, Draws(drawn))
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
    yield Plot(name, caption, Forest([*fits], estimated))
    columns = {f"{each.symbol}{end}": ERROR for each in (H1, H2) for end in ("", " from", " to")}
    rows = [(label, *d, *s) for label, d, s in zip(fits, *panels.values(), strict=True)]
    yield Table.of(name, caption, {"Fit": ""} | columns, rows, folded="The numbers")


def _spread(estimate: Estimate | None) -> tuple[float, ...]:
    return (estimate.coef, *estimate.ci) if estimate else (np.nan,) * 3
