"""Reading the texts, or the pairs of a text and an annotator, that a model is to predict."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.errors import InputError, listing
from perspectivist.readers.cells import Cells, tidy_ids, tidy_texts
from perspectivist.readers.columns import names
from perspectivist.readers.columns.joins import joined_fields
from perspectivist.readers.columns.roles import find_annotator, find_texts
from perspectivist.readers.formats.load import IN_MEMORY, load
from perspectivist.readers.formats.records import read_frame
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table, stack
from perspectivist.readers.values.numbers import plain_numbers, unsettled


@dataclass(frozen=True, eq=False)
class Queries:
    """The rows as they were given, and their texts, items and annotators as tidied keys."""

    rows: pd.DataFrame
    texts: Cells
    items: Cells | None
    annotators: Cells | None


def read_queries(source: Any, options: ReadOptions, *, pairs: bool, has_items: bool) -> Queries:
    """Read every row, in order.

    Args:
        source: A file, a table in memory, or a list of texts or of (text, annotator) pairs.
        options: The columns, if they do not have their usual names.
        pairs: Whether each row needs an annotator.
        has_items: Whether a column of items is worth looking for.
    """
    frame = _frame(source, pairs)
    loaded = None if frame is not None else load(source, options, Ledger())
    table = stack(loaded.tables) if loaded else read_frame(frame, IN_MEMORY)
    sheet = Sheet(table, options, Ledger())
    annotator = find_annotator(sheet) if pairs else None
    item = _item(sheet) if has_items or options.item else None
    taken = [*filter(None, (annotator, item))]
    fields = find_texts(sheet, taken) or [*filter(None, [item])]
    if not fields or (pairs and not annotator):
        role = "annotator" if fields else "text"
        raise InputError(
            f"{table.title} has no column of {role}s. Its columns are {listing(table.headings)}. "
            f"Name the right one with --{role}."
        )
    texts = tidy_texts(joined_fields(table, fields))
    items, annotators = (tidy_ids(table[name]) if name else None for name in (item, annotator))
    _require_filled(table, "text", texts if items is None else items)
    if annotators is not None:
        _require_filled(table, "annotator", annotators)
    rows = _typed(table, [*taken, *fields]) if frame is None else frame
    return Queries(rows, texts, items, annotators)


def _frame(source: Any, pairs: bool) -> pd.DataFrame | None:
    if isinstance(source, Ratings | Pairs):
        return source.to_pandas()
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, str | os.PathLike):
        return None
    if isinstance(source, list | tuple | pd.Series | pd.Index | np.ndarray):
        rows = list(source)
        if pairs and all(isinstance(each, tuple | list) and len(each) == 2 for each in rows):
            return pd.DataFrame(rows, columns=["text", "annotator"])
        if not pairs and all(isinstance(each, str) for each in rows):
            return pd.DataFrame({"text": pd.array(rows, dtype="str")})
    return None


def _item(sheet: Sheet) -> str | None:
    if sheet.options.item:
        return sheet.table.select_one(sheet.options.item, "--item")
    found = names.called(sheet.table.names, *names.ITEM)
    if len(found) > 1:
        raise sheet.table.ambiguous("several columns may identify the text", "--item", found)
    return found[0] if found else None


def _require_filled(table: Table, role: str, cells: Cells) -> None:
    if (blank := cells == "").any():
        raise InputError(
            f"There is no {role} in {table.place(int(blank.argmax()))}. Fill it in, or remove "
            "the row: every row gets a prediction."
        )


def _typed(table: Table, keys: Sequence[str]) -> pd.DataFrame:
    """The file's columns, as numbers where they hold only numbers and are no ids."""
    columns: dict[str, Any] = {}
    for name in table.headings:
        cells, numbers = table[name], plain_numbers(table[name])
        looks_like_id = name in keys or names.is_id(name) or cells.str.match(r"0\d|\d{16}").any()
        is_numeric = (
            not (looks_like_id or len(unsettled(cells)))
            and (np.isfinite(numbers) == (cells != "")).all()
        )
        columns[name] = numbers if is_numeric else cells
    return pd.DataFrame(columns)
