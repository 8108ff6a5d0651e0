"""From paths to the files that they stand for: folders are walked and archives unpacked."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from perspectivist.errors import InputError, quote
from perspectivist.io.authorship import results_among
from perspectivist.io.paths import locate
from perspectivist.readers import limits
from perspectivist.readers.ledger import Ledger

ZIP = b"PK\x03\x04"
_STREAMS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}
_DATA = {".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".ods"}
_PACKED = {".zip", ".gz", ".bz2", ".xz"}
_WORKBOOK = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_HIDDEN = re.compile(r"(^|/)(\.|~\$|__MACOSX)")
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, RuntimeError, ValueError, OverflowError),
)


@dataclass(frozen=True)
class File:
    """A file's content, and its path for messages. A path may lead through an archive."""

    path: str
    data: bytes


class Unpacker:
    """Yields a source's files within the limits, except those that are `apart` in a folder."""

    def __init__(self, ledger: Ledger, apart: Iterable[Path] = ()) -> None:
        self._log = ledger
        # A local copy of an object has a path that ends in its bucket and its key.
        self._apart = tuple(str(locate(path)).removeprefix("s3:/") for path in apart)
        self._unpacked = 0

    def files(self, path: Path) -> Iterator[File]:
        """The data files at a path."""
        if not path.exists():
            raise InputError(f"There is no file or folder {str(path)!r}. Check the path.")
        if not path.is_dir():
            yield from self._unpack(_load(path, path.name), 0)
            return
        inside = {str(each.relative_to(path)): each for each in path.rglob("*") if each.is_file()}
        others = [
            name for name, each in inside.items() if not str(each.resolve()).endswith(self._apart)
        ]
        results = results_among([inside[name] for name in others], path)
        if results:
            others = [name for name in others if inside[name] not in results]
            self._log.note(
                "Results of perspectivist that lie in the folder were passed over. To read one, "
                "name it."
            )
        folder = path.resolve().name
        for name in self._data_among(others, folder):
            yield from self._unpack(_load(inside[name], f"{folder}/{name}"), 0)

    def _data_among(self, names: list[str], container: str) -> list[str]:
        limits.FILES.check(len(names), container)
        paths = {name: PurePosixPath(name) for name in sorted(names)}
        shown = [name for name, path in paths.items() if not _HIDDEN.search(path.as_posix())]
        data = [name for name in shown if paths[name].suffix.lower() in _DATA | _PACKED]
        # Label Studio's storage names a file by its number alone.
        data += [name for name in shown if paths[name].name.isdigit()]
        data = data or [name for name in shown if paths[name].suffix.lower() == ".txt"]
        if not data:
            raise InputError(
                f"{quote(container)} holds no CSV, TSV, JSON, JSONL, Parquet or XLSX file. "
                "Name the file that holds the ratings."
            )
        if len(data) < len(shown):
            self._log.note(f"Files that are no tables were passed over: {len(shown) - len(data)}.")
        return data

    def _unpack(self, file: File, depth: int) -> Iterator[File]:
        try:
            members = self._members(file)
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{quote(file.path)} cannot be unpacked: {quote(error)}. If it has a password, "
                "unpack it yourself; otherwise download it again."
            ) from None
        if not members:
            yield file
        for member in members:
            limits.ARCHIVE_DEPTH.check(depth + 1, file.path)
            yield from self._unpack(member, depth + 1)

    def _members(self, file: File) -> list[File]:
        """The data files in an archive or a compressed file; none for any other file."""
        for magic, opener in _STREAMS.items():
            if file.data.startswith(magic):
                return [File(file.path, self._read(opener(io.BytesIO(file.data)), file))]
        if not file.data.startswith(ZIP):
            return []
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            sizes = {
                each.filename: each.file_size for each in archive.filelist if not each.is_dir()
            }
            is_workbook = bool(_WORKBOOK & sizes.keys())
            names = [] if is_workbook else self._data_among(list(sizes), file.path)
            self._check(sum(sizes[name] for name in names or sizes), file)
            return [File(f"{file.path}/{n}", self._read(archive.open(n), file)) for n in names]

    def _read(self, stream: IO[bytes], packed: File) -> bytes:
        most = max(limits.RATIO_APPLIES_FROM, (limits.PACKING_RATIO.most + 1) * len(packed.data))
        with stream:
            data = stream.read(min(most, limits.UNPACKED_BYTES.most) + 1)
        self._check(len(data), packed)
        self._unpacked += len(data)
        return data

    def _check(self, size: int, packed: File) -> None:
        limits.UNPACKED_BYTES.check(self._unpacked + size, packed.path)
        if self._unpacked + size > limits.RATIO_APPLIES_FROM:
            limits.PACKING_RATIO.check(size // len(packed.data), packed.path)


def _load(path: Path, name: str) -> File:
    try:
        limits.FILE_BYTES.check(path.stat().st_size, name)
        # A file's name need not be valid Unicode.
        return File(name.encode(errors="replace").decode(), path.read_bytes())
    except OSError as error:
        raise InputError(f"{str(path)!r} cannot be opened: {error.strerror}.") from None
