"""The batch of each rating, from a column or from the times."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.details import DAY, MONTH, NO_BATCH, SECONDS_IN_A_DAY, WEEK, Batches
from perspectivist.errors import InputError, counted
from perspectivist.readers import limits
from perspectivist.readers.cells import MISSING, Cells, folded, tidy_ids
from perspectivist.readers.options import NO_BATCHES
from perspectivist.readers.sheet import BATCH, WHO, Sheet
from perspectivist.readers.values.times import asks_for_unit, dates_in

# With more weeks or rounds than this, a table of them no longer tells a story.
_MOST_CHOSEN = 60
_DIGITS, _YEAR = re.compile(r"\d+"), re.compile(r"(19|20)\d\d")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_MOST_WORDS_OF_AN_ID = 40


def batches_in(sheet: Sheet, readings: Sequence[FloatArray], *, are_dates: bool) -> Batches | None:
    """The batch of each row, if there are several.

    Args:
        sheet: The answers to one question.
        readings: Each way to read its times.
        are_dates: Whether those are seconds since 1970, and not rounds.
    """
    if BATCH in sheet.table.names:
        batches = _of_column(sheet, readings[0] if len(readings) == 1 else None)
    elif asks_for_unit(sheet):
        batches = _as_asked(sheet, readings, are_dates)
    elif readings and (sheet.options.batch or "").lower() != NO_BATCHES:
        batches = _as_chosen(sheet, readings, are_dates)
    else:
        return None
    if sheet.options.batch and batches:
        limits.BATCHES.check(len(batches.names), sheet.table.title.strip("'"))
        if len(batches.names) < 2:
            sheet.ledger.note("--batch finds only one batch, so there is nothing to compare.")
    if batches and len(batches.names) > limits.BATCHES.most:
        sheet.ledger.note(f"There are too many batches to compare. {limits.BATCHES.remedy}")
        return None
    if not batches or len(batches.names) < 2:
        return None
    if (batches.codes == NO_BATCH).any():
        sheet.ledger.note("Ratings without a batch count everywhere but in comparing the batches.")
    return batches


def _of_column(sheet: Sheet, times: FloatArray | None) -> Batches | None:
    cells = tidy_ids(sheet.table[BATCH])
    spelt = folded(cells)
    codes = pd.factorize(spelt.mask(spelt.isin(MISSING)))[0]
    distinct = cells.groupby(codes).first().drop(NO_BATCH, errors="ignore").astype("str")
    places = _places(sheet, distinct, pd.Series(codes), times)
    if places is None:
        _note_unknown_order(sheet)
        return None
    order = np.argsort(places, kind="stable")
    ranks = np.append(np.argsort(order), NO_BATCH)
    names = tuple(distinct.iloc[order])
    if len(names) <= limits.BATCHES.most and _name_people(distinct, codes, sheet.table[WHO]):
        sheet.ledger.note("The batches' names hold annotators' ids, so they are numbered from 1.")
        names = tuple(str(number + 1) for number in range(len(names)))
    return Batches(names, ranks[codes])


def _name_people(names: Cells, codes: IntArray, annotators: Cells) -> bool:
    """Whether a report would show an id with a batch's name. A short id may fit one by chance."""
    pairs = pd.DataFrame({"batch": codes, "who": annotators}).drop_duplicates()
    pairs["who"] = folded(tidy_ids(pairs["who"]))
    telling = {who for who in pairs["who"] if len(who) > 2 and not who.isdigit()}
    alone = pairs.drop_duplicates("batch", keep=False).set_index("batch")["who"]
    for batch, name in folded(names).items():
        words = [*_WORD.finditer(name)]
        phrases = {
            name[first.start() : last.end()]
            for at, first in enumerate(words)
            for last in words[at : at + _MOST_WORDS_OF_AN_ID]
        }
        if phrases & telling or alone.get(batch) in phrases:
            return True
    return False


