"""Tables beside the ratings: the wording of each item, and the attributes of each annotator."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from string import digits

import numpy as np
import pandas as pd

from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.readers.cells import Cells, attribute_values, column, tidy_ids, tidy_texts
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_id
from perspectivist.readers.columns.roles import find_texts
from perspectivist.readers.formats.load import load_table
from perspectivist.readers.sheet import FIELD, WHO, WORDING, Sheet
from perspectivist.readers.table import KEY, Table
from perspectivist.readers.values.numbers import plain_numbers, unsettled

# A few people answer the questions about themselves differently on another day.
_MOST_UNCLEAR = 0.05


def joined_fields(table: Table, fields: Sequence[str]) -> Cells:
    """Each row's text: its fields, joined by line breaks."""
    if len(fields) == 1:
        return table[fields[0]]
    parts = (tidy_texts(table[name]) for name in fields)
    return reduce(lambda joined, part: joined + "\n" + part, parts)


def text_columns(table: Table, texts: Sequence[str], stated: Mapping[str, str]) -> dict[str, Cells]:
    """`WORDING`, blank if there are no texts, and the fields of a text that has several."""
    fields = stated or {name.removeprefix("text."): name for name in texts if len(texts) > 1}
    apart = {FIELD + field: table.get(name) for field, name in fields.items()}
    return {WORDING: joined_fields(table, texts) if texts else table.get(), **apart}


def wordings(sheet: Sheet, path: Path, item: str) -> dict[str, Cells]:
    """The wording of each row's item, and its fields, from `--texts`."""
    table = load_table(path, sheet.options.encoding, sheet.ledger)
    key = _key(table, item, names.ITEM, "text")
    fields = find_texts(Sheet(table, sheet.options, sheet.ledger), [key])
    if not fields:
        raise InputError(f"Name the wording among {listing(table.names)} of {table.title}: --text.")
    sheet.ledger.record_role("text", fields)
    by_id = _indexed(pd.DataFrame(text_columns(table, fields, {})), table, key)
    items = tidy_ids(sheet.table[item])
    absent = items[~items.isin(by_id.index) & (items != "")].unique()
    if len(absent):
        raise InputError(
            f"{table.title} lacks {counted(len(absent), 'rated item')}: {listing(absent)}. Add "
            "them, or check that --item names the column of ids."
        )
    found = by_id.reindex(items).fillna("").reset_index(drop=True)
    return {name: found[name] for name in found.columns}


def attributes_of(sheet: Sheet, annotator: str, taken: Sequence[str]) -> pd.DataFrame | None:
    """What `--attributes` or the columns say of each annotator; NaN where they say nothing."""
    if sheet.options.attributes:
        return _from_file(sheet, sheet.options.attributes, annotator)
    return _from_columns(sheet, sheet.table[annotator], taken)


def of_annotators(found: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    """A file's attributes, with a row for each annotator in a sheet of answers."""
    ids = pd.Index(tidy_ids(pd.Series(sheet.table[WHO].unique()))).unique()
    ids = ids.drop("", errors="ignore").sort_values()
    prefixes = ids.str.rstrip(digits).unique()
    if len(prefixes) == 1 and not ids.isin(found.index).any():
        found = found.set_axis(prefixes[0] + found.index)
        sheet.ledger.note(f"The ids in the file of attributes lack {quote(prefixes[0])} in front.")
    if not ids.isin(found.index).any():
        raise InputError(
            f"None of the annotators is in {quote(sheet.options.attributes)}. Give it a column "
            "with the same ids as the ratings."
        )
    if absent := len(ids.difference(found.index)):
        sheet.ledger.note(f"The file of attributes lacks {counted(absent, 'annotator')}.")
    return found.reindex(ids)


def _from_file(sheet: Sheet, path: Path, annotator: str) -> pd.DataFrame:
    table = load_table(path, sheet.options.encoding, sheet.ledger)
    key = _key(table, annotator, (*names.ANNOTATOR, "id|name"), "annotator")
    columns = table.select(sheet.options.attribute, "--attribute") or table.names
    cells = _attribute_cells(table, [name for name in columns if name != key])
    return _indexed(cells, table, key)


def _from_columns(sheet: Sheet, people: Cells, taken: Sequence[str]) -> pd.DataFrame | None:
    table = sheet.table
    asked = table.select(sheet.options.attribute, "--attribute")
    columns = [name for name in asked if name not in taken] or called(
        [name for name in table.names if name not in taken], names.ATTRIBUTE
    )
    for name in [] if asked else [name for name in columns if len(unsettled(table[name]))]:
        sheet.ledger.note(f"{quote(name)} is no attribute: its marks may be decimal or thousands.")
        columns.remove(name)
    if not columns:
        return None
    by_person = _attribute_cells(table, columns).groupby(tidy_ids(people).rename(None))
    unclear = by_person.nunique() > 1
    varying = unclear.mean() > _MOST_UNCLEAR
    if asked and varying.any():
        raise InputError(
            f"{quote(varying.idxmax())} differs between one annotator's rows, so it is no "
            "attribute of theirs. Correct it, or drop it from --attribute."
        )
    for label, count in unclear.sum()[unclear.any()].items():
        outcome = "it is no attribute" if varying[str(label)] else "it counts as unknown for them"
        sheet.ledger.note(
            f"{quote(label)} varies within {counted(count, 'annotator')}, so {outcome}."
        )
    found = by_person.first().mask(unclear).drop("", errors="ignore").loc[:, ~varying]
    return found if len(found.columns) else None


def _attribute_cells(table: Table, columns: Sequence[str]) -> pd.DataFrame:
    """The columns with NaN for what is unknown, and numbers in one spelling."""
    frame = table.frame(columns)
    for name in columns:
        cells = attribute_values(table[name])
        known, numbers = cells.notna(), plain_numbers(cells := cells.fillna(""))
        if (np.isfinite(numbers) == known).all() and cells[known].str.contains(r"\D").any():
            doubtful = unsettled(cells)
            if len(doubtful):
                raise InputError(
                    f"The mark in {quote(doubtful.iloc[0])}, in the column {quote(name)} of "
                    f"{table.place(doubtful.index[0])}, may be for decimals or thousands. Save the "
                    "column without marks for thousands, or with one decimal place."
                )
            cells = column(numbers)
        frame[name] = cells.where(known)
    return frame


def _key(table: Table, name: str, usual: Sequence[str], what: str) -> str:
    """The joined table's column of ids: the one named as in the ratings, or a usual one."""
    same = table.find(name, names.tail(name))
    found = [same] if same else called(table.names, *usual)
    found = found or [each for each in table.names if is_id(each) or each == KEY]
    if len(found) != 1:
        raise InputError(
            f"Which of {listing(found or table.names)} in {table.title} identifies the {what}? "
            f"Head that column {quote(what if name.startswith('@') else name)}."
        )
    return found[0]


def _indexed(values: pd.DataFrame, table: Table, key: str) -> pd.DataFrame:
    ids = tidy_ids(table[key])
    rows = values.assign(**{KEY: ids})[ids != ""].drop_duplicates()
    doubled = rows[KEY].duplicated()
    if doubled.any():
        raise InputError(
            f"The id {quote(rows[KEY][doubled].iloc[0])} occurs again, with other values, in "
            f"{table.place(doubled.index[doubled][0])}. Keep one row for each id."
        )
    return rows.set_index(KEY).rename_axis(None)
