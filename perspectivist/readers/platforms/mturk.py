"""Amazon Mechanical Turk's batch results."""

import re

from perspectivist.readers.cells import Cells, column, folded, nested
from perspectivist.readers.columns.roles import platform_annotator
from perspectivist.readers.formats.records import value_columns
from perspectivist.readers.layouts.wide import gather_options, numbered, unrolled
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table

_OPTION = re.compile(r"(answer\..+?)\.(.+)", re.IGNORECASE)


def recognises(table: Table) -> bool:
    """Whether the table has a batch file's columns."""
    return table.has("HITId") and bool(table.starting("Answer.") or table.starting("Input."))


def prepare(sheet: Sheet) -> Sheet:
    """Drop rejected work. Work that has not been reviewed yet is kept."""
    sheet = sheet.dropping(folded(sheet.table.get("AssignmentStatus")) == "rejected", "rejected")
    sheet = _with_items_apart(_with_options_gathered(_with_answers_opened(sheet)))
    table = sheet.table
    return sheet.updated(
        texts=table.starting("Input.") or [table.find("HITId")],
        ratings=table.starting("Answer."),
        annotator=platform_annotator(sheet, "WorkerId"),
        time=table.find("SubmitTime"),
    )


def _with_answers_opened(sheet: Sheet) -> Sheet:
    """Spread a crowd form's one cell of JSON into a column for each answer."""
    if not (name := sheet.table.find("Answer.taskAnswers")):
        return sheet
    forms = [nested(cell) for cell in sheet.table[name]]
    first = [form[0] if isinstance(form, list) and form else form for form in forms]
    columns = value_columns("Answer", first)
    parents = {each.rpartition(".")[0] for each in columns}
    return sheet.with_columns(
        {n: cells for n, cells in columns.items() if n not in parents}, [name]
    )


def _with_options_gathered(sheet: Sheet) -> Sheet:
    """Gather the true/false columns of radio buttons and check boxes into questions."""
    questions: dict[str, dict[str, str]] = {}
    for name in sheet.table.starting("Answer."):
        match = _OPTION.fullmatch(name)
        if match and {cell.lower() for cell in sheet.table.sample(name)} <= {"true", "false"}:
            questions.setdefault(match[1], {})[match[2]] = name
    return gather_options(sheet, {name: each for name, each in questions.items() if len(each) > 1})


def _with_items_apart(sheet: Sheet) -> Sheet:
    """Unroll a HIT that shows several texts, each with answers of the same number."""
    table, options = sheet.table, sheet.options
    answers = numbered(table.starting("Answer."))
    numbers = max((tuple(each) for each in answers.values()), key=len, default=())
    inputs = numbered(table.starting("Input."))
    stems = {stem: each for stem, each in (inputs | answers).items() if tuple(each) == numbers}
    slots = {stem: [table[name] for name in each.values()] for stem, each in stems.items()}
    slots |= {
        n: each for n in table.starting("Input.") if (each := _listed(table[n], len(numbers)))
    }
    stem_of = {name: stem for stem, each in stems.items() for name in each.values()}
    names_one_answer = sum(name in stem_of for name in options.rating) == 1
    if slots.keys() <= answers.keys() or names_one_answer:
        return sheet
    asked = {
        flag: tuple(dict.fromkeys(stem_of.get(name, name) for name in getattr(options, flag)))
        for flag in ("text", "rating")
    }
    return unrolled(sheet, slots, [*stem_of], [*slots]).with_options(**asked)


def _listed(cells: Cells, count: int) -> list[Cells]:
    """A column for each position, if every cell lists that many values."""
    lists = [nested(cell) for cell in cells]
    if not all(isinstance(each, list) and len(each) == count for each in lists):
        return []
    return [column(values) for values in zip(*lists, strict=True)]
