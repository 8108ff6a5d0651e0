"""Cleaning: one rating per text and annotator, and the paper's sample of large datasets."""

from dataclasses import replace

import numpy as np

from perspectivist.arrays import BoolArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.seeds import generator

REPEATED = "repeated rating"
NOT_SAMPLED = "outside the paper's sample"


def clean(ratings: Ratings, seed: int) -> Ratings:
    """Keep one rating of each repeated pair at random, then sample if the origin asks for it.

    The draws do not depend on the dataset's name, so questions that were put to the same people
    about the same texts share one sample.
    """
    ratings = _keep(ratings, one_per_pair(ratings, seed), REPEATED)
    sample = ratings.origin.sample
    if sample is None:
        return ratings
    texts = _sampled(ratings.texts, sample.texts, generator(seed, "texts"))
    annotators = _sampled(ratings.annotators, sample.annotators, generator(seed, "annotators"))
    return _keep(ratings, texts & annotators, NOT_SAMPLED)


def one_per_pair(ratings: Ratings, seed: int) -> BoolArray:
    """Which rows to keep: a random one of each text and annotator."""
    rng = generator(seed, "repeats")
    # Rows are sorted, so a pair's ratings are adjacent.
    starts = np.flatnonzero(np.diff(ratings.pairs.codes(), prepend=-1))
    kept = np.zeros(len(ratings), dtype=bool)
    kept[starts + rng.integers(np.diff(starts, append=len(ratings)))] = True
    return kept


def _sampled(keys: Keys, most: int, rng: np.random.Generator) -> BoolArray:
    return (rng.permutation(keys.count) < most)[keys.codes]


def _keep(ratings: Ratings, kept: BoolArray, reason: str) -> Ratings:
    if kept.all():
        return ratings
    return replace(ratings.take(kept), origin=ratings.origin.dropping(reason, int((~kept).sum())))