def _places(
    sheet: Sheet, names: Cells, codes: "pd.Series[int]", times: FloatArray | None
) -> FloatArray | None:
    """A number by which to sort each batch: its date, its own number, its time or its first row."""
    if stored := sheet.options.batch_order:
        places = pd.Index(stored).get_indexer(pd.Index(names))
        if (places >= 0).all():
            return places.astype(np.float64)
    if len(names) < 2:
        return np.zeros(len(names))
    dates = dates_in(names, sheet.options.dates)
    if not names.str.isdigit().any() and np.isfinite(dates[0]).all():
        if len(dates) > 1 and (dates[0].argsort() != dates[1].argsort()).any():
            return None
        sheet.ledger.used.add("dates")
        return dates[0]
    patterns = folded(names).str.replace(_DIGITS, "0", regex=True)
    if patterns.str.replace(r"[\W_]", "", regex=True).nunique() == 1:
        # The year decides, as in Q1 2026.
        numbers = [
            [*map(int, sorted(_DIGITS.findall(name), key=lambda each: not _YEAR.fullmatch(each)))]
            for name in names
        ]
        return np.argsort(sorted(range(len(names)), key=numbers.__getitem__)).astype(np.float64)
    if times is not None:
        medians = pd.Series(times).groupby(codes).median().reindex(names.index)
        if medians.notna().all():
            return np.asarray(medians, np.float64)
    sheet.ledger.note("The batches' names give no order, so they follow that of the rows.")
    return np.arange(len(names), dtype=np.float64)


def _as_asked(sheet: Sheet, readings: Sequence[FloatArray], are_dates: bool) -> Batches | None:
    unit = (sheet.options.batch or "").lower()
    if not are_dates:
        raise InputError(
            f"--batch {unit} needs the date of each rating, and {sheet.table.title} has none. Name "
            "their column with --time, or give --batch a column of batches."
        )
    if len(readings) > 1:
        _note_unknown_order(sheet)
        return None
    return _cut(readings[0], unit)


def _as_chosen(sheet: Sheet, readings: Sequence[FloatArray], are_dates: bool) -> Batches | None:
    """Each round; or else days for less than a week of work, weeks, or months for over a year."""
    times = readings[0]
    if not are_dates:
        codes, rounds = pd.factorize(times, sort=True)
        # Other numbers under a heading such as `time` may be anything.
        is_count = rounds[0] in (0, 1) and (np.diff(rounds) == 1).all()
        if len(rounds) < 2:
            return None
        if len(rounds) > _MOST_CHOSEN or not (is_count or sheet.options.time):
            sheet.ledger.note(
                "The times are neither dates nor a few rounds, so they make no batches. To compare "
                "periods, save them as dates, or give --batch a column."
            )
            return None
        sheet.ledger.note(f"The {len(rounds)} rounds are compared as batches. See --batch.")
        return Batches(tuple(f"{each:.15g}" for each in rounds), codes)
    if len(readings) > 1:
        _note_unknown_order(sheet)
        return None
    is_short = np.nanmax(times) - np.nanmin(times) < 7 * SECONDS_IN_A_DAY
    batches = _cut(times, DAY if is_short else WEEK)
    if len(batches.names) > _MOST_CHOSEN:
        batches = _cut(times, MONTH)
    if len(batches.names) > 1:
        sheet.ledger.note(
            f"By their times, the ratings fall into {counted(len(batches.names), batches.unit)}, "
            "which are compared as batches. See --batch."
        )
    return batches


def _cut(times: FloatArray, unit: str) -> Batches:
    days = np.floor(times / SECONDS_IN_A_DAY)
    if unit == WEEK:
        # 1970 began on a Thursday.
        days -= (days + 3) % 7
    codes, starts = pd.factorize(days, sort=True)
    dates = starts.astype(np.int64).astype("datetime64[D]")
    if unit == MONTH:
        dates = dates.astype("datetime64[M]")
    names, of_day = np.unique(dates, return_inverse=True)
    return Batches(tuple(map(str, names)), np.append(of_day, NO_BATCH)[codes], unit)


def _note_unknown_order(sheet: Sheet) -> None:
    """Refuse batches that were asked for, if a date such as 01/02 decides them."""
    if sheet.options.batch:
        raise InputError(
            f"The dates in {sheet.table.title} may start with the day or the month, and that "
            "decides the batches. Pass --dates day-first or --dates month-first"
        )
    sheet.ledger.note("The ratings are not compared over time until --dates settles the dates.")
