"""The texts on which each annotator differs most from the others."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.arrays import IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.stats.grouping import sums_by

_EXAMPLES = 3


def differing_most(ratings: Ratings) -> pd.DataFrame:
    """For each annotator, the ratings farthest from those of their texts' other raters.

    `others` is their mean. Where ratings are words, `label` and `votes` say the same in those.
    """
    texts, scale = ratings.texts, ratings.scale
    points, raters = scale.vectors(ratings.values), texts.sizes()[texts.codes]
    others = (sums_by(texts.codes, points)[texts.codes] - points) / (raters - 1).clip(1)[:, None]
    # Rounded, so that equal gaps which were summed in other orders tie.
    gaps = np.where(raters > 1, ((points - others) ** 2).sum(axis=1), 0).round(12)
    rows = np.flatnonzero((ratings.annotators.ranks(-gaps) < _EXAMPLES) & (gaps > 0))
    rows = rows[np.argsort(-gaps[rows], kind="stable")]
    found = ratings.take(rows).to_pandas()[["annotator", "text", "rating"]]
    found["others"] = scale.low + scale.width * others[rows, 0] if scale.has_order else np.nan
    if scale.words and len(rows):
        found["label"], found["votes"] = found["rating"].map(scale.word), _votes(ratings, rows)
    return found


def _votes(ratings: Ratings, rows: IntArray) -> "pd.Series[str]":
    """For each of these rows, its text's other ratings, as in `no ×4, yes ×1`."""
    given = pd.DataFrame({"text": ratings.texts.codes, "value": ratings.values})
    own = given.iloc[rows].reset_index(drop=True).reset_index(names="row")
    cells = own.merge(given.value_counts().reset_index(), on="text", suffixes=("_own", ""))
    cells["count"] -= cells["value"] == cells["value_own"]
    words = {value: ratings.scale.word(value) for value in cells["value"].unique()}
    cells = cells[cells["count"] > 0].assign(word=lambda each: each["value"].map(words))
    cells = cells.sort_values(["row", "count", "word"], ascending=[True, False, True])
    starts = np.r_[0, np.bincount(cells["row"]).cumsum()]
    said = pa.array([*(cells["word"] + " ×" + cells["count"].astype("str"))], pa.string())
    return pd.Series(pc.binary_join(pa.ListArray.from_arrays(starts, said), ", "), dtype="str")
