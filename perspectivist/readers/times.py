"""When each rating was given: dates in any usual spelling, or the numbers of rounds."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from perspectivist.arrays import FloatArray
from perspectivist.readers.cells import MISSING, Cells, folded
from perspectivist.readers.numbers import plain_numbers

_HOURS_FROM_UTC = {
    **{"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4},
    **{"UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
}
_ZONE = rf"\s({'|'.join(_HOURS_FROM_UTC)})(?:([-+])(\d\d?):?(\d\d)?)?\b"
_YEAR_LAST = r"^(\d\d?)([./-])(\d\d?)[./-](\d{4}|\d\d)\b,?(.*)$"
_FIRST_EPOCH_SECOND, _LAST_EPOCH_SECOND = 1e8, 1e11


@dataclass(frozen=True, eq=False)
class Times:
    """A time for each cell, NaN where there is none.

    Attributes:
        values: Seconds since 1970 if `are_dates`, else the numbers as they were given.
        are_dates: Whether they are moments rather than rounds.
        unread: The position of a filled cell that is no time, if there is one.
        if_day_first: The other reading, where 01/02/2024 could have either order.
    """

    values: FloatArray
    are_dates: bool
    unread: int | None = None
    if_day_first: FloatArray | None = None


def read_times(cells: Cells, order: str | None) -> Times:
    """Read a column of times. One without a zone is taken as UTC."""
    if (quick := _iso(cells)) is not None:
        return Times(quick, are_dates=True)
    codes, uniques = pd.factorize(cells)
    distinct = pd.Series(uniques).str.strip()
    blank = folded(distinct).isin(MISSING).to_numpy()
    numbers, other = plain_numbers(distinct), None
    if (np.isfinite(numbers) | blank).all():
        values, are_dates = _from_numbers(numbers)
    else:
        day_first = order == "day-first" if order else _is_day_first(distinct[~blank])
        values, are_dates = _seconds(distinct, day_first=bool(day_first)), True
        other = _seconds(distinct, day_first=True)[codes] if day_first is None else None
    unread = (np.isnan(values) & ~blank)[codes]
    return Times(values[codes], are_dates, int(unread.argmax()) if unread.any() else None, other)


def _iso(cells: Cells) -> FloatArray | None:
    for zone in (None, "UTC"):
        try:
            moments = pa.array(cells).cast(pa.timestamp("us", zone))
        except pa.ArrowInvalid:
            continue
        return np.asarray(moments.cast(pa.int64()), dtype=np.float64) / 1e6
    return None


def _from_numbers(numbers: FloatArray) -> tuple[FloatArray, bool]:
    given = numbers[~np.isnan(numbers)]
    if not len(given) or given.min() < _FIRST_EPOCH_SECOND:
        return numbers, False
    # Milliseconds, microseconds or nanoseconds.
    thousands = max(0, np.ceil(np.log10(given.max() / _LAST_EPOCH_SECOND) / 3))
    return numbers / 1000**thousands, True


def _is_day_first(cells: Cells) -> bool | None:
    """Whether the day precedes the month; None if the dates do not tell."""
    parts = cells.str.extract(_YEAR_LAST).dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    if (first > 12).any() or (parts[1] == ".").any():
        return True
    return False if (second > 12).any() or (first == second).all() else None


def _seconds(cells: Cells, *, day_first: bool) -> FloatArray:
    zones = cells.str.extract(_ZONE)
    shift = (zones[2].astype(float) + zones[3].astype(float).fillna(0) / 60).fillna(0)
    hours = zones[0].map(_HOURS_FROM_UTC).astype(float).fillna(0) + shift.where(
        zones[1] != "-", -shift
    )
    local = cells.str.replace(_ZONE, "", regex=True)
    # The order is fixed here, since the parser would swap a day and a month that do not fit.
    parts = local.str.extract(_YEAR_LAST)
    day, month = (parts[0], parts[2]) if day_first else (parts[2], parts[0])
    year = parts[3].where(parts[3].str.len() == 4, "20" + parts[3])
    iso = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + parts[4]
    local = iso.fillna(local).where(local.str.contains(r"\d{4}|\d[./-]\d"), "")
    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(local, format="mixed", utc=True, errors="coerce")
    seconds = (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds() - 3600 * hours
    return np.asarray(seconds.where(~(month.astype(float) > 12)), dtype=np.float64)
