"""Numbered columns that are places in a row, and not people."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from perspectivist.readers.cells import MISSING, folded
from perspectivist.readers.table import Table
from perspectivist.readers.values.numbers import rating_numbers
from perspectivist.readers.values.orders import known_order

_NUMBERED = re.compile(r"(\D*?)(\d+|(?<=[\W_])[a-z]$)(\D*)", re.IGNORECASE)
# One of two people may always be the harsher, so two columns need far more disputes than three.
_DISPUTES_OF_TWO, _DISPUTES_OF_MORE, _MOST_UNSORTED = 100, 20, 0.01
# A senior who settles disputes, or a second opinion on some texts, also leaves gaps at the right.
_FEWEST_PACKED_COLUMNS, _FEWEST_LENGTHS, _FEWEST_PACKED_ROWS = 5, 4, 30


def why_positions(table: Table, columns: Sequence[str]) -> str | None:
    """The evidence that a wide sheet's columns are only positions, if there is any."""
    matches = [match for name in columns if (match := _NUMBERED.fullmatch(name))]
    if len(matches) < max(len(columns), 2) or len({(m[1], m[3]) for m in matches}) > 1:
        return None
    in_order = [match[0] for match in sorted(matches, key=lambda m: (len(m[2]), m[2]))]
    flat, distinct = pd.factorize(folded(table.stacked(in_order)), sort=True)
    codes = flat.reshape(len(in_order), len(table)).T
    is_filled = ~distinct.isin(MISSING)[codes]
    ranks = known_order([each for each in distinct if each not in MISSING])
    by_alphabet = np.arange(len(distinct), dtype=np.float64)
    orders = [rating_numbers(pd.Series(distinct)), distinct.map(ranks).to_numpy(float), by_alphabet]
    if any(_is_sorted(pd.DataFrame(order[codes]).where(is_filled)) for order in orders):
        return "each row's ratings are sorted"
    lengths = is_filled.sum(axis=1)
    is_packed = (is_filled == (np.arange(len(in_order)) < lengths[:, None])).all()
    is_varied = len(np.unique(lengths[lengths > 0])) >= _FEWEST_LENGTHS
    is_large = len(in_order) >= _FEWEST_PACKED_COLUMNS and len(table) >= _FEWEST_PACKED_ROWS
    if is_packed and is_varied and is_large:
        return "each row fills them from the left, however many ratings it has"
    return None


def _is_sorted(rows: pd.DataFrame) -> bool:
    """Whether the ratings rise from left to right wherever they differ, or fall."""
    steps = np.diff(rows.ffill(axis=1).to_numpy(), axis=1)
    rises, falls = (steps > 0).any(axis=1), (steps < 0).any(axis=1)
    disputes = (rises | falls).sum()
    needed = _DISPUTES_OF_TWO if len(rows.columns) == 2 else _DISPUTES_OF_MORE
    return bool(disputes >= needed and min(rises.sum(), falls.sum()) <= _MOST_UNSORTED * disputes)
