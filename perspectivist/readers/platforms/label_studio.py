"""Label Studio's JSON, and its flat CSV and JSON-MIN."""

from typing import Any

from perspectivist.readers.cells import folded, nested, objects
from perspectivist.readers.columns.names import key
from perspectivist.readers.columns.roles import holds_answers
from perspectivist.readers.formats.records import expand, objects_in
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table

_VALUES = ("choices", "rating", "number", "selected")
_OWN = {"id", "annotationid", "annotator", "createdat", "updatedat", "leadtime", "agreement"}
_WHO, _WHEN, _CANCELLED = "completed_by", "created_at", "was_cancelled"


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
    records = [[_record(annotation) for annotation in task] for task in tasks]
    sheet.ledger.drop("task without annotations", sum(not task for task in tasks))
    fields = dict.fromkeys(name for task in records for record in task for name in record)
    texts = table.starting("data.")
    long = expand(table, records, "annotations", "completions")
    return sheet.updated(
        table=long,
        texts=texts,
        ratings=[name for name in fields if name not in (_WHO, _WHEN, _CANCELLED)],
        annotator=_WHO,
        time=_WHEN,
    ).dropping(long.get(_CANCELLED) == "true", "skipped")


def _record(annotation: dict[str, Any]) -> dict[str, Any]:
    who = annotation.get("completed_by")
    record = {
        _WHO: (who.get("email") or who.get("id")) if isinstance(who, dict) else who,
        _WHEN: annotation.get("created_at"),
        _CANCELLED: bool(annotation.get("was_cancelled") or annotation.get("skipped")),
    }
    for result in objects(annotation.get("result")):
        value = result.get("value")
        # A result with a start belongs to a span, not to the whole text.
        if isinstance(value, dict) and "start" not in value:
            for kind in filter(value.__contains__, _VALUES):
                record[str(result.get("from_name", kind))] = value[kind]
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
    tasks = table.cells[others].groupby(table.get("id")).nunique()
    answers = [name for name in others if holds_answers(table, name)]
    ratings = [name for name in answers if (tasks[name] > 1).any()] or answers
    return sheet.updated(
        texts=[name for name in others if name not in ratings],
        ratings=ratings,
        annotator=table.find("annotator"),
        time=table.find("created_at"),
        item=table.find("id"),
    )
