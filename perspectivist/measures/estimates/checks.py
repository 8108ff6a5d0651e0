"""Every test of whether one question's rated texts are a random sample, as a table."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from perspectivist.data.keys import Keys
from perspectivist.measures.estimates.answers import JudgeAnswers
from perspectivist.measures.estimates.quantities import Quantity
from perspectivist.measures.estimates.randomness import p_of_scores, p_of_slices
from perspectivist.measures.estimates.sample import Sample
from perspectivist.stats.multiple_testing import holm

JUDGE, SLICE, CLUSTER_SIZE = "judge", "slice", "cluster size"
_COLUMNS = ["check", "name", "quantity", "of_rated", "of_all", "p"]
_Check = tuple[str, str, str, float, float, float]


def checks_of(
    sample: Sample, answers: JudgeAnswers, quantities: Sequence[Quantity], slices: Keys | None
) -> pd.DataFrame:
    """Compare the rated texts with all, on each judge's answers, the slices and cluster sizes.

    Whole clusters may be drawn. But as many texts from a small cluster as from a large one are no
    random sample of texts, and the clusters' sizes show that. The clearest gap comes first.
    """
    checks = [*_of_judges(sample, answers, quantities), *_of_clusters(sample)]
    if slices is not None:
        checks += _of_slices(sample, slices)
    rows = pd.DataFrame(checks, columns=_COLUMNS).astype({"p": float}).dropna(subset="p")
    # Two shares that add up to 1, and their mean, make one test.
    tests, distinct = pd.factorize(rows["p"].map("{:.6e}".format))
    rows = rows.assign(p=holm(np.array(distinct, dtype=np.float64))[tests])
    return rows.sort_values("p", kind="stable")


def _of_judges(
    sample: Sample, answers: JudgeAnswers, quantities: Sequence[Quantity]
) -> Iterator[_Check]:
    for quantity in quantities:
        for judge, scores in zip(answers.judges, answers.scores(quantity).T, strict=True):
            values = pd.Series(quantity.low + quantity.width * scores)
            of_rated, p = values.iloc[sample.rated].mean(), p_of_scores(scores, sample)
            yield JUDGE, judge, quantity.name, of_rated, values.mean(), p


def _of_clusters(sample: Sample) -> Iterator[_Check]:
    if sample.clusters is not None:
        sizes = np.bincount(sample.clusters)[sample.clusters]
        p = p_of_scores(sizes / sizes.max(), sample)
        yield CLUSTER_SIZE, "", "", sizes[sample.rated].mean(), sizes.mean(), p


def _of_slices(sample: Sample, slices: Keys) -> Iterator[_Check]:
    of_rated = np.bincount(slices.codes[sample.rated], minlength=slices.count) / len(sample.rated)
    of_all, p_values = slices.sizes() / len(slices.codes), p_of_slices(slices.codes, sample)
    for name, rated, everywhere, p in zip(slices.names, of_rated, of_all, p_values, strict=True):
        yield SLICE, name, "", rated, everywhere, p
