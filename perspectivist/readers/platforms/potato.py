"""Potato's merged tables, its annotators' records, and their saved states."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from perspectivist.readers.cells import as_cell, nested
from perspectivist.readers.formats.records import expand
from perspectivist.readers.layouts.wide import gather_options
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import FOLDER, Table

_STATE, _MARK = "instance_id_to_label_to_value", ":::"
# A slider, a number, a drop-down list and a comparison have one "option", which holds the value.
# So has a visual analogue scale, whose option is named like its question.
_VALUED = ("slider", "number", "text_box", "value", "select-one", "selection", "scale_value")
_REMARK = "free_response"
_TICKS = {"true", "false", "on", "0", "1", "0.0", "1.0"}

# For each question, the column of each of its options.
Questions = Mapping[str, Mapping[str, str]]


def is_merged(table: Table) -> bool:
    """Whether the table has a column for each option of each question."""
    people = table.find("user", "user_id")
    return bool(table.has("instance_id") and people and _questions(table) and not is_records(table))


def prepare_merged(sheet: Sheet) -> Sheet:
    """Make a column for each question from those of its options."""
    return _gathered(sheet, _questions(sheet.table))


def _gathered(sheet: Sheet, questions: Questions) -> Sheet:
    """A cell is the answer if the option holds a value or is a grid's row; else its heading is."""
    table, ticked = sheet.table, {}
    valued: dict[str, str] = {}
    grids: dict[str, Mapping[str, str]] = {}
    for question, offered in questions.items():
        options = {option: name for option, name in offered.items() if option != _REMARK}
        holding = [name for option, name in options.items() if option in _VALUED]
        if [*options] == [question] and _holds_ratings(table, question, options[question]):
            holding = [options[question]]
        if holding:
            valued[question] = holding[0]
        elif any(_holds_ratings(table, option, name) for option, name in options.items()):
            grids[question] = options
        elif options:
            ticked[question] = options
    rows = _row_names(grids, [*table.names, *questions])
    valued |= {rows[name]: name for options in grids.values() for name in options.values()}
    sheet = sheet.with_columns({new: table[old] for new, old in valued.items()}, [*valued.values()])
    # A grid is one question to those who asked it, so all its rows are read.
    is_only_grid = len(grids) == 1 and len(valued) == len(rows) and not ticked
    asked = sheet.options.rating or ([*grids] if is_only_grid else [])
    chosen = []
    for name in asked:
        chosen += [rows[each] for each in grids[name].values()] if name in grids else [name]
    return _named(
        gather_options(sheet, ticked).with_options(rating=tuple(chosen)), [*ticked, *valued]
    )


def _holds_ratings(table: Table, option: str, name: str) -> bool:
    """Whether a column's cells vary, beyond ways to say that its option was ticked."""
    cells = {cell.lower() for cell in table.sample(name)}
    return len(cells) > 1 and not cells <= {*_TICKS, option.lower()}


def _row_names(grids: Questions, taken: list[str]) -> dict[str, str]:
    """What to call the column of each grid's row: by the row alone, if nothing else is."""
    uses = Counter([*taken, *(row for options in grids.values() for row in options)])
    return {
        name: row if uses[row] == 1 else f"{question}: {row}"
        for question, options in grids.items()
        for row, name in options.items()
    }


def _questions(table: Table) -> dict[str, dict[str, str]]:
    mark = _MARK if any(_MARK in name for name in table.names) else "."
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
    """A record's answers under the headings of a merged table."""
    cells = {}
    for question, options in questions.items():
        for option, value in (options if isinstance(options, dict) else {"value": options}).items():
            cells[f"{question}{_MARK}{option}"] = value
    return cells


def _expanded(sheet: Sheet, records: list[list[dict[str, Any]]], name: str) -> Sheet:
    table = expand(sheet.table, records, name, *sheet.table.starting(f"{name}."))
    answers = table.with_columns({}, [each for each in table.names if _MARK not in each])
    return _gathered(sheet.updated(table=table), _questions(answers))


def _named(sheet: Sheet, questions: list[str]) -> Sheet:
    table = sheet.table
    return sheet.updated(
        texts=[*filter(None, [table.find("displayed_text", "text", "instance_id", "id")])],
        ratings=questions,
        annotator=table.find("user", "user_id") or FOLDER,
        item=table.find("instance_id", "id"),
    ).dropping(table.get("instance_id", "id").str.contains(r"\.html?$"), "consent or survey page")
