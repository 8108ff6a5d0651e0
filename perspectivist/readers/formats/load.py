"""From a source to its tables. A file's format is told by its content."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import pyarrow as pa

from perspectivist.errors import InputError, quote
from perspectivist.io.paths import is_address, local_copy, locate
from perspectivist.readers.formats.archives import ZIP, File, Unpacker
from perspectivist.readers.formats.delimited import as_utf8, read_delimited
from perspectivist.readers.formats.grid import empty
from perspectivist.readers.formats.json_files import ASIDES, read_json
from perspectivist.readers.formats.records import is_frame, read_frame, read_parquet, record_columns
from perspectivist.readers.formats.workbook import read_workbook
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.table import Table, stack, stem

IN_MEMORY = "ratings"
_SNIFFED_BYTES = 1_000
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(ASIDES.encode() + rb'(\{\s*("|\}|$)|\[\s*([\[\]{"\d]|$))')
_MARKUP = re.compile(rb"\s*<(\?xml|!doctype|html)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Loaded:
    """A source's name, tables and paths, its Parquet files' metadata, and its content's hash."""

    name: str
    tables: list[Table]
    metadata: dict[bytes, bytes]
    digest: str
    paths: list[Path]


def load(source: Any, options: ReadOptions, ledger: Ledger) -> Loaded:
    """Read a path, a table in memory, or several of either."""
    parts, metadata = _parts(source), dict[bytes, bytes]()
    unpacker = Unpacker(ledger, options.files.values())
    tables, hashes = list[Table](), []
    with ThreadPoolExecutor(1) as thread:
        for name, part in parts:
            if isinstance(part, Path):
                for file in unpacker.files(part):
                    hashes.append(thread.submit(sha256, file.data))
                    tables += _tables(file, options, ledger, metadata)
                continue
            if isinstance(part, list):
                tables.append(Table.of(name, record_columns(part, name), range(1, len(part) + 1)))
            else:
                tables.append(read_frame(part, name))
            hashes.append(thread.submit(_hash_of, tables[-1]))
    digest = sha256(b"".join(sorted(each.result().digest() for each in hashes))).hexdigest()
    filled = [table for table in tables if len(table) and table.names]
    if not filled:
        first = parts[0][1]
        raise empty(first.name if isinstance(first, Path) else IN_MEMORY)
    if len(filled) < len(tables):
        ledger.note(f"Empty files were passed over: {len(tables) - len(filled)}.")
    given = source if isinstance(source, list | tuple) else [source]
    paths = [Path(each) for each in given if isinstance(each, str | os.PathLike)]
    return Loaded(_name([part for _, part in parts]), filled, metadata, digest, paths)


def joined(sources: Sequence[Loaded]) -> Loaded:
    """The parts of a split as one source, named by what the names of its files share."""
    first, *others = sources
    if not others:
        return first
    shared = os.path.commonprefix([f"{each.name}_" for each in sources])  # noqa: RUF071
    return Loaded(
        re.sub(r"[ _.-]*[^ _.-]*$", "", shared) or first.name,
        [table for each in sources for table in each.tables],
        first.metadata,
        sha256("".join(each.digest for each in sources).encode()).hexdigest(),
        [path for each in sources for path in each.paths],
    )


def _hash_of(table: Table) -> Any:
    hashed = sha256()
    for cells in table.columns.values():
        # Joining the chunks leaves buffers that hold these cells and nothing else.
        for buffer in pa.concat_arrays(cells.chunks or [pa.array([""])]).buffers()[1:]:
            hashed.update(buffer)
    return hashed


def load_table(source: Any, encoding: str | None = None, ledger: Ledger | None = None) -> Table:
    """Read any file or frame as one table of strings, without looking for ratings in it."""
    # Its notes belong on the receipt, but its rows are no ratings.
    own = replace(ledger or Ledger(), dropped=Counter())
    return stack(load(source, ReadOptions(encoding=encoding, format="long"), own).tables)


def _parts(source: Any) -> list[tuple[str, Any]]:
    is_list = isinstance(source, list | tuple) and len(source) > 0
    if is_list and all(isinstance(each, dict) for each in source):
        return [(IN_MEMORY, list(source))]
    if isinstance(source, Mapping) and source and all(map(is_frame, source.values())):
        return [(str(split), frame) for split, frame in source.items()]
    # A file that is named twice is read once.
    given = {id(e) if is_frame(e) else str(e): e for e in (source if is_list else [source])}
    parts = map(_part, given.values())
    unique = {each.resolve() if isinstance(each, Path) else id(each): each for each in parts}
    return [(IN_MEMORY, each) for each in unique.values()]


def _part(source: Any) -> Any:
    if isinstance(source, str | os.PathLike):
        path = local_copy(source)
        if not path.exists() and is_address(source):
            raise InputError(f"There is no object or folder {locate(source)}. Check its name.")
        return path
    if is_frame(source):
        return source
    raise InputError(
        f"Ratings cannot be read from {quote(source)}, a {type(source).__name__}. Give a path, a "
        "list of paths, a DataFrame, an Arrow table or a Hugging Face dataset."
    )


def _name(parts: list[Any]) -> str:
    paths = [part.absolute() for part in parts if isinstance(part, Path)]
    stems = sorted(path.resolve().name if path.is_dir() else stem(path.name) for path in paths)
    prefix = os.path.commonprefix(stems)  # noqa: RUF071 (these are names, not paths)
    shared = prefix.rstrip(" _-.") if len(stems) > 1 else prefix
    name = shared if len(stems) < 2 or len(shared) > 2 else paths[0].resolve().parent.name
    return name.encode(errors="replace").decode() or IN_MEMORY


def _tables(
    file: File, options: ReadOptions, ledger: Ledger, metadata: dict[bytes, bytes]
) -> Iterator[Table]:
    if file.data.startswith(b"PAR1"):
        table, about = read_parquet(file)
        metadata |= about
        yield read_frame(table, file.path)
    elif file.data.startswith((ZIP, _OLD_EXCEL)):
        yield from read_workbook(file, options.sheet, ledger)
    else:
        yield _text_table(as_utf8(file, options.encoding, ledger), file.path, options, ledger)


def _text_table(data: bytes, path: str, options: ReadOptions, ledger: Ledger) -> Table:
    if not data or data.isspace():
        return Table.of(path, {}, [])
    if _MARKUP.match(data):
        raise InputError(
            f"{quote(path)} is a web page or XML, not a table. Export the ratings as CSV or JSON."
        )
    if _is_json(data, path.lower()[-9:]):
        return read_json(data, path, options, ledger)
    return read_delimited(data, path, ledger)


def _is_json(data: bytes, ending: str) -> bool:
    """Whether text starts like JSON. The file's ending only decides what a first line may be."""
    if ".json" in ending and re.search(rb"(?m)^\s*[\[{]", data[:_SNIFFED_BYTES]):
        return True
    return bool(_JSON.match(data)) and not (data.startswith(b"#") and ending.endswith("sv"))
