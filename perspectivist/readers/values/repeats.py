"""A question's ratings with their times, which decide among repeated ratings."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.annotations import Annotations, is_latest
from perspectivist.data.as_written import with_sides_exchanged, wording_of
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import MISSING, Cells, folded, tidy_ids
from perspectivist.readers.columns.parts import require_one_part
from perspectivist.readers.layouts.pairwise import SWAPPED
from perspectivist.readers.sheet import CARRIED, ITEM, OCCASION, OWN_ID, WHEN, Sheet
from perspectivist.readers.values.entries import entries_of
from perspectivist.readers.values.numbers import plain_numbers

DUPLICATE = "duplicate row"
_MOST_CHANGED = 0.02
_HOURS_FROM_UTC = {
    **{"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4},
    **{"UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3},
}
_ZONE = re.compile(rf"\s({'|'.join(_HOURS_FROM_UTC)})([-+][\d:]+)?\b")
_YEAR_LAST = r"^(\d\d?)([./-])(\d\d?)[./-](\d{4}|\d\d)\b,?(.*)$"
_FIRST_EPOCH_SECOND, _LAST_EPOCH_SECOND = 1e8, 1e11


@dataclass(frozen=True, eq=False, kw_only=True)
class Question(Annotations):
    """One question's rows as they are read. Its origin counts the rows that it alone dropped.

    Attributes:
        name: Empty if the source has just one.
        turned: For each preference, whether its pair was shown the other way round from
            the wording in `every`.
        ids: The file's own id for each rating's text, where those are not the items of `every`.
    """

    name: str
    turned: BoolArray | None = None
    ids: Cells | None = None

    def in_own_order(self) -> "Question":
        """This question, with each item's sides in the order that most of its raters saw."""
        every, turned = self.every, self.turned
        if turned is None or every.wording is None or not turned.any():
            return self
        flips = 2 * every.texts.sums(turned) > every.texts.sizes()
        fields = with_sides_exchanged(every.pairs.text_fields(), every.as_written.sides, flips)
        flipped = flips[every.texts.codes]
        values = np.where(flipped, every.scale.mirrored(every.values), every.values)
        wording = Keys.encode(wording_of(fields)).take(every.texts.codes)
        # Mirroring may reverse the order of one person's repeats.
        order = np.lexsort((values, every.pairs.codes()))
        own = replace(every, values=values, wording=wording, fields=fields).take(order)
        turned = (turned != flipped)[order]
        ids = None if self.ids is None else self.ids.iloc[order].reset_index(drop=True)
        written = replace(own.as_written, entries=entries_of(own, ids, turned))
        return replace(
            self,
            every=replace(own, as_written=written, source_digest=every.source_digest),
            times=None if self.times is None else self.times[order],
            carried={
                n: cells.iloc[order].reset_index(drop=True) for n, cells in self.carried.items()
            },
            turned=turned,
            ids=ids,
        )


