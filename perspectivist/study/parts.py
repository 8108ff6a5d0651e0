"""The Parquet files of shards and trials. Each carries its record in its metadata."""

from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from perspectivist.files import write_parquet
from perspectivist.records import Record

_RECORD = "perspectivist"

R = TypeVar("R", bound=Record)


def write_part(path: Path, table: pa.Table, record: Record) -> None:
    """Write a table and its record in one atomic step."""
    write_parquet(path, table, {_RECORD: record.model_dump_json()})


def read_record(path: Path, kind: type[R]) -> R | None:
    """A part's record, or None if the file is missing or cut short."""
    try:
        metadata = pq.read_metadata(path).metadata or {}
        return kind.model_validate_json(metadata.get(_RECORD.encode(), b""))
    except (FileNotFoundError, pa.ArrowInvalid, ValidationError):
        return None


def read_table(
    path: Path, names: list[str] | None = None, columns: list[str] | None = None
) -> pa.Table:
    """A part's rows. The columns in `names` hold each distinct string once."""
    with pq.ParquetFile(path, read_dictionary=names) as part:
        return part.read(columns, use_threads=False)


def constant(value: str, rows: int) -> pa.DictionaryArray:
    """A column that repeats one string."""
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int32()), rows), [value])
