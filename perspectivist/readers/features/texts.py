"""Which text each row of a features file is about."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perspectivist.data.as_written import ID, TIDIED
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import from_columns
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, listing
from perspectivist.readers.cells import Cells, tidy_ids, tidy_texts
from perspectivist.readers.columns.joins import text_columns
from perspectivist.readers.judges.headings import may_identify
from perspectivist.readers.judges.identity import stated_texts
from perspectivist.readers.judges.matching import on_texts
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.sheet import FIELD, Sheet
from perspectivist.readers.table import Table

# A column of mostly known values holds the ids or the wording. With fewer it may be chance.
_FEWEST_KNOWN = 10


@dataclass(frozen=True, eq=False)
class KnownTexts:
    """The texts that features are wanted for.

    Attributes:
        rows: A row for each id of each text: its `key`, its `item` and its `wording`. Either of
            the last two may be blank.
        item_column, fields, sides: What the file of ratings called those.
    """

    rows: pd.DataFrame
    item_column: str = ""
    fields: Sequence[str] = ()
    sides: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class StatedTexts:
    """The texts of a features file.

    Attributes:
        rows: A row for each distinct one: `item`, `wording`, and `mirror` with its sides exchanged.
        as_written: The same as a listing of `AsWritten`.
        codes: The text of each row of the file.
        columns: The columns that say so.
    """

    rows: pd.DataFrame
    as_written: pd.DataFrame
    codes: "pd.Series[int]"
    columns: list[str]


def texts_in(table: Table, known: KnownTexts) -> StatedTexts:
    """Find the ids and the wording by their headings, as in a judge's file, or else by content."""
    fields = [table.find(name, f"text.{name}") or "" for name in known.fields]
    sides = [own for own, name in zip(fields, known.fields, strict=True) if name in known.sides]
    roles = {"item": [known.item_column] if known.item_column else [], "text": [], "sides": sides}
    if fields and all(fields):
        roles["text"] = fields
    elif not fields:
        worded = [name for name in table.headings if not may_identify(name)]
        roles["text"] = _holding(table, worded, known.rows["wording"])
    if not any(map(table.find, roles["item"])):
        roles["item"] = _holding(table, [*filter(may_identify, table.names)], known.rows["item"])
    about, used = stated_texts(Sheet(table, ReadOptions(), Ledger()), roles, [])
    if not used:
        raise InputError(
            f"The features in {table.title} have no column of ids or of wording. Its columns are "
            f"{listing(table.headings)}. Head one as in the ratings, or call it `item` or `text`."
        )
    about = _named_as_known(about, known)
    codes = about.groupby([*about.columns], sort=False).ngroup()
    first = np.flatnonzero(~codes.duplicated())
    rows = about.iloc[first].reset_index(drop=True)
    written = pd.DataFrame({ID: rows["item"], TIDIED: rows["wording"]})
    if fields and all(fields):
        own = text_columns(table.take(first), fields, {})
        written = written.assign(
            **{name: own[FIELD + at] for name, at in zip(known.fields, fields, strict=True)}
        )
    elif not fields:
        written["text"] = rows["wording"]
    return StatedTexts(rows, written, codes, [*used, *filter(None, fields)])


def _named_as_known(about: pd.DataFrame, known: KnownTexts) -> pd.DataFrame:
    """What one file has as its only ids may be the other's wording, or the other way round."""

    def overlap(own: str, theirs: str) -> bool:
        cells = pd.Index(about[own][about[own] != ""].unique())
        return bool((cells.get_indexer(pd.Index(known.rows[theirs])) >= 0).any())

    if (about["wording"] == "").all() and overlap("item", "wording"):
        return about.assign(wording=about["item"])
    if (about["item"] == "").all() and (known.rows["wording"] == "").all():
        return about.assign(item=about["wording"], wording="")
    return about


def _holding(table: Table, columns: Sequence[str], known: Cells) -> list[str]:
    """The first column that shares most of its values, or most of the known ones, if any does."""
    wanted = pd.Index(known[known != ""].unique())
    for name in columns if len(wanted) else ():
        cells = tidy_texts(pd.Series(table[name].unique(), dtype="str"))
        shared = np.sum(wanted.get_indexer(pd.Index(tidy_ids(cells))) >= 0)
        shared = max(shared, np.sum(wanted.get_indexer(pd.Index(cells)) >= 0))
        if 2 * shared > min(len(wanted), max(len(cells), _FEWEST_KNOWN)):
            return [name]
    return []


def matched(stated: StatedTexts, known: KnownTexts, title: str, ledger: Ledger) -> pd.DataFrame:
    """Pairs of a `row` of `stated.rows` and the `key` of a known text, which is blank for none.

    `swapped` says that the row has the text's two sides the other way round.
    """
    texts = known.rows.assign(
        name=known.rows["item"].mask(known.rows["item"] == "", known.rows["wording"])
    ).drop_duplicates("name")
    nobody, zeros = pd.Series("", texts.index, dtype="str"), np.zeros(len(texts))
    origin = Origin(name=title, family=title)
    targets = from_columns(
        texts["wording"], nobody, zeros, Scale(0, 1), origin, items=texts["name"]
    )
    rows = stated.rows.assign(
        judge=title, row=stated.rows.index, id_item="", id_wording="", id_mirror=""
    )
    placed = on_texts(rows.assign(id_exchanged=False), targets, ledger)
    keys = placed["text"].map(texts.set_index("name")["key"]).fillna("").astype("str")
    return placed[["row", "swapped"]].assign(key=keys, swapped=placed["swapped"] & (keys != ""))
