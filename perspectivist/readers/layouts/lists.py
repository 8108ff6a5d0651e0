"""A row per text, whose cells list the annotators and their ratings."""

import re
from collections.abc import Mapping, Sequence
from itertools import count
from types import UnionType
from typing import Any

from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import nested, objects
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_called, key, matching
from perspectivist.readers.formats.records import expand
from perspectivist.readers.layouts.inner_lists import with_inner_records, with_listed_texts
from perspectivist.readers.sheet import WHO, Sheet
from perspectivist.readers.table import Table

Records = list[list[dict[str, Any]]]

_JUDGED = 50
_SEPARATORS = ",;|"


def from_lists(sheet: Sheet) -> Sheet | None:
    """A row for each listed rating, if the table lists any with their annotators."""
    if sheet.annotator:
        return None
    if inner := _of_listed_texts(sheet) or with_inner_records(sheet):
        return from_lists(inner) or inner
    long = _of_listed_people(sheet)
    return long and (_of_listed_texts(long) or with_inner_records(long) or long)


def _people_and_ratings(sheet: Sheet) -> tuple[list[str], list[str]]:
    table, options = sheet.table, sheet.options
    people = table.named(options.annotator)
    if not options.annotator:
        people = called(table.names, *names.ANNOTATOR)
    return people, table.named(options.rating) or called(table.names, *names.RATING)


def _of_listed_texts(sheet: Sheet) -> Sheet | None:
    people, ratings = _people_and_ratings(sheet)
    return with_listed_texts(sheet, people[0], ratings) if len(people) == 1 else None


def _of_listed_people(sheet: Sheet) -> Sheet | None:
    table, (people, ratings) = sheet.table, _people_and_ratings(sheet)
    if len(people) == 1 and (parallel := _parallel(sheet, people[0], ratings)):
        return parallel
    if any(not key(name).endswith("s") and not _first(table, name, dict | list) for name in people):
        return None
    return _of_records(sheet) or _of_mappings(sheet, ratings)


def _first(table: Table, name: str, kind: type | UnionType) -> Any:
    """The first filled list or object among a column's first cells."""
    values = map(nested, table.columns[name][:_JUDGED].to_pylist())
    return next((value for value in values if value and isinstance(value, kind)), None)


def _split(cell: str, separator: str) -> list[Any]:
    value = nested(cell)
    if isinstance(value, list):
        return value
    return [part.strip() for part in cell.split(separator)] if cell.strip() else []


def _separator(table: Table, people: str, ratings: Sequence[str]) -> str | None:
    """The character between the annotators' names; None if the cells are no lists."""
    if _first(table, people, list):
        return ","
    is_plural = key(people).endswith("s")
    judged = slice(None if is_plural else _JUDGED)
    for separator in _SEPARATORS:
        several = table[people][judged].str.contains(separator, regex=False)
        if several.any():
            if is_plural and not ratings and several.mean() > 0.5:
                return separator
            cells = (table[name][judged][several] for name in (people, *ratings))
            counts = (each.str.count(re.escape(separator)) for each in cells)
            wanted = next(counts)
            if any((each == wanted).mean() > (0 if is_plural else 0.9) for each in counts):
                return separator
    return None


def _parallel(sheet: Sheet, people: str, ratings: Sequence[str]) -> Sheet | None:
    """Unroll `annotators: "a,b"` beside `ratings: "1,2"`, and other lists of that length."""
    table = sheet.table
    if any(_first(table, name, dict) for name in ratings) or objects(_first(table, people, list)):
        return None
    if not (separator := _separator(table, people, ratings)):
        return None
    who = [_split(cell, separator) for cell in table[people]]
    lists = {people: who}
    for name in table.names:
        if name in ratings or not (name == people or is_called(name, *names.TEXT)):
            values = [_split(cell, separator) for cell in table[name]]
            unequal = [row for row, each in enumerate(values) if len(each) != len(who[row])]
            if unequal and name in ratings and (len(ratings) == 1 or sheet.options.rating):
                raise InputError(
                    f"In {table.place(unequal[0])}, {quote(people)} lists {len(who[unequal[0]])} "
                    f"annotators but {quote(name)} lists {len(values[unequal[0]])} ratings. "
                    "Correct the row: the two lists must be equally long."
                )
            if not unequal:
                lists[name] = values
    rows = zip(*lists.values(), strict=True)
    records = [
        [dict(zip(lists, each, strict=True)) for each in zip(*row, strict=True)] for row in rows
    ]
    return _expanded(sheet, records, [*lists]).updated(ratings=[n for n in ratings if n in lists])


