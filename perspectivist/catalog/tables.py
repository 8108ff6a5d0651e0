"""Reading columns of a published table as strings, exactly as they are written."""

import codecs
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from perspectivist.errors import InputError, listing

_BLOCK_BYTES = 16 << 20
# Arrow lets an unclosed quote swallow the rest of a file. This extra row would go with it.
_END = b"end of the file\n"


def damaged(file: Path, problem: str) -> InputError:
    """The error for a file that is not what its makers published."""
    return InputError(
        f"{file} {problem}. Replace it with the file as its makers published it, or read it as a "
        "file of your own by giving its path in place of the dataset's name."
    )


def read_table(file: Path, columns: Sequence[str], *, latin1: bool = False) -> pd.DataFrame:
    """Read columns of a CSV, TSV or Parquet file. An empty cell is the empty string.

    Args:
        file: Its suffix tells its format.
        columns: The columns to keep. Each must occur once.
        latin1: Whether a file that is not valid UTF-8 is Latin-1, rather than damaged.
    """
    if file.suffix == ".parquet":
        return _read_parquet(file, columns)
    return parse_table(read_utf8(file, latin1=latin1), file, columns)


def read_utf8(file: Path, *, latin1: bool = False) -> bytes:
    """The content of a text file as valid UTF-8."""
    return as_utf8(file.read_bytes(), file, latin1=latin1)


def as_utf8(content: bytes, file: Path, *, latin1: bool = False) -> bytes:
    """Check a file's content, and remove its byte-order mark."""
    content = content.removeprefix(codecs.BOM_UTF8)
    if not content.strip():
        raise damaged(file, "is empty")
    try:
        content.decode()
    except UnicodeDecodeError as error:
        if not latin1:
            raise damaged(file, f"is not UTF-8 text (byte {error.start:,})") from None
        return content.decode("latin-1").encode()
    return content


def parse_table(content: bytes, file: Path, columns: Sequence[str]) -> pd.DataFrame:
    """Parse the UTF-8 content of a CSV or TSV file, refusing ragged rows."""
    table, ragged = _parse(content.rstrip(b"\r\n") + b"\n" + _END, file, columns)
    _require_columns(file, table.column_names, columns)
    if not ragged or ragged[-1].text != _END.decode().strip():
        raise damaged(file, "ends inside a quoted cell")
    if len(ragged) > 1:
        row = ragged[0]
        raise damaged(
            file, f"has {row.actual_columns} cells in row {row.number}, not {row.expected_columns}"
        )
    return _as_strings(table, columns)


def _parse(
    content: bytes, file: Path, columns: Sequence[str]
) -> tuple[pa.Table, list[csv.InvalidRow]]:
    ragged: list[csv.InvalidRow] = []

    def note_ragged(row: csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    # Arrow's own messages quote the row, which may hold a worker's id.
    try:
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES),
            csv.ParseOptions(
                delimiter="\t" if file.suffix == ".tsv" else ",",
                newlines_in_values=True,
                invalid_row_handler=note_ragged,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
        )
    except pa.ArrowException:
        raise damaged(file, "cannot be read as a table") from None
    return table, ragged


def _read_parquet(file: Path, columns: Sequence[str]) -> pd.DataFrame:
    try:
        with pq.ParquetFile(file) as parquet:
            _require_columns(file, parquet.schema_arrow.names, columns)
            return _as_strings(parquet.read(list(columns)), columns)
    except (pa.ArrowException, OSError, UnicodeDecodeError):
        raise damaged(file, "cannot be read as a Parquet table") from None


def _require_columns(file: Path, found: Sequence[str], columns: Sequence[str]) -> None:
    if missing := [column for column in columns if column not in found]:
        raise damaged(file, f"has no column {listing(missing)}")
    if repeated := [column for column in columns if found.count(column) > 1]:
        raise damaged(file, f"has more than one column {listing(repeated)}")


def _as_strings(table: pa.Table, columns: Sequence[str]) -> pd.DataFrame:
    cells = {name: table[name].cast(pa.large_string()).fill_null("") for name in columns}
    return pd.DataFrame({name: pd.array(column, dtype="str") for name, column in cells.items()})
