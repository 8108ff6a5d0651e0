"""Which text each row of a table is about: its id, its wording, and the order of its sides."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from perspectivist.errors import InputError
from perspectivist.readers.cells import Cells, Mask, tidy_ids, tidy_texts
from perspectivist.readers.columns import names
from perspectivist.readers.columns.joins import joined_fields
from perspectivist.readers.columns.names import called
from perspectivist.readers.columns.roles import find_texts
from perspectivist.readers.converting import FileMetadata
from perspectivist.readers.gathering import sheets_of
from perspectivist.readers.judges.headings import may_hold_answers, may_identify
from perspectivist.readers.layouts.pairwise import column_pairs
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import Reading
from perspectivist.readers.sheet import Sheet, filtered, merge
from perspectivist.readers.table import KEY, Table

# A column identifies the texts although this share of its values has a slip in the wording.
_MOST_FAULTY = 0.05
# The heading that `convert` gives the whole wording.
_TEXT = "text"


@dataclass(frozen=True, eq=False)
class Humans:
    """The humans' ratings, with the tables that they were read from.

    A judge may know a text by any column of those tables, even one that the ratings do not need.
    If `convert` wrote them, `stored` says what the first file called its columns.
    """

    reading: Reading
    tables: Sequence[Table]
    options: ReadOptions
    stored: FileMetadata

    @property
    def roles(self) -> Mapping[str, list[str]]:
        return self.reading.ledger.columns

    @cached_property
    def headings(self) -> set[str]:
        return {name for table in self.tables for name in table.names}

    @cached_property
    def annotators(self) -> set[str]:
        return {name for each in self.reading.questions for name in each.every.annotators.names}

    @cached_property
    def sheet(self) -> Sheet:
        """The tables as one, after their platform and `--where`."""
        sheets = sheets_of(self.tables, self.options, Ledger())
        return merge([filtered(sheet, is_last=False) for _, sheet in sheets])

    @cached_property
    def texts(self) -> pd.DataFrame:
        """What `stated_texts` says of each row of `sheet`."""
        return stated_texts(self.sheet, self.roles, self.roles.get("annotator", []))[0]


def with_humans_headings(sheet: Sheet, humans: Humans) -> Sheet:
    """A judges' sheet whose ids and wording are headed as the humans' are.

    `convert` renames those columns, and may have written either file.
    """
    table, stored = sheet.table, humans.stored
    renamed = _to_converted(table, humans) | _from_converted(table, humans)
    table = table.with_columns({new: table[old] for old, new in renamed.items()}, renamed)
    fields = [*stored.fields.values()]
    if fields and table.has(*fields):
        table = table.with_columns({_TEXT: joined_fields(table, fields)})
    item = renamed.get(sheet.item, sheet.item) if sheet.item else None
    texts = [renamed.get(name, name) for name in sheet.texts]
    return sheet.updated(table=table, item=item, texts=texts)


def _to_converted(table: Table, humans: Humans) -> dict[str, str]:
    """The converted file's heading for each column that is headed as in the file it came from."""
    stored = humans.stored
    headings = dict(stored.fields)
    if not table.has(*headings):
        # Without the other fields, a column of this name is the whole wording.
        headings.pop(_TEXT, None)
    ids = [name for name in ("item", "item_id") if name in humans.headings]
    # The keys of nested JSON are no heading: in a judges' file they may be the judges' names.
    if ids and stored.item_column not in ("", KEY):
        headings[stored.item_column] = ids[0]
    renamed = {}
    for first, converted in headings.items():
        own = table.find(first)
        if own and own != converted and not table.has(converted):
            renamed[own] = converted
    if stored.scales and not stored.fields and not table.has(_TEXT):
        # The heading of a lone wording is not stored, so its cells must tell.
        wordings = humans.texts.query("wording != ''")["wording"].unique()
        for name in table.headings:
            if name not in renamed and tidy_texts(table[name]).isin(wordings).mean() > 0.5:
                return renamed | {name: _TEXT}
    return renamed


def _from_converted(table: Table, humans: Humans) -> dict[str, str]:
    """The humans' heading for each field of a judges' file that `convert` wrote."""
    fields = {f"text.{name}": name for name in humans.roles.get("text", [])}
    return {
        own: theirs
        for own, theirs in fields.items()
        if own in table.columns and own not in humans.headings
    }


