"""Reading the texts, or the pairs of a text and an annotator, that a model is to predict."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from perspectivist.data.as_written import typed_ids
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.errors import InputError, listing
from perspectivist.readers.cells import Cells, tidy_ids, tidy_texts
from perspectivist.readers.columns import names
from perspectivist.readers.columns.joins import text_columns, wordings
from perspectivist.readers.columns.names import called
from perspectivist.readers.columns.roles import find_annotator, find_item, find_texts
from perspectivist.readers.converting import FileMetadata
from perspectivist.readers.formats.load import IN_MEMORY, load
from perspectivist.readers.formats.nested import NESTED
from perspectivist.readers.formats.records import read_frame
from perspectivist.readers.gathering import sheets_of
from perspectivist.readers.layouts import to_long
from perspectivist.readers.layouts.wide import BLANK
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.platforms import lewidi
from perspectivist.readers.sheet import FIELD, WORDING, Sheet, filtered, merge
from perspectivist.readers.table import KEY, Table
from perspectivist.readers.values.numbers import plain_numbers, unsettled


class QueryKeywords(TypedDict, total=False):
    """The reading options that apply to what a model is asked."""

    text: str | Sequence[str] | None
    annotator: str | Sequence[str] | None
    item: str | None
    format: str
    sheet: str | int
    where: str | Sequence[str] | Mapping[str, Any]
    encoding: str


class PairKeywords(QueryKeywords, total=False):
    """Pairs may have their wording in another file."""

    texts: str | os.PathLike[str]


QUERY_OPTIONS = tuple(PairKeywords.__annotations__)


@dataclass(frozen=True, eq=False)
class Queries:
    """The rows to show, and their texts, items, annotators and fields as tidied keys.

    Attributes:
        rows: A long table as it was given. For another layout, its pairs in the file's order.
        texts: The wording of each row; blank if the file has only ids.
        items: The id of each row's text.
        annotators: The annotator of each row.
        fields: The separate parts of each row's text, if it has several.
        dropped: The rows that a platform's reader left out, such as rejected work, by reason.
        ids: The file's own id of each pair's text, even if the model knows no items.
    """

    rows: pd.DataFrame
    texts: Cells
    items: Cells | None
    annotators: Cells | None
    fields: pd.DataFrame | None
    dropped: Mapping[str, int]
    ids: Cells | None


def read_queries(
    source: Any,
    options: ReadOptions,
    *,
    pairs: bool,
    has_items: bool,
    fields: Sequence[str] = (),
    item_column: str = "",
) -> Queries:
    """Read every row, in order. Ratings are ignored, and may be blank or absent.

    Args:
        source: Whatever `read` takes, or a list of texts or of (text, annotator) pairs.
        options: The columns, if they do not have their usual names.
        pairs: Whether each row needs an annotator.
        has_items: Whether a column of items is worth looking for.
        fields: The names of the fields that the texts had in training.
        item_column: What the ids were called in training.
    """
    frame = _frame(source, pairs)
    if frame is None:
        loaded = load(source, options, Ledger())
        tables, options = loaded.tables, FileMetadata.of(loaded.metadata).filling(options)
    else:
        tables = [read_frame(frame, IN_MEMORY)]
    sheet, is_as_given = _long(tables, options, pairs)
    table = sheet.table
    annotator = find_annotator(sheet) if pairs else None
    item, texts = _item_and_texts(sheet, annotator, fields, item_column, has_items=has_items)
    if not (texts or (item and has_items)) or (pairs and not annotator):
        role = "annotator" if pairs and not annotator and (texts or item) else "text"
        raise InputError(
            f"{table.title} has no column of {role}s. Its columns are {listing(table.headings)}. "
            f"Name the right one with --{role}."
        )
    if sheet.options.texts and item:
        columns = wordings(sheet, sheet.options.texts, item)
    else:
        columns = text_columns(table, texts, sheet.options.fields)
    keys = pd.DataFrame({role: tidy_texts(cells) for role, cells in columns.items()})
    named = {"item": item, "annotator": annotator}
    keys = keys.assign(**{role: tidy_ids(table[name]) for role, name in named.items() if name})
    _require_filled(table, "text", keys[WORDING] + keys.get("item", ""))
    if annotator:
        _require_filled(table, "annotator", keys["annotator"])
    keys = keys.rename(columns={WORDING: "text"})
    if not (pairs or is_as_given):
        keys = keys.drop_duplicates(ignore_index=True)
    rows = keys.filter(["item", "text", "annotator"])
    own = item or _own_ids(table, item_column)
    if own and pairs and not own.startswith("@") and own not in rows:
        rows = rows.assign(**{own: typed_ids(tidy_ids(table[own]))})
    if is_as_given and frame is None:
        given = _typed(
            table, [*filter(None, named.values()), *texts, *sheet.options.fields.values()]
        )
        rows = given.assign(**{n: rows[n] for n in rows.columns.drop("text") if n not in given})
    apart = keys.filter(regex=f"^{FIELD}").rename(columns=lambda name: name.removeprefix(FIELD))
    return Queries(
        frame if is_as_given and frame is not None else rows,
        keys["text"],
        keys.get("item"),
        keys.get("annotator"),
        apart if len(apart.columns) else None,
        {why: count for why, count in sheet.ledger.dropped.items() if why != BLANK},
        tidy_ids(table[own]) if own and pairs else None,
    )


def _long(tables: Sequence[Table], options: ReadOptions, pairs: bool) -> tuple[Sheet, bool]:
    """A sheet with a row for each query, and whether those are the rows as they were given."""
    sheets, is_as_given = [], True
    for platform, sheet in sheets_of([*map(_without_answers, tables)], options, Ledger()):
        if platform or pairs:
            unrated = [
                n for n in called(sheet.table.names, *names.RATING) if not sheet.table.sample(n)
            ]
            layout, long = to_long(sheet if platform else sheet.with_columns({}, unrated))
            sheet = sheet if layout == "long" else long
            is_as_given &= layout == "long" and platform != NESTED
        sheets.append(filtered(sheet, is_last=True))
    sheet = merge(sheets)
    if is_as_given and len(sheet.table) == sum(map(len, tables)):
        return sheet, True
    order = np.lexsort((sheet.table.rows, pd.factorize(sheet.table.paths)[0]))
    return sheet.updated(table=sheet.table.take(order)), False


def _without_answers(table: Table) -> Table:
    """LeWiDi's items of 2025 with only `annotators` to say who is asked, each once and in order.

    However a test file's answers were blanked, it is then read alike.
    """
    if not (lewidi.recognises(table) and table.starting("text.")):
        return table
    answers = ("annotations", "soft_label", "other_info")
    return table.with_columns({}, [name for start in answers for name in table.starting(start)])


def _item_and_texts(
    sheet: Sheet, annotator: str | None, fields: Sequence[str], item_column: str, *, has_items: bool
) -> tuple[str | None, list[str]]:
    table, options = sheet.table, sheet.options
    if options.item:
        ids = [table.select_one(options.item, "--item")]
    elif has_items and item_column in table.columns:
        ids = [item_column]
    else:
        ids = called(table.names, *names.ITEM) if has_items else []
    ids = ids or [name for name in (sheet.item, KEY) if name and name in table.columns]
    taken = [*filter(None, (annotator, *ids, *sheet.ratings))]
    texts = [name for each in fields if (name := table.find(each, f"text.{each}"))]
    if not texts or len(texts) < len(fields) or options.text or options.fields:
        texts = [] if options.texts else find_texts(sheet, taken, or_ids=not has_items)
    if len(ids) > 1 and not texts:
        raise table.ambiguous("several columns may identify the text", "--item", ids)
    if has_items and not (ids or texts):
        ids = [find_item(sheet, taken)]
    return ids[0] if len(ids) == 1 else None, texts


def _own_ids(table: Table, item_column: str) -> str | None:
    """The file's column of ids, which comes back even if the model does not know them."""
    found = [item_column] if item_column in table.columns else called(table.names, *names.ITEM)
    return next(iter(found), None)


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


def _require_filled(table: Table, role: str, cells: Cells) -> None:
    blank = cells == ""
    if blank.any():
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
