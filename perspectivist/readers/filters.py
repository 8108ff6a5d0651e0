"""`--where`: keeping some rows."""

import re

import pandas as pd

from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.cells import folded, sample, tidy_ids
from perspectivist.readers.names import matching
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import FILE, FOLDER

_CONDITION = re.compile(r"(.+?)\s*(!=|==?)\s*(.*)", re.DOTALL)


def filtered(sheet: Sheet, *, is_last: bool) -> Sheet:
    """Apply the conditions. Until `is_last`, those on columns that are still to come wait.

    Several values for one column are alternatives; conditions on several columns must all hold.
    """
    values: dict[tuple[str, bool], list[str]] = {}
    waiting = []
    for condition in sheet.options.where:
        if not (match := _CONDITION.fullmatch(condition)):
            raise InputError(f"Write the condition {quote(condition)} as --where column=value.")
        if is_last or matching(match[1], [*sheet.table.names, FILE, FOLDER], {}):
            column = sheet.table.select_one(match[1], "--where")
            values.setdefault((column, match[2] != "!="), []).append(match[3])
        else:
            waiting.append(condition)
    for (column, keep), wanted in values.items():
        sheet = _apply(sheet, column, wanted, keep=keep)
    return sheet.asking(where=tuple(waiting))


def _apply(sheet: Sheet, column: str, wanted: list[str], *, keep: bool) -> Sheet:
    cells, values = tidy_ids(sheet.table[column]), tidy_ids(pd.Series(wanted, dtype="str"))
    # Letter case counts only for a value that is there as it was typed.
    loose = values[~values.isin(cells.unique())]
    matches = cells.isin(values) | folded(cells).isin(folded(loose))
    if len(cells) and not (matches == keep).any():
        raise InputError(
            f"--where leaves no row of {sheet.table.title}. The column {quote(column)} holds "
            f"{listing(sample(cells))}."
        )
    return sheet.dropping(matches != keep, "excluded by --where")
