"""From paths to the files that they stand for: folders are walked and archives unpacked."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from perspectivist.errors import InputError, quote
from perspectivist.readers import limits
from perspectivist.readers.log import Log

ZIP = b"PK\x03\x04"
_STREAMS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}
_DATA = {".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xls", ".ods"}
_PACKED = {".zip", ".gz", ".bz2", ".xz"}
_WORKBOOK = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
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
    """Yields the files of one source, within the limits. Nothing is written to disk."""

    def __init__(self, log: Log, apart: Iterable[Path] = ()) -> None:
        self._log = log
        self._seen = {path.resolve() for path in apart}
        self._unpacked = 0

    def files(self, path: Path) -> Iterator[File]:
        """The data files at a path."""
        if not path.exists():
            raise InputError(f"There is no file or folder {str(path)!r}. Check the path.")
        if not path.is_dir():
            yield from self._unpack(_load(path, path.name), 0)
            return
        inside = {str(each.relative_to(path)): each for each in path.rglob("*") if each.is_file()}
        others = [name for name, each in inside.items() if each.resolve() not in self._seen]
        folder = path.resolve().name
        for name in self._data_among(others, folder):
            yield from self._unpack(_load(inside[name], f"{folder}/{name}"), 0)

    def _data_among(self, names: list[str], container: str) -> list[str]:
        limits.FILES.check(len(names), container)
        paths = {name: PurePosixPath(name) for name in sorted(names)}
        shown = [name for name, path in paths.items() if not any(map(_is_hidden, path.parts))]
        data = [name for name in shown if paths[name].suffix.lower() in _DATA | _PACKED]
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
            inner = self._inside(file)
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{quote(file.path)} cannot be unpacked: {quote(error)}. If it has a password, "
                "unpack it yourself; otherwise download it again."
            ) from None
        if inner is None:
            yield file
            return
        limits.ARCHIVE_DEPTH.check(depth + 1, file.path)
        for member in inner:
            yield from self._unpack(member, depth + 1)

    def _inside(self, file: File) -> list[File] | None:
        for magic, opener in _STREAMS.items():
            if file.data.startswith(magic):
                with opener(io.BytesIO(file.data)) as stream:
                    return [File(file.path, self._drain(stream, file))]
        if not file.data.startswith(ZIP):
            return None
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            # A member is never unpacked past the size that it declares.
            sizes = {
                each.filename: each.file_size for each in archive.infolist() if not each.is_dir()
            }
            if _WORKBOOK & sizes.keys():
                self._spend(sum(sizes.values()), sum(sizes.values()), file)
                return None
            names = self._data_among(list(sizes), file.path)
            total = sum(sizes[name] for name in names)
            self._spend(total, total, file)
            return [File(f"{file.path}/{name}", _member(archive, name)) for name in names]

    def _drain(self, stream: Any, file: File) -> bytes:
        whole = io.BytesIO()
        while chunk := stream.read(1 << 22):
            self._spend(whole.write(chunk), whole.tell(), file)
        return whole.getvalue()

    def _spend(self, added: int, size: int, file: File) -> None:
        self._unpacked += added
        limits.UNPACKED_BYTES.check(self._unpacked, file.path)
        if max(size, self._unpacked) > limits.RATIO_APPLIES_FROM:
            limits.PACKING_RATIO.check(size // len(file.data), file.path)


def _load(path: Path, name: str) -> File:
    try:
        limits.FILE_BYTES.check(path.stat().st_size, name)
        # A file's name need not be valid Unicode.
        return File(name.encode(errors="replace").decode(), path.read_bytes())
    except OSError as error:
        raise InputError(f"{str(path)!r} cannot be opened: {error.strerror}.") from None


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def _is_hidden(part: str) -> bool:
    return part.startswith((".", "~$", "__MACOSX"))
