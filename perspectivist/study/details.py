"""Storing each rating's details in a run folder, and giving them back to its stored ratings."""

import json
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from perspectivist.data.annotations import Annotations
from perspectivist.data.details import Batches, Details
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.runs.schema import Schema
from perspectivist.runs.tables.project import BATCH_SUMMARY, DETAILS, GOLD_ANSWERS


def details_table(ratings: Ratings, details: Details) -> pd.DataFrame:
    """One dataset's rows of `DETAILS`."""
    rows, batches = _keys(ratings), details.batches
    if batches:
        rows["batch"] = pd.Categorical.from_codes(batches.codes, pd.Index(batches.names))
    if details.ids:
        rows["item"] = details.ids.to_pandas()
    if details.is_turned is not None:
        sides = pd.Index([json.dumps(details.sides)])
        rows["turned"] = pd.Categorical.from_codes(details.is_turned.astype(int) - 1, sides)
    known = {"seconds": details.seconds, "gold": details.gold}
    return rows.assign(**{name: each for name, each in known.items() if each is not None})


def with_stored_details(ratings: Ratings, table: Callable[[Schema], pd.DataFrame]) -> Ratings:
    """A run folder's ratings of one dataset, with the details that its tables hold."""
    details = stored_details(ratings, table)
    return (
        replace(ratings, annotations=Annotations(ratings, details=details)) if details else ratings
    )


def stored_details(ratings: Ratings, table: Callable[[Schema], pd.DataFrame]) -> Details:
    """The details of each of those ratings."""
    stored, summary, answers = (
        rows[rows["dataset"] == ratings.origin.name]
        for rows in map(table, (DETAILS, BATCH_SUMMARY, GOLD_ANSWERS))
    )
    if stored.empty:
        return Details()
    rows = _keys(ratings).astype("str").merge(stored, "left", ["text_id", "annotator"])
    batches = None
    if len(summary):
        codes = pd.Index(summary["batch"]).get_indexer(pd.Index(rows["batch"]))
        batches = Batches(tuple(summary["batch"]), codes, summary["unit"].iloc[0])
    seconds, gold = (
        rows[name].to_numpy(np.float64) if rows[name].notna().any() else None
        for name in ("seconds", "gold")
    )
    controls = answers.loc[answers["is_control"], ["item", "annotator", "answer", "gold"]]
    details = Details(batches, seconds, gold, controls if len(controls) else None)
    if rows["item"].notna().any():
        details = replace(details, ids=Keys.encode(rows["item"].astype("str").fillna("")))
    if rows["turned"].notna().any():
        sides = tuple(json.loads(rows["turned"].dropna().iloc[0]))
        details = replace(details, is_turned=rows["turned"].notna().to_numpy(), sides=sides)
    return details


def _keys(ratings: Ratings) -> pd.DataFrame:
    texts = ratings.pairs.text_ids().to_pandas()
    return pd.DataFrame({"text_id": texts, "annotator": ratings.annotators.to_pandas()})
