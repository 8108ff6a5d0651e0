"""Labels as rows that join back to the user's file."""

from typing import Any

import numpy as np
import pandas as pd

from perspectivist.data.as_written import (
    ID,
    TIDIED,
    spelt,
    typed_ids,
    with_sides_exchanged,
    wording_of,
)
from perspectivist.data.categories import Categories
from perspectivist.data.features import unrated_keys
from perspectivist.data.ratings import Ratings, hash_of_wording

_OURS = ("item", "text", "question", "rating")
_OF_PURCHASES = ["annotator", "reason"]


def as_in_file(
    ratings: Ratings, table: pd.DataFrame, of_unrated: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Give labels the ids, the words and the order of sides that the user's file has.

    Args:
        ratings: The dataset, as it was read.
        table: A row for each of `ratings.texts.names`, in that order. `label` is a value of the
            scale, `p_VALUE` its distribution, and `mean`, `lower` and `upper` are optional. Other
            columns are passed through.
        of_unrated: The same columns for texts that the file lists as unrated, by their keys.

    Returns:
        A row for each of the file's ids or, without ids, for each text in each order of its sides.
        `item` is the id, or a hash of the wording, and `text` the wording as the file has it, so a
        text without an id has a row for each way in which it was spaced. The column of ids
        follows under its own heading, and a text's fields do where no id tells what they were.
        Where `label` is not its own number on an ordered scale, `rating` is. A text without any
        rating has 0 `ratings`, and no label unless `of_unrated` gives one.
    """
    entries = _entries(ratings)
    at = ratings.texts.names.get_indexer(pd.Index(entries["key"]))
    found = table.drop(columns=["item", "text"], errors="ignore").iloc[at].reset_index(drop=True)
    if entries["mirrored"].any():
        found = _mirrored(ratings, found, entries["mirrored"])
    rows = _names(ratings, entries, taken=[*found]).join(_worded(ratings, found))
    rows = _untidied(ratings, rows, taken=[*found])
    return _with_own_column(ratings, _with_unrated(ratings, rows, [*found], of_unrated))


def texts_in_file(ratings: Ratings) -> pd.DataFrame:
    """The columns of `as_in_file` that name a text, indexed by what identifies it.

    There is a row for each of `ratings.texts.names`, and then for each text without a rating.
    """
    entries = _entries(ratings).drop_duplicates("key").set_index("key", drop=False)
    rows = _names(ratings, entries.loc[ratings.texts.names].reset_index(drop=True), _OF_PURCHASES)
    rows = _with_unrated(ratings, rows, _OF_PURCHASES).drop(columns="ratings", errors="ignore")
    keys = rows["text" if ratings.wording is None else "item"].rename(None)
    keys[: ratings.texts.count] = ratings.texts.names
    return _with_own_column(ratings, rows.set_axis(pd.Index(keys))[~keys.duplicated().to_numpy()])


def _entries(ratings: Ratings) -> pd.DataFrame:
    entries, keys = ratings.as_written.entries, ratings.texts.names
    if entries is None:
        ids = keys if ratings.wording is not None else ""
        return pd.DataFrame({"key": keys, "id": ids, "mirrored": False})
    return entries[keys.get_indexer(pd.Index(entries["key"])) >= 0].reset_index(drop=True)


def _mirrored(ratings: Ratings, table: pd.DataFrame, rows: "pd.Series[bool]") -> pd.DataFrame:
    """The table with the sides of these rows' preferences exchanged."""
    scale = ratings.scale
    sources = {"label": "label", "mean": "mean", "lower": "upper", "upper": "lower"}
    other = {
        name: scale.mirrored(table[source].to_numpy())
        for name, source in sources.items()
        if name in table
    }
    levels = scale.levels(ratings.values)
    shares = [] if levels is None else [f"p_{scale.show(level)}" for level in levels]
    for name, source in zip(shares, reversed(shares), strict=True):
        if name in table:
            other[name] = table[source].to_numpy()
    return table.assign(**{name: table[name].mask(rows, each) for name, each in other.items()})


def _names(ratings: Ratings, entries: pd.DataFrame, taken: list[Any]) -> pd.DataFrame:
    """`item`, `text`, the own `id`, and any fields that are needed to find the row again."""
    written, keys = ratings.as_written, entries["key"]
    fields = ratings.pairs.text_fields().loc[keys].reset_index(drop=True)
    wordings = pd.Series(ratings.pairs.wordings(), ratings.texts.names, dtype="str")
    text = wordings.loc[keys].reset_index(drop=True)
    if entries["mirrored"].any():
        fields = with_sides_exchanged(fields, written.sides, entries["mirrored"])
        text = text.mask(entries["mirrored"], wording_of(fields))
    has_id = entries["id"] != ""
    item = keys
    if ratings.wording is None:
        item = entries["id"].mask(~has_id, text[~has_id].map(hash_of_wording))
    rows = pd.DataFrame({"item": item, "text": text, ID: entries["id"]}, dtype="str")
    if ratings.fields is None or ratings.origin.in_catalogue:
        return rows
    if has_id.all() and not written.sides:
        return rows
    return rows.join(fields.drop(columns=[*_OURS, *taken], errors="ignore"))


def _worded(ratings: Ratings, table: pd.DataFrame) -> pd.DataFrame:
    """The table with its labels as the file spells them. Blank ones stay blank."""
    is_rated = table["label"].notna()
    if is_rated.all():
        return _spelt(ratings, table)
    rated = _spelt(ratings, table[is_rated].reset_index(drop=True))
    rows = allowing_gaps(rated).set_axis(table.index[is_rated]).reindex(table.index)
    return rows.assign(ratings=table["ratings"])


def _spelt(ratings: Ratings, table: pd.DataFrame) -> pd.DataFrame:
    scale, values = ratings.scale, table["label"].to_numpy(np.float64)
    if isinstance(scale, Categories):
        return table.assign(label=scale.labels(values).astype("str"))
    levels, spellings = scale.levels(ratings.values), ratings.as_written.spellings
    if not any(str(name).startswith("p_") for name in table):
        # On a fine scale the label is a mean, which nobody wrote.
        return table
    table = table.assign(label=spelt(values, spellings, levels))
    if spellings:
        table.insert([*table].index("label") + 1, "rating", spelt(values, (), levels))
    return table


def allowing_gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with types in which whole numbers and flags stay so beside blank cells."""
    types = {name: "Int64" for name in rows.select_dtypes("integer") if name != "ratings"}
    return rows.astype(types | dict.fromkeys(rows.select_dtypes("bool"), "boolean"))


def _untidied(ratings: Ratings, rows: pd.DataFrame, taken: list[Any]) -> pd.DataFrame:
    """The rows with their texts or fields as the file has them, outer space and all."""
    untidy = ratings.as_written.untidy
    if untidy is None:
        return rows
    keys = pd.DataFrame({ID: rows[ID], TIDIED: rows["text"]}).reset_index(names="@row")
    ways = keys.merge(untidy, "left", [ID, TIDIED])
    rows = rows.iloc[ways["@row"]].reset_index(drop=True)
    shown = _shown(ratings, untidy, rows, taken)
    return rows.assign(**{name: ways[name].fillna(rows[name]) for name in shown})


def _shown(
    ratings: Ratings, listing: pd.DataFrame, rows: pd.DataFrame, taken: list[Any]
) -> list[str]:
    """The columns of a listing that the rows have too. `text` joins any fields, and is none."""
    names = listing.columns.intersection(rows.columns).drop(ID)
    if ratings.fields is not None:
        names = names.drop([*_OURS, *taken], errors="ignore")
    return [*names]


def _with_unrated(
    ratings: Ratings, rows: pd.DataFrame, taken: list[Any], labels: pd.DataFrame | None = None
) -> pd.DataFrame:
    unrated = ratings.as_written.unrated
    if unrated is None:
        return rows
    ids, wording = unrated[ID], unrated[TIDIED]
    item = ids.mask(ids == "", wording.map(hash_of_wording))
    added = {"item": item, "text": wording, ID: ids, "ratings": 0}
    added |= {name: unrated[name] for name in _shown(ratings, unrated, rows, taken)}
    listed = pd.DataFrame(added)
    if labels is not None and len(labels):
        worded = allowing_gaps(_spelt(ratings, labels.reset_index(drop=True))).set_axis(
            labels.index
        )
        own = worded.drop(columns="ratings").reindex(unrated_keys(ratings, unrated))
        listed = listed.join(own.set_axis(listed.index))
    return pd.concat([allowing_gaps(rows), listed], ignore_index=True)


def _with_own_column(ratings: Ratings, rows: pd.DataFrame) -> pd.DataFrame:
    name, ids = ratings.as_written.item_column, rows.pop(ID)
    if name == "item":
        return rows.assign(item=typed_ids(rows["item"]))
    if name and name not in (*rows, *_OURS):
        rows.insert(2, name, typed_ids(ids))
    return rows
