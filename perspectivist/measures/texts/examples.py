"""The texts that a report quotes, with their votes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings
from perspectivist.measures.texts.kinds import FACTIONS, LEANINGS, UNCLEAR

_EACH = 5
_CANDIDATES = 300
_MOST_LABELS = 11
_BINS = 5


def examples(ratings: Ratings, profiles: pd.DataFrame, texts: pd.DataFrame) -> pd.DataFrame:
    """The clearest texts of each `kind`: a row for each `item`, set of `voters` and `label`."""
    faction = "Faction " + profiles["faction"].astype("str")
    leans = profiles["leans"].map({"higher": "Usually higher", "lower": "Usually lower"})
    voters = {
        FACTIONS: faction.where(profiles["faction"].notna(), "Others"),
        LEANINGS: leans.fillna("Others"),
        UNCLEAR: pd.Series("Everyone", profiles.index),
    }
    kind = texts["divided_by"].where(texts["divided_by"] != "", texts["kind"])
    weight = texts["explained"].where(kind != UNCLEAR, 1) * texts["spread"]
    # Few votes are often far apart by chance.
    score = (weight * texts["ratings"] / (texts["ratings"] + 5)).round(12)
    found = []
    for name, who in voters.items():
        best = score[kind == name].sort_values(ascending=False, kind="stable").index[:_CANDIDATES]
        chosen = _in_turn(ratings, profiles, best) if name == FACTIONS else best[:_EACH]
        for text in chosen:
            rows = slice(*np.searchsorted(ratings.texts.codes, [text, text + 1]))
            sides = who.to_numpy()[ratings.annotators.codes[rows]]
            item, wording = texts["item"][text], texts["text"][text]
            found += [
                (name, item, wording, side, label, count)
                for side in sorted(set(sides), key=lambda each: (each == "Others", each))
                for label, count in _counts(ratings, ratings.values[rows], sides == side)
            ]
    return pd.DataFrame(found, columns=["kind", "item", "text", "voters", "label", "count"])


def _in_turn(ratings: Ratings, profiles: pd.DataFrame, best: pd.Index) -> pd.Index:
    """Take texts in turn by which faction rates them highest, so that each way of parting shows."""
    if not ratings.scale.has_order or best.empty:
        return best[: _EACH + 1]
    rows = np.isin(ratings.texts.codes, best)
    faction = profiles["faction"].to_numpy(float, na_value=np.nan)[ratings.annotators.codes[rows]]
    means = pd.Series(ratings.values[rows]).groupby([ratings.texts.codes[rows], faction]).mean()
    highest = means.unstack().idxmax(axis=1)[best]
    return highest.groupby(highest).cumcount().sort_values(kind="stable").index[: _EACH + 1]


def _counts(ratings: Ratings, values: FloatArray, side: np.ndarray) -> Iterator[tuple[str, int]]:
    """One side's count of each label: of the whole scale, of its fifths, or of those given."""
    scale = ratings.scale
    levels = scale.levels(ratings.values) if scale.has_order else np.unique(values)
    if levels is not None and (len(levels) <= _MOST_LABELS or not scale.has_order):
        counts = {scale.word(each): int((values[side] == each).sum()) for each in levels}
        yield from counts.items() if scale.has_order else sorted(counts.items())
        return
    binned, edges = np.histogram(values[side], _BINS, (scale.low, scale.high))
    for count, low, high in zip(binned, edges, edges[1:], strict=False):
        yield f"{low:.4g} to {high:.4g}", int(count)
