"""Telling a model's answers from the run's own ratings, which a file may carry back."""

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings


def are_the_ratings(values: FloatArray, test: Ratings) -> bool:
    """Whether there is a value for each test rating that equals it.

    Where all ratings are the same, so is any good model's answer, and nothing can be told.
    """
    return bool(np.ptp(test.values) > 0 and np.allclose(values, test.values))


def are_the_majorities(values: FloatArray, test: Ratings) -> bool:
    """Whether every text has one value, a commonest of its test ratings, and not all the same."""
    rows = pd.DataFrame({"text": test.texts.codes, "rating": test.values, "value": values})
    if rows["value"].nunique() < 2 or (rows.groupby("text")["value"].nunique() > 1).any():
        return False
    most_votes = rows.value_counts(["text", "rating"], sort=False).groupby("text").max()
    return bool((test.texts.sums(values == test.values) == most_votes).all())
