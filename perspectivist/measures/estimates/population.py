"""Whether the judges' rows say which texts a rate is of, and how the rated ones lie among them."""

import numpy as np
import pandas as pd

# Shares of the rows, and of the rated pairs, that are too small to move a figure.
_FEW_REPEATS, _FEW_SWAPS = 0.02, 0.05
# Some rows of a run may have been skipped.
_FILLED_RUN = 0.9


def has_uneven_repeats(answers: pd.DataFrame) -> bool:
    """Whether some texts have many more rows than the usual one, as a stock reply does.

    Without ids those rows are one text, and a rate over the texts is not that over the rows.
    """
    rows = answers[answers["key"] != ""].groupby(["judge", "key"]).size()
    excess = (rows - rows.groupby("judge").transform("median")).clip(lower=0)
    return bool(excess.sum() > _FEW_REPEATS * rows.sum())


def has_other_sides(answers: pd.DataFrame) -> bool:
    """Whether the judges' file has rated pairs the other way round from the humans'.

    Its other pairs may then be so too, and nothing says which side the humans would call first.
    """
    first = answers[answers["text"] != ""].drop_duplicates("key")
    return bool(first["swapped"].mean() > _FEW_SWAPS)


def is_rated_in_one_run(answers: pd.DataFrame) -> bool:
    """Whether the rated texts stand together in the judges' file, as its first rows do."""
    is_rated = (answers.drop_duplicates("key")["text"] != "").to_numpy()
    rows = np.flatnonzero(is_rated)
    span = rows[-1] - rows[0] + 1
    return bool(len(rows) >= _FILLED_RUN * span and span < _FILLED_RUN * len(is_rated))
