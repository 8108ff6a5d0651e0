"""A methods paragraph that can be pasted into a paper, and the report's terms."""

from collections.abc import Iterator

from dashboards.document import Block, Points
from dashboards.references import PAPER, cited
from perspectivist.data import splits
from perspectivist.errors import counted
from perspectivist.inference.summary import Summary
from perspectivist.study.manifest import Manifest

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
