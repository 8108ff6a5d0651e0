"""Columns that count the votes for each answer, and so name no annotator."""

import re
from itertools import combinations

import numpy as np

from perspectivist.arrays import FloatArray
from perspectivist.errors import InputError, listing
from perspectivist.readers.columns.names import is_id
from perspectivist.readers.table import Table
from perspectivist.readers.values.numbers import plain_numbers

_JUDGED_ROWS, _FEWEST_ROWS, _MOST_COLUMNS = 2_000, 4, 40
_COUNTING = re.compile(r"(?i)^(n|num|count|votes)[\W_]+\D|\D[\W_](count|votes|n)$")


def vote_counts(table: Table) -> list[str]:
    """Adjacent columns that hold the number, or the share, of the votes for each answer.

    Their sum is the number of raters, so it is constant or stands in another column. People's
    ratings rise and fall together instead.
    """
    numbers, with_blanks = {}, set()
    for name in table.headings[:_MOST_COLUMNS]:
        cells = table[name].head(_JUDGED_ROWS)
        is_blank = cells.str.strip() == ""
        values = plain_numbers(cells.mask(is_blank, "0"))
        if not is_id(name) and (values >= 0).all() and not is_blank.all():
            numbers[name] = values
        if is_blank.any():
            with_blanks.add(name)
    names = [*numbers]
    spans = sorted(combinations(range(len(names) + 1), 2), key=lambda span: span[0] - span[1])
    for start, stop in spans if len(table) >= _FEWEST_ROWS else ():
        chosen = names[start:stop]
        totals = [values for name, values in numbers.items() if name not in chosen]
        columns = np.array([numbers[name] for name in chosen])
        if len(chosen) < 2 or not _add_up(columns, totals):
            continue
        if not with_blanks.intersection(chosen) or _blanks_are_zeros(columns):
            return chosen
    named = [name for name in names if _COUNTING.search(name) and not np.any(numbers[name] % 1)]
    return named if len(named) > 1 and len(named) >= len(names) - 1 else []


def only_counts(table: Table, columns: list[str]) -> InputError:
    """The error for a table of vote counts."""
    return InputError(
        f"In {table.title}, {listing(columns)} hold a count or a share of the votes for each "
        "answer. So the file does not say who gave each rating, and errors per annotator need "
        "that. Export the ratings before they were counted, with the annotators' ids."
    )


def _blanks_are_zeros(columns: FloatArray) -> bool:
    """Whether a row's sum varies far less than its number of filled cells.

    Votes that fall into fewer cells make those larger. Ratings do not grow where fewer people rate.
    """
    total, filled = columns.sum(axis=0), np.count_nonzero(columns, axis=0)
    return bool(total.std() / total.mean() < 0.75 * filled.std() / filled.mean())


def _add_up(columns: FloatArray, totals: list[FloatArray]) -> bool:
    spreads, total = columns.var(axis=1), columns.sum(axis=0)
    # Some answer gets no vote for some text, and some vote is cast for every text.
    is_whole = not np.any(columns % 1)
    if not spreads.all() or not total.all() or (is_whole and columns.all()):
        return False
    if total.var() <= 1e-3 * spreads.sum():
        return True
    is_nearly_constant = len(total) >= 30 and total.var() < spreads.sum() / 8
    # A sum of people's scores stands beside them too, but those rise and fall together.
    compete = (columns / columns.std(axis=1, keepdims=True)).sum(axis=0).var() < len(columns)
    has_total = compete and any(np.array_equal(total, each) for each in totals)
    return is_whole and bool(is_nearly_constant or has_total)
