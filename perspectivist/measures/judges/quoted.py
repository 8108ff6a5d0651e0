"""Texts as a reader should see them: under the user's ids, and as their file wrote them."""

import numpy as np
import pandas as pd

from perspectivist.arrays import IntArray
from perspectivist.data.as_written import ID, AsWritten, with_sides_exchanged
from perspectivist.data.ratings import Ratings
from perspectivist.readers.cells import tidy_texts


def own_ids(ratings: Ratings, texts: IntArray) -> "pd.Series[str]":
    """The user's id of each of some texts, by its number. It is blank if the text has none."""
    keys, entries = ratings.texts.names[texts], ratings.as_written.entries
    if entries is None:
        return pd.Series("" if ratings.wording is None else keys, texts, dtype="str")
    listed = entries[entries["id"] != ""]
    is_shared = listed["key"].duplicated(keep=False)
    joined = listed[is_shared].groupby("key")["id"].agg(", ".join)
    ids: pd.Series[str] = pd.concat([listed[~is_shared].set_index("key")["id"], joined])
    return ids.reindex(keys).fillna("").astype("str").set_axis(pd.Index(texts))


def fields_as_written(ratings: Ratings, texts: IntArray) -> pd.DataFrame:
    """The rows of `judge_mistaken_texts` for some texts, given by their numbers."""
    written, fields = ratings.as_written, ratings.pairs.text_fields().iloc[texts]
    fields = _indented(fields, own_ids(ratings, texts), written)
    sides = {name: number for number, name in enumerate(written.sides, 1)}
    parts = [
        pd.DataFrame(
            {"item": fields.index, "field": name, "side": sides.get(str(name), 0)}
            | {"words": words.array}
        )
        for name, words in fields.items()
        if (words != "").any()
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _indented(fields: pd.DataFrame, ids: "pd.Series[str]", written: AsWritten) -> pd.DataFrame:
    """Put back the indentation of each field's first line, which reading strips."""
    listing, names = written.untidy, [*fields.columns]
    if listing is None or not set(names).issubset(listing.columns):
        return fields
    if written.sides and set(written.sides).issubset(names):
        # The file may have had the sides in the other order.
        everywhere = np.ones(len(listing), dtype=bool)
        turned = with_sides_exchanged(listing, written.sides, everywhere)
        listing = pd.concat([listing, turned], ignore_index=True)
    tidied = listing[names].apply(tidy_texts)
    known = pd.MultiIndex.from_arrays([listing[ID], *(tidied[name] for name in names)])
    listing, known = listing[~known.duplicated()], known[~known.duplicated()]
    first_ids = ids.where(ids.isin(listing[ID]), ids.str.replace(r", .*", "", regex=True))
    at = known.get_indexer(pd.MultiIndex.from_arrays([first_ids, *(fields[n] for n in names)]))
    restored = {}
    for name in names:
        outer_space = listing[name].str.replace(r"(?s)\S.*", "", regex=True)
        indents = outer_space.str.replace(r"(?s).*[\r\n]", "", regex=True)
        indent = pd.Series(indents.array.take(at, allow_fill=True), fields.index).fillna("")
        restored[name] = indent.where(fields[name] != "", "") + fields[name]
    return pd.DataFrame(restored)