def _of_records(sheet: Sheet) -> Sheet | None:
    """Unroll `annotations: [{"annotator": "a", "rating": 1}, …]`."""
    table, asked = sheet.table, sheet.options.annotator

    def names_annotators(name: str) -> bool:
        keys = [str(k) for record in objects(_first(table, name, list)) for k in record]
        fields = [*keys, *(f"{name}.{each}" for each in keys)]
        return bool(matching(asked[0], fields, {}) if asked else called(keys, *names.ANNOTATOR))

    found = [name for name in table.names if names_annotators(name)]
    found = called(found, *names.RATING) or found
    if not found:
        return None
    if len(found) > 1:
        found = [
            n for n in found if any(p.startswith(f"{n}.") for p in sheet.options.rating)
        ] or found
    if len(found) > 1:
        doubt = "several columns list ratings"
        raise table.ambiguous(doubt, "--rating", [f"{name}.FIELD" for name in found])
    name = found[0]
    listed = [objects(nested(cell)) for cell in table[name]]
    records = [[{f"{name}.{k}": v for k, v in each.items()} for each in some] for some in listed]
    long = _expanded(sheet, records, [name])
    # A rating is looked for in the records first: one beside them is usually an aggregate.
    return long.updated(ratings=called(long.table.starting(f"{name}."), *names.RATING))


def _of_mappings(sheet: Sheet, ratings: Sequence[str]) -> Sheet | None:
    """Unroll `ratings: {"a": 1, "b": 2}`, or `labels: {"yes": ["a", "b"], "no": []}`."""
    table = sheet.table
    pool = [*ratings, *table.named(sheet.options.annotator)]
    found = [name for name in dict.fromkeys(pool) if _first(table, name, dict)]
    found = found or [n for n in called(table.names, "labeldistribution") if _first(table, n, dict)]
    if not found:
        return None
    if len(found) > 1 and not sheet.options.rating:
        raise table.ambiguous("several columns map annotators to ratings", "--rating", found)
    records: Records = []
    for cells in zip(*(table[name] for name in found), strict=True):
        answers: dict[tuple[str, int], dict[str, Any]] = {}
        for name, cell in zip(found, cells, strict=True):
            for who, answer in _votes(nested(cell)):
                # Someone who is listed under two labels has rated twice.
                turn = next(n for n in count() if name not in answers.get((who, n), ()))
                answers.setdefault((who, turn), {WHO: who})[name] = answer
        records.append([*answers.values()])
    keyed = [each for name in found for each in (name, *table.starting(f"{name}."))]
    long = _expanded(sheet, records, keyed).updated(annotator=WHO, ratings=found)
    sheet.ledger.record_role("annotator", [f"{found[0]} (its ids)"])
    return long.with_options(annotator=(), rating=tuple(found))


def _votes(value: Any) -> list[tuple[str, Any]]:
    if not isinstance(value, Mapping):
        return []
    given = {name: each for name, each in value.items() if each is not None}
    if given and all(isinstance(each, list) for each in given.values()):
        return [(str(who), label) for label, people in given.items() for who in people]
    return [(str(who), answer) for who, answer in value.items()]


def _expanded(sheet: Sheet, records: Records, without: Sequence[str]) -> Sheet:
    sheet.ledger.drop("missing rating", sum(not some for some in records))
    return sheet.updated(table=expand(sheet.table, records, *without))
