"""How each annotator rates: how much they disagree, and how little they rate."""

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Split

# Equal shares that were summed in different orders differ by about 1e-16.
_CONSTANT = 1e-12


def behaviour(split: Split) -> pd.DataFrame:
    """Disagreement, sparsity and their z-scores, indexed by annotator."""
    seen, names = training_ratings(split), split.ratings.annotators.names
    table = pd.DataFrame(
        {
            "disagreement": per_annotator(seen.annotators, disagreements(seen)),
            "sparsity": 1 - seen.annotators.sizes() / split.ratings.texts.count,
        },
        index=seen.annotators.names,
    )
    table = table.reindex(names).fillna({"sparsity": 1.0})
    return table.assign(**{f"z_{name}": z_scores(table[name].to_numpy()) for name in table})


def distance_scores(split: Split) -> pd.DataFrame:
    """The distance-based disagreement and its z-score, indexed by annotator."""
    seen = training_ratings(split)
    distance = per_annotator(seen.annotators, distances(seen))
    return pd.DataFrame(
        {"distance": distance, "z_distance": z_scores(distance)}, index=seen.annotators.names
    )


def training_ratings(split: Split) -> Ratings:
    """The ratings that models train on. Under cross-fitting, that is all of them."""
    return split.ratings if split.is_cross_fitted else split.train()


def disagreements(ratings: Ratings) -> FloatArray:
    """For each rating, the share of its text's other raters who differ; NaN without any."""
    return (ratings.texts.sizes()[ratings.texts.codes] - alike(ratings)) / _others(ratings)


def alike(ratings: Ratings) -> IntArray:
    """For each rating, how many of its text's ratings have its value, itself included."""
    *_, sizes, cell = _cells(ratings)
    return sizes[cell]


def distances(ratings: Ratings) -> FloatArray:
    """For each rating, its mean distance from its text's others, as a share of the scale."""
    text, value, sizes, cell = _cells(ratings)
    cells = pd.DataFrame({"text": text, "value": value, "count": sizes})
    return ratings.scale.summed_distances(cells)[cell] / _others(ratings)


def per_annotator(annotators: Keys, values: FloatArray) -> FloatArray:
    """Each annotator's mean of the values that are defined; NaN if none is."""
    defined = ~np.isnan(values)
    counts = annotators.sums(defined)
    return annotators.sums(np.where(defined, values, 0)) / np.where(counts > 0, counts, np.nan)


def z_scores(values: FloatArray) -> FloatArray:
    """Standardise by the population SD of the defined values. A constant column gives 0."""
    defined = values[~np.isnan(values)]
    if not len(defined) or defined.std() < _CONSTANT:
        return np.where(np.isnan(values), np.nan, 0.0)
    scores: FloatArray = (values - defined.mean()) / defined.std()
    return scores


def _cells(ratings: Ratings) -> tuple[IntArray, FloatArray, IntArray, IntArray]:
    """Each distinct text and value, ascending, with its size; and the cell of each rating."""
    level, levels = pd.factorize(ratings.values, sort=True)
    cells, cell, sizes = np.unique(
        ratings.texts.codes * len(levels) + level, return_inverse=True, return_counts=True
    )
    return cells // len(levels), levels[cells % len(levels)], sizes, cell


def _others(ratings: Ratings) -> FloatArray:
    raters = ratings.texts.sizes()
    return np.where(raters > 1, raters - 1, np.nan)[ratings.texts.codes]
