"""What repeated ratings say about the error that no model can avoid."""

import numpy as np
import pandas as pd

from perspectivist.data.ratings import Ratings


def noise_floors(ratings: Ratings) -> pd.DataFrame:
    """For each annotator who rated a text again: how often, and their `floor`.

    The floor is half the mean squared difference between their ratings of one text, as an NMSE.
    """
    every = ratings.with_repeats or ratings
    is_first = np.diff(every.pairs.codes(), prepend=-1) != 0
    if is_first.all():
        return pd.DataFrame({"annotator": every.annotators.names[:0], "repeats": 0, "floor": 0.0})
    pair = np.cumsum(is_first) - 1
    gaps = every.values - (np.bincount(pair, every.values) / np.bincount(pair))[pair]
    squares, repeats = every.annotators.sums(gaps**2), every.annotators.sums(~is_first)
    some = repeats > 0
    return pd.DataFrame(
        {
            "annotator": every.annotators.names[some],
            "repeats": repeats[some].astype(int),
            "floor": squares[some] / repeats[some] / every.scale.width**2,
        }
    )
