"""Lists inside lists: a document whose sentences each list their ratings, or the like."""

from collections.abc import Sequence
from typing import Any

from perspectivist.readers.cells import nested, objects
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_called, key, tail
from perspectivist.readers.columns.roles import longest_first
from perspectivist.readers.formats.records import expand, objects_in
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table

_JUDGED = 50
_CONTEXT = "article|context|prompt|instruction|question|query|source"
_LISTED_TEXTS = (
    "(summary)?(sentence|text|turn|utterance|segment|claim|statement|passage|candidate|output"
    "|summarie|tweet|post|item)s"
)


def with_inner_records(sheet: Sheet) -> Sheet | None:
    """A row for each listed record, if the ratings lie deeper in those; otherwise None.

    Each record is a text that lists its annotators or, beside a column of annotators, an answer.
    """
    table = sheet.table
    people = [*table.named(sheet.options.annotator), *called(table.names, *names.ANNOTATOR)]
    has_people = any(not _lists(table, name) for name in people)
    for name in table.headings:
        records = [each for some in _lists(table, name) for each in objects(some)]
        keys = [str(field) for record in records for field in record]
        are_answers = has_people and called(keys, *names.RATING) and "start" not in keys
        are_answers = are_answers and called(keys, *names.TEXT, *names.ITEM)
        if are_answers or any(map(_lists_ratings, records)):
            return _opened(sheet, name)
    return None


def _lists(table: Table, name: str) -> list[list[Any]]:
    """The lists among a column's first cells."""
    values = map(nested, table.columns[name][:_JUDGED].to_pylist())
    return [value for value in values if isinstance(value, list)]


def _lists_ratings(record: dict[str, Any]) -> bool:
    """Whether a record holds, at any depth, several people's ratings."""
    for field, value in record.items():
        if isinstance(value, dict) and is_called(str(field), *names.RATING):
            return not called(map(str, record), *names.ANNOTATOR)
        if isinstance(value, list) and is_called(str(field), *names.ANNOTATOR):
            return True
        for inner in objects(value):
            if called(map(str, inner), *names.ANNOTATOR) or _lists_ratings(inner):
                return True
    return False


def _opened(sheet: Sheet, name: str) -> Sheet:
    records = [
        [
            {f"{name}.{field}": value for field, value in each.items()} | {f"{name} (place)": at}
            for at, each in enumerate(some, 1)
        ]
        for some in objects_in(sheet.table[name])
    ]
    sheet.ledger.drop("missing rating", sum(not some for some in records))
    table = expand(sheet.table, records, name)
    inner = [each for each in table.starting(f"{name}.") if not _lists(table, each)]
    free = [n for n in inner if not is_called(n, *names.RATING[:2], *names.ANNOTATOR, names.REMARK)]
    own = called(free, *names.TEXT, "summary|response|output|claim|turn")
    own = own or [n for n in longest_first(table, free)[:1] if " " in "".join(table.sample(n))]
    return _with_texts(sheet.updated(table=table, ratings=()), own)


def with_listed_texts(sheet: Sheet, people: str, ratings: Sequence[str]) -> Sheet | None:
    """A row for each text, if `sentences: [...]` has a list of ratings of its length beside it."""
    table = sheet.table
    asked = [*table.named(sheet.options.text), *called(table.names, _LISTED_TEXTS)]
    texts = next((name for name in asked if _lists(table, name)), None)
    if not texts:
        return None
    lists = {
        name: [value if isinstance(value := nested(cell), list) else None for cell in table[name]]
        for name in table.headings
        if _lists(table, name)
    }
    lengths = {name: [len(each or ()) for each in some] for name, some in lists.items()}
    along = [name for name in lists if lengths[name] == lengths[texts]]
    if people in lists and not any(isinstance(each[0], list) for each in lists[people] if each):
        # One list of people for all the texts. If the ratings fit it, they are listed by person.
        if all(lengths.get(name) == lengths[people] for name in ratings):
            return None
        along = [name for name in along if name != people]
    if not any(name in along for name in ratings):
        return None
    rows = zip(*([each or [] for each in lists[name]] for name in along), strict=True)
    records = [
        [dict(zip(along, each, strict=True)) for each in zip(*row, strict=True)] for row in rows
    ]
    sheet.ledger.drop("missing rating", sum(not some for some in records))
    return _with_texts(sheet.updated(table=expand(table, records, *along)), [texts])


def _with_texts(sheet: Sheet, own: Sequence[str]) -> Sheet:
    """The sheet with a listed text, after the document that it belongs to, as the wording."""
    if sheet.options.text or sheet.options.texts or not own:
        return sheet
    outer = [name for name in sheet.table.headings if name not in own and tail(name) == name]
    context = [name for name in outer if is_called(key(name), *names.TEXT, _CONTEXT)]
    return sheet.with_options(text=(*context, *own))
