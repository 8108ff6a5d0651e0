"""CSV and TSV in any dialect. Arrow parses regular files, and the `csv` module the others."""

import csv
import io
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from perspectivist.errors import InputError, quote
from perspectivist.readers import limits
from perspectivist.readers.cells import Cells
from perspectivist.readers.formats.grid import HEAD_ROWS, columns_of, header_row, tabulate
from perspectivist.readers.log import Log
from perspectivist.readers.names import knows_roles
from perspectivist.readers.table import Table

_SEPARATORS = "\t;,|"
_SNIFFED_BYTES = _CACHED_BYTES = 1 << 18
_EXCEL_HINT = re.compile(rb'"?sep=([\t;,|])"?[\t;,|]*\r?\n')
_QUOTING = (
    "Put a text that holds the separator or a line break in quotation marks, and double those "
    'inside it ("").'
)


@dataclass(frozen=True)
class _Dialect:
    separator: str
    head: list[list[str]]

    @property
    def header(self) -> list[str]:
        return self.head[header_row(self.head)] if self.head else []

    @property
    def spaced(self) -> bool:
        return len(self.header) > 1 and all(name.startswith(" ") for name in self.header[1:])

    def fit(self) -> tuple[bool, bool, float, int]:
        """How well the separator explains the first rows. Greater is better."""
        width = len(self.header)
        widths = Counter(len(row) for row in self.head if row)
        return width > 1, knows_roles(self.header), widths[width] / (widths.total() or 1), width


def read_delimited(data: bytes, path: str, log: Log) -> Table:
    """Read UTF-8 text with a header and separated cells."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.FIELD_LENGTH.most + 1))
    hint = _EXCEL_HINT.match(data)
    data = data[hint.end() :] if hint else data
    start = data[:_SNIFFED_BYTES].decode(errors="ignore")
    separators = hint[1].decode() if hint else _SEPARATORS
    heads = {each: list(islice(_reader(start, each), HEAD_ROWS)) for each in separators}
    dialect = max((_Dialect(*each) for each in heads.items()), key=_Dialect.fit)
    limits.COLUMNS.check(len(dialect.header), path)
    columns = _regular(data, dialect) or columns_of(_irregular(data, dialect, path, log), path)
    return tabulate(columns, path, log)


def _reader(text: str, separator: str, **settings: Any) -> Any:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, **settings)


def _regular(data: bytes, dialect: _Dialect) -> list[Cells] | None:
    """The columns, if every row is as wide as the header and is properly quoted."""
    if dialect.spaced:
        return None
    names = [str(at) for at in range(len(dialect.header))]
    with ThreadPoolExecutor(1) as thread:
        is_well_quoted = thread.submit(_is_well_quoted, data, dialect.separator)
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(column_names=names, block_size=1 << 23),
                arrow_csv.ParseOptions(
                    delimiter=dialect.separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())
                ),
            )
        except pa.ArrowInvalid:
            return None
    return (
        [pd.Series(each, dtype="str") for each in table.columns]
        if is_well_quoted.result()
        else None
    )


def _is_well_quoted(data: bytes, separator: str) -> bool:
    """Whether quotation marks only enclose cells. Arrow lets a stray one swallow whole rows."""
    characters, is_open = np.frombuffer(data, np.uint8), 0
    may_adjoin = np.isin(np.arange(256), [*f'{separator}\r\n"'.encode()])
    for first in range(0, len(data), _CACHED_BYTES):
        marks = first + np.flatnonzero(characters[first : first + _CACHED_BYTES] == ord('"'))
        marks[is_open::2] -= 1
        marks[1 - is_open :: 2] += 1
        # At either end of the file, a mark is its own neighbour.
        if not may_adjoin.take(characters.take(marks, mode="clip")).all():
            return False
        is_open = (is_open + len(marks)) % 2
    return not is_open


def _irregular(data: bytes, dialect: _Dialect, path: str, log: Log) -> list[list[str]]:
    rows = _rows(data.decode(), dialect, path, log)
    at = header_row(rows[:HEAD_ROWS])
    width = len(rows[at]) if rows else 0
    short = []
    for number, row in enumerate(rows[at:], at + 1):
        if any(map(str.strip, row[width:])):
            raise InputError(
                f"Row {number} of {quote(path)} has {len(row)} cells, but the header has {width}. "
                f"{_QUOTING}"
            )
        if len(row) < width and any(map(str.strip, row)):
            short.append(number)
    if short == [len(rows)] and len(rows) > at + 2 and not data.endswith((b"\n", b"\r")):
        raise InputError(
            f"{quote(path)} ends in the middle of row {len(rows)}: it seems to be cut off. "
            "Download it again, or remove that row."
        )
    if short:
        log.note(f"Rows shorter than the header were filled with blanks: {len(short):,}.")
    return rows


def _rows(text: str, dialect: _Dialect, path: str, log: Log) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(_reader(text, dialect.separator, strict=True, skipinitialspace=dialect.spaced))
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.FIELD_LENGTH.refusal(path) from None
    else:
        return rows
    # Many programs write TSV without any quoting, even if a text starts with a quotation mark.
    plain = [line.split(dialect.separator) for line in re.split(r"\r\n?|\n", text) if line]
    if dialect.separator == "\t" and {len(row) for row in plain} == {len(dialect.header)}:
        log.note("Quotation marks were read as part of the text.")
        return plain
    raise InputError(
        f"Row {len(rows) + 1} of {quote(path)} has a quotation mark that is not closed where its "
        f"cell ends. If the file was cut off, download it again. {_QUOTING}"
    )
