"""A question's ratings with their times, which decide among repeated ratings."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.annotations import Annotations, is_latest
from perspectivist.data.as_written import with_sides_exchanged, wording_of
from perspectivist.data.details import Details
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError
from perspectivist.readers.cells import Cells, tidy_ids
from perspectivist.readers.columns.parts import require_one_part
from perspectivist.readers.layouts.pairwise import SWAPPED
from perspectivist.readers.sheet import CARRIED, ITEM, OCCASION, OWN_ID, WHEN, Sheet
from perspectivist.readers.values.batches import batches_in
from perspectivist.readers.values.entries import entries_of
from perspectivist.readers.values.times import times_in

DUPLICATE = "duplicate row"
_MOST_CHANGED = 0.02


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

    def as_each_saw_it(self) -> "Question":
        """This question, with each rating's own id and order of sides among its details."""
        details = self.details
        if self.ids is not None:
            details = replace(details, ids=Keys.encode(self.ids))
        if self.turned is not None and self.turned.any():
            details = replace(details, is_turned=self.turned, sides=self.every.as_written.sides)
        return replace(self, details=details)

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
        details = self.details
        if details.gold is not None:
            gold = np.where(flipped, every.scale.mirrored(details.gold), details.gold)
            details = replace(details, gold=gold)
        return replace(
            self,
            details=details.take(order),
            every=replace(own, as_written=written, source_digest=every.source_digest),
            times=None if self.times is None else self.times[order],
            carried={
                n: cells.iloc[order].reset_index(drop=True) for n, cells in self.carried.items()
            },
            turned=turned,
            ids=ids,
        )


def sorted_question(
    name: str, ratings: Ratings, rows: IntArray, sheet: Sheet, details: Details
) -> Question:
    """These rows of a sheet's ratings, sorted by text, annotator, rating and time."""
    readings, are_dates = times_in(sheet)
    details = replace(details, batches=batches_in(sheet, readings, are_dates=are_dates))
    pairs = ratings.pairs.codes()
    rows = rows[np.argsort(pairs[rows])]
    require_one_part(ratings, rows, sheet.table.place)
    # Only the few repeats need the slower sort by several keys.
    follows = np.flatnonzero(np.diff(pairs[rows]) == 0)
    repeats = np.union1d(follows, follows + 1)
    batches = [details.batches.codes] if details.batches else []
    keys = (*batches, *readings[:1], ratings.values, pairs)
    rows[repeats] = rows[repeats][np.lexsort([key[rows[repeats]] for key in keys])]
    copies = repeats[_are_copies(ratings, rows[repeats], sheet)]
    if len(copies):
        details = _with_first_batches(details, rows[repeats], [pairs, *readings[:1]])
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
    own = details.take(rows)
    return Question(
        ratings, times, are_dates, carried, details=own, name=name, turned=turned, ids=ids
    )


def _with_first_batches(details: Details, rows: IntArray, acts: list[Any]) -> Details:
    """Each export may hold the earlier ones, so a copied row belongs to its first batch."""
    if details.batches is None:
        return details
    codes = details.batches.codes.copy()
    by_act = pd.Series(codes[rows]).groupby([each[rows] for each in acts], dropna=False)
    codes[rows] = by_act.transform("min")
    return replace(details, batches=replace(details.batches, codes=codes))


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
