"""From records, which may be nested, to columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from perspectivist.readers import limits
from perspectivist.readers.cells import Cells, column, nested, objects
from perspectivist.readers.formats.grid import distinct_names
from perspectivist.readers.table import Table

# An object with more keys than this is keyed by ids, and columns for them would be mostly blank.
_MOST_FIELDS = 100


def record_columns(records: Sequence[Mapping[Any, Any]], path: str) -> dict[str, Cells]:
    """A column for each key."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    limits.COLUMNS.check(len(keys), path)
    limits.CELLS.check(len(keys) * len(records), path)
    columns: dict[str, Cells] = {}
    for name, key in zip(distinct_names(column(keys).tolist()), keys, strict=True):
        columns |= value_columns(name, [record.get(key) for record in records])
    return columns


def value_columns(name: str, values: Sequence[Any]) -> dict[str, Cells]:
    """The values as a column and, if they are objects, a column `name.key` for each key."""
    columns = {name: column(values)}
    keys = dict.fromkeys(key for value in values if isinstance(value, dict) for key in value)
    if len(keys) <= _MOST_FIELDS:
        for key, spelt in zip(keys, column(keys), strict=True):
            inner = [value.get(key) if isinstance(value, dict) else None for value in values]
            columns |= value_columns(f"{name}.{spelt}", inner)
    return columns


def expand(table: Table, records: Sequence[Sequence[Mapping[str, Any]]], *without: str) -> Table:
    """Repeat each row for each of its records, and add their keys as columns."""
    rows = np.repeat(np.arange(len(table)), [len(some) for some in records])
    columns = record_columns([record for some in records for record in some], table.title)
    return table.having({}, without).take(rows).having(columns)


def objects_in(cells: Cells) -> list[list[dict[str, Any]]]:
    """The objects that each cell lists."""
    return [objects(nested(cell)) for cell in cells]
