"""Opening a path or a URI, on a disk or in an S3 bucket. The S3 client loads on first use."""

from __future__ import annotations

import atexit
import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import blake2b, file_digest
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, TypeAlias, TypeGuard

from platformdirs import user_cache_path

from perspectivist.errors import InputError, PerspectivistError, quote

if TYPE_CHECKING:
    from upath import UPath

Location: TypeAlias = "Path | UPath"

CACHE_VARIABLE = "PERSPECTIVIST_CACHE"

# A `Path` turns the two slashes into one.
_ADDRESS = re.compile(r"([a-z][a-z0-9+]+):/+(.*)", re.DOTALL)
_S3_REMEDY = (
    "Check the bucket's name, your AWS credentials, and AWS_ENDPOINT_URL if it is not on AWS."
)


def cache_root() -> Path:
    """The folder for what can be fetched or made again."""
    cache = os.environ.get(CACHE_VARIABLE) or user_cache_path("perspectivist", appauthor=False)
    return Path(cache).expanduser()


def is_address(place: object) -> bool:
    """Whether a user's path names a place on a server."""
    return bool(_ADDRESS.fullmatch(str(place)))


def beside(folder: Path, place: str | Path) -> Path:
    """Resolve a path that is written in a file, against that file's folder."""
    return Path(place) if is_address(place) else folder / Path(place).expanduser()


def locate(place: str | os.PathLike[str] | Location) -> Location:
    """Turn a user's path or URI into an absolute path, or a place in a bucket."""
    if not (address := _ADDRESS.fullmatch(str(place))):
        return Path(str(place)).expanduser().resolve()
    if address[1] != "s3":
        raise InputError(f"{quote(place)} cannot be used. Give a path, or s3://BUCKET/FOLDER.")
    from upath import UPath

    # Other machines write there too, so no listing may be remembered.
    return UPath(f"s3://{address[2].rstrip('/')}", use_listings_cache=False)


def is_remote(place: Location) -> TypeGuard[UPath]:
    """Whether a located place is in a bucket."""
    return not isinstance(place, Path)


def require_reachable(place: Location) -> None:
    """Refuse a bucket that cannot be listed. Its files would otherwise just seem absent."""
    if is_remote(place):
        bucket, _, prefix = place.path.partition("/")
        try:
            place.fs.call_s3("list_objects_v2", Bucket=bucket, Prefix=prefix, MaxKeys=1)
        except Exception as error:
            raise InputError(f"Cannot reach {place}: {_one_line(error)}. {_S3_REMEDY}") from None


def move(source: Location, target: Location) -> None:
    """Move a file within a disk or a bucket."""
    if is_remote(source) and is_remote(target):
        source.fs.cp_file(source.path, target.path)
        source.fs.rm_file(source.path)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        Path(str(source)).replace(str(target))


def download(source: UPath, target: Path) -> None:
    """Copy an object in a bucket, or every object under a prefix, to a local path."""
    names = [name for name in source.fs.find(source.path) if not name.endswith("/")]
    for name in names:
        if ".." in name.split("/"):
            raise InputError(f"The object {quote(name)} would lie outside its folder. Rename it.")
    if names:
        source.fs.get(names, [str(target) + name.removeprefix(source.path) for name in names])


def local_copy(place: str | os.PathLike[str] | Location) -> Path:
    """Return a local path, or download a bucket's file or folder until the process ends.

    It is downloaded again only if it has changed. The path that is returned does not exist if the
    bucket has nothing there.
    """
    if not is_address(place) or not is_remote(source := locate(place)):
        return Path(os.path.expanduser(str(place)))  # noqa: PTH111 (Path's raises on ~nobody)
    return _downloaded(source, _etags(source))


@contextmanager
def translate_storage_errors(place: Location) -> Iterator[None]:
    """Turn a full disk or a lost bucket into an error that says how to go on."""
    try:
        yield
    except Exception as error:
        if not is_storage_fault(error):
            raise
        raise storage_fault(place, error) from None


def is_storage_fault(error: BaseException) -> bool:
    """Whether an error is the storage's, and no other trial would fare better."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    causes = (error, error.__cause__)
    from_s3 = any(type(each).__module__.startswith(("botocore", "aiobotocore")) for each in causes)
    return from_s3 and not isinstance(error, FileNotFoundError)


def storage_fault(place: Location, cause: object) -> PerspectivistError:
    """The error for a place that cannot be written to."""
    remedy = _S3_REMEDY if is_remote(place) else "Free some space."
    return PerspectivistError(
        f"Cannot write to {place}: {_one_line(cause)}. {remedy} Then repeat the command: every "
        "finished trial is kept."
    )


def _one_line(error: object) -> str:
    return " ".join(str(error).split()).rstrip(".")


def folder_digest(folder: str | Location) -> str:
    """A hash of the files directly in a folder, except hidden ones. Empty if there are none.

    Local files count by their content, and a bucket's by their ETag, which needs no download.
    """
    place = locate(folder)
    if is_remote(place):
        marks = {Path(name).name: tag for name, tag in _etags(place, depth=1)}
    else:
        files = [each for each in place.glob("[!.]*") if each.is_file()]
        marks = {it.name: _checksum(it, it.stat().st_size, it.stat().st_ctime_ns) for it in files}
    shown = sorted(each for each in marks.items() if not each[0].startswith("."))
    return blake2b(repr(shown).encode(), digest_size=8).hexdigest() if shown else ""


def stamp(place: str | Location) -> object:
    """What two processes agree on if they see the same file or folder. None if there is none."""
    path = locate(place)
    if is_remote(path):
        return _etags(path) or None
    if not path.is_file() and not path.is_dir():
        return None
    return path.stat().st_size, path.stat().st_mtime_ns


def _etags(place: Location, depth: int | None = None) -> tuple[tuple[str, str], ...]:
    require_reachable(place)
    found = place.fs.find(place.path, maxdepth=depth, detail=True) if is_remote(place) else {}
    return tuple((name, about["ETag"]) for name, about in found.items() if "ETag" in about)


@cache
def _checksum(file: Path, _size: int, _changed: int) -> str:
    with file.open("rb") as content:
        return file_digest(content, "sha256").hexdigest()


@cache
def _downloaded(source: UPath, _etags: tuple[tuple[str, str], ...]) -> Path:
    scratch = mkdtemp(prefix="perspectivist-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    target = Path(scratch, source.path)
    download(source, target)
    return target
