"""Whether disagreement or sparsity explains the errors, and how robust that is."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.measures.hypotheses.summary import Coefficient, Regression, Summary
from perspectivist.measures.hypotheses.within_text import DOCUMENT, UNITS
from perspectivist.reporting.blocks import (
    ERROR,
    P_VALUE,
    Action,
    Block,
    Plot,
    Points,
    Section,
    Table,
    Text,
    Urgency,
    answered,
    section,
)
from perspectivist.reporting.charts import Draws, Forest, Lines, Scatter
from perspectivist.reporting.findings import (
    H1,
    H2,
    Hypothesis,
    Outcome,
    Verdict,
    on_hypotheses,
    verdicts,
)
from perspectivist.reporting.provenance import titles
from perspectivist.runs.folder import SUMMARY
from perspectivist.runs.manifest import Manifest
from perspectivist.runs.tables.panel import NOTES
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.significance import LEVEL
from perspectivist.study.outputs import File, Output
from perspectivist.study.result import Run, manifest_of, summary_of, table_of
from perspectivist.study.topic import Method, Need, Topic
from perspectivist.study.trials import Trials
from perspectivist.topics.served import people_of
from perspectivist.topics.statistics import error_statistics

_FIFTHS = ("least", "2", "3", "4", "most")
_BOUNDS = {"From": ERROR, "To": ERROR}


_TESTS = {
    "paper": "We regressed each annotator's NMSE on their standardised disagreement, sparsity and "
    "log test count, by weighted least squares with a fixed effect for each dataset and algorithm.",
    "within-text": "We split the texts into random halves, scored each annotator's text-centred "
    "disagreement in one, and in the other regressed each rating's squared error on that score and "
    "on sparsity, with a fixed effect for each text; we then swapped the halves and averaged.",
}

_TO_CROSS_FIT = "For --split crossfit, read the training ratings alone, without their split."

_TERMS = (
    "NMSE: the mean squared error on ratings that a model never saw, divided by the square of the "
    "scale's width. 0 is perfect. NRMSE is its root. On categories it is half the Brier score.",
    "Disagreement: the share of a text's other raters who gave another rating, averaged over an "
    "annotator's texts. By distance, it is the mean gap to their ratings.",
    "Sparsity: the share of the dataset's texts that an annotator did not rate.",
)


class Hypotheses(Topic):
    """The paper's two hypotheses. It stores the summary of all the study's statistics."""

    name = "hypotheses"
    needs = (Need.TRIALS, Need.SIGNAL)
    trial_outputs = (SUMMARY,)

    def conclude(self, trials: Trials) -> Iterator[Output]:
        yield File(SUMMARY, trials.shared(error_statistics).summary)

    def answer(self, run: Run) -> Iterator[Block]:
        return answered(on_hypotheses(summary_of(run)))

    def actions(self, run: Run) -> Iterator[Action]:
        for verdict in verdicts(summary_of(run)):
            if verdict.outcome is Outcome.YES:
                title = f"Report the error for people who {verdict.hypothesis.who}"
                words = verdict.answer.replace(f"{Outcome.YES}.", "The models fail them.", 1)
                yield Action(Urgency.MODEL, title, words, "hypotheses")

    def terminal_tables(self, run: Run) -> Iterator[Block]:
        if replicates(manifest_of(run)):
            yield coefficients(summary_of(run), beside_paper=True)

    def notes(self, run: Run) -> Sequence[str]:
        """The summary's warnings, but for those that an answer or another topic gives."""
        summary = summary_of(run)
        fit = summary.regression
        elsewhere = {*fit.withheld.values(), *table_of(run, NOTES)["note"]}
        notes = [warning for warning in summary.warnings if warning not in elsewhere]
        lacks_people = summary.tells_anything and H1.term in fit.withheld
        if lacks_people and manifest_of(run).config["split"] == "given":
            notes.append(_TO_CROSS_FIT)
        return notes

    def sections(self, run: Run) -> Iterator[Section]:
        summary = summary_of(run)
        blocks = hypotheses(summary, manifest_of(run), people_of(run, summary))
        yield from section(
            "hypotheses", "Why are some served worse?", [*blocks, Points(_TERMS, "Terms")]
        )

    def method(self, run: Run) -> Method | None:
        words = on_tests(summary_of(run))
        return Method(words) if words else None


def on_tests(summary: Summary) -> str:
    """The methods' sentences on the test of the hypotheses, if one was made."""
    fit = summary.regression
    estimate = fit.disagreement or fit.sparsity
    if estimate is None:
        return ""
    if fit.clustered_by == (DOCUMENT,):
        errors = "Texts about one document stayed in one half, and formed one cluster of a t-test"
    elif not estimate.freedom:
        errors = f"Standard errors were clustered by {' and by '.join(fit.clustered_by)}"
    elif fit.method == "paper":
        errors = "We used t-tests with jackknife standard errors over annotators"
    else:
        errors = "We used t-tests with jackknife standard errors over dataset families"
    return (
        f"{_TESTS[fit.method]} {errors}, and one-sided p-values were Holm-adjusted for the two "
        f"hypotheses. As a check we drew {summary.bootstrap.draws:,} bootstrap samples of "
        f"{resampled(summary)}."
    )


def coefficients(summary: Summary, *, beside_paper: bool = False) -> Table:
    """The table of both hypotheses' coefficients, with checks that get no verdict of their own."""
    checks = {"by distance": summary.by_distance}
    if summary.subject and len(summary.by_algorithm) > 1:
        checks[f"{summary.subject} alone"] = summary.by_algorithm.get(summary.subject)
    rows: list[tuple[Any, ...]] = []
    for verdict in verdicts(summary):
        h, found = verdict.hypothesis, verdict.coefficient
        rows.append(
            (h, "this study", *_estimate(found), found and found.p_holm, verdict.outcome.value)
        )
        for name, fit in checks.items():
            check = fit and Verdict(h, fit).coefficient
            # On yes or no and on categories, the distance is the same measure.
            if check and found and not (fit is summary.by_distance and _repeats(h, check, found)):
                rows.append((h, name, *_estimate(check), check.p_holm, None))
        if beside_paper:
            published = Outcome.NO_EVIDENCE
            if h.paper_p_holm < LEVEL:
                published = Outcome.YES
            rows.append(
                (h, "the paper", h.paper_coef, *h.paper_ci, h.paper_p_holm, published.value)
            )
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
    return manifest.config["split"] == "paper" and manifest.is_public


def resampled(summary: Summary) -> str:
    """What the bootstrap drew, for the hypotheses that have a verdict."""
    drawn = summary.bootstrap.resampled
    if drawn == UNITS and not Verdict(H2, summary.regression).coefficient:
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
    tested = [each for each in verdicts(summary) if each.coefficient]
    if tested:
        yield from _robustness(summary, manifest, tested)


def _repeats(hypothesis: Hypothesis, by_distance: Coefficient, found: Coefficient) -> bool:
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
    drawn = {v.hypothesis.symbol: v.spread for v in tested if v.spread and v.spread.histogram}
    if drawn:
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
    return verdict.outcome is Outcome.NO_EVIDENCE and not LEVEL < rate < 1 - LEVEL


def _refits(
    name: str,
    what: str,
    fits: Mapping[str, Regression],
    shown: Sequence[Hypothesis],
    focus: str | None = None,
) -> Iterator[Block]:
    panels = {
        f"{each.symbol} ({each.term})": [
            _estimate(getattr(fit, each.term)) for fit in fits.values()
        ]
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


def _estimate(coefficient: Coefficient | None) -> Estimate:
    return coefficient.estimate if coefficient else Estimate()
