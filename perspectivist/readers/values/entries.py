"""How a file lists its texts: under which ids, how spelt, and with which side of a pair first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray
from perspectivist.data.as_written import ID, TIDIED, with_sides_exchanged, wording_of
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.errors import counted
from perspectivist.readers.cells import Cells, tidy_ids, tidy_texts
from perspectivist.readers.columns.joins import text_columns
from perspectivist.readers.layouts.pairwise import SWAPPED
from perspectivist.readers.sheet import FIELD, OWN_ID, WORDING, Sheet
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


def unrated_among(sheet: Sheet, texts: Keys, rated: BoolArray) -> pd.DataFrame | None:
    """A listing of the items in a sheet of answers that have no rated row."""
    if rated.all():
        return None
    compared = rated
    if OWN_ID not in sheet.table.columns:
        # Comparing wordings is slow, and few of them have a row without a rating.
        compared = rated & (texts.sums(~rated) > 0)[texts.codes]
    with_rating, without = (_answered(sheet, sheet.table.take(rows)) for rows in (compared, ~rated))
    return _together([without[_is_new(without, with_rating)]])


def listings_of(
    tables: Sequence[Table], answers: Sheet
) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    """Listings of a source's items that no answer is about, and of the texts that were tidied."""
    answered = _answered(answers, answers.table)
    absent, known = [], [answered]
    for rows in _listed_in(tables, answers):
        is_new = _is_new(rows, answered)
        if OWN_ID in answers.table.columns:
            absent.append(rows[is_new & (rows[ID] != "")])
        elif not is_new.all():
            # Had no cell been a rated text, the layout would hold its texts in some other way.
            absent.append(rows[is_new])
            known.append(rows[~is_new])
    return _together(absent), _untidy(pd.concat(known, ignore_index=True).fillna(""))


def _listed_in(tables: Sequence[Table], answers: Sheet) -> Iterator[pd.DataFrame]:
    """A listing of each table that has the column of ids or, without any, those of the text."""
    fields = answers.ledger.columns.get("text", [])
    name = answers.item if OWN_ID in answers.table.columns else None
    own, role = (name, OWN_ID) if name else (next(iter(fields), ""), WORDING)
    for table in tables:
        if own in table.columns and table.columns[own].equals(answers.table.columns[role]):
            continue  # Its rows are the answers.
        is_worded = bool(fields) and all(each in table.columns for each in fields)
        if name in table.columns or (is_worded and OWN_ID not in answers.table.columns):
            texts = fields if is_worded else []
            rows = _distinct(table, [*filter(None, [name]), *texts])
            ids = tidy_ids(rows[name]) if name else rows.get()
            yield _listing(pd.DataFrame(text_columns(rows, texts, {})), ids)


def _untidy(rows: pd.DataFrame) -> pd.DataFrame | None:
    """Each way in which a listing writes those texts of which reading tidies any."""
    written = rows.drop(columns=[ID, TIDIED])
    is_untidy = (written != written.apply(tidy_texts)).any(axis=1)
    if not is_untidy.any():
        return None
    return _together([rows[is_untidy.groupby([rows[ID], rows[TIDIED]]).transform("any")]])


def _is_new(rows: pd.DataFrame, known: pd.DataFrame) -> BoolArray:
    """Which rows of a listing have an id or, without one, a wording that another lacks."""
    # No tidied id starts with a space.
    own, others = (each[ID].mask(each[ID] == "", " " + each[TIDIED]) for each in (rows, known))
    is_new: BoolArray = pd.Index(others.unique()).get_indexer(pd.Index(own)) < 0
    return is_new


def _distinct(table: Table, names: Sequence[str]) -> Table:
    """The first of the rows that are alike in these columns."""
    return table.take(~table.frame(dict.fromkeys(names)).duplicated().to_numpy())


def with_listings(
    ratings: Ratings, absent: pd.DataFrame | None, untidy: pd.DataFrame | None
) -> Ratings:
    """The ratings, with further items that have none, and with their texts as they were written."""
    unrated = _together([ratings.as_written.unrated, absent])
    return replace(ratings, as_written=replace(ratings.as_written, unrated=unrated, untidy=untidy))


def note_on_unrated(datasets: Sequence[Ratings], *, has_features: bool) -> str | None:
    """A sentence on the items that have no rating, if there are any."""
    unrated = _together([each.as_written.unrated for each in datasets])
    if unrated is None:
        return None
    question = " on one question or more" if len(datasets) > 1 else ""
    said = f"There is no rating of {counted(len(unrated), 'item')}{question}."
    if has_features:
        return said
    return f"{said} The table of labels gives each a row without a label."


def _answered(sheet: Sheet, table: Table) -> pd.DataFrame:
    """A listing of some of a sheet's answers, with a pair's sides in the order that was shown."""
    texts = [WORDING, *table.starting(FIELD)]
    table = _distinct(table, [*texts, *({OWN_ID, SWAPPED} & table.columns.keys())])
    cells = table.frame(texts)
    if SWAPPED in table.columns:
        sides = [FIELD + name for name in sheet.sides]
        cells = with_sides_exchanged(cells, sides, table[SWAPPED] == "true")
        cells[WORDING] = wording_of(cells.drop(columns=WORDING).apply(tidy_texts))
    return _listing(cells, tidy_ids(table[OWN_ID]) if OWN_ID in table.columns else table.get())


def _listing(cells: pd.DataFrame, ids: Cells) -> pd.DataFrame:
    """The listing of `WORDING` and of any fields, as `AsWritten` describes it."""
    written = cells.drop(columns=WORDING).rename(columns=lambda name: name.removeprefix(FIELD))
    if written.columns.empty:
        written = pd.DataFrame({"text": cells[WORDING]})
    return pd.DataFrame({ID: ids, TIDIED: tidy_texts(cells[WORDING])}).join(written)


def _together(listings: Sequence[pd.DataFrame | None]) -> pd.DataFrame | None:
    """One listing, with a row for each id and for each way of writing a text that has none."""
    filled = [each for each in listings if each is not None and len(each)]
    if not filled:
        return None
    rows = pd.concat(filled).fillna("").drop_duplicates()
    rows = rows.sort_values([*rows])
    is_last = ~rows.duplicated(ID, keep="last")
    rows = rows[np.where(rows[ID] == "", rows[TIDIED] != "", is_last)]
    return rows.reset_index(drop=True) if len(rows) else None
