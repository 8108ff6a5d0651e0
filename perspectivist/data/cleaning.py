"""Cleaning: one rating per text and annotator, and the paper's sample of large datasets."""

from dataclasses import replace

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray
from perspectivist.data.annotations import REPEATED, annotations_of
from perspectivist.data.categories import Categories
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.stats.seeds import generator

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
    """Mark one random row of each text and annotator."""
    rng = generator(seed, "repeats")
    # Rows are sorted, so a pair's ratings are adjacent.
    starts = np.flatnonzero(np.diff(ratings.pairs.codes(), prepend=-1))
    kept = np.zeros(len(ratings), dtype=bool)
    chosen = starts + rng.integers(np.diff(starts, append=len(ratings)))
    if isinstance(ratings.scale, Categories) and len(starts) < len(ratings):
        # The draw must not depend on the categories' names, so they are ranked by their users.
        codes, pairs = ratings.values.astype(np.intp), ratings.pairs.codes()
        users = np.bincount(codes, np.log(2.0 + pairs))
        chosen = np.lexsort((users[codes], pairs))[chosen]
    kept[chosen] = True
    return kept


def _sampled(keys: Keys, most: int, rng: np.random.Generator) -> BoolArray:
    return (rng.permutation(keys.count) < most)[keys.codes]


def _keep(ratings: Ratings, kept: BoolArray, reason: str) -> Ratings:
    if kept.all():
        return ratings
    return replace(ratings.take(kept), origin=ratings.origin.dropping(reason, int((~kept).sum())))


def noise_floors(ratings: Ratings) -> pd.DataFrame:
    """Estimate, from repeated ratings, each annotator's `floor`: the error no model can avoid.

    The floor is half the mean squared difference between their ratings of one text, as an NMSE.
    """
    every = annotations_of(ratings).every
    is_first = np.diff(every.pairs.codes(), prepend=-1) != 0
    # The catalogue's files tell no occasions apart, so repeats that never differ are copied rows.
    are_copies = every.origin.in_catalogue and not np.diff(every.values)[~is_first[1:]].any()
    if is_first.all() or are_copies:
        return pd.DataFrame({"annotator": every.annotators.names[:0], "repeats": 0, "floor": 0.0})
    pair = np.cumsum(is_first) - 1
    places = every.scale.vectors(every.values).T
    gaps = sum((x - (np.bincount(pair, x) / np.bincount(pair))[pair]) ** 2 for x in places)
    squares, repeats = every.annotators.sums(np.asarray(gaps)), every.annotators.sums(~is_first)
    some = repeats > 0
    return pd.DataFrame(
        {
            "annotator": every.annotators.names[some],
            "repeats": repeats[some].astype(int),
            "floor": squares[some] / repeats[some],
        }
    )
