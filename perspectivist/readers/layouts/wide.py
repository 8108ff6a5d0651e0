"""A row per text, and a column per annotator."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from perspectivist.errors import InputError
from perspectivist.readers import names
from perspectivist.readers.cells import Cells
from perspectivist.readers.names import called
from perspectivist.readers.roles import holds_answers
from perspectivist.readers.sheet import ANSWER, WHO, Sheet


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
        sheet.log.note(
            "Each numbered column is taken as one person. If the numbers are only positions, "
            "which different people fill, results per annotator mean nothing."
        )
    for name in columns:
        sheet.log.took("annotator", name)
    long = melted(sheet, columns, WHO).asking(annotator=())
    return long.knowing(annotator=WHO, ratings=[ANSWER])


def melted(sheet: Sheet, columns: Sequence[str], heading: str) -> Sheet:
    """A row for each filled cell of these columns: its value, and its column's name."""
    table = sheet.table
    filled = [np.flatnonzero(table[name].str.strip() != "") for name in columns]
    rows = np.concatenate(filled)
    sheet.log.drop("missing rating", len(table) - len(np.unique(rows)))
    values: Cells = pd.concat(table[n].iloc[at] for n, at in zip(columns, filled, strict=True))
    headings = pd.Series(columns, dtype="str").repeat([len(at) for at in filled])
    long = table.having({}, columns).take(rows).having({heading: headings, ANSWER: values})
    return sheet.knowing(table=long)
