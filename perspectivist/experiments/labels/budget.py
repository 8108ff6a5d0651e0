"""The error of a text's label against the number of its raters.

The error is the squared distance, as an NMSE, from what any number of raters like these would say
on average.
"""

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.ratings import Ratings, by_first_use
from perspectivist.experiments.labels.panel import levels_of, predict_absent
from perspectivist.inference.estimation import sums_by
from perspectivist.seeds import generator

BUDGET = "budget"
PLAIN, MODELLED = "plain", "modelled"
FEWEST_TEXTS = 30

_RATERS = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50)
_MOST_TEXTS = 3000
_MOST_PAIRS = 40_000


def budget(ratings: Ratings, seed: int, *, modelled: bool = True) -> pd.DataFrame:
    """A row for each `method` and number of `raters`; none if too few texts have two ratings.

    The plain mean's `error` follows from the variance within texts. The model's is `measured` by
    thinning the ratings at up to two numbers of raters. From there on, each further rating counts
    as one of the plain mean's. `worth` is the number of plain ratings that are as precise.
    """
    sizes, rng = ratings.texts.sizes(), generator(seed, "budget")
    if len(shared := np.flatnonzero(sizes > 1)) < FEWEST_TEXTS:
        return pd.DataFrame()
    sample = ratings.take(np.isin(ratings.texts.codes, rng.permutation(shared)[:_MOST_TEXTS]))
    sample = by_first_use(sample)
    if not (spread := _interval(_variances(sample)))[0] > 1e-12:
        return pd.DataFrame()
    now, typical = int(np.median(sizes)), int(np.median(sample.texts.sizes()))
    raters = sorted({now, 2 * now, *(k for k in _RATERS if k <= max(2 * now, 10))})
    rows = [(PLAIN, k, *spread / k, False) for k in raters]

    ranks = sample.texts.ranks(rng.random(len(sample)))
    tried = sorted({min(k, typical - 1) for k in (2, 3 if typical < 8 else 5) if modelled})
    measured = {k: _thinned(sample, ranks < k, seed) for k in tried}
    for k in (each for each in raters if tried and each >= tried[0]):
        nearest = max(each for each in tried if each <= k)
        # No model knows more of a text than the whole panel could tell.
        most = max(sample.annotators.count, k)
        worth = np.minimum(spread[0] / measured[nearest].clip(1e-12) + k - nearest, most)
        rows.append((MODELLED, k, *spread[0] / worth, k == nearest))
    table = pd.DataFrame(
        rows, columns=["method", "raters", "error", "ci_low", "ci_high", "measured"]
    )
    table.insert(0, "dataset", ratings.origin.name)
    return table.assign(worth=spread[0] / table["error"], now=table["raters"] == now)


def _variances(ratings: Ratings) -> FloatArray:
    """The variance of each text's ratings."""
    texts, points = ratings.texts, ratings.scale.vectors(ratings.values)
    means = sums_by(texts.codes, points) / texts.sizes()[:, None]
    return texts.sums(((points - means[texts.codes]) ** 2).sum(axis=1)) / (texts.sizes() - 1)


def _thinned(ratings: Ratings, known: BoolArray, seed: int) -> FloatArray:
    """The error of labels that are modelled on the known rows, judged by the other rows."""
    texts, scale, levels = ratings.texts, ratings.scale, levels_of(ratings)
    absent = predict_absent(ratings, known, levels, seed, _MOST_PAIRS)
    judged = (hidden := texts.sums(~known)) > 0
    theirs = sums_by(texts.codes, scale.vectors(ratings.values) * ~known[:, None])
    gaps = absent.shares[judged] @ scale.vectors(levels) - theirs[judged] / hidden[judged, None]
    panel, variances = ratings.annotators.count, _variances(ratings)[judged]
    others = panel - texts.sums(known)[judged]
    # The hidden raters are only a sample of the absent ones, and the panel of all such people.
    of_others = (gaps**2).sum(axis=1) - variances * (1 / hidden[judged] - 1 / others)
    return _interval((others / panel) ** 2 * of_others + variances / panel)


def _interval(of_text: FloatArray) -> FloatArray:
    """The mean over texts, and the bounds of its 95% interval."""
    margin = 1.96 * of_text.std() / np.sqrt(max(len(of_text) - 1, 1))
    bounds: FloatArray = (of_text.mean() + np.array([0, -margin, margin])).clip(0)
    return bounds
