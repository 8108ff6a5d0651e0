"""The within-text test on one cross-fitted dataset.

The texts are split into random halves. In one, an annotator's score is how much more they disagree
than the other raters of the same texts. In the other, each rating's error is regressed on that
score and on sparsity, with a fixed effect for each text. Then the halves swap. So a hard text
raises neither side, and no rating is on both.

Texts about one document go into one half and form one cluster, since a person may see that
document in a light of their own. Tie-breakers are not tested: they are in the majority by design.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.collection import tie_breakers
from perspectivist.data.ratings import Ratings
from perspectivist.evaluation.behaviour import disagreements, distances, per_annotator, z_scores
from perspectivist.measures.designs import documents
from perspectivist.measures.hypotheses.design import fifth_of
from perspectivist.stats.grouping import sums_by
from perspectivist.stats.jackknife import cluster_weights
from perspectivist.stats.least_squares import clustered_covariance, least_squares
from perspectivist.stats.seeds import generator

FEWEST_TEXTS, FEWEST_DOCUMENTS = 20, 3
# The bootstrap draws groups of texts, so that its cost does not grow with their number.
MOST_GROUPS = 200


@dataclass(frozen=True, eq=False)
class HalfFit:
    """One half's regression, for the errors of each algorithm at once.

    Attributes:
        documents: How many documents its texts are about; 0 if each text stands alone.
        coefficients: Of shape (terms, algorithms); NaN for a term that cannot be estimated.
        covariances: Clustered by text or document, of shape (terms, algorithms, algorithms).
        moments: X'X of each group of texts, of shape (groups, terms, terms).
        products: X'y of each group, of shape (groups, terms, algorithms).
        by_annotator: What `jackknife` takes for sparsity, with an influence for each algorithm.
    """

    rows: int
    texts: int
    documents: int
    coefficients: FloatArray
    covariances: FloatArray
    moments: FloatArray
    products: FloatArray
    by_annotator: tuple[FloatArray, FloatArray, FloatArray]

    @classmethod
    def of(
        cls,
        text: IntArray,
        annotator: IntArray,
        terms: FloatArray,
        errors: FloatArray,
        document: IntArray | None = None,
    ) -> Self | None:
        """Regress errors on terms within each text. None if too few texts have several rows."""
        shared = np.bincount(text)[text] > 1
        texts, text = np.unique(text[shared], return_inverse=True)
        if len(texts) < FEWEST_TEXTS:
            return None
        cluster, count = text, 0
        if document is not None:
            names, cluster = np.unique(document[shared], return_inverse=True)
            count = len(names)
            if count < FEWEST_DOCUMENTS:
                return None
        x, y = (_demeaned(each[shared], text) for each in (terms, errors))
        coefficients, influence, rank = least_squares(x, y, len(x))
        covariances = clustered_covariance(sums_by(cluster, influence), len(x), rank)
        moments, products = (
            sums_by(cluster % MOST_GROUPS, x[:, :, None] * other[:, None]) for other in (x, y)
        )
        people = np.unique(annotator[shared], return_inverse=True)[1]
        leverage, shares = cluster_weights(x, len(x), people)
        by_annotator = sums_by(people, influence[:, -1]), leverage, shares[:, -1]
        return cls(
            len(x), len(texts), count, coefficients, covariances, moments, products, by_annotator
        )


@dataclass(frozen=True, eq=False)
class Half:
    """Half of the texts of one dataset, under one seed.

    Attributes:
        ratings: The size of the whole dataset.
        annotators: How many people rated it.
        algorithms: The family of each algorithm, in the order of the fits' columns.
        fits: The regression on each measure of disagreement that has enough rows.
        fifths: For each `algorithm` and `fifth` of the scores, the `nmse` and `n_test`.
        tie_breakers: How many more people rated only others' disputes, and are left out.
    """

    dataset: str
    family: str
    ratings: int
    annotators: int
    algorithms: dict[str, str]
    fits: dict[str, HalfFit]
    fifths: pd.DataFrame
    tie_breakers: int = 0


def halves_of(
    ratings: Ratings, errors: FloatArray, algorithms: dict[str, str], seed: int
) -> list[Half]:
    """Split the texts in two, and fit each half's errors on the other half's scores.

    Args:
        ratings: A cleaned dataset.
        errors: Each rating's normalised squared out-of-fold error, with a column per algorithm.
        algorithms: The family of each of those algorithms, by its name.
        seed: Decides the halves.
    """
    measures = {"disagreement": disagreements(ratings), "distance": distances(ratings)}
    breaks_ties = tie_breakers(ratings)
    if breaks_ties.any():
        kept = ~breaks_ties[ratings.annotators.codes]
        ratings, errors = ratings.take(kept), errors[kept]
        measures = {name: each[kept] for name, each in measures.items()}
    text, annotator = ratings.texts.codes, ratings.annotators.codes
    document = documents(ratings)
    units = document or ratings.texts
    in_first = (generator(seed, "halves").permutation(units.count) % 2 == 0)[units.codes]
    sparsity = z_scores(1 - ratings.annotators.sizes() / ratings.texts.count)
    halves = []
    for scoring in (in_first, ~in_first):
        scores = {name: _scores(ratings, each, scoring) for name, each in measures.items()}
        rows = ~scoring & ~np.isnan(scores["disagreement"])[annotator]
        clusters = None if document is None else document.codes[rows]
        fits = {
            name: HalfFit.of(
                text[rows],
                annotator[rows],
                np.c_[each, sparsity][annotator[rows]],
                errors[rows],
                clusters,
            )
            for name, each in scores.items()
        }
        fifth = fifth_of(pd.Series(scores["disagreement"])).to_numpy()[annotator[rows]]
        by_fifth = pd.DataFrame(errors[rows], columns=[*algorithms]).groupby(fifth)
        fifths = by_fifth.mean().assign(n_test=by_fifth.size()).reset_index(names="fifth")
        long = fifths.melt(["fifth", "n_test"], var_name="algorithm", value_name="nmse")
        found = {name: fit for name, fit in fits.items() if fit}
        origin, sizes = ratings.origin, (len(ratings), ratings.annotators.count)
        halves.append(
            Half(
                origin.name, origin.family, *sizes, algorithms, found, long, int(breaks_ties.sum())
            )
        )
    return halves


def _scores(ratings: Ratings, measure: FloatArray, scoring: BoolArray) -> FloatArray:
    centred = _demeaned(measure[:, None], ratings.texts.codes)[:, 0]
    return z_scores(per_annotator(ratings.annotators, np.where(scoring, centred, np.nan)))


def _demeaned(values: FloatArray, codes: IntArray) -> FloatArray:
    demeaned: FloatArray = values - (sums_by(codes, values) / np.bincount(codes)[:, None])[codes]
    return demeaned
