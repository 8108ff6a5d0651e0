"""How well annotators agree with themselves, and whether what they saw before sways them."""

import numpy as np
import pandas as pd

from perspectivist.data.as_written import in_one_order
from perspectivist.data.details import SECONDS_IN_A_DAY
from perspectivist.data.levels import levels_between
from perspectivist.measures.responses import Responses

_WEIGHTS = (3, 2, 1, 1, 1)
SIGNS = {-1: "lower", 0: "equal", 1: "higher"}


def back_saturation(every: pd.DataFrame) -> "pd.Series[float]":
    """For each row, 3 r₁ + 2 r₂ + r₃ + r₄ + r₅ of the annotator's five ratings before it.

    NaN without five earlier ratings, or where one is no decision or their order is unknown.
    """
    is_placed = every["time"].notna() & ~every.duplicated(["annotator", "time"], keep=False)
    earlier = every["rating"].where(is_placed).groupby(every["annotator"])
    terms = [weight * earlier.shift(back) for back, weight in enumerate(_WEIGHTS, 1)]
    return pd.concat(terms, axis=1).sum(axis=1, skipna=False).where(is_placed)


def repeat_pairs(answers: Responses, saturation: "pd.Series[float]") -> pd.DataFrame:
    """Each annotator's first and second rating of one wording, unless either is no decision.

    `change` and `saturation_change` are NaN where their order is unknown, and `same_day` where
    there are no dates. `saturation` is the `back_saturation` of every answer.
    """
    rows = answers.every.assign(saturation=saturation)
    if answers.ratings.as_written.sides and answers.scale.has_order:
        rows = _in_one_order(rows, answers)
    rows["text"] = rows["text"].where(rows["text"] != "", rows["item"])
    turn, key = rows.groupby(["annotator", "text"]).cumcount(), ["annotator", "text"]
    first, second = (rows[turn == n][[*key, "rating", "time", "saturation"]] for n in (0, 1))
    both = first.merge(second, on=key, suffixes=("", "_2")).dropna(subset=["rating", "rating_2"])
    is_ordered, days = both["time_2"] > both["time"], both[["time", "time_2"]] // SECONDS_IN_A_DAY
    return both[key].assign(
        first=both["rating"],
        second=both["rating_2"],
        change=(both["rating_2"] - both["rating"]).where(is_ordered & answers.scale.has_order),
        saturation_change=both["saturation_2"] - both["saturation"],
        same_day=(days["time"] == days["time_2"])
        .astype("boolean")
        .where(is_ordered & answers.are_dates & answers.scale.has_order),
    )


def _in_one_order(rows: pd.DataFrame, answers: Responses) -> pd.DataFrame:
    """Preferences, such that a pair which returns with its sides swapped is a repeat."""
    ratings = answers.ratings
    wordings, is_turned = in_one_order(ratings.pairs.text_fields(), ratings.as_written.sides)
    turned = rows["item"].isin(is_turned.index[is_turned])
    return rows.assign(
        text=rows["item"].map(wordings).fillna(rows["text"]),
        rating=rows["rating"].mask(turned, answers.scale.mirrored(rows["rating"].to_numpy())),
    )


def agreements(pairs: pd.DataFrame, answers: Responses) -> pd.DataFrame:
    """For each pair of repeats, whether it agrees: strictly, or softly within one step.

    The `nonzero` versions are NaN where both are the scale's lowest point. Soft agreement needs
    a scale of more than two steps, and categories have only the strict one.
    """
    gap, low = (pairs["second"] - pairs["first"]).abs(), answers.scale.low
    ordered = answers.scale.has_order
    levels = levels_between(np.r_[answers.decided["rating"], low, answers.scale.high])
    step = levels[1] - levels[0] if levels is not None and len(levels) > 2 and ordered else np.nan
    found = pd.DataFrame({"strict": gap == 0, "soft": gap <= step}, dtype=float)
    found["soft"] += 0 * step
    nonzero = found.where(((pairs["first"] > low) | (pairs["second"] > low)) & ordered)
    return found.join(nonzero.add_suffix("_nonzero"))


def changes_by_day(pairs: pd.DataFrame) -> pd.DataFrame:
    """How often the second rating is lower, equal or higher, on the same UTC day or another."""
    dated = pairs.dropna(subset="same_day")
    return _by_sign(dated["same_day"].astype(bool).rename("same_day"), dated["change"])


def changes_by_saturation(pairs: pd.DataFrame) -> pd.DataFrame:
    """For each change of rating, how often Back Saturation was lower, equal or higher."""
    known = pairs.dropna(subset="saturation_change")
    return _by_sign(known["change"], known["saturation_change"])


def _by_sign(rows: pd.Series, change: "pd.Series[float]") -> pd.DataFrame:
    signs = pd.DataFrame({word: np.sign(change) == sign for sign, word in SIGNS.items()})
    return signs.groupby(rows).sum().reset_index()
