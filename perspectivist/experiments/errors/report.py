"""The main job's report, put together."""

from collections.abc import Iterator, Sequence

from perspectivist.experiments.errors import report_groups, report_people, report_ratings
from perspectivist.experiments.errors.overview import HISTOGRAMS
from perspectivist.experiments.errors.per_dataset import CONSTANTS
from perspectivist.experiments.errors.report_hypotheses import (
    coefficients,
    hypotheses,
    replicates,
    resampled,
)
from perspectivist.experiments.errors.report_models import algorithms, ranking
from perspectivist.experiments.errors.report_scores import brief_scores, in_units
from perspectivist.experiments.groups import odds
from perspectivist.experiments.labels import report as budget
from perspectivist.experiments.panel import report as panel
from perspectivist.inference.summary import Summary
from perspectivist.inference.within_text import DOCUMENT
from perspectivist.reporting import findings as said
from perspectivist.reporting.blocks import Block, Points, Section, Text, answered, section
from perspectivist.reporting.leads import on_model
from perspectivist.reporting.provenance import PAPER, PREFERENCES, cited, setup, titles
from perspectivist.runs.manifest import Manifest
from perspectivist.study.result import Run, manifest_of, summary_of, table_of

_TESTS = {
    "paper": "We regressed each annotator's NMSE on their standardised disagreement, sparsity and "
    "log test count, by weighted least squares with a fixed effect for each dataset and algorithm.",
    "within-text": "We split the texts into random halves, scored each annotator's text-centred "
    "disagreement in one, and in the other regressed each rating's squared error on that score and "
    "on sparsity, with a fixed effect for each text; we then swapped the halves and averaged.",
}
_TO_CROSS_FIT = "For --split crossfit, read the training ratings alone, without their split."
_NMSE = "NMSE is the mean squared error on unseen ratings, with the scale's width taken as 1."
_TERMS = (
    "NMSE: the mean squared error on ratings that a model never saw, divided by the square of the "
    "scale's width. 0 is perfect. NRMSE is its root. On categories it is half the Brier score.",
    "Disagreement: the share of a text's other raters who gave another rating, averaged over an "
    "annotator's texts. By distance, it is the mean gap to their ratings.",
    "Sparsity: the share of the dataset's texts that an annotator did not rate.",
)


def findings(run: Run) -> Iterator[Block]:
    """Each question that the study can answer, with its answer."""
    if not (summary := summary_of(run)):
        yield Text("No trial is done, so there is nothing to conclude.", "lead")
        return
    manifest = manifest_of(run)
    yield from report_ratings.asked(manifest)
    yield from answered({said.ANYTHING: summary.nothing_to_tell})
    detail = in_units(manifest, summary, table_of(run, CONSTANTS))
    of_models, of_ratings = [*answered(on_model(summary, detail))], []
    if summary.tells_anything:
        people = report_people.people_of(run, summary)
        of_models += report_people.served_worst(run, people, said.on_fifths(summary))
        shown = report_groups.with_shown_gaps(run, summary)
        of_models += answered(said.on_groups(shown, titles(manifest)))
        of_models += answered(said.on_hypotheses(summary))
        of_ratings = [*panel.findings(run), *report_ratings.repeated(run), *budget.findings(run)]
    # The odds say themselves whether there is anything to tell, as they do under `groups`.
    of_ratings += answered(report_groups.odds_answer(run))
    if _models_first(manifest):
        yield from of_models + of_ratings
    else:
        yield from of_ratings + of_models
    if all(each.rating_scale().has_order for each in manifest.datasets):
        yield Text(_NMSE, "muted")
    else:
        yield Text(f"{_NMSE} On categories it is half the Brier score.", "muted")


def brief(run: Run) -> Iterator[Block]:
    """The part of the report that a terminal shows."""
    if not (summary := summary_of(run)):
        return
    manifest = manifest_of(run)
    yield from findings(run)
    if len(manifest.labels()) > 1:
        yield ranking(summary)
    is_benchmark = _is_public(manifest) or manifest.config["split"] == "given"
    yield from brief_scores(manifest, summary, every_metric=is_benchmark)
    if replicates(manifest):
        yield coefficients(summary, beside_paper=True)


def brief_of_summary(summary: Summary) -> Iterator[Block]:
    """The answers and the two tables behind them, which need no run folder."""
    yield from (*answered(said.answers(summary)), Text(_NMSE, "muted"))
    yield from (ranking(summary), coefficients(summary))


def notes(run: Run) -> Sequence[str]:
    """The summary's warnings, but for those that are given elsewhere."""
    if not (summary := summary_of(run)):
        return ()
    # An answer gives the first kind, and the section on groups the second.
    on_attributes = report_groups.many_notes(run)
    elsewhere = {*summary.regression.withheld.values(), *on_attributes}
    found = [each for each in summary.warnings if each not in elsewhere]
    if on_attributes:
        found.append("Some attributes are missing or hidden: see the report's groups.")
    needs_crossfit = any("--split crossfit" in each for each in summary.warnings)
    if needs_crossfit and manifest_of(run).config["split"] == "given":
        found.append(_TO_CROSS_FIT)
    return found


def sections(run: Run) -> Iterator[Section]:
    """The figures and tables behind the findings."""
    if not (summary := summary_of(run)):
        return
    manifest, people = manifest_of(run), report_people.people_of(run, summary)
    models = algorithms(summary, manifest, run.annotator_errors, table_of(run, CONSTANTS))
    of_models = [
        *section("algorithms", "The models", models),
        *section("hypotheses", "Why are some served worse?", hypotheses(summary, manifest, people)),
    ]
    of_panel = []
    if summary.tells_anything:
        of_panel = [*panel.sections(run), *budget.sections(run)]
    of_people = [
        *(each for each in of_panel if each.key != "annotators"),
        *section("annotators", "The annotators", report_people.annotators(run, people)),
        *section("groups", "Groups", report_groups.groups(run, summary)),
    ]
    if _models_first(manifest):
        yield from of_models + of_people
    else:
        yield from of_people + of_models
    spreads = report_ratings.spreads(table_of(run, HISTOGRAMS), manifest)
    yield from section("densities", "The ratings", spreads)


def methods(run: Run) -> Iterator[Block]:
    """What was done, in the past tense."""
    manifest = manifest_of(run)
    if not (summary := summary_of(run)):
        return
    paragraph = setup(manifest)
    if manifest.config.get("refit_on_dev"):
        paragraph += " Every model that we fitted learnt from the dev part too."
    paragraph += (
        " Following Sivakumar et al. (2026), we measured each annotator's mean squared error, "
        f"normalised by the squared range of the scale (NMSE). {_on_tests(summary)}"
    ).rstrip()
    works = [PAPER]
    if len(table_of(run, odds.ODDS)):
        paragraph, works = f"{paragraph} {odds.METHOD}{odds.TESTS}", [PAPER, PREFERENCES]
    quoted, references = cited(paragraph, works, manifest.datasets)
    yield from (quoted, *panel.methods(run), *budget.methods(run), references)
    yield Points(_TERMS, "Terms")


def _on_tests(summary: Summary) -> str:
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


def _is_public(manifest: Manifest) -> bool:
    return all(each.in_catalogue for each in manifest.datasets)


def _models_first(manifest: Manifest) -> bool:
    """Whether the reader came for a model, and not for their own ratings."""
    return bool(manifest.config.get("focus")) or _is_public(manifest)
