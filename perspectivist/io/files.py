"""Atomic writes to a disk or a bucket, and Parquet tables in and out."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from perspectivist.io.paths import Location, is_remote, locate

UNFINISHED = ".*.unfinished"

_fences: dict[Location, Callable[[], None]] = {}


@contextmanager
def fenced(folder: Location, check: Callable[[], None]) -> Iterator[None]:
    """Call `check`, which may raise, before each of this process's writes into a folder."""
    _fences[folder] = check
    try:
        yield
    finally:
        del _fences[folder]


def require_allowed(path: Location) -> None:
    """Raise if this process may no longer write to a place."""
    for folder, check in [*_fences.items()]:
        if f"{path}/".startswith(f"{str(folder).rstrip('/')}/"):
            check()


@contextmanager
def replacing(place: Location) -> Iterator[Path]:
    """Yield a local path for a file or a folder, which replaces `place` if the block succeeds.

    Files that an earlier folder has and the new one lacks, such as `.gitkeep`, are kept.
    """
    path = locate(place)
    if is_remote(path):
        with TemporaryDirectory() as scratch:
            draft = Path(scratch, "draft")
            yield draft
            require_allowed(path)
            # An object appears whole, or not at all.
            for file in sorted(draft.iterdir()) if draft.is_dir() else [draft]:
                path.fs.put_file(str(file), path.path + str(file).removeprefix(str(draft)))
        return
    path = Path(str(path))
    require_allowed(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Readers of a Parquet dataset pass over names that start with a dot.
    draft, earlier = (path.with_name(UNFINISHED.replace("*", uuid4().hex)) for _ in range(2))
    try:
        yield draft
        if draft.is_file():
            with draft.open("rb") as written:
                os.fsync(written.fileno())
        elif path.exists():
            for file in path.iterdir():
                if file.is_file() and not (draft / file.name).exists():
                    shutil.copy2(file, draft)
            path.rename(earlier)
        draft.replace(path)
    finally:
        if earlier.exists() and not path.exists():
            earlier.rename(path)
        for leftover in (draft, earlier):
            shutil.rmtree(leftover, ignore_errors=True)
            leftover.unlink(missing_ok=True)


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


def read_frames(files: Sequence[Location]) -> pd.DataFrame:
    """Read Parquet files of one folder as one table."""
    if not files:
        return pd.DataFrame()
    filesystem = files[0].fs if is_remote(files[0]) else None
    paths = [file.path if is_remote(file) else str(file) for file in files]
    frame: pd.DataFrame = pq.read_table(paths, filesystem=filesystem, partitioning=None).to_pandas()
    return frame
