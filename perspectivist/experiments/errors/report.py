"""The main job's report, put together."""

from collections.abc import Iterator, Sequence

from perspectivist.experiments.errors import report_groups, report_people, report_ratings
from perspectivist.experiments.errors.overview import HISTOGRAMS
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
    of_models, of_ratings = [*answered(on_model(summary, in_units(manifest, summary)))], []
    if summary.tells_anything:
        people = report_people.people_of(run, summary)
        of_models += report_people.served_worst(run, people, said.on_fifths(summary))
        of_models += answered(said.on_groups(summary, titles(manifest)))
        of_models += answered(said.on_hypotheses(summary))
        of_ratings = [*panel.findings(run), *report_ratings.repeated(run), *budget.findings(run)]
        of_ratings += answered(report_groups.odds_answer(run))
    yield from of_models + of_ratings if _models_first(manifest) else of_ratings + of_models
    unordered = any(not each.rating_scale().has_order for each in manifest.datasets)
    yield Text(_NMSE + " On categories it is half the Brier score." * unordered, "muted")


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
    elsewhere = {*summary.regression.withheld.values(), *(many := report_groups.many_notes(run))}
    found = [each for each in summary.warnings if each not in elsewhere]
    found += ["Some attributes are missing or hidden: see the report's groups."] * bool(many)
    needs_crossfit = any("--split crossfit" in each for each in summary.warnings)
    return found + [_TO_CROSS_FIT] * (
        needs_crossfit and manifest_of(run).config["split"] == "given"
    )


def sections(run: Run) -> Iterator[Section]:
    """The figures and tables behind the findings."""
    if not (summary := summary_of(run)):
        return
    manifest, people = manifest_of(run), report_people.people_of(run, summary)
    of_models = [
        *section("algorithms", "The models", algorithms(summary, manifest, run.annotator_errors)),
        *section("hypotheses", "Why are some served worse?", hypotheses(summary, manifest, people)),
    ]
    of_panel = [*panel.sections(run), *budget.sections(run)] * summary.tells_anything
    of_people = [
        *(each for each in of_panel if each.key != "annotators"),
        *section("annotators", "The annotators", report_people.annotators(run, people)),
        *section("groups", "Groups", report_groups.groups(run, summary)),
    ]
    yield from of_models + of_people if _models_first(manifest) else of_people + of_models
    spreads = report_ratings.spreads(table_of(run, HISTOGRAMS), manifest)
    yield from section("densities", "The ratings", spreads)


def methods(run: Run) -> Iterator[Block]:
    """What was done, in the past tense."""
    manifest = manifest_of(run)
    if not (summary := summary_of(run)):
        return
    fit, bootstrap = summary.regression, summary.bootstrap
    paragraph = (
        f"{setup(manifest)} Following Sivakumar et al. (2026), we measured each annotator's mean "
        f"squared error, normalised by the squared range of the scale (NMSE)."
    )
    if estimate := fit.disagreement or fit.sparsity:
        errors = f"Standard errors were clustered by {' and by '.join(fit.clustered_by)}"
        if estimate.freedom:
            units = "annotators" if fit.method == "paper" else "dataset families"
            errors = f"We used t-tests with jackknife standard errors over {units}"
        paragraph += (
            f" {_TESTS[fit.method]} {errors}, and one-sided p-values were Holm-adjusted for the "
            "two hypotheses."
        )
    if estimate and bootstrap.draws:
        paragraph += (
            f" As a check we drew {bootstrap.draws:,} bootstrap samples of {resampled(summary)}."
        )
    works = [PAPER]
    if len(table_of(run, odds.ODDS)):
        paragraph, works = f"{paragraph} {odds.METHOD}{odds.TESTS}", [PAPER, PREFERENCES]
    quoted, references = cited(paragraph, works, manifest.datasets)
    yield from (quoted, *panel.methods(run), *budget.methods(run), references)
    yield Points(_TERMS, "Terms")


def _is_public(manifest: Manifest) -> bool:
    return all(each.in_catalogue for each in manifest.datasets)


def _models_first(manifest: Manifest) -> bool:
    """Whether the reader came for a model, and not for their own ratings."""
    return bool(manifest.config.get("focus")) or _is_public(manifest)
