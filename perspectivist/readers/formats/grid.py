"""From rows of cells to a table: finding the header, and passing over empty rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.errors import InputError, counted, quote
from perspectivist.readers import limits
from perspectivist.readers.cells import arrow_column, column
from perspectivist.readers.columns.names import ANNOTATOR, ITEM, RATING, TEXT, called, is_header
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.table import Table
from perspectivist.readers.values.numbers import plain_numbers

HEAD_ROWS = 100

_TOTALS = re.compile(r"(?i)(grand )?(totals?|sum|summe|average|mean):?")


def columns_of(rows: Sequence[Sequence[object]], path: str) -> list[pa.ChunkedArray]:
    """Rows as columns. Short rows are filled with blanks."""
    width = max(map(len, rows), default=0)
    limits.COLUMNS.check(width, path)
    limits.CELLS.check(width * len(rows), path)
    return [arrow_column(cells) for cells in zip_longest(*rows, fillvalue="")]


def header_row(head: Sequence[Sequence[str]]) -> int:
    """The position of the header among a file's first rows, which may start with a title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    # A title fills a cell or two. A header may leave one empty, above the row numbers.
    least = max(2, (max(filled, default=0) + 1) // 2)
    first = next((at for at, count in enumerate(filled) if count >= least), 0)
    if not head or is_header(head[first]):
        return first
    fuller = next((at for at in range(first, len(head)) if filled[at] > filled[first]), None)
    if fuller is None:
        return first
    is_title = filled[first] == 2 and bool(head[first][0].strip())
    return fuller if is_title or (filled[first] < 4 and is_header(head[fuller])) else first


def tabulate(
    columns: Sequence[pa.ChunkedArray], path: str, ledger: Ledger, first_row: int = 1
) -> Table:
    """The table below the header. Rows are numbered as in a spreadsheet."""
    head = list(zip(*(cells[:HEAD_ROWS].to_pylist() for cells in columns), strict=True))
    if not head:
        raise empty(path)
    at = header_row(head)
    if titles := sum(any(map(str.strip, row)) for row in head[:at]):
        ledger.note(f"Passed over {counted(titles, 'row')} above the header.")
    body = [cells[at + 1 :] for cells in columns]
    named = {
        name: cells
        for name, heading, cells in zip(distinct_names(head[at]), head[at], body, strict=True)
        if heading.strip() or any(map(str.strip, cells.unique().to_pylist()))
    }
    table = Table.of(path, named, np.arange(len(body[0])) + first_row + at + 1)
    # Joining files end to end repeats the header.
    echoes = _rows_equal_to([name.strip() for name in head[at]], body)
    blank = _rows_equal_to([""] * len(body), body)
    ledger.drop("repeated header", len(np.setdiff1d(echoes, blank)))
    unwanted = np.union1d(echoes, blank)
    if len(unwanted):
        table = table.take(np.delete(np.arange(len(table)), unwanted))
    if _is_a_row_like_the_others(head[at], head[at + 1 :]):
        raise InputError(
            f"{quote(path)} has no header: its first row holds answers like the others. Add a row "
            "that names the columns. With a row for each rating, that is text,annotator,rating. "
            "With a column for each person, as in MACE's files, it is item,rater1,rater2 and so "
            "on, after adding a first column of ids."
        )
    while _ends_in_totals(table):
        ledger.drop("row of totals", 1)
        table = table.take(np.arange(len(table) - 1))
    return table


def _is_a_row_like_the_others(first: Sequence[str], others: Sequence[Sequence[str]]) -> bool:
    """Whether a supposed header is data: all its cells, but for one text or id, recur below."""
    cells = [cell.strip() for cell in first]
    filled = [cell for cell in cells if cell]
    if called(filled, *TEXT, *ITEM, *ANNOTATOR, *RATING) or len(others) < 3:
        return False
    below = {cell.strip() for row in others if [*row] != [*first] for cell in row}
    recurring = [cell for cell in filled if cell in below]
    # People, or texts, may be numbered or lettered as the answers are.
    is_numbering = len(filled) >= len(cells) - 1 and recurring == sorted({*recurring}, key=_natural)
    is_long = len(cells) == 3 and not "".join(recurring).isdigit()
    return len(recurring) >= max(2, len(filled) - 1) and (is_long or not is_numbering)


def _natural(cell: str) -> tuple[int, str]:
    return len(cell), cell


def _ends_in_totals(table: Table) -> bool:
    """Whether the last row is called a total or a mean, and holds one."""
    if len(table) < 3:
        return False
    last = column(cells[-1].as_py() for cells in table.columns.values())
    if not _TOTALS.fullmatch(next(filter(None, last.str.strip()), "")):
        return False
    labels = table[table.names[int((last != "").argmax())]]
    is_data = ~labels.str.fullmatch(_TOTALS.pattern)[::-1].cummin()[::-1]
    for name, claimed in zip(table.names, plain_numbers(last), strict=True):
        above = pd.Series(plain_numbers(table[name][is_data])).dropna()
        if len(above) > 1 and np.isclose([above.sum(), above.mean()], claimed, atol=0.006).any():
            return True
    return False


def distinct_names(header: Sequence[str]) -> list[str]:
    """A name for each column. Equal headings are all numbered, so that none wins unnoticed."""
    names = [" ".join(name.split()) or f"column {at}" for at, name in enumerate(header, 1)]
    total, seen = Counter(names), Counter[str]()
    for at, name in enumerate(names):
        while total[name] > 1 and names[at] in total:
            seen[name] += 1
            names[at] = f"{name} ({seen[name]})"
    return names


def empty(path: str) -> InputError:
    """The error for a file without rows."""
    return InputError(
        f"{quote(path)} is empty. It needs a header, such as text,annotator,rating, and a row "
        "for each rating."
    )


def _rows_equal_to(row: Sequence[str], columns: Sequence[pa.ChunkedArray]) -> np.ndarray:
    rows = np.arange(len(columns[0]))
    # The column with the least text rules out most rows soonest.
    for value, cells in sorted(zip(row, columns, strict=True), key=lambda pair: pair[1].nbytes):
        if not len(rows):
            break
        some = cells if len(rows) == len(cells) else cells.take(rows)
        rows = rows[pc.equal(pc.utf8_trim_whitespace(some), value).to_numpy()]
    return rows
