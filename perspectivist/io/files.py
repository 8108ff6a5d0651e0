"""Writing files so that a reader sees the old content or the new, never a part."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from perspectivist.io.paths import Location, is_remote

UNFINISHED = ".*.unfinished"

_LEFT_BY_FILE_MANAGERS = {".DS_Store", "Thumbs.db", ".gitkeep"}


def contents(folder: Location) -> list[str]:
    """The sorted names in a folder, but for those that file managers leave."""
    return sorted({each.name for each in folder.iterdir()} - _LEFT_BY_FILE_MANAGERS)


@contextmanager
def replacing(path: Location) -> Iterator[Path]:
    """Yield a place to write, which replaces `path` once the block has ended without an error."""
    if is_remote(path):
        with TemporaryDirectory() as scratch:
            yield (draft := Path(scratch, "draft"))
            # An object appears whole, or not at all.
            path.fs.put_file(str(draft), path.path)
        return
    path = Path(str(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    # Readers of a Parquet dataset pass over names that start with a dot.
    draft = path.with_name(UNFINISHED.replace("*", uuid4().hex))
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Location, text: str) -> None:
    """Write UTF-8 text atomically."""
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_bytes(path: Location, content: bytes) -> None:
    """Write a file atomically."""
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_parquet(path: Location, table: pa.Table, metadata: dict[str, str] | None = None) -> None:
    """Write a table atomically. Dictionary columns read back as plain strings."""
    with (
        replacing(path) as draft,
        pq.ParquetWriter(draft, table.schema, compression="zstd", store_schema=False) as writer,
    ):
        writer.write_table(table)
        if metadata:
            writer.add_key_value_metadata(metadata)


def write_frame(path: Location, frame: pd.DataFrame) -> None:
    """Write a DataFrame's columns as Parquet, atomically."""
    write_parquet(path, pa.Table.from_pandas(frame, preserve_index=False))


def read_frame(path: Location) -> pd.DataFrame:
    """Read a Parquet file, or a folder of them."""
    if is_remote(path):
        return pd.read_parquet(path.path, filesystem=path.fs)
    return pd.read_parquet(str(path))
