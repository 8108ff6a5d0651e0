"""The Parquet files of shards and trials, each named by a key and carrying its own record."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from perspectivist.io.files import write_parquet
from perspectivist.io.paths import Location, is_remote
from perspectivist.records import Record

_RECORD = "perspectivist"

R = TypeVar("R", bound=Record)


def write_part(path: Location, table: pa.Table, record: Record) -> None:
    """Write a table and its record in one atomic step."""
    write_parquet(path, table, {_RECORD: record.model_dump_json()})


def read_record(path: Location, kind: type[R]) -> R | None:
    """A part's record, or None if the file is missing or cut short."""
    try:
        with _opened(path) as part:
            metadata = part.metadata.metadata or {}
        return kind.model_validate_json(metadata.get(_RECORD.encode(), b""))
    except (FileNotFoundError, pa.ArrowInvalid, ValidationError):
        return None


def read_table(
    path: Location, names: list[str] | None = None, columns: list[str] | None = None
) -> pa.Table:
    """A part's rows. The columns in `names` hold each distinct string once."""
    with _opened(path, names) as part:
        return part.read(columns, use_threads=False)


def constant(value: object, rows: int) -> pa.Array:
    """A column that repeats one value. A string is held once."""
    if not isinstance(value, str):
        return pa.repeat(value, rows)
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int32()), rows), [value])


@contextmanager
def _opened(path: Location, names: list[str] | None = None) -> Iterator[pq.ParquetFile]:
    with (
        path.open("rb", cache_type="none") if is_remote(path) else pa.OSFile(str(path)) as file,
        pq.ParquetFile(file, read_dictionary=names) as part,
    ):
        yield part


def key_of(*parts: Any) -> str:
    """A short hash of JSON values."""
    return blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=10).hexdigest()
