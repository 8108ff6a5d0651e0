"""A question's ratings with their times, which decide among repeats."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.cleaning import REPEATED
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import Cells, tidy_ids
from perspectivist.readers.sheet import CARRIED, WHEN, Sheet
from perspectivist.readers.times import Times, read_times


@dataclass(frozen=True, eq=False)
class Question:
    """Every rating of one question, repeats included.

    Attributes:
        name: Empty if the source has just one.
        every: The ratings. Their origin counts the rows that this question alone dropped.
        times: For each rating; NaN where unknown.
        are_dates: Whether the times are seconds since 1970, rather than rounds.
        carried: Further columns that were asked for, with a value for each rating.
        undecided: Reads the answers that `--labels` skips, if there are any.
    """

    name: str
    every: Ratings
    times: FloatArray | None = None
    are_dates: bool = False
    carried: Mapping[str, Cells] = field(default_factory=dict)
    undecided: "Callable[[], Question] | None" = None

    def is_latest(self) -> BoolArray:
        """Which ratings no later one replaces. Without times that is all."""
        if self.times is None:
            return np.ones(len(self.every), dtype=bool)
        return _is_latest(self.every.pairs.codes(), self.times)

    def latest(self) -> Ratings:
        """The ratings that no later one replaces."""
        if (kept := self.is_latest()).all():
            return self.every
        origin = self.every.origin.dropping(REPEATED, int((~kept).sum()))
        return replace(self.every.take(kept), origin=origin, with_repeats=self.every)


def in_order(name: str, ratings: Ratings, rows: IntArray, sheet: Sheet) -> Question:
    """Some rows of a sheet's ratings, in an order that does not depend on the file's."""
    times = _times(sheet, sheet.table[WHEN]) if WHEN in sheet.table.names else None
    pairs = ratings.pairs.codes()
    rows = rows[np.argsort(pairs[rows])]
    # Only the few repeats need the slower sort by several keys.
    follows = np.flatnonzero(np.diff(pairs[rows]) == 0)
    repeats = np.union1d(follows, follows + 1)
    keys = (*([times.values] if times else []), ratings.values, pairs)
    rows[repeats] = rows[repeats][np.lexsort([key[rows[repeats]] for key in keys])]
    carried = {
        role: tidy_ids(sheet.table[CARRIED + role]).iloc[rows].reset_index(drop=True)
        for role in sheet.options.carried
    }
    if times is None:
        return Question(name, ratings.take(rows), carried=carried)
    if times.if_day_first is not None:
        one, other = (_is_latest(pairs[rows], t[rows]) for t in (times.values, times.if_day_first))
        if not np.array_equal(one, other):
            raise InputError(
                f"The dates in {sheet.table.title} may start with the day or the month, and that "
                "decides which repeated rating is the latest. Pass --dates day-first or "
                "--dates month-first."
            )
        sheet.log.note("Dates such as 01/02 were read month first. --dates day-first turns them.")
    return Question(name, ratings.take(rows), times.values[rows], times.are_dates, carried)


def _times(sheet: Sheet, cells: Cells) -> Times | None:
    times = read_times(cells, sheet.options.dates)
    if times.unread is not None:
        problem = (
            f"{quote(cells.iloc[times.unread])} in {sheet.table.place(times.unread)} is no time"
        )
        if sheet.options.time:
            raise InputError(f"{problem}. Write it like 2024-01-31 14:05, or as a round's number.")
        sheet.log.note(f"{problem}, so the times were not used.")
        return None
    return None if np.isnan(times.values).all() else times


def _is_latest(pairs: IntArray, times: FloatArray) -> BoolArray:
    """Of sorted pairs. A rating without a time counts as the earliest."""
    starts = np.flatnonzero(np.diff(pairs, prepend=-1))
    known = np.nan_to_num(times, nan=-np.inf)
    latest = np.repeat(np.maximum.reduceat(known, starts), np.diff(starts, append=len(pairs)))
    is_latest: BoolArray = known == latest
    return is_latest
