"""Ratings spread over columns: one for each annotator, each numbered slot or each option."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from perspectivist.errors import InputError
from perspectivist.readers.cells import MISSING, Cells, column
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called
from perspectivist.readers.columns.ratings import (
    holds_answers,
    is_computed,
    is_no_rating,
    select_ratings,
)
from perspectivist.readers.columns.roles import free_columns
from perspectivist.readers.columns.strays import refuse_strays, strays
from perspectivist.readers.columns.tallies import vote_counts
from perspectivist.readers.layouts.positions import why_positions
from perspectivist.readers.sheet import ANSWER, WHO, Sheet
from perspectivist.readers.table import stack
from perspectivist.readers.values.blanks import with_blank_cells_read

BLANK = "blank cell"
_NUMBERED = re.compile(r"(.*?[^\W\d_])[\W_]*(\d+)(\D*)")


def annotator_columns(sheet: Sheet) -> list[str]:
    """The columns of a wide sheet's annotators; none if it is not wide."""
    table, options = sheet.table, sheet.options
    if options.annotator:
        if len(table.select(options.annotator, "--annotator")) < 2 and options.format != "wide":
            return []
        columns = select_ratings(sheet, options.annotator, "--annotator")
        refuse_strays(sheet, columns, options.annotator, "--annotator")
        return columns
    numbered = called(table.names, names.NUMBERED_ANNOTATOR)
    if options.format == "wide":
        return numbered or likely_annotators(sheet)
    is_long = sheet.annotator or called(table.names, *names.ANNOTATOR)
    return numbered if len(numbered) > 1 and not is_long else []


def likely_annotators(sheet: Sheet) -> list[str]:
    """The columns that hold answers of one kind, as those of several annotators would."""
    table, free = sheet.table, free_columns(sheet, ())
    columns = [name for name in free if not is_no_rating(name) and holds_answers(table, name)]
    columns = [name for name in columns if not is_computed(table, name)]
    odd = {*strays(sheet, columns, are_people=True), *vote_counts(table)}
    return [name for name in columns if name not in odd]


def from_wide(sheet: Sheet, columns: Sequence[str]) -> Sheet:
    """A row for each filled cell of the annotators' columns."""
    if sheet.options.rating:
        raise InputError(
            "Several --annotator columns mean that each holds one annotator's ratings. Name "
            "one column of ids, or drop --rating, or name a rating column for each column of ids."
        )
    evidence = why_positions(sheet.table, columns)
    if evidence:
        sheet.ledger.note(
            f"The numbered columns are positions and not people: {evidence}. Their ratings make "
            "labels, but nothing is said about annotators. If each is one person, head it with a "
            "name."
        )
    elif any(name[-1].isdigit() for name in columns):
        sheet.ledger.note(
            "Each numbered column is taken as one person. If the numbers are only positions, "
            "which different people fill, results per annotator mean nothing."
        )
    sheet.ledger.record_role("annotator", columns)
    long = melted(with_blank_cells_read(sheet, columns), columns, WHO).with_options(annotator=())
    return long.updated(annotator=WHO, ratings=[ANSWER], positional=bool(evidence))


def melted(sheet: Sheet, columns: Sequence[str], heading: str, *, blanks: bool = False) -> Sheet:
    """A row for each cell of these columns, with its column's name. Blank ones only if asked."""
    table, cells = sheet.table, sheet.table.stacked(columns)
    filled = cells.str.strip() != ""
    # A sheet without any rating still says whose are to be predicted.
    kept = np.flatnonzero(filled | (blanks or not filled.any()))
    sheet.ledger.drop(BLANK, len(cells) - len(kept))
    added = {heading: column(columns).iloc[kept // len(table)], ANSWER: cells.iloc[kept]}
    long = table.with_columns({}, columns).take(kept % len(table)).with_columns(added)
    return sheet.updated(table=long)


def numbered(columns: Iterable[str]) -> dict[str, dict[int, str]]:
    """Group columns that differ only in a number: `{"Score": {1: "Score1", 2: "Score2"}}`."""
    stems: dict[str, dict[int, str]] = {}
    for name in columns:
        if match := _NUMBERED.fullmatch(name):
            stems.setdefault(match[1] + match[3], {})[int(match[2])] = name
    return {stem: dict(sorted(slots.items())) for stem, slots in stems.items() if len(slots) > 1}


def from_annotator_slots(sheet: Sheet) -> Sheet | None:
    """Unroll `Worker1, Score1, Worker2, Score2, …`; None if the table has no such pairs."""
    table, options = sheet.table, sheet.options
    people = table.select(options.annotator, "--annotator")
    people = people or called(table.names, names.NUMBERED_ANNOTATOR)
    stems = numbered(people)
    if len(stems) != 1 or (sheet.annotator and not options.annotator):
        return None
    ((annotator, slots),) = stems.items()
    chosen = table.select(options.rating, "--rating") or called(table.names, names.NUMBERED_RATING)
    ratings = {stem: each for stem, each in numbered(chosen).items() if each.keys() == slots.keys()}
    if not ratings or annotator in ratings:
        return None
    columns = {
        stem: [table[name] for name in each.values()] for stem, each in (stems | ratings).items()
    }
    long = unrolled(sheet, columns, [*people, *chosen], [annotator, *ratings])
    asked = tuple(ratings) if options.rating else ()
    return long.with_options(annotator=(), rating=asked).updated(
        annotator=annotator, ratings=[*ratings]
    )


def unrolled(
    sheet: Sheet,
    slots: Mapping[str, Sequence[Cells]],
    without: Sequence[str],
    needed: Sequence[str],
) -> Sheet:
    """A row for each slot of each row, unless all its `needed` cells are blank."""
    parts = []
    for cells in zip(*slots.values(), strict=True):
        part = sheet.table.with_columns(dict(zip(slots, cells, strict=True)), without)
        used = pd.concat([part[name].str.strip() != "" for name in needed], axis=1).any(axis=1)
        sheet.ledger.drop(BLANK, (~used).sum())
        parts.append(part.take(used))
    sheet.ledger.note(f"Each row holds up to {len(parts)} ratings, in numbered columns.")
    return sheet.updated(table=stack(parts))


def is_ticked(option: str, cell: str) -> bool:
    """Whether the cell of an option's own column says that it was chosen."""
    cell = cell.strip().lower()
    return cell not in (*MISSING, "false", "0", "0.0") or (cell == "0" and option[-1:] == "0")


def gather_options(sheet: Sheet, questions: Mapping[str, Mapping[str, str]]) -> Sheet:
    """Replace a column for each option by one for its question, which lists the chosen ones."""
    columns = {}
    for question, options in questions.items():
        rows = zip(*(sheet.table[name] for name in options.values()), strict=True)
        pairs = ([*zip(options, row, strict=True)] for row in rows)
        columns[question] = column(
            [option for option, cell in row if is_ticked(option, cell)]
            if any(cell.strip() for _, cell in row)
            else None
            for row in pairs
        )
    return sheet.with_columns(
        columns, [name for each in questions.values() for name in each.values()]
    )
