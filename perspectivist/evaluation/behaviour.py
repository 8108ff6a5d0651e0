"""How each annotator rated in training: how much they disagree, and how little they rate."""

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings

# Equal shares that were summed in different orders differ by about 1e-16.
_CONSTANT = 1e-12


def behaviour(train: Ratings, texts: int) -> pd.DataFrame:
    """Disagreement, sparsity and their z-scores, indexed by annotator.

    Args:
        train: The training ratings, one for each pair of a text and an annotator.
        texts: The number of texts in the whole dataset.
    """
    differs, skips = disagreement(train), 1 - train.annotators.sizes() / texts
    columns = {
        "disagreement": differs,
        "sparsity": skips,
        "z_disagreement": z_scores(differs),
        "z_sparsity": z_scores(skips),
    }
    return pd.DataFrame(columns, index=train.annotators.names)


def disagreement(ratings: Ratings) -> FloatArray:
    """For each annotator, the share of a text's other raters who differ, averaged over texts.

    Texts with one rating are left out; an annotator who has no others gets NaN.
    """
    levels, level = np.unique(ratings.values, return_inverse=True)
    cells = ratings.texts.codes * len(levels) + level
    _, cell, cell_sizes = np.unique(cells, return_inverse=True, return_counts=True)
    raters = ratings.texts.sizes()[ratings.texts.codes]
    shares = (raters - cell_sizes[cell]) / np.maximum(raters - 1, 1)
    shared_texts = ratings.annotators.sums(raters > 1)
    return ratings.annotators.sums(shares) / np.where(shared_texts > 0, shared_texts, np.nan)


def z_scores(values: FloatArray) -> FloatArray:
    """Standardise by the population SD of the defined values. A constant column gives 0."""
    defined = values[~np.isnan(values)]
    if not len(defined) or defined.std() < _CONSTANT:
        return np.where(np.isnan(values), np.nan, 0.0)
    scores: FloatArray = (values - defined.mean()) / defined.std()
    return scores
