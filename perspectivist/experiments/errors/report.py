"""The main job's report, put together."""

from collections.abc import Iterator

from dashboards.pseudonyms import naming
from perspectivist.data import splits
from perspectivist.errors import counted
from perspectivist.experiments.errors.report_hypotheses import coefficients, hypotheses
from perspectivist.experiments.errors.report_models import algorithms, ranking, soft_labels
from perspectivist.experiments.errors.report_people import annotators, by_group, people_of
from perspectivist.experiments.errors.report_ratings import densities
from perspectivist.inference.summary import Summary
from perspectivist.reporting.blocks import Block, Points, Section, Text, answered, section
from perspectivist.reporting.findings import answers
from perspectivist.reporting.provenance import PAPER, cited
from perspectivist.runs.folder import RATINGS, RunFolder
from perspectivist.runs.manifest import Manifest
from perspectivist.runs.shards import read_shard
from perspectivist.study.result import Run

TITLE = "Whom do the models predict well?"


def brief(summary: Summary, manifest: Manifest | None = None) -> Iterator[Block]:
    """What a terminal shows."""
    yield from (*answer(summary), ranking(summary), coefficients(summary))
    # Chorus alone has nothing to be compared with.
    if manifest and (soft := soft_labels(manifest)).frame["Algorithm"].ne("chorus").any():
        yield soft


def details(
    run: Run, manifest: Manifest, summary: Summary, *, real_names: bool
) -> Iterator[Section]:
    """The sections between the answer and the account of the data."""
    folder, people = RunFolder(run.path), people_of(run, summary)
    splits = [read_shard(folder.part(RATINGS, each.key)) for each in manifest.first_datasets()]
    name = naming(run.path, people["annotator"], manifest.run_id, real_names=real_names)
    compared = algorithms(summary, manifest, run.annotator_errors)
    yield from section("algorithms", "Which model predicts best?", compared)
    yield from section(
        "hypotheses", "Why are some served worse?", hypotheses(summary, manifest, people)
    )
    if summary.groups:
        yield from section("groups", "Groups", by_group(run.group_errors, summary.groups.algorithm))
    roster = annotators(people, [each.ratings for each in splits], name)
    yield from section("annotators", "The annotators", roster)
    yield from section("densities", "The ratings", densities(splits))


def answer(summary: Summary) -> Iterator[Block]:
    """Each question that the study can answer, and what it found."""
    yield from answered(answers(summary))
    yield Text("NMSE is the mean squared error, with the scale's width taken as 1.", "muted")


_SPLITS = {
    splits.PAPER: "We held out 5% of the ratings for testing, keeping every text and annotator in "
    "training where possible.",
    splits.CROSSFIT: "We predicted every rating once, by five-fold cross-fitting.",
    splits.NEW_TEXTS: "We tested on a fifth of the texts, none of whose ratings were trained on.",
    splits.NEW_ANNOTATORS: "We tested on a fifth of the annotators, knowing {known} of each.",
    splits.FIXED_FIFTH: "We held out a fixed fifth of the ratings for testing.",
}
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


def setup(manifest: Manifest) -> str:
    """The sentences on the data, the algorithms and the split, which every experiment needs."""
    config, first = manifest.config, manifest.first_datasets()
    named = f"{len(first)} datasets" if len(first) > 3 else ", ".join(each.label for each in first)
    split = _SPLITS[config["split"]].format(known=counted(config.get("known") or 0, "rating"))
    return (
        f"Using perspectivist {manifest.versions.get('perspectivist', '')}, we fitted "
        f"{', '.join(manifest.algorithms().values())} to {sum(each.ratings for each in first):,} "
        f"individual ratings ({named}), under {counted(config['seeds'], 'seed')}. {split}"
    )


def methods(summary: Summary, manifest: Manifest) -> Iterator[Block]:
    """What was done, in the past tense."""
    fit, bootstrap = summary.regression, summary.bootstrap
    paragraph = (
        f"{setup(manifest)} Following Sivakumar et al. (2026), we measured each annotator's mean "
        f"squared error, normalised by the squared range of the scale (NMSE). {_TESTS[fit.method]} "
        f"Standard errors were clustered by {' and by '.join(fit.clustered_by)}, and one-sided "
        "p-values were Holm-adjusted for the two hypotheses."
    )
    if bootstrap.draws:
        paragraph += (
            f" As a check we drew {bootstrap.draws:,} bootstrap samples of {bootstrap.resampled}."
        )
    yield from cited(paragraph, [PAPER], manifest.datasets)
    yield Points(_TERMS, "Terms")
