"""Potato's merged tables, its annotators' records, and their saved states."""

from collections.abc import Iterator
from typing import Any

from perspectivist.readers.cells import as_cell, nested
from perspectivist.readers.formats.records import expand
from perspectivist.readers.layouts.wide import gather_options, is_ticked
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import FOLDER, Table

_STATE = "instance_id_to_label_to_value"
# Sliders and number boxes have one "option", which holds the value.
_VALUED = ("slider", "number", "text_box", "value")


def is_merged(table: Table) -> bool:
    """Whether the table has a column for each option of each question."""
    people = table.find("user", "user_id")
    return bool(table.has("instance_id") and people and _questions(table) and not is_records(table))


def prepare_merged(sheet: Sheet) -> Sheet:
    """Gather each question's option columns: a filled cell's heading is the answer."""
    questions = _questions(sheet.table)
    valued = {
        question: sheet.table[column]
        for question, options in questions.items()
        for option, column in options.items()
        if option in _VALUED
    }
    ticked = {name: options for name, options in questions.items() if name not in valued}
    return _named(gather_options(sheet.with_columns(valued), ticked), [*questions])


def _questions(table: Table) -> dict[str, dict[str, str]]:
    mark = ":::" if any(":::" in name for name in table.names) else "."
    questions: dict[str, dict[str, str]] = {}
    for name in table.names:
        question, marked, option = name.partition(mark)
        # A column of objects is a record's field, which was opened when the file was read.
        if marked and question not in table.names:
            questions.setdefault(question, {})[option] = name
    return questions


def is_records(table: Table) -> bool:
    """Whether each row maps questions to their chosen options."""
    exported = table.has("instance_id", "user_id", "labels") and bool(table.starting("labels."))
    return exported or table.has("label_annotations")


def prepare_records(sheet: Sheet) -> Sheet:
    """A column for each question. Without a user's id, the folder names the annotator."""
    name = sheet.table.find("label_annotations", "labels") or ""
    answers = [nested(cell) for cell in sheet.table[name]]
    records = [[_answers(each if isinstance(each, dict) else {})] for each in answers]
    return _expanded(sheet, records, name)


def is_state(table: Table) -> bool:
    """Whether the table is an annotator's `user_state.json`."""
    return table.has(_STATE)


def prepare_state(sheet: Sheet) -> Sheet:
    """A row for each text in a state, which lists pairs of an option and its value."""
    states = (nested(cell) for cell in sheet.table.get(_STATE))
    records = [list(_instances(each if isinstance(each, dict) else {})) for each in states]
    return _expanded(sheet, records, _STATE)


def _instances(state: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for instance, pairs in state.items():
        questions: dict[str, dict[str, Any]] = {}
        for pair in pairs if isinstance(pairs, list) else ():
            match pair:
                case [{"schema": question, "name": option}, value]:
                    questions.setdefault(as_cell(question), {})[as_cell(option)] = value
        yield {"instance_id": instance, **_answers(questions)}


def _answers(questions: dict[str, Any]) -> dict[str, Any]:
    return {
        question: _answer(options) if isinstance(options, dict) else options
        for question, options in questions.items()
    }


def _answer(options: dict[str, Any]) -> Any:
    if valued := [value for option, value in options.items() if option in _VALUED]:
        return valued[0]
    return [option for option, value in options.items() if is_ticked(option, as_cell(value))]


def _expanded(sheet: Sheet, records: list[list[dict[str, Any]]], name: str) -> Sheet:
    table = expand(sheet.table, records, name, *sheet.table.starting(f"{name}."))
    fields = dict.fromkeys(field for some in records for record in some for field in record)
    return _named(sheet.updated(table=table), [each for each in fields if each != "instance_id"])


def _named(sheet: Sheet, questions: list[str]) -> Sheet:
    table = sheet.table
    return sheet.updated(
        texts=[*filter(None, [table.find("displayed_text", "text", "instance_id", "id")])],
        ratings=questions,
        annotator=table.find("user", "user_id") or FOLDER,
        item=table.find("instance_id", "id"),
    ).dropping(table.get("instance_id", "id").str.contains(r"\.html?$"), "consent or survey page")
