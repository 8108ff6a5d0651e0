"""Whether disagreement or sparsity explains the errors, and how robust that is."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.inference.summary import LEVEL, Estimate, Regression, Summary
from perspectivist.inference.within_text import UNITS
from perspectivist.reporting.blocks import ERROR, P_VALUE, Block, Plot, Table, Text
from perspectivist.reporting.charts import Draws, Forest, Lines, Scatter
from perspectivist.reporting.findings import H2, Hypothesis, Verdict, verdicts
from perspectivist.reporting.provenance import titles
from perspectivist.runs.manifest import Manifest

_FIFTHS = ("least", "2", "3", "4", "most")
_BOUNDS = {"From": ERROR, "To": ERROR}


def coefficients(summary: Summary, *, beside_paper: bool = False) -> Table:
    """The table of both hypotheses' coefficients, with checks that get no verdict of their own."""
    checks = {"by distance": summary.by_distance}
    if summary.subject and len(summary.by_algorithm) > 1:
        checks[f"{summary.subject} alone"] = summary.by_algorithm.get(summary.subject)
    rows: list[tuple[Any, ...]] = []
    for verdict in verdicts(summary):
        h, found = verdict.hypothesis, verdict.estimate
        rows.append((h, "this study", *_spread(found), found and found.p_holm, verdict.outcome))
        for name, fit in checks.items():
            check = fit and Verdict(h, fit).estimate
            # On yes or no and on categories, the distance is the same measure.
            if check and found and not (fit is summary.by_distance and _repeats(h, check, found)):
                rows.append((h, name, *_spread(check), check.p_holm, None))
        if beside_paper:
            published = "No evidence"
            if h.paper_p_holm < LEVEL:
                published = "Yes"
            rows.append((h, "the paper", h.paper_coef, *h.paper_ci, h.paper_p_holm, published))
    return Table.of(
        "hypotheses",
        "How much higher the NMSE is with one standard deviation more disagreement (β_D) or "
        "sparsity (β_S), over all algorithms, with 95% intervals and one-sided p-values.",
        {"Test": "", "Source": "", "Effect": ERROR}
        | _BOUNDS
        | {"p (Holm)": P_VALUE, "Verdict": ""},
        [(f"{h.label}, {h.symbol}", *cells) for h, *cells in rows],
    )


def replicates(manifest: Manifest) -> bool:
    """Whether a run makes the paper's test on public datasets, so that the two can be compared."""
    return manifest.config["split"] == "paper" and all(d.in_catalogue for d in manifest.datasets)


def resampled(summary: Summary) -> str:
    """What the bootstrap drew, for the hypotheses that have a verdict."""
    drawn = summary.bootstrap.resampled
    if drawn == UNITS and not Verdict(H2, summary.regression).estimate:
        return "texts"
    return drawn


def hypotheses(summary: Summary, manifest: Manifest, people: pd.DataFrame) -> Iterator[Block]:
    """Error against disagreement, and the paper's Figures 2 and 3."""
    crossfit = summary.regression.method == "within-text"
    yield coefficients(summary, beside_paper=replicates(manifest))
    fifths = {
        name: errors.nmse_by_disagreement
        for name, errors in summary.labelled().items()
        if errors.nmse_by_disagreement
    }
    if fifths:
        axes = "Fifths of the annotators, by disagreement", "Test NMSE"
        caption = (
            "Each algorithm's error, from those who disagree least to those who disagree most."
        )
        if crossfit:
            caption += " Disagreement is measured on other texts than the error."
        if not verdicts(summary)[0].supported:
            caption += " The differences could be chance."
        yield Plot("disagreement", caption, Lines(fifths, _FIFTHS, axes))
    scored = people.dropna(subset="disagreement")
    if len(scored) and summary.tells_anything:
        axes = "Disagreement: the share of other raters who differ", "NMSE"
        caption = f"Each annotator's error under {', '.join(scored['algorithm'].unique())}."
        if crossfit:
            caption += " Both axes come from the same ratings, so some slope is inevitable."
        yield Plot("annotators", caption, Scatter(scored["disagreement"], scored["nmse"], axes))
    tested = [each for each in verdicts(summary) if each.estimate]
    if tested:
        yield from _robustness(summary, manifest, tested)


def _repeats(hypothesis: Hypothesis, by_distance: Estimate, found: Estimate) -> bool:
    return hypothesis is H2 or bool(np.isclose(by_distance.coef, found.coef))


def _robustness(summary: Summary, manifest: Manifest, tested: Sequence[Verdict]) -> Iterator[Block]:
    names, bootstrap = manifest.algorithms(), summary.bootstrap
    alone = {
        names[a]: summary.by_algorithm[a] for a in summary.algorithms if a in summary.by_algorithm
    }
    without = {f"without {family}": fit for family, fit in summary.leave_one_out.items()}
    datasets = {titles(manifest)[name]: fit for name, fit in summary.by_dataset.items()}
    shown = [each.hypothesis for each in tested]
    checks = [
        *_refits("leave-one-out", "Each family of algorithms left out", without, shown),
        *_refits(
            "by-algorithm", "Each algorithm alone", alone, shown, names.get(summary.focus or "")
        ),
        *_refits("by-dataset", "Each dataset alone", datasets, shown),
    ]
    if drawn := {v.hypothesis.symbol: v.spread for v in tested if v.spread and v.spread.histogram}:
        caption = (
            f"{bootstrap.draws:,} bootstrap draws of {resampled(summary)}. The solid line is the "
            "median, and the dashed one is zero."
        )
        if bolder := [v.hypothesis.symbol for v in tested if _bolder_than_the_test(v)]:
            caption += (
                f" For {' and '.join(bolder)} the draws look surer than the test, which stands: a "
                "bootstrap is too narrow where few people or datasets carry the estimate, and it "
                "does not allow for testing two hypotheses."
            )
        checks.insert(0, Plot("bootstrap", caption, Draws(drawn)))
    if checks:
        yield from (Text("Does the result hold up?", "heading"), *checks)


def _bolder_than_the_test(verdict: Verdict) -> bool:
    rate = verdict.spread.positive_rate if verdict.spread else 0.5
    return verdict.outcome == "No evidence" and not LEVEL < rate < 1 - LEVEL


def _refits(
    name: str,
    what: str,
    fits: Mapping[str, Regression],
    shown: Sequence[Hypothesis],
    focus: str | None = None,
) -> Iterator[Block]:
    panels = {
        f"{each.symbol} ({each.term})": [_spread(getattr(fit, each.term)) for fit in fits.values()]
        for each in shown
    }
    estimated = {title: rows for title, rows in panels.items() if not np.isnan(rows).all()}
    if len(fits) < 2 or not estimated:
        return
    caption = f"{what}, with 95% intervals. These are checks, not adjusted for their number."
    yield Plot(name, caption, Forest([*fits], estimated, focus=focus))
    columns = {f"{each.symbol}{end}": ERROR for each in shown for end in ("", " from", " to")}
    rows = [(label, *chain(*each)) for label, *each in zip(fits, *panels.values(), strict=True)]
    yield Table.of(name, caption, {"Fit": ""} | columns, rows, folded="The numbers")


def _spread(estimate: Estimate | None) -> tuple[float, ...]:
    return (estimate.coef, *estimate.ci) if estimate else (np.nan,) * 3
