"""The columns that say in which batch a rating was given, and how long it took."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import MISSING, Cells, folded
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, key, matching
from perspectivist.readers.options import NO_BATCHES
from perspectivist.readers.sheet import SECONDS, Sheet
from perspectivist.readers.values.numbers import plain_numbers, unsettled
from perspectivist.readers.values.times import asks_for_unit, seconds_between

_DATE = r"\d[-/.]\d\d?[-/.]\d|[A-Za-z]{3} \d\d? .*\d{4}"
_SECONDS_IN_UNIT = {
    "ms|msecs?|millis(ec(ond)?s?)?": 0.001,
    "min(ute)?s?": 60.0,
    "hours|hrs": 3600.0,
}
_LONGEST = 1e9


def batch_column(sheet: Sheet, taken: Collection[str]) -> str | None:
    """The column of batches. One that is called `week` wins over the weeks of the times."""
    asked, table = sheet.options.batch, sheet.table
    if not asked:
        free = [name for name in table.headings if name not in taken]
        return next(iter(called(free, names.BATCH)), None)
    is_word = asks_for_unit(sheet) or asked.lower() == NO_BATCHES
    if is_word and not matching(asked, table.headings, {}):
        return None
    return table.select_one(asked, "--batch")


def seconds_column(sheet: Sheet, taken: Collection[str]) -> str | None:
    """The column with the time spent."""
    if sheet.options.seconds:
        return sheet.table.select_one(sheet.options.seconds, "--seconds")
    if SECONDS in sheet.table.columns:
        return SECONDS
    free = [name for name in sheet.table.headings if name not in taken]
    return next(iter(called(free, names.SECONDS)), None)


def seconds_in(
    sheet: Sheet, column: str, annotator: str, texts: Cells, time: str | None
) -> Cells | None:
    """The seconds for each row, as numbers. None if a column that nobody named has no times.

    A column of dates says when each rating was begun, and the column `time` when it was given.
    """
    cells = sheet.table[column]
    if sheet.options.seconds and cells.str.contains(_DATE).any():
        cells = _between(sheet, column, time)
    codes, distinct = pd.factorize(cells)
    spelt = pd.Series(distinct)
    seconds = _durations(sheet, column, spelt)
    is_unread = (~(seconds >= 0) & ~folded(spelt).isin(MISSING).to_numpy())[codes]
    if is_unread.any():
        row = int(is_unread.argmax())
        problem = f"{quote(cells.iloc[row])} in {sheet.table.place(row)} is no time spent"
        if sheet.options.seconds:
            raise InputError(f"{problem}. Write it in seconds, like 12.5, or like 0:01:30.")
        sheet.ledger.note(f"{problem}, so {quote(column)} was not used.")
        return None
    if np.isnan(seconds).all():
        return None
    each = seconds[codes] / _texts_timed_together(sheet, annotator, texts, codes)
    return pd.Series(each).astype("str").fillna("")


def _between(sheet: Sheet, start: str, end: str | None) -> Cells:
    if end is None or end == start:
        raise InputError(
            f"{quote(start)} holds dates, so --seconds takes it for when each rating was begun. "
            "Name the column that says when it was given with --time."
        )
    begun, given = sheet.table[start], sheet.table[end]
    seconds = seconds_between(begun, given, sheet.options.dates)
    if seconds is None:
        raise InputError(
            f"The dates in {quote(start)} may start with the day or the month, and that decides "
            "the time spent. Pass --dates day-first or --dates month-first"
        )
    sheet.ledger.note(f"The time spent runs from {quote(start)} to {quote(end)}.")
    # What is no date stays as it is, for the message.
    return pd.Series(seconds).astype("str").fillna(begun.mask(begun.str.contains(_DATE), ""))


def _durations(sheet: Sheet, column: str, cells: Cells) -> FloatArray:
    numbers = plain_numbers(cells)
    # A mark that may be for thousands, or a moment counted from 1970, is no sure duration.
    numbers[unsettled(cells).index] = -1
    numbers[numbers > _LONGEST] = -1
    words = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", column)
    for unit, seconds in _SECONDS_IN_UNIT.items():
        if any(re.fullmatch(unit, key(word)) for word in words):
            sheet.ledger.note(f"Each unit of {quote(column)} was read as {seconds:g} seconds.")
            numbers = numbers * seconds
    # pandas needs the hours of 1:30.
    worded = cells[np.isnan(numbers)].str.strip().str.replace(r"^(\d+:\d\d)$", r"0:\1", regex=True)
    numbers[np.isnan(numbers)] = pd.to_timedelta(worded, errors="coerce").dt.total_seconds()
    return numbers


def _texts_timed_together(
    sheet: Sheet, annotator: str, texts: Cells, times: IntArray
) -> FloatArray:
    """For each row, how many texts share its time, as those of one HIT or one survey do."""
    table = sheet.table
    if pd.Index(table.rows).is_unique:
        return np.ones(len(table))
    rows = pd.DataFrame({"file": table.paths, "row": table.rows, "who": table[annotator]})
    by_act = rows.assign(text=texts, time=times).groupby([*rows])
    is_one_time = by_act["time"].transform("nunique") == 1
    counts = by_act["text"].transform("nunique").where(is_one_time, 1)
    if (counts > 1).any():
        sheet.ledger.note("A time that covers several texts was shared equally among them.")
    return counts.to_numpy(np.float64)
