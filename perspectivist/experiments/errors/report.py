"""The main job's report, put together."""

from collections.abc import Iterator, Sequence

from perspectivist.data.splits import Split
from perspectivist.evaluation.behaviour import behaviour
from perspectivist.experiments.errors.report_hypotheses import coefficients, hypotheses
from perspectivist.experiments.errors.report_models import algorithms, ranking, soft_labels
from perspectivist.experiments.errors.report_people import annotators, by_group, people_of
from perspectivist.inference.summary import Summary
from perspectivist.reporting.blocks import Block, Plot, Points, Section, Text, answered, section
from perspectivist.reporting.charts import Densities
from perspectivist.reporting.findings import answers
from perspectivist.reporting.provenance import PAPER, cited, setup
from perspectivist.runs.folder import RATINGS, RunFolder
from perspectivist.runs.shards import read_shard
from perspectivist.study.result import Run, manifest_of, summary_of

_MOST_PANELS = 60
_TESTS = {
    "paper": "We regressed each annotator's NMSE on their standardised disagreement, sparsity and "
    "log test count, by weighted least squares with a fixed effect for each dataset and algorithm.",
    "within-text": "We split the texts into random halves, scored each annotator's text-centred "
    "disagreement in one, and in the other regressed each rating's squared error on that score and "
    "on sparsity, with a fixed effect for each text; we then swapped the halves and averaged.",
}
_TERMS = (
    "NMSE: the mean squared error on ratings that a model never saw, divided by the square of the "
    "scale's width. 0 is perfect. NRMSE is its root: the typical miss, as a share of the scale.",
    "Disagreement: the share of a text's other raters who gave another rating, averaged over an "
    "annotator's texts. By distance, it is the mean gap to their ratings.",
    "Sparsity: the share of the dataset's texts that an annotator did not rate.",
)


def findings(run: Run) -> Iterator[Block]:
    """Each question that the study can answer, with its answer."""
    if summary := summary_of(run):
        yield from _answers(summary)
    else:
        yield Text("No trial is done, so there is nothing to conclude.", "lead")


def brief(run: Run) -> Iterator[Block]:
    """The part of the report that a terminal shows."""
    if summary := summary_of(run):
        yield from brief_of_summary(summary)
        # Chorus alone has nothing to be compared with.
        if (soft := soft_labels(manifest_of(run))).frame["Algorithm"].ne("chorus").any():
            yield soft


def brief_of_summary(summary: Summary) -> Iterator[Block]:
    """The answers and the two tables behind them, which need no run folder."""
    yield from (*_answers(summary), ranking(summary), coefficients(summary))


def notes(run: Run) -> Sequence[str]:
    """The summary's warnings."""
    return summary.warnings if (summary := summary_of(run)) else ()


def sections(run: Run) -> Iterator[Section]:
    """The figures and tables behind the findings."""
    if not (summary := summary_of(run)):
        return
    manifest, folder, people = manifest_of(run), RunFolder(run.path), people_of(run, summary)
    splits = [read_shard(folder.part(RATINGS, each.key)) for each in manifest.first_datasets()]
    compared = algorithms(summary, manifest, run.annotator_errors)
    yield from section("algorithms", "Which model predicts best?", compared)
    yield from section(
        "hypotheses", "Why are some served worse?", hypotheses(summary, manifest, people)
    )
    if summary.groups:
        yield from section("groups", "Groups", by_group(run.group_errors, summary.groups.algorithm))
    roster = annotators(people, summary, [each.ratings for each in splits])
    yield from section("annotators", "The annotators", roster)
    yield from section("densities", "The ratings", _densities(splits))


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
            f" As a check we drew {bootstrap.draws:,} bootstrap samples of {bootstrap.resampled}."
        )
    yield from cited(paragraph, [PAPER], manifest.datasets)
    yield Points(_TERMS, "Terms")


def _answers(summary: Summary) -> Iterator[Block]:
    yield from answered(answers(summary))
    yield Text("NMSE is the mean squared error, with the scale's width taken as 1.", "muted")


def _densities(splits: Sequence[Split]) -> Iterator[Block]:
    """The paper's Figures 5 and 6: how ratings, agreement and response rates are spread."""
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
    yield Plot("ratings", caption + some, Densities(ratings))
    caption = (
        "The density of the annotators' agreement with others, and of the share of the texts that "
        "they rated. Each curve is scaled to its own peak."
    )
    yield Plot("agreement", caption + some, Densities(people))
