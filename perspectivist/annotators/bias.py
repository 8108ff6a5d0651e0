"""Human Bias and its variants: how far above or below the others someone tends to rate."""

import pandas as pd

_EPSILON = 1e-8


def human_bias(rows: pd.DataFrame, centre: pd.Series | None = None) -> "pd.Series[float]":
    """Each annotator's mean z-score among their items' ratings, their own included.

    This is the formula of Mieleszczenko-Kowszewicz et al. (2023). A unanimous item counts as 0.

    Args:
        rows: `item`, `annotator` and `rating`.
        centre: For each row, what to subtract in place of its item's mean. The authors' code
            subtracts the item's entropy, and their published figures need that.
    """
    gaps = _gaps(rows) if centre is None else rows["rating"] - centre
    spread = rows.groupby("item")["rating"].transform("std", ddof=0)
    return (gaps / (spread + _EPSILON)).groupby(rows["annotator"]).mean()


def biases(rows: pd.DataFrame) -> pd.DataFrame:
    """All three variants, by annotator.

    The other two divide by the sample SD, and skip items with one rating (Kocoń et al. 2021).
    The Personal Emotional Bias (Miłkowski et al. 2021) skips unanimous items too.
    """
    gaps, spread = _gaps(rows), rows.groupby("item")["rating"].transform("std")
    scores = {
        "human_bias_sample": gaps / (spread + _EPSILON),
        "personal_emotional_bias": gaps / spread.where(spread > 0),
    }
    others = pd.DataFrame(scores).groupby(rows["annotator"]).mean()
    return human_bias(rows).to_frame("human_bias").join(others)


def _gaps(rows: pd.DataFrame) -> "pd.Series[float]":
    """Measured from an item's lowest rating, so that a unanimous item gives exactly 0."""
    above = rows["rating"] - rows.groupby("item")["rating"].transform("min")
    return above - above.groupby(rows["item"]).transform("mean")
