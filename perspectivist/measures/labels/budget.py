"""The error of a text's label against the number of its raters.

The error is the squared distance, as an NMSE, from what any number of raters like these would say
on average.
"""

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.collection import Collection, collection_of, variances_within
from perspectivist.data.ratings import Ratings, by_first_use
from perspectivist.measures.annotators.copies import find_copies
from perspectivist.measures.labels.absent import by_chorus, by_offsets, levels_of, weight_of_chorus
from perspectivist.stats.grouping import sums_by
from perspectivist.stats.seeds import generator

PLAIN, MODELLED = "plain", "modelled"
FEWEST_TEXTS = 30
# The modelled line takes two fits of chorus, which is too much for each of many questions.
MOST_MODELLED = 6

_RATERS = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50)
_MOST_TEXTS = 3000
_MOST_PAIRS = 40_000


def budget(ratings: Ratings, seed: int, *, modelled: bool = True) -> pd.DataFrame:
    """A row for each `method` and number of `raters`; none if the ratings cannot tell.

    The plain mean's `error` follows from the variance within texts. The model's is `measured` by
    thinning the ratings at a few numbers of raters. From there on, each further rating counts
    as one of the plain mean's. `worth` is the number of plain ratings that are as precise.
    """
    rng = generator(seed, "budget")
    ratings = find_copies(ratings).merged(ratings)
    shared = np.flatnonzero(ratings.texts.sizes() > 1)
    if len(shared) < FEWEST_TEXTS or collection_of(ratings) != Collection.ORDINARY:
        return pd.DataFrame()
    sample = ratings.take(np.isin(ratings.texts.codes, rng.permutation(shared)[:_MOST_TEXTS]))
    sample = by_first_use(sample)
    spread = _interval(variances_within(sample))
    if spread[0] <= 1e-12:
        return pd.DataFrame()
    now = int(np.median(ratings.texts.sizes()))
    raters = sorted({now, 2 * now, *(k for k in _RATERS if k <= max(2 * now, 10))})
    rows = [(PLAIN, k, *spread / k, False) for k in raters]

    worths = {}
    if modelled and not ratings.origin.positional:
        worths = _worths(sample, now, spread[0], rng, seed)
    for k in raters:
        tried = [each for each in worths if each <= k]
        if tried:
            most = max(sample.annotators.count, k)
            worth = np.minimum(worths[max(tried)] + k - max(tried), most)
            errors = spread[0] / worth
            if worth[0] == most:
                # The label is then the plain mean of them all, and as uncertain.
                errors = spread / most
            rows.append((MODELLED, k, *errors, k in worths))
    table = pd.DataFrame(
        rows, columns=["method", "raters", "error", "ci_low", "ci_high", "measured"]
    )
    table.insert(0, "dataset", ratings.origin.name)
    return table.assign(worth=spread[0] / table["error"], now=table["raters"] == now)


def _worths(
    ratings: Ratings, now: int, variance: float, rng: np.random.Generator, seed: int
) -> dict[int, FloatArray]:
    """For some numbers of raters, how many plain ratings a label is worth, with the 95% bounds.

    No model knows more of a text than the whole panel could tell. An estimate at that cap is noise,
    and is left out.
    """
    texts, typical = ratings.texts, int(np.median(ratings.texts.sizes()))
    ranks, worths = texts.ranks(rng.random(len(ratings))), {}
    for k in sorted({min(2, now, typical - 1), min(3 if typical < 8 else 5, typical - 1)}):
        known = ranks < k
        if k == 1:
            # Half of the texts stay whole, or there would be no overlap to learn from.
            known |= texts.codes % 2 == 0
        worth = variance / _thinned(ratings, known, seed).clip(1e-12)
        if worth[0] < ratings.annotators.count:
            worths[k] = worth
    return worths


def _thinned(ratings: Ratings, known: BoolArray, seed: int) -> FloatArray:
    """The error of labels that are modelled on the known rows, judged by the other rows.

    The same rows decide the weight of `chorus`. That is one number, which hardly flatters it.
    """
    texts, scale, levels = ratings.texts, ratings.scale, levels_of(ratings)
    plain = by_offsets(ratings, known, levels, _MOST_PAIRS)
    chorus = by_chorus(ratings, known, levels, seed, _MOST_PAIRS)
    absent = plain.toward(chorus, weight_of_chorus(ratings, known, levels, plain, chorus))
    hidden = texts.sums(~known)
    judged = hidden > 0
    theirs = sums_by(texts.codes, scale.vectors(ratings.values) * ~known[:, None])
    gaps = absent.shares[judged] @ scale.vectors(levels) - theirs[judged] / hidden[judged, None]
    panel, variances = ratings.annotators.count, variances_within(ratings)[judged]
    others = panel - texts.sums(known)[judged]
    # The hidden raters are only a sample of the absent ones, and the panel of all such people.
    of_others = (gaps**2).sum(axis=1) - variances * (1 / hidden[judged] - 1 / others)
    return _interval((others / panel) ** 2 * of_others + variances / panel)


def _interval(of_text: FloatArray) -> FloatArray:
    """The mean over texts, and the bounds of its 95% interval."""
    margin = 1.96 * of_text.std() / np.sqrt(max(len(of_text) - 1, 1))
    bounds: FloatArray = (of_text.mean() + np.array([0, -margin, margin])).clip(0)
    return bounds
