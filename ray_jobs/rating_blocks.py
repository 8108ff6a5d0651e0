"""Datasets as Ray Data blocks, which stay in the workers' object stores.

A block has a row for each rating, in which texts and annotators are numbers. One more row for
each dataset holds their names, and one for each source holds the little that the driver needs.
"""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import ray

from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.study.sources import Contents

BYTES_OF_A_BLOCK = 8 * 2**20

_KEYS = ("texts", "annotators", "wording")
_SCHEMA = pa.schema(
    dict.fromkeys(("source", "dataset", *_KEYS, "parts"), pa.int32())
    | {"values": pa.float64(), "pickled": pa.large_binary()}
)
_OF_SOURCE = -1
_NO_ROWS = np.zeros(0, np.intp)


def blocks_of(source: int, outcome: Contents | Exception | None) -> Iterator[pa.Table]:
    """The rows of what reading a source gave. Ray Data cuts them into blocks."""
    if isinstance(outcome, Contents):
        for number, dataset in enumerate(outcome.datasets):
            yield from _rows_of(source, number, dataset.fetch())
        unfetched = [replace(each, fetch=partial(_joined, source, 0)) for each in outcome.datasets]
        outcome = replace(outcome, datasets=unfetched)
    yield _table(source, _OF_SOURCE, pickled=[pickle.dumps(outcome)])


def index_of(block: Any) -> tuple[set[tuple[int, int]], dict[int, Any]]:
    """The datasets that a block has rows of, and the outcomes of the sources that end in it."""
    table = ray.get(block)
    held = table.group_by(["source", "dataset"], use_threads=False).aggregate([]).to_pylist()
    ends = table.filter(pc.equal(table["dataset"], _OF_SOURCE)).to_pylist()
    outcomes = {row["source"]: pickle.loads(row["pickled"]) for row in ends}
    return {(row["source"], row["dataset"]) for row in held}, outcomes


def outcomes_of(blocks: Sequence[Any], indexes: Sequence[Any]) -> dict[int, Any]:
    """Each source's outcome, with datasets that fetch their ratings from their blocks."""

    def fetching(*key: int) -> Any:
        own = [block for block, (held, _) in zip(blocks, indexes, strict=True) if key in held]
        return partial(_joined, *key, *own)

    outcomes = {source: each for _, ends in indexes for source, each in ends.items()}
    for source, found in outcomes.items():
        if isinstance(found, Contents):
            datasets = [replace(d, fetch=fetching(source, n)) for n, d in enumerate(found.datasets)]
            outcomes[source] = replace(found, datasets=datasets)
    return outcomes


def _rows_of(source: int, dataset: int, ratings: Ratings) -> Iterator[pa.Table]:
    keys = {name: each for name in _KEYS if (each := getattr(ratings, name))}
    columns = {name: each.codes for name, each in keys.items()} | {"values": ratings.values}
    columns |= {} if ratings.parts is None else {"parts": ratings.parts}
    rest = _with_columns(ratings, dict.fromkeys(columns, _NO_ROWS))
    yield _table(source, dataset, pickled=[pickle.dumps(rest)])
    yield _table(source, dataset, **columns)


def _joined(source: int, dataset: int, *blocks: Any) -> Ratings:
    """Put a dataset together again: cleaning and splitting draw from all its rows at once."""
    own = (pc.field("source") == source) & (pc.field("dataset") == dataset)
    table = pa.concat_tables(each.filter(own) for each in ray.get([*blocks]))
    ratings, rows = pickle.loads(table["pickled"][0].as_buffer()), table.slice(1)
    names = [name for name in (*_KEYS, "parts") if not rows[name].null_count]
    codes = {name: rows[name].to_numpy().astype(np.intp) for name in names}
    return _with_columns(ratings, codes | {"values": rows["values"].to_numpy().copy()})


def _with_columns(ratings: Ratings, columns: dict[str, Any]) -> Ratings:
    keys = {n: Keys(getattr(ratings, n).names, columns[n]) for n in _KEYS if n in columns}
    changes: dict[str, Any] = columns | keys
    return replace(ratings, **changes)


def _table(source: int, dataset: int, **columns: Any) -> pa.Table:
    rows = len(next(iter(columns.values())))
    columns |= {"source": np.full(rows, source), "dataset": np.full(rows, dataset)}
    return pa.table([columns.get(c.name, pa.nulls(rows, c.type)) for c in _SCHEMA], schema=_SCHEMA)
