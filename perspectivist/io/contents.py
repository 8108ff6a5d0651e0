"""Telling when a folder's files have changed, and downloading them only then."""

from __future__ import annotations

from functools import cache
from hashlib import blake2b, file_digest
from pathlib import Path

from perspectivist.io.paths import Location, is_remote, local_copy, locate, require_reachable


def folder_digest(folder: str | Location) -> str:
    """A hash of the files directly in a folder, except hidden ones. Empty if there are none.

    Local files count by their content, and a bucket's by their ETag, which needs no download.
    """
    if is_remote(place := locate(folder)):
        marks = {Path(name).name: tag for name, tag in _etags(place, depth=1)}
    else:
        files = [each for each in place.glob("[!.]*") if each.is_file()]
        marks = {it.name: _checksum(it, it.stat().st_size, it.stat().st_ctime_ns) for it in files}
    shown = sorted(each for each in marks.items() if not each[0].startswith("."))
    return blake2b(repr(shown).encode(), digest_size=8).hexdigest() if shown else ""


def on_disk(place: str | Location) -> Path:
    """Like `local_copy`, but a process downloads a file or folder again only if it changed."""
    if is_remote(source := locate(place)):
        return _download(str(source), _etags(source))
    return Path(str(place)).expanduser()


def _etags(place: Location, depth: int | None = None) -> tuple[tuple[str, str], ...]:
    require_reachable(place)
    found = place.fs.find(place.path, maxdepth=depth, detail=True) if is_remote(place) else {}
    return tuple((name, about["ETag"]) for name, about in found.items() if "ETag" in about)


@cache
def _checksum(file: Path, _size: int, _changed: int) -> str:
    with file.open("rb") as content:
        return file_digest(content, "sha256").hexdigest()


@cache
def _download(address: str, _etags: tuple[tuple[str, str], ...]) -> Path:
    return local_copy(address)
