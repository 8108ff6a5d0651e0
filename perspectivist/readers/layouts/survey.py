"""A row per respondent, and a column per text."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.errors import InputError, listing
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_called
from perspectivist.readers.columns.roles import find_annotator
from perspectivist.readers.columns.strays import refuse_strays, strays
from perspectivist.readers.layouts.wide import melted
from perspectivist.readers.options import option
from perspectivist.readers.sheet import ANSWER, ITEM, QUESTION, WHO, WORDING, Sheet, filtered
from perspectivist.readers.values.blanks import with_blank_cells_read

SEEN = "@seen:"
_GRID_ROW = re.compile(r"(.*?)\s*\[(.+)\]", re.DOTALL)
_CODED_ROW = re.compile(r"(\D.*)_\d+|\d+_(.+)")


def from_survey(sheet: Sheet, *, shows_all: bool = False) -> Sheet:
    """A row for each answer. `sheet.ratings`, if known, are the survey's questions.

    Args:
        sheet: A row for each response. A column `SEEN + question` may mark who was shown it.
        shows_all: Whether every respondent was shown every question.
    """
    sheet = filtered(_with_annotator(sheet), is_last=True)
    options, table = sheet.options, sheet.table
    others = {sheet.annotator, sheet.time, *table.select(options.attribute, "--attribute")}
    others |= {*called(table.names, *names.TIME), *table.select(options.annotator, "--annotator")}
    questions = [name for name in sheet.ratings or table.names if name not in others]
    columns = table.select(options.rating, "--rating", questions) or _one_grid(sheet, questions)
    refuse_strays(sheet, columns, options.rating or ["*"], "--rating")
    if options.text and not options.texts:
        sheet.ledger.note("--text had no effect: in a survey, each column's heading is its text.")
    sheet.ledger.record_role("rating", columns)

    marks = table.starting(SEEN)
    seen = {
        name: (table.get(SEEN + name) != "") | shows_all for name in columns if marks or shows_all
    }
    sheet = with_blank_cells_read(sheet, columns, seen).with_columns({}, marks)
    parts = {name: _question_and_text(name, sheet) for name in columns}
    long = melted(sheet, columns, ITEM).with_options(
        annotator=(), rating=(), text=options.text if options.texts else ()
    )
    headings = long.table[ITEM]
    added = {WORDING: headings.map({name: text for name, (_, text) in parts.items()}).astype("str")}
    if len({question for question, _ in parts.values()}) > 1:
        added[QUESTION] = headings.map({n: q for n, (q, _) in parts.items()}).astype("str")
    if max(Counter(parts.values()).values()) > 1:
        sheet.ledger.note("Some columns share their wording, so texts are told apart by column.")
        long = long.with_options(item=ITEM)
    question = QUESTION if QUESTION in added else None
    return long.with_columns(added).updated(texts=[WORDING], ratings=[ANSWER], question=question)


def _with_annotator(sheet: Sheet) -> Sheet:
    """The sheet with everyone's id in `WHO`. Responses without one are numbered."""
    table, column = sheet.table, find_annotator(sheet)
    if column:
        sheet.ledger.record_role("annotator", [column])
    ids = table[column].str.strip() if column else table.get()
    if (ids == "").any():
        sheet.ledger.note("Responses without an id were numbered: each counts as a person.")
        # By content, so that the numbers do not depend on the order of the rows.
        by = [(at, "ascending") for at in range(len(table.columns))]
        rank = pc.sort_indices(pa.table(table.columns), by).to_numpy().argsort() + 1
        numbers = pd.Series(rank).astype("str")
        ids = ids.where(ids != "", table["@file"] + " #" + numbers)
    rest = [name for name in sheet.ratings or table.names if name != column]
    return sheet.with_columns({WHO: ids}).updated(annotator=WHO, ratings=rest)


def _one_grid(sheet: Sheet, questions: Sequence[str]) -> list[str]:
    """The questions if they are one grid's rows. Others may ask about the person: refuse."""
    questions = [name for name in questions if not is_called(name, names.REMARK)]
    grids = [_grid(name) for name in questions]
    if len(set(grids)) == 1 and grids[0] and len(questions) > 1:
        return [*questions]
    if not questions:
        raise InputError(f"{sheet.table.title} holds no questions. Export the answers again.")
    grid, size = Counter(grids).most_common(1)[0]
    odd = strays(sheet, questions, are_people=False)
    example = [f"*{grid}*"] if grid and size > 1 else ["*"]
    example += [f"!{name}" for name in sheet.table.named(example) if name in odd]
    raise InputError(
        f"{sheet.table.title} is a survey, and some of its questions may be about the respondent: "
        f"{listing(questions)}. Name those that rate a text with --rating, by code or wording; "
        f"for example {option('--rating', *example)}"
    )


def _grid(name: str) -> str | None:
    match = _GRID_ROW.fullmatch(name) or _CODED_ROW.fullmatch(name)
    return match and (match[1] or match[2])


def _question_and_text(name: str, sheet: Sheet) -> tuple[str, str]:
    if name in sheet.table.wording:
        return "", sheet.table.wording[name] or name
    match = _GRID_ROW.fullmatch(name)
    return (match[1], match[2]) if match else ("", name)
