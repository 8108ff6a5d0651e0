"""Reading a corpus's raw files strictly: text, tables of strings, and members of archives."""

import gzip
import tarfile
import zlib
from collections.abc import Collection, Sequence
from io import BytesIO
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile, ZipFile

import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from perspectivist.errors import InputError, listing

GZIP = ".gz"

# Arrow lets an unclosed quote swallow the rest of a file. This extra row would go with it.
_LAST_ROW = "end of the file"


def damaged(file: Path, problem: str) -> InputError:
    """The error for a file that is not what its makers published."""
    return InputError(
        f"{file} {problem}. Replace it with the file as its makers published it, or read it as a "
        "file of your own by giving its path in place of the dataset's name."
    )


def read_bytes(file: Path) -> bytes:
    """A file's content, unpacked if its name says that it is gzipped."""
    content = file.read_bytes()
    if file.suffix != GZIP:
        return content
    try:
        return gzip.decompress(content)
    except (OSError, EOFError, zlib.error):
        raise damaged(file, "is damaged") from None


def read_text(file: Path, content: bytes | None = None, *, latin1: bool = False) -> str:
    """Decode a file, or its `content` if given, as UTF-8. With `latin1`, that is allowed too."""
    content = read_bytes(file) if content is None else content
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        if not latin1:
            raise damaged(file, f"is not UTF-8 text (byte {error.start:,})") from None
        text = content.decode("latin-1")
    if not text.strip():
        raise damaged(file, "is empty")
    return text


def read_table(
    file: Path,
    columns: Sequence[str],
    content: bytes | None = None,
    *,
    latin1: bool = False,
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    """Read columns of a CSV, TSV or Parquet file as strings, and those `optional` that it has."""
    ragged: list[csv.InvalidRow] = []
    wanted = [*columns, *optional]
    try:
        if file.suffix == ".parquet":
            table = parquet.ParquetFile(file).read(wanted)
        else:
            table, ragged = _parse_csv(read_text(file, content, latin1=latin1), file, wanted)
        columns = [*columns, *(name for name in optional if name in table.column_names)]
        _require_columns(file, table.column_names, columns)
        cells = {name: table[name].cast(pa.large_string()).fill_null("") for name in columns}
    except (pa.ArrowException, OSError, UnicodeDecodeError):
        # Arrow's own messages quote the row, which may hold a worker's id.
        kind = "Parquet table" if file.suffix == ".parquet" else "table"
        raise damaged(file, f"cannot be read as a {kind}") from None
    for row in ragged:
        raise damaged(
            file, f"has {row.actual_columns} cells in row {row.number}, not {row.expected_columns}"
        )
    return pd.DataFrame({name: pd.array(column, dtype="str") for name, column in cells.items()})


def read_members(archive: Path, names: Collection[str]) -> dict[str, bytes]:
    """The content of the named files in a zip or tgz archive, whatever folder they are in.

    Nothing is written, so a member's path cannot lead outside any folder.
    """
    try:
        if archive.suffix == ".zip":
            with ZipFile(archive) as zipped:
                paths = [it for it in zipped.namelist() if PurePosixPath(it).name in names]
                found = [(path, zipped.read(path)) for path in paths]
        else:
            # tarfile alone would not verify gzip's checksum.
            with tarfile.open(fileobj=BytesIO(gzip.decompress(archive.read_bytes()))) as tar:
                files = (it for it in tar if it.isfile() and PurePosixPath(it.name).name in names)
                found = [(it.name, file.read()) for it in files if (file := tar.extractfile(it))]
    except (BadZipFile, tarfile.TarError, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise damaged(archive, "is damaged") from None
    contents = {PurePosixPath(path).name: content for path, content in found}
    if not len(found) == len(contents) == len(names):
        raise damaged(archive, f"does not hold {listing(names)} exactly once")
    return contents


def _parse_csv(
    text: str, file: Path, columns: Sequence[str]
) -> tuple[pa.Table, list[csv.InvalidRow]]:
    """The table, and the rows that have too few or too many cells."""
    ragged: list[csv.InvalidRow] = []
    table = csv.read_csv(
        BytesIO(f"{text}\n{_LAST_ROW}\n".encode()),
        csv.ReadOptions(use_threads=False, block_size=16 << 20),
        csv.ParseOptions(
            delimiter="\t" if file.suffix == ".tsv" else ",",
            newlines_in_values=True,
            invalid_row_handler=lambda row: ragged.append(row) or "skip",  # type: ignore[func-returns-value]
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
    )
    if table.num_columns > 1 and (not ragged or ragged.pop().text != _LAST_ROW):
        raise damaged(file, "ends inside a quoted cell")
    return table, ragged


def _require_columns(file: Path, found: Sequence[str], columns: Sequence[str]) -> None:
    if missing := [column for column in columns if column not in found]:
        raise damaged(file, f"has no column {listing(missing)}")
    if repeated := [column for column in columns if found.count(column) > 1]:
        raise damaged(file, f"has more than one column {listing(repeated)}")
