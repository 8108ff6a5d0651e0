"""Label Studio's JSON, and its flat CSV and JSON-MIN."""

from typing import Any

from perspectivist.errors import InputError
from perspectivist.readers.cells import folded, nested, objects
from perspectivist.readers.columns.names import key
from perspectivist.readers.columns.ratings import holds_answers
from perspectivist.readers.formats.records import expand, objects_in
from perspectivist.readers.sheet import GOLD, Sheet
from perspectivist.readers.table import Table

_VALUES = ("choices", "rating", "number", "selected")
_OWN = {"id", "annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"}
_WHO, _WHEN, _CANCELLED = "completed_by", "created_at", "was_cancelled"
_SECONDS, _IS_TRUTH = "lead_time", "ground_truth"
_NO_ANSWERS = (_WHO, _WHEN, _CANCELLED, _SECONDS)


def is_nested(table: Table) -> bool:
    """Whether the rows are tasks with data and annotations."""
    name = table.find("annotations", "completions")
    marked = name and table[name].str.contains(r'"(?:result|completed_by)"').any()
    return table.has("data") and bool(marked or (name and table.has("drafts")))


def prepare_nested(sheet: Sheet) -> Sheet:
    """A row for each annotation. Drafts and a model's predictions never count."""
    table = sheet.table
    for name, reason in (("drafts", "draft"), ("predictions", "prediction of a model")):
        listed = (nested(cell) for cell in table.get(name))
        sheet.ledger.drop(reason, sum(len(each) for each in listed if isinstance(each, list)))
    tasks = objects_in(table.get("annotations", "completions"))
    records = [_records(task, sheet) for task in tasks]
    sheet.ledger.drop("task without annotations", sum(not task for task in tasks))
    sheet = _with_annotations(sheet, records, "data.")
    return sheet.dropping(sheet.table[_CANCELLED] == "true", "skipped")


def is_stored(table: Table) -> bool:
    """Whether each row is an annotation with its task inside, as a storage export writes them."""
    return table.has("result", "completed_by", "task")


def prepare_stored(sheet: Sheet) -> Sheet:
    """A column for each question, beside the task's data."""
    table = sheet.table
    cells = zip(*map(table.get, ("result", _WHO, _WHEN, _SECONDS)), strict=True)
    rows = (
        {"result": nested(result), _WHO: nested(who) or who, _WHEN: when, _SECONDS: seconds}
        for result, who, when, seconds in cells
    )
    sheet = _with_annotations(sheet, [[_record(row)] for row in rows], "task.data.")
    cancelled = folded(table.get(_CANCELLED)) == "true"
    return sheet.updated(item=table.find("task.id", "task")).dropping(cancelled, "skipped")


def _with_annotations(sheet: Sheet, records: list[list[dict[str, Any]]], data: str) -> Sheet:
    """A row for each record. The columns that start with `data` hold the text."""
    fields = dict.fromkeys(name for task in records for record in task for name in record)
    ratings = [name for name in fields if name not in _NO_ANSWERS and not name.startswith(GOLD)]
    if not ratings:
        raise InputError(
            f"{sheet.table.title} holds no rating, choice or number for a whole text. Export "
            "finished annotations; spans and text areas cannot be used."
        )
    long = expand(sheet.table, records, "annotations", "completions", "result")
    texts = sheet.table.starting(data)
    return sheet.updated(table=long, texts=texts, ratings=ratings, annotator=_WHO, time=_WHEN)


def _records(task: list[dict[str, Any]], sheet: Sheet) -> list[dict[str, Any]]:
    """A task's annotations. One that is marked as the ground truth is gold for the others."""
    records = [*map(_record, task)]
    truths = {
        at: {GOLD + name: answer for name, answer in record.items() if name not in _NO_ANSWERS}
        for at, record in enumerate(records)
        if task[at].get(_IS_TRUTH) is True and not record[_CANCELLED]
    }
    gold = next(iter(truths.values()), {})
    if any(other != gold for other in truths.values()):
        sheet.ledger.note("A task whose ground truths differ has no gold.")
        return records
    return [record if at in truths else record | gold for at, record in enumerate(records)]


def _record(annotation: dict[str, Any]) -> dict[str, Any]:
    who = annotation.get("completed_by")
    record = {
        _WHO: (who.get("email") or who.get("id")) if isinstance(who, dict) else who,
        _WHEN: annotation.get("created_at"),
        _CANCELLED: bool(annotation.get("was_cancelled") or annotation.get("skipped")),
    }
    if annotation.get(_SECONDS) not in (None, ""):
        record[_SECONDS] = annotation[_SECONDS]
    for result in objects(annotation.get("result")):
        value = result.get("value")
        # A result with a start belongs to a span, not to the whole text.
        if isinstance(value, dict) and "start" not in value:
            for kind in filter(value.__contains__, _VALUES):
                record[str(result.get("from_name", kind)).strip()] = value[kind]
    return record


def is_flat(table: Table) -> bool:
    """Whether the rows are annotations, with the task's data and the answers as columns."""
    return table.has("annotation_id", "annotator") and bool(table.find("lead_time", "created_at"))


def prepare_flat(sheet: Sheet) -> Sheet:
    """Tell answers from a task's data: only answers can differ between its annotators."""
    unannotated = sheet.table.get("annotation_id").str.strip() == ""
    sheet = sheet.dropping(unannotated, "task without annotations")
    sheet = sheet.dropping(folded(sheet.table.get("was_cancelled")) == "true", "skipped")
    table = sheet.table
    others = [name for name in table.names if key(name) not in {*_OWN, "wascancelled"}]
    tasks = table.frame(others).groupby(table.get("id")).nunique()
    answers = [name for name in others if holds_answers(table, name)]
    ratings = [name for name in answers if (tasks[name] > 1).any()]
    ratings = ratings or (answers if len(tasks) == len(table) else [])
    return sheet.updated(
        texts=[name for name in others if name not in ratings],
        ratings=ratings,
        annotator=table.find("annotator"),
        time=table.find("created_at"),
        item=table.find("id"),
    )
