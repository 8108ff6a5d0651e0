"""Typed data as cells: nested records, Parquet, Arrow, DataFrames and Hugging Face datasets."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from perspectivist.errors import InputError, quote
from perspectivist.readers import limits
from perspectivist.readers.cells import (
    arrow_column,
    as_arrow,
    as_cell,
    nested,
    objects,
)
from perspectivist.readers.formats.archives import File
from perspectivist.readers.formats.grid import distinct_names
from perspectivist.readers.table import Table

# An object with more keys than this is keyed by ids, and columns for them would be mostly blank.
_MOST_FIELDS = 100

Columns = dict[str, pa.ChunkedArray]


def record_columns(records: Sequence[Mapping[Any, Any]], path: str) -> Columns:
    """A column for each key."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    limits.COLUMNS.check(len(keys), path)
    limits.CELLS.check(len(keys) * len(records), path)
    columns: Columns = {}
    for name, key in zip(distinct_names(arrow_column(keys).to_pylist()), keys, strict=True):
        columns |= value_columns(name, [record.get(key) for record in records])
    return columns


def value_columns(name: str, values: Sequence[Any]) -> Columns:
    """The values as a column and, if they are objects, a column `name.key` for each key."""
    columns = {name: arrow_column(values)}
    keys = dict.fromkeys(key for value in values if isinstance(value, dict) for key in value)
    if len(keys) <= _MOST_FIELDS:
        for key, spelt in zip(keys, arrow_column(keys).to_pylist(), strict=True):
            inner = [value.get(key) if isinstance(value, dict) else None for value in values]
            columns |= value_columns(f"{name}.{spelt}", inner)
    return columns


def expand(table: Table, records: Sequence[Sequence[Mapping[str, Any]]], *without: str) -> Table:
    """Repeat each row for each of its records, and add their keys as columns."""
    rows = np.repeat(np.arange(len(table)), [len(some) for some in records])
    columns = record_columns([record for some in records for record in some], table.title)
    return table.with_columns({}, without).take(rows).with_columns(columns)


def objects_in(cells: Iterable[str]) -> list[list[dict[str, Any]]]:
    """The objects that each cell lists."""
    return [objects(nested(cell)) for cell in cells]


def read_parquet(file: File) -> tuple[pa.Table, dict[bytes, bytes]]:
    """Read a Parquet file and its metadata, if what it declares is within the limits."""
    try:
        parquet = pq.ParquetFile(pa.BufferReader(file.data))
        about = parquet.metadata
        groups = map(about.row_group, range(about.num_row_groups))
        limits.UNPACKED_BYTES.check(sum(group.total_byte_size for group in groups), file.path)
        limits.CELLS.check(about.num_rows * about.num_columns, file.path)
        table = parquet.read()
        table.validate(full=True)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"{quote(file.path)} is a damaged Parquet file: {quote(error)}. Export it again."
        ) from None
    return table, about.metadata or {}


def is_frame(source: Any) -> bool:
    """Whether an object is a table in memory."""
    return isinstance(source, pd.DataFrame) or hasattr(source, "to_pandas")


def read_frame(source: Any, path: str) -> Table:
    """Read a DataFrame, an Arrow table, or anything that can become a DataFrame."""
    if isinstance(source, pa.Table):
        headings, columns = source.column_names, source.columns
    else:
        source = _as_frame(source)
        headings = [as_cell(name) for name in source.columns]
        columns = [values for _, values in source.items()]
    cells: Columns = {}
    for name, values in zip(distinct_names(headings), columns, strict=True):
        cells |= _columns(name, values)
    return Table.of(path, cells, np.arange(len(source)) + 1)


def _as_frame(source: Any) -> pd.DataFrame:
    frame = source if isinstance(source, pd.DataFrame) else source.to_pandas()
    if not isinstance(frame, pd.DataFrame):
        raise InputError("The source is not a whole table. Load the dataset without streaming.")
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _columns(name: str, values: Any) -> Columns:
    try:
        is_series = isinstance(values, pd.Series)
        if not is_series or values.dtype != object:
            return {name: _strings(pa.array(values) if is_series else values)}
    except pa.ArrowException:
        pass
    if isinstance(values, pd.Series):
        return value_columns(name, values.tolist())
    return value_columns(name, values.to_pylist(maps_as_pydicts="lossy"))


def _strings(values: Any) -> pa.ChunkedArray:
    if pa.types.is_floating(values.type):
        values = pc.if_else(pc.is_nan(values), None, values)
        # Arrow would write a long whole number, such as an id, with an exponent.
        is_whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**62))
        whole = pc.if_else(is_whole, values, None).cast(pa.int64(), safe=False)
        values = pc.coalesce(whole.cast(pa.large_string()), values.cast(pa.large_string()))
    return as_arrow(values.cast(pa.large_string()).fill_null(""))
