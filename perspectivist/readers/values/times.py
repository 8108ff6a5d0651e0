"""When each rating was given: dates as people write them, or the numbers of rounds."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.details import SECONDS_IN_A_DAY, TIME_UNITS
from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import MISSING, Cells, folded
from perspectivist.readers.sheet import BATCH, WHEN, Sheet
from perspectivist.readers.values.numbers import plain_numbers

_HOURS_FROM_UTC = {
    **{"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4},
    **{"UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
}
_ZONE = re.compile(rf"\s({'|'.join(_HOURS_FROM_UTC)})([-+][\d:]+)?\b")
_YEAR_LAST = r"^(\d\d?)([./-])(\d\d?)[./-](\d{4}|\d\d)\b,?(.*)$"
_PACKED_DATE = r"20\d\d(0[1-9]|1[0-2])[0-3]\d"
# In nanoseconds, a mistyped year would overflow.
_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
_FIRST_EPOCH_SECOND, _LAST_EPOCH_SECOND = 1e8, 1e11
# A spreadsheet counts days from the end of 1899. These are those of 1970, 2000 and 2100.
_SERIAL_OF_1970, _FIRST_SERIAL, _LAST_SERIAL = 25_569, 36_526, 73_051


def times_in(sheet: Sheet) -> tuple[list[FloatArray], bool]:
    """Each way to read the column of times, and whether they are dates rather than rounds.

    There is none if it holds no times, and a second if 01/02/2024 could have either order.
    """
    if WHEN not in sheet.table.names:
        return [], False
    cells = sheet.table[WHEN]
    with suppress(pa.ArrowInvalid):
        zone = "UTC" if re.search(r"T.*[-+Z]|\+", cells.iloc[0]) else None
        return [np.asarray(pa.array(cells).cast(pa.timestamp("us", zone)), np.int64) / 1e6], True
    codes, distinct = pd.factorize(cells.str.strip())
    spelt = pd.Series(distinct)
    blank, numbers = folded(spelt).isin(MISSING), plain_numbers(spelt)
    if blank.all():
        return [], False
    if not (np.isfinite(numbers) | blank).all():
        if spelt.str.match(_YEAR_LAST).any():
            sheet.ledger.used.add("dates")
        readings = dates_in(spelt, sheet.options.dates)
    elif (spelt.str.fullmatch(_PACKED_DATE) | blank).all():
        readings = dates_in(spelt, None)
    elif (
        asks_for_unit(sheet)
        and _FIRST_SERIAL <= np.nanmin(numbers) <= np.nanmax(numbers) < _LAST_SERIAL
    ):
        readings = [(numbers - _SERIAL_OF_1970) * SECONDS_IN_A_DAY]
    elif np.nanmin(numbers) < _FIRST_EPOCH_SECOND:
        return [numbers[codes]], False
    else:
        # Milliseconds, microseconds or nanoseconds.
        thousands = max(0, np.ceil(np.log10(np.nanmax(numbers) / _LAST_EPOCH_SECOND) / 3))
        readings = [numbers / 1000**thousands]
    unread = (np.isnan(readings[0]) & ~blank.to_numpy())[codes]
    if unread.any():
        _report_unread(sheet, unread)
        return [], False
    return [times[codes] for times in readings], True


def _report_unread(sheet: Sheet, unread: BoolArray) -> None:
    """Refuse times that are needed, and note that any others were not used."""
    row, cells = int(unread.argmax()), sheet.table[WHEN]
    problem = f"{quote(cells.iloc[row])} in {sheet.table.place(row)} is no time"
    if unread.sum() > 1:
        problem += f", like {unread.sum() - 1:,} more"
    if sheet.options.time or (BATCH not in sheet.table.names and asks_for_unit(sheet)):
        raise InputError(
            f"{problem}. Write it like 2024-01-31 14:05 or as a round's number, or leave it blank."
        )
    sheet.ledger.note(f"{problem}, so the times were not used.")


def asks_for_unit(sheet: Sheet) -> bool:
    """Whether `--batch` names a unit of time."""
    return (sheet.options.batch or "").lower() in TIME_UNITS


def dates_in(cells: Cells, order: str | None) -> list[FloatArray]:
    """Each way to read some dates, as seconds since 1970. What is no date is NaN."""
    return [_seconds(cells, each) for each in _orders(cells, order)]


def seconds_between(begun: Cells, given: Cells, order: str | None) -> FloatArray | None:
    """The time from one date to another; None if the order of day and month would decide it."""
    codes, distinct = pd.factorize(pd.concat([begun, given]))
    ends = (each[codes].reshape(2, -1) for each in dates_in(pd.Series(distinct), order))
    spans: list[FloatArray] = [end - start for start, end in ends]
    return spans[0] if np.array_equal(spans[0], spans[-1], equal_nan=True) else None


def _orders(dates: Cells, stated: str | None) -> list[str]:
    """The orders of day and month that the dates allow."""
    parts = dates.str.extract(_YEAR_LAST).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    if stated or (first > 12).any() or (parts[1] == ".").any():
        return [stated or "day-first"]
    is_settled = (second > 12).any() or (first == second).all()
    return ["month-first"] if is_settled else ["month-first", "day-first"]


def _seconds(dates: Cells, order: str) -> FloatArray:
    """Seconds since 1970, or NaN. A date without a zone is taken as UTC."""
    # pandas knows no zone's name, and would swap a day and a month that do not fit.
    spelt = dates.str.replace(
        _ZONE, lambda m: f" {m[2] or f'{_HOURS_FROM_UTC[m[1]]:+}'}", regex=True
    )
    iso = r"20\4-\3-\1\5" if order == "day-first" else r"20\4-\1-\3\5"
    spelt = spelt.str.replace(_YEAR_LAST, iso, regex=True).str.replace(
        r"^20(\d{4}-)", r"\1", regex=True
    )
    spelt = spelt.where(dates.str.contains(r"\d{4}|\d[./-]\d"), "")
    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(spelt, format="mixed", utc=True, errors="coerce")
    return np.asarray((moments - _EPOCH).dt.total_seconds(), dtype=np.float64)
