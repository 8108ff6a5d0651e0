"""How a file lists its texts: under which ids, and with which side of a pair first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.errors import counted
from perspectivist.readers.cells import Cells, tidy_ids, tidy_texts
from perspectivist.readers.columns.joins import joined_fields
from perspectivist.readers.sheet import OWN_ID, WORDING, Sheet
from perspectivist.readers.table import Table


def entries_of(
    ratings: Ratings, ids: Cells | None, turned: BoolArray | None
) -> pd.DataFrame | None:
    """`AsWritten.entries`, from each rating's own id and whether its pair was turned.

    An id that was shown both ways round is listed once, in the order that most people saw.
    """
    has_turns = turned is not None and bool(turned.any())
    if ids is None and not has_turns:
        return None
    keys = pd.Series(ratings.texts.names[ratings.texts.codes])
    if ids is None:
        ids = keys if ratings.wording is not None else pd.Series("", keys.index, dtype="str")
    rows = pd.DataFrame({"key": keys, "id": ids, "mirrored": turned if has_turns else False})
    has_id = rows["id"] != ""
    most = rows.groupby(["key", "id"])["mirrored"].transform("mean") > 0.5
    rows["mirrored"] = rows["mirrored"].mask(has_id, most)
    return rows.drop_duplicates().sort_values([*rows], ignore_index=True)


def unrated_among(table: Table, rated: BoolArray) -> pd.DataFrame | None:
    """The `id` and `text` of the items in a table of answers that have no rated row."""
    if OWN_ID not in table.columns or rated.all():
        return None
    ids = Keys.encode(tidy_ids(table[OWN_ID]))
    lacking = (ids.sums(rated) == 0)[ids.codes]
    return _listed(pd.Series(ids.names[ids.codes[lacking]]), table[WORDING][lacking])


def unanswered(tables: Sequence[Table], answers: Sheet) -> pd.DataFrame | None:
    """The `id` and `text` of the items in a source's tables that no row of answers is about."""
    name, fields = answers.item, answers.ledger.columns.get("text", [])
    if not name or OWN_ID not in answers.table.columns:
        return None
    answered = tidy_ids(pd.Series(answers.table[OWN_ID].unique(), dtype="str"))
    found = []
    for table in tables:
        if name in table.columns:
            ids = tidy_ids(table[name])
            lacking = pd.Index(answered.unique()).get_indexer(pd.Index(ids)) < 0
            rest = table.take(lacking)
            is_worded = fields and all(each in rest.columns for each in fields)
            wording = joined_fields(rest, fields) if is_worded else rest.get()
            found.append(_listed(ids[lacking], wording))
    return _together(found)


def with_unrated(ratings: Ratings, absent: pd.DataFrame | None) -> Ratings:
    """The ratings, with further items that have none."""
    unrated = _together([ratings.as_written.unrated, absent])
    return replace(ratings, as_written=replace(ratings.as_written, unrated=unrated))


def note_on_unrated(datasets: Sequence[Ratings]) -> str | None:
    """A sentence on the items that have no rating, if there are any."""
    unrated = _together([each.as_written.unrated for each in datasets])
    if unrated is None:
        return None
    question = " for some question" if len(datasets) > 1 else ""
    return (
        f"There is no rating{question} of {counted(len(unrated), 'item')}. The table of labels "
        "gives each a row without a label."
    )


def _listed(ids: Cells, wording: Cells) -> pd.DataFrame | None:
    rows = pd.DataFrame({"id": ids.array, "text": tidy_texts(wording).array})
    return _together([rows[np.asarray(rows["id"] != "")]])


def _together(tables: Sequence[pd.DataFrame | None]) -> pd.DataFrame | None:
    filled = [each for each in tables if each is not None and len(each)]
    if not filled:
        return None
    rows = pd.concat(filled).sort_values(["id", "text"])
    return rows.drop_duplicates("id", keep="last", ignore_index=True)
