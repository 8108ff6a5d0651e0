"""From a corpus's rows to one dataset's ratings, with every dropped row counted."""

from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.catalog.declarations import Dataset
from perspectivist.catalog.tables import damaged
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings, from_columns
from perspectivist.errors import InputError, listing, quote

_NO_LABEL = ("", "NA", "NaN", "nan")
_LONGEST_SAFE_LABEL = 8


def to_ratings(dataset: Dataset, rows: pd.DataFrame, origin: Origin) -> Ratings:
    """Drop the rows that cannot be used, and map the labels of the others to the scale."""
    kept = np.ones(len(rows), dtype=bool)
    for reason, unusable in _unusable(dataset, rows, origin).items():
        origin = origin.dropping(reason, int((kept & unusable).sum()))
        kept &= ~unusable
    if not kept.any():
        reasons = ", ".join(f"{why}: {count:,}" for why, count in origin.dropped.items())
        raise damaged(Path(rows["file"].iloc[0]), f"has no rating for {dataset.slug} ({reasons})")
    rows = rows[kept]
    values = _values(dataset, rows)
    return from_columns(rows["text"], rows["annotator"], values, dataset.scale, origin)


def _unusable(dataset: Dataset, rows: pd.DataFrame, origin: Origin) -> dict[str, BoolArray]:
    labels = rows[dataset.label].str.strip()
    reasons = {"in another split": ~rows["split"].isin(dataset.splits)} if dataset.splits else {}
    reasons["missing rating"] = labels.isin(_NO_LABEL)
    reasons |= {
        f"label {quote(word)} is not on the scale": labels == word for word in dataset.unordered
    }
    reasons["missing text"] = rows["text"].str.strip() == ""
    reasons["missing annotator"] = rows["annotator"] == ""
    # Cleaning draws the same sample for two questions only if they have the same rows.
    if len(dataset.corpus.labels) > 1 and _is_sampled(rows, origin):
        gaps = [rows[label].str.strip().isin(_NO_LABEL) for label in dataset.corpus.labels]
        reasons["missing rating of another question"] = pd.concat(gaps, axis=1).any(axis=1)
    return {reason: unusable.to_numpy(dtype=bool) for reason, unusable in reasons.items()}


def _is_sampled(rows: pd.DataFrame, origin: Origin) -> bool:
    most = origin.sample
    return most is not None and (
        rows["annotator"].nunique() > most.annotators or rows["text"].nunique() > most.texts
    )


def _values(dataset: Dataset, rows: pd.DataFrame) -> FloatArray:
    codes, labels = pd.factorize(rows[dataset.label].str.strip())
    levels: FloatArray = _levels(dataset, pd.Series(labels)).to_numpy(np.float64)
    valid = np.isin(levels, np.arange(dataset.scale.low, dataset.scale.high + 1))
    if not valid.all():
        raise _bad_label(dataset, rows.iloc[int(np.argmin(valid[codes]))])
    return levels[codes]


def _levels(dataset: Dataset, labels: pd.Series) -> pd.Series:
    """The rating that each label stands for, or NaN."""
    if dataset.words:
        return labels.map({word: level for level, word in enumerate(dataset.words)})
    return pd.to_numeric(labels, errors="coerce") * dataset.factor + dataset.shift


def _bad_label(dataset: Dataset, row: pd.Series) -> InputError:
    low, high = ((end - dataset.shift) / dataset.factor for end in astuple(dataset.scale))
    allowed = listing(dataset.words) or f"{low:g} to {high:g} in steps of {1 / dataset.factor:g}"
    label = row[dataset.label]
    # A cell that has slipped into the wrong column may hold a worker's id.
    hidden = dataset.corpus.platform_ids and len(label) > _LONGEST_SAFE_LABEL
    found = "a label" if hidden else f"the label {quote(label)}"
    problem = f"has {found} in {quote(dataset.label)}, which allows only {allowed}"
    return damaged(Path(row["file"]), problem)
