"""Taking named files out of zip and tar archives.

A member's own path is never used as a place to write, and only plain files are read, so an
archive cannot reach outside the folder or plant a link.
"""

import errno
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from typing import IO, cast

from perspectivist.errors import InputError, listing, quote
from perspectivist.io.files import replacing

MOST_UNPACKED_BYTES = 2 << 30
MOST_MEMBERS = 10_000
MOST_PADDING_BYTES = 16 << 20

# RuntimeError is how zipfile reports a password or an unknown compression.
_BROKEN = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, RuntimeError, UnicodeDecodeError),
)


class ArchiveError(InputError):
    """An archive is damaged, too large, or lacks a file."""

    def __init__(self, archive: Path, problem: str) -> None:
        super().__init__(f"{archive} {problem}. Replace it with the archive as it was published.")
        self.problem = problem


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    is_plain_file: bool
    open: Callable[[], IO[bytes]]


def unpack(archive: Path, targets: Mapping[str, Path]) -> None:
    """Write members, known by their last name, to their targets: all of them, or none."""
    with ExitStack() as stack:
        drafts = {name: stack.enter_context(replacing(path)) for name, path in targets.items()}
        with ExitStack() as files:
            _copy(archive, {name: files.enter_context(d.open("wb")) for name, d in drafts.items()})


def read_member(archive: Path, name: str) -> bytes:
    """The content of the member with this last name."""
    _copy(archive, {name: (content := BytesIO())})
    return content.getvalue()


def _copy(archive: Path, sinks: Mapping[str, IO[bytes]]) -> None:
    try:
        with _members(archive) as members:
            for name, member in _wanted(archive, members, sinks):
                with member.open() as source:
                    copyfileobj(source, sinks[name])
    except _BROKEN as error:
        # The system's own errors, such as a full disk, are not the archive's fault.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise ArchiveError(archive, "is damaged, or is not a zip or tar archive") from None


@contextmanager
def _members(archive: Path) -> Iterator[Iterator[_Member]]:
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            yield (
                _Member(it.filename, it.file_size, _is_plain(it), partial(zipped.open, it))
                for it in zipped.infolist()
            )
    else:
        with tarfile.open(archive) as tar:
            extract = cast("Callable[[tarfile.TarInfo], IO[bytes]]", tar.extractfile)
            yield (_Member(it.name, it.size, it.isfile(), partial(extract, it)) for it in tar)
            # gzip verifies its checksum only at the very end.
            if len(tar.fileobj.read(MOST_PADDING_BYTES + 1)) > MOST_PADDING_BYTES:
                raise tarfile.ReadError


def _is_plain(member: zipfile.ZipInfo) -> bool:
    return not member.is_dir() and not stat.S_ISLNK(member.external_attr >> 16)


def _wanted(
    archive: Path, members: Iterator[_Member], names: Collection[str]
) -> Iterator[tuple[str, _Member]]:
    # Neither library reads past a member's declared size, so these sums bound what is written.
    missing, total = set(names), 0
    for count, member in enumerate(members, start=1):
        total += member.size
        if total > MOST_UNPACKED_BYTES or count > MOST_MEMBERS:
            limits = f"{MOST_UNPACKED_BYTES:,} bytes or {MOST_MEMBERS:,} files"
            raise ArchiveError(archive, f"unpacks to more than {limits}")
        name = PurePosixPath(member.name).name
        if name in names and member.is_plain_file:
            if name not in missing:
                raise ArchiveError(archive, f"holds more than one {quote(name)}")
            missing.remove(name)
            yield name, member
    if missing:
        raise ArchiveError(archive, f"does not hold {listing(sorted(missing))}")