def sorted_question(name: str, ratings: Ratings, rows: IntArray, sheet: Sheet) -> Question:
    """These rows of a sheet's ratings, sorted by text, annotator, rating and time."""
    readings, are_dates = _times(sheet) if WHEN in sheet.table.names else ([], False)
    pairs = ratings.pairs.codes()
    rows = rows[np.argsort(pairs[rows])]
    require_one_part(ratings, rows, sheet.table.place)
    # Only the few repeats need the slower sort by several keys.
    follows = np.flatnonzero(np.diff(pairs[rows]) == 0)
    repeats = np.union1d(follows, follows + 1)
    keys = (*readings[:1], ratings.values, pairs)
    rows[repeats] = rows[repeats][np.lexsort([key[rows[repeats]] for key in keys])]
    copies = repeats[_are_copies(ratings, rows[repeats], sheet)]
    if len(copies):
        rows = np.delete(rows, copies)
        ratings = replace(ratings, origin=ratings.origin.dropping(DUPLICATE, len(copies)))
        sheet.ledger.note(
            "Rows that repeat a rating at no other time or round count as copies, not as rating "
            "again. If people did rate again, name the column that tells when with --time."
        )
    if len(readings) > 1:
        one, other = (is_latest(pairs[rows], times[rows]) for times in readings)
        if (one != other).any():
            raise InputError(
                f"The dates in {sheet.table.title} may start with the day or the month, and that "
                "decides which repeated rating is the latest. Pass --dates day-first or "
                "--dates month-first"
            )
        sheet.ledger.note(
            "Dates such as 01/02 were read month first. --dates day-first turns them."
        )
    carried = {
        role: tidy_ids(sheet.table[CARRIED + role]).iloc[rows].reset_index(drop=True)
        for role in sheet.options.carried
    }
    times = readings[0][rows] if readings else None
    has_sides = SWAPPED in sheet.table.columns
    turned = (sheet.table[SWAPPED] == "true").to_numpy()[rows] if has_sides else None
    ratings, ids = ratings.take(rows), _other_ids(sheet, rows)
    written = replace(ratings.as_written, entries=entries_of(ratings, ids, turned))
    ratings = replace(ratings, as_written=written)
    return Question(ratings, times, are_dates, carried, name=name, turned=turned, ids=ids)


def _other_ids(sheet: Sheet, rows: IntArray) -> Cells | None:
    """The file's own ids in these rows, unless they are the items."""
    table = sheet.table
    if OWN_ID not in table.columns or (ITEM in table.columns and table[ITEM].equals(table[OWN_ID])):
        return None
    return tidy_ids(table[OWN_ID]).iloc[rows].reset_index(drop=True)


def _are_copies(ratings: Ratings, rows: IntArray, sheet: Sheet) -> BoolArray:
    """Which of these rows of repeated pairs the export merely duplicated.

    People who rate again sometimes change their minds. So where rows of one time, round and id
    hardly ever differ, they are copies. The few that do are reduced to their middle rating too,
    since they alone would show people as never consistent.
    """
    table = sheet.table
    occasions = table.starting(OCCASION)
    if WHEN in table.columns:
        occasions.append(WHEN)
    acts = table.frame(occasions).iloc[rows].assign(pair=ratings.pairs.take(rows).codes())
    by_act = acts.assign(rating=ratings.values[rows]).groupby([*acts])["rating"]
    if (by_act.nunique() > 1).sum() > _MOST_CHANGED * (by_act.size() > 1).sum():
        return np.zeros(len(rows), dtype=bool)
    return (by_act.cumcount() != by_act.transform("size") // 2).to_numpy()


def _times(sheet: Sheet) -> tuple[list[FloatArray], bool]:
    """Each way to read the column of times, and whether they are dates rather than rounds.

    There is none if it holds no times, and a second if 01/02/2024 could have either order.
    """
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
        readings = [_seconds(spelt, order) for order in _orders(spelt, sheet.options.dates)]
    elif np.nanmin(numbers) < _FIRST_EPOCH_SECOND:
        return [numbers[codes]], False
    else:
        # Milliseconds, microseconds or nanoseconds.
        thousands = max(0, np.ceil(np.log10(np.nanmax(numbers) / _LAST_EPOCH_SECOND) / 3))
        readings = [numbers / 1000**thousands]
    unread = (np.isnan(readings[0]) & ~blank.to_numpy())[codes]
    if unread.any():
        row = int(unread.argmax())
        problem = f"{quote(cells.iloc[row])} in {sheet.table.place(row)} is no time"
        if sheet.options.time:
            raise InputError(f"{problem}. Write it like 2024-01-31 14:05, or as a round's number.")
        sheet.ledger.note(f"{problem}, so the times were not used.")
        return [], False
    return [times[codes] for times in readings], True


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
    return np.asarray((moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds(), dtype=np.float64)