def stated_texts(
    sheet: Sheet, roles: Mapping[str, list[str]], taken: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Each row's `item`, `wording`, and `mirror` with the sides exchanged; and their columns."""
    table, free = sheet.table, [name for name in sheet.table.names if name not in taken]
    ids = [*map(table.find, roles.get("item", [])), sheet.item, *called(free, *names.ITEM)]
    item = next(filter(None, [*ids, table.find(KEY), *called(free, "idx|index")]), None)
    fields = [name for name in map(table.find, roles.get("text", [])) if name]
    if not fields or len(fields) < len(roles.get("text", [])):
        fields = table.named(sheet.options.text) or called(free, *names.TEXT)[:1]
    if not (fields or item or any(map(may_identify, free))):
        with suppress(InputError):
            fields = find_texts(sheet, taken)
    sides = [name for name in map(table.find, roles.get("sides", [])) if name in fields]
    other = dict(zip(sides, reversed(sides), strict=True)) if len(sides) == 2 else {}
    orders = {"wording": fields, "mirror": [other.get(n, n) for n in fields if other]}
    about = {
        role: tidy_texts(joined_fields(table, order)) if order else table.get()
        for role, order in orders.items()
    }
    items = tidy_ids(table[item]) if item else table.get()
    return pd.DataFrame({"item": items, **about}), [*fields, *filter(None, [item])]


def texts_of(sheet: Sheet, humans: Humans, taken: Sequence[str]) -> tuple[pd.DataFrame, list[str]]:
    """`stated_texts` for a judges' sheet, and what the humans' rows with the same id say.

    Those add `id_item`, `id_wording` and `id_mirror`, whether this row shows the two sides
    `id_exchanged`, and the `id_key` by which it was looked up.
    """
    table = sheet.table
    about, used = stated_texts(sheet, humans.roles, taken)
    looked_up = pd.DataFrame("", about.index, about.columns, dtype="str")
    looked_up = looked_up.assign(exchanged=False, key="")
    has_items = "item" in humans.roles
    is_whole = all(map(table.find, [*humans.roles.get("text", []), *humans.roles.get("item", [])]))
    has_ids = any(map(may_identify, table.names))
    if not (is_whole and "text" in humans.roles and (has_items or not has_ids)):
        for own, theirs in _keys(table, humans, taken, used):
            rows = _same_rows(table, own, humans, theirs)
            if (rows >= 0).any():
                looked_up = humans.texts.reindex(rows).fillna("").set_axis(about.index)
                looked_up["exchanged"] = _are_exchanged(table, humans.sheet.table, rows, taken)
                looked_up["key"] = _joined(table, own)
                used += own
                break
    return about.join(looked_up.add_prefix("id_")), used


def _keys(
    table: Table, humans: Humans, taken: Sequence[str], used: Sequence[str]
) -> Iterator[tuple[list[str], list[str]]]:
    """The judge's columns and the humans' by which rows may be joined, the likeliest first."""
    theirs, roles = humans.sheet.table, humans.roles
    answers = {name for role in ("annotator", "rating", "time") for name in roles.get(role, [])}
    found = {name: theirs.find(name) for name in table.names if name not in taken}
    shared = {own: other for own, other in found.items() if other and other not in answers}
    ids = [own for own in shared if shared[own] in roles.get("item", []) or may_identify(own)]
    for own in sorted(ids, key=lambda own: shared[own] not in roles.get("item", [])):
        yield [own], [shared[own]]
    several = [own for own in shared if own in ids or may_hold_answers(own)]
    if len(several) > 1:
        yield several, [shared[own] for own in several]
    # The same ids may have another heading, or none.
    their_ids = [*roles.get("item", []), *filter(may_identify, theirs.headings), KEY]
    for own in used[-1:]:
        if own == KEY or may_identify(own):
            others = (name for name in their_ids if name in theirs.columns and name not in answers)
            yield from (([own], [name]) for name in others if own not in shared or own == KEY)


def _same_rows(table: Table, own: list[str], humans: Humans, theirs: list[str]) -> pd.Series:
    """For each row, a row of the humans' with its key, or -1. All are -1 if the key names no text.

    Of a pair that was shown both ways round under one key, it is a row in the commoner order.
    """
    rows = humans.texts.assign(key=_joined(humans.sheet.table, theirs)).query("key != ''")
    times = rows.groupby([*rows.columns])["key"].transform("size")
    rows = rows.loc[times.sort_values(ascending=False, kind="stable").index].drop_duplicates()
    text = rows["wording"].mask(
        (rows["mirror"] != "") & (rows["mirror"] < rows["wording"]), rows["mirror"]
    )
    if "item" in humans.roles:
        text = rows["item"]
    is_faulty = text.groupby(rows["key"]).nunique() > 1
    if rows.empty or is_faulty.mean() > _MOST_FAULTY:
        return pd.Series(-1, range(len(table)))
    first = rows.drop_duplicates("key").reset_index().set_index("key")["index"]
    return _joined(table, own).map(first).fillna(-1).astype(int)


def _joined(table: Table, columns: Sequence[str]) -> Cells:
    tidied = table.with_columns({name: tidy_ids(table[name]) for name in columns})
    return joined_fields(tidied, columns)


def _are_exchanged(table: Table, theirs: Table, rows: pd.Series, taken: Sequence[str]) -> Mask:
    """Which rows have a pair of columns, such as `model_a` and `model_b`, the other way round."""
    exchanged = pd.Series(False, range(len(table)))
    for pair in column_pairs([name for name in table.names if name not in taken]):
        if theirs.has(*pair):
            first, second = (tidy_texts(table[name]) for name in pair)
            their_first, their_second = (
                tidy_texts(theirs.get(name)).reindex(rows).set_axis(first.index) for name in pair
            )
            exchanged |= (first == their_second) & (second == their_first) & (first != second)
    return exchanged
