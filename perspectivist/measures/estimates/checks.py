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
DOUBT, DISAGREEMENT, NO_ANSWER = "doubt", "disagreement", "no answer"
# A judge's file often just lacks the few rows on which it failed, which only rated texts show.
_NOTABLE_GAPS = 0.1
_COLUMNS = ["check", "name", "quantity", "of_rated", "of_all", "p"]
_Check = tuple[str, str, str, float, float, float]


def checks_of(
    sample: Sample,
    answers: JudgeAnswers,
    quantities: Sequence[Quantity],
    slices: Keys | None,
    as_given: JudgeAnswers | None = None,
) -> pd.DataFrame:
    """Compare the rated texts with all, on each judge's answers, the slices and cluster sizes.

    Whole clusters may be drawn. But as many texts from a small cluster as from a large one are no
    random sample of texts, and the clusters' sizes show that. The clearest gap comes first.
    `as_given` are the answers before their gaps were evened.
    """
    checks = [*_of_judges(sample, answers, quantities), *_of_clusters(sample)]
    checks += _of_hard_texts(sample, answers, quantities[0])
    checks += _of_gaps(sample, as_given or answers)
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


def _of_hard_texts(sample: Sample, answers: JudgeAnswers, quantity: Quantity) -> Iterator[_Check]:
    """People are often given the texts on which the judges hesitate or differ."""
    scores = pd.DataFrame(answers.scores(quantity), columns=answers.judges)
    traits = {(DOUBT, judge): 4 * own * (1 - own) for judge, own in scores.items()}
    if len(answers.judges) > 1:
        traits[DISAGREEMENT, ""] = scores.max(axis=1) - scores.min(axis=1)
    for (check, name), trait in traits.items():
        p = p_of_scores(trait.to_numpy(), sample)
        yield check, str(name), "", trait.iloc[sample.rated].mean(), trait.mean(), p


def _of_gaps(sample: Sample, answers: JudgeAnswers) -> Iterator[_Check]:
    is_unanswered = (answers.counts.sum(axis=1) == 0).astype(np.float64)
    of_rated, of_all = is_unanswered[sample.rated].mean(), is_unanswered.mean()
    if abs(of_rated - of_all) > _NOTABLE_GAPS:
        yield NO_ANSWER, "", "", of_rated, of_all, p_of_scores(is_unanswered, sample)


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
