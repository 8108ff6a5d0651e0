"""Ratings spread over columns: one for each annotator, each numbered slot or each option."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from perspectivist.errors import InputError
from perspectivist.readers.cells import MISSING, Cells, column
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called
from perspectivist.readers.columns.roles import holds_answers
from perspectivist.readers.sheet import ANSWER, WHO, Sheet
from perspectivist.readers.table import stack

_NUMBERED = re.compile(r"(.*?[^\W\d_])[\W_]*(\d+)(\D*)")


def annotator_columns(sheet: Sheet) -> list[str]:
    """The columns of a wide sheet's annotators; none if it is not wide."""
    table, options = sheet.table, sheet.options
    if options.annotator:
        columns = table.select(options.annotator, "--annotator")
        # `--annotator '*'` means every column that has no other role.
        patterns = (*options.text, *filter(None, (options.item, options.question, options.time)))
        others = set(table.named(patterns))
        columns = [name for name in columns if name not in others]
        return columns if len(columns) > 1 or options.format == "wide" else []
    if options.format == "wide":
        numbered = called(table.names, names.NUMBERED_ANNOTATOR)
        return numbered or [name for name in table.names if holds_answers(table, name)]
    if sheet.annotator or called(table.names, *names.ANNOTATOR):
        return []
    numbered = called(table.names, names.NUMBERED_ANNOTATOR)
    return numbered if len(numbered) > 1 else []


def from_wide(sheet: Sheet, columns: Sequence[str]) -> Sheet:
    """A row for each filled cell of the annotators' columns."""
    if sheet.options.rating:
        raise InputError(
            "Several --annotator columns mean that each holds one annotator's ratings. Drop "
            "--rating, or name as many rating columns as there are columns of annotators' ids."
        )
    if any(name[-1].isdigit() for name in columns):
        sheet.ledger.note(
            "Each numbered column is taken as one person. If the numbers are only positions, "
            "which different people fill, results per annotator mean nothing."
        )
    for name in columns:
        sheet.ledger.record_role("annotator", name)
    long = melted(sheet, columns, WHO).with_options(annotator=())
    return long.updated(annotator=WHO, ratings=[ANSWER])


def melted(sheet: Sheet, columns: Sequence[str], heading: str) -> Sheet:
    """A row for each filled cell of these columns: its value, and its column's name."""
    table = sheet.table
    filled = [np.flatnonzero(table[name].str.strip() != "") for name in columns]
    rows = np.concatenate(filled)
    sheet.ledger.drop("missing rating", len(table) - len(np.unique(rows)))
    values: Cells = pd.concat(table[n].iloc[at] for n, at in zip(columns, filled, strict=True))
    headings = pd.Series(columns, dtype="str").repeat([len(at) for at in filled])
    long = (
        table.with_columns({}, columns).take(rows).with_columns({heading: headings, ANSWER: values})
    )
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
    if len(stems := numbered(people)) != 1 or (sheet.annotator and not options.annotator):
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
