"""Text files: their encoding, and CSV or TSV in any dialect."""

import codecs
import csv
import io
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from perspectivist.errors import InputError, quote
from perspectivist.readers import limits
from perspectivist.readers.columns.names import is_header
from perspectivist.readers.formats.archives import File
from perspectivist.readers.formats.grid import HEAD_ROWS, columns_of, header_row, tabulate
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.table import Table

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_ENCODINGS = (
    *("cp1252", "cp1250", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"),
    *(f"cp{page}" for page in (1251, 1253, 1255, 1256, 932, 949, 950)),
)
# A few accents fit several code pages about equally well, and the Western one is the commonest.
_HEAD_START = {"cp1252": 0.03}
_BLOCK_BYTES = 1 << 18
_EXCEL_HINT = re.compile(rb'"?sep=([\t;,|])"?[\t;,|]*\r?\n')
_QUOTING = (
    "Put a text that holds the separator or a line break in quotation marks, and double those "
    'inside it ("").'
)


def as_utf8(file: File, stated: str | None, ledger: Ledger) -> bytes:
    """The file's text in UTF-8. A byte-order mark overrules the stated encoding, and is removed."""
    data, stated = file.data, None if file.data.startswith(_MARKS) else stated
    if stated or b"\0" in data or not _is_utf8(data):
        encoding = stated or _detected_encoding(data)
        if stated:
            ledger.used.add("encoding")
        try:
            data = data.decode(encoding).encode()
        except LookupError:
            raise InputError(f"{quote(encoding)} is no encoding. Try --encoding cp1252") from None
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"Line {line} of {quote(file.path)} is not valid {encoding}: the file is damaged, "
                "or mixes encodings. Save it again as UTF-8, or name its encoding with --encoding."
            ) from None
        if not stated and not encoding.startswith("utf"):
            ledger.note(
                f"The text is not UTF-8 and was read as {encoding}. --encoding names another."
            )
    if b"\0" in data:
        raise InputError(
            f"{quote(file.path)} is not a text file, or is damaged: it holds zero bytes. Save "
            "the ratings as CSV, TSV, XLSX, Parquet, JSON or JSONL."
        )
    return data.removeprefix(codecs.BOM_UTF8)


def _detected_encoding(data: bytes) -> str:
    if b"\0" not in data:
        # Only the cells beyond ASCII tell code pages apart.
        cells = dict.fromkeys(re.findall(rb"[^\n\t,;]+", data))
        data = b" ".join(cell for cell in cells if not cell.isascii())
    mended = data.decode(errors="replace")
    if b"\0" not in data and len(re.findall(r"[^\0-\x7f\ufffd]", mended)) >= mended.count("\ufffd"):
        return "utf-8"  # Damaged in places, which no other encoding would mend.
    # Other alphabets than the Latin one put such bytes side by side.
    likely = _ENCODINGS if re.search(rb"\0|[\x80-\xff]{2}", data) else _ENCODINGS[:2]
    found = chardet.detect_all(
        data, ignore_threshold=True, include_encodings=likely, compat_names=False
    )
    odds = {each["encoding"] or "utf-8": each["confidence"] for each in found}
    return max(odds, key=lambda name: odds[name] + _HEAD_START.get(name, 0))


def _is_utf8(data: bytes) -> bool:
    """Whether the bytes are valid UTF-8. Arrow checks in place, where decoding would copy."""
    ends = pa.array([0, len(data)]).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def read_delimited(data: bytes, path: str, ledger: Ledger) -> Table:
    """Read UTF-8 CSV or TSV. Arrow parses regular files, and the slower `csv` module the others."""
    csv.field_size_limit(limits.FILE_BYTES.most)
    hint = _EXCEL_HINT.match(data)
    data = data[hint.end() :] if hint else data
    start = data[:_BLOCK_BYTES].decode(errors="ignore")
    heads = {each: _head(start, each) for each in (hint[1].decode() if hint else "\t;,|")}
    separator = max(heads, key=lambda each: _fit(heads[each]))
    header = heads[separator][header_row(heads[separator])]
    limits.COLUMNS.check(len(header), path)
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    columns = None if spaced else _regular_columns(data, separator, len(header))
    if not columns:
        rows = _rows(data.decode(), separator, spaced, path, ledger)
        _check_widths(rows, data.endswith((b"\n", b"\r")), path, ledger)
        columns = columns_of(rows, path)
    return tabulate(columns, path, ledger)


def _head(start: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(start, newline=""), delimiter=separator)
    return list(islice(rows, HEAD_ROWS)) or [[]]


def _fit(head: list[list[str]]) -> tuple[bool, bool, float, int]:
    """How well a separator explains the first rows. Greater is better.

    Dialect sniffers ignore the header, so cells that list ratings, such as `1,2,4`, mislead them.
    """
    at = header_row(head)
    header = head[at]
    share = sum(1 < len(row) <= len(header) for row in head[at:]) / (sum(map(bool, head)) or 1)
    return len(header) > 1, is_header(header), share, len(header)


def _regular_columns(data: bytes, separator: str, width: int) -> list[pa.ChunkedArray] | None:
    """The columns, if every row is as wide as the header and is properly quoted."""
    types = {str(at): pa.large_string() for at in range(width)}
    with ThreadPoolExecutor(1) as thread:
        check = thread.submit(_is_well_quoted, data, separator)
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(column_names=[*types], block_size=1 << 23),
                arrow_csv.ParseOptions(
                    delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(check_utf8=False, column_types=types),
            )
        except pa.ArrowInvalid:
            return None
    return table.columns if check.result() else None


def _is_well_quoted(data: bytes, separator: str) -> bool:
    """Whether quotation marks only enclose cells. Arrow lets a stray one swallow whole rows."""
    characters, is_open = np.frombuffer(data, np.uint8), 0
    may_adjoin = np.isin(np.arange(256), [*f'{separator}\r\n"'.encode()])
    for first in range(0, len(data), _BLOCK_BYTES):
        marks = first + np.flatnonzero(characters[first : first + _BLOCK_BYTES] == ord('"'))
        marks[is_open::2] -= 1
        marks[1 - is_open :: 2] += 1
        # At either end of the file, a mark is its own neighbour.
        if not may_adjoin.take(characters.take(marks, mode="clip")).all():
            return False
        is_open = (is_open + len(marks)) % 2
    return not is_open


def _rows(text: str, separator: str, spaced: bool, path: str, ledger: Ledger) -> list[list[str]]:
    rows: list[list[str]] = []
    lines = io.StringIO(text, newline="")
    try:
        rows.extend(csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced))
    except csv.Error:
        # Many programs write TSV without any quoting, even if a text starts with a quotation mark.
        plain = [line.split(separator) for line in re.split(r"\r\n?|\n", text) if line]
        if separator != "\t" or len({len(row) for row in plain}) > 1:
            raise InputError(
                f"Row {len(rows) + 1} of {quote(path)} has a quotation mark that is not closed "
                f"where its cell ends. If the file was cut off, download it again. {_QUOTING}"
            ) from None
        ledger.note("Quotation marks were read as part of the text.")
        return plain
    return rows


def _check_widths(rows: list[list[str]], ends_its_line: bool, path: str, ledger: Ledger) -> None:
    """Refuse a row that is longer than the header or cut off, and note shorter ones."""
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
    if short == [len(rows)] and len(rows) > at + 2 and not ends_its_line:
        raise InputError(
            f"{quote(path)} ends in the middle of row {len(rows)}: it seems to be cut off. "
            "Download it again, or remove that row."
        )
    if short:
        ledger.note(f"Rows shorter than the header were filled with blanks: {len(short):,}.")
