"""How far above or below the median annotator each annotator rates the same texts."""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.ratings import Ratings

_ROUNDS = 25
_FEWEST = 3
# A person's noise is estimated as if they had also given this many ratings of the usual noise.
_PRIOR_RATINGS = 3


def leanings(ratings: Ratings, values: FloatArray, trusted: BoolArray) -> pd.DataFrame:
    """Each annotator's `leaning`, with its `error`, 95% interval and two-sided `p`; or NaN.

    A rating is compared with the text's other ratings, less their own raters' leanings. The
    estimate is shrunk towards 0, by at most its error, so that one far-off person is not pulled in
    by a panel that is alike. The interval is that of the plain estimate.

    Args:
        ratings: One cleaned dataset.
        values: A number for each of its ratings.
        trusted: The annotators whom the others are compared with.
    """
    texts, people = ratings.texts, ratings.annotators
    counts = trusted[people.codes].astype(np.float64)
    others = texts.sums(counts)[texts.codes] - counts
    weights = others / (others + 1)
    shared, total = people.sums(others > 0), people.sums(weights) + 1e-12
    offsets = np.zeros(people.count)
    for _ in range(_ROUNDS):
        levelled = counts * (values - offsets[people.codes])
        gaps = values - (texts.sums(levelled)[texts.codes] - levelled) / np.maximum(others, 1)
        # Half steps, since two people who only share texts with each other would swap for ever.
        offsets = (offsets + people.sums(weights * gaps) / (total + 1)) / 2
    plain = people.sums(weights * gaps) / total
    squares = people.sums(weights * (gaps - plain[people.codes]) ** 2)
    usual = squares.sum() / max(np.maximum(shared - 1, 0).sum(), 1)
    freedom = np.maximum(shared - 1, 0) + _PRIOR_RATINGS
    error = np.sqrt((squares + _PRIOR_RATINGS * usual) / freedom / total) + 1e-12
    known = shared >= _FEWEST
    # One person alone would be their own median.
    if np.count_nonzero(known & trusted) < 2:
        return pd.DataFrame(np.nan, people.names, ["leaning", "error", "low", "high", "p"])
    # From the median, since a few harsh people would put everyone else below the mean.
    typical = known & trusted & (total >= np.median(total[known & trusted]) / 2)
    plain -= np.median(plain[typical])
    error = np.sqrt(error**2 + np.pi / 2 * np.mean(error[typical] ** 2) / typical.sum())
    spread = max(np.average((plain**2 - error**2)[known], weights=total[known]), 0)
    margin = stdtrit(freedom, 0.975) * error
    columns = {
        "leaning": plain - (plain * error**2 / (spread + error**2)).clip(-error, error),
        "error": error,
        "low": plain - margin,
        "high": plain + margin,
        "p": 2 * stdtr(freedom, -np.abs(plain) / error),
    }
    return pd.DataFrame(columns, people.names).where(pd.Series(known, people.names), axis=0)
