"""Finding which of a corpus's files a data folder or the cache holds."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from perspectivist.catalog.declarations import Corpus, File
from perspectivist.catalog.raw_files import GZIP, read_bytes
from perspectivist.errors import InputError
from perspectivist.io.paths import (
    Location,
    cache_root,
    is_address,
    local_copy,
    locate,
    require_reachable,
)


class UnavailableError(InputError):
    """A dataset's files are absent, and the user must fetch or supply them."""


def cache_dir() -> Path:
    """The folder that downloads go to."""
    return cache_root() / "datasets"


def reachable(folder: Path) -> Location:
    """A local folder as the user wrote it, or a place in a bucket that answers."""
    place = locate(folder) if is_address(folder) else folder.expanduser()
    require_reachable(place)
    return place


def data_root(data_dir: Path | None) -> Location:
    """The folder to read from: `data_dir`, which must exist, or else the cache."""
    if data_dir is None:
        return cache_dir()
    root = reachable(data_dir)
    if not root.is_dir():
        raise InputError(
            f"The data folder {root} does not exist or is not a folder. Give the folder that "
            "holds one subfolder for each dataset."
        )
    return root


@dataclass(frozen=True)
class Copy:
    """The files of a corpus that one folder holds.

    Attributes:
        corpus: The declaration of the files.
        folder: The corpus's own folder, on a disk or in a bucket.
        paths: The path of each declared file that is there.
    """

    corpus: Corpus
    folder: Location
    paths: dict[File, Location]

    @property
    def missing(self) -> list[File]:
        """The declared files that are absent."""
        return [file for file in dict.fromkeys(self.corpus.files) if file not in self.paths]

    @property
    def usable(self) -> bool:
        """Whether a file of ratings is there, and the file of texts if the corpus has one."""
        has_ratings = any(part in self.paths for part in self.corpus.parts)
        return has_ratings and self.corpus.texts not in self.missing

    @property
    def partial(self) -> str | None:
        """Why this is not the whole dataset, if it is not."""
        reasons = [self.corpus.partial, self.missing and f"lacks {self._missing_names()}"]
        return "; ".join(reason for reason in reasons if reason) or None

    @cached_property
    def local_paths(self) -> dict[File, Path]:
        """The files that are there, on a disk. This downloads those of a bucket."""
        return {file: local_copy(path) for file, path in self.paths.items()}

    @cached_property
    def checksums(self) -> dict[File, str]:
        """The SHA-256 of each file that is there, once any gzip is undone."""
        return {
            file: sha256(read_bytes(path)).hexdigest() for file, path in self.local_paths.items()
        }

    def alterations(self) -> list[str]:
        """A sentence for each file that does not match its declared checksum."""
        return [
            f"{file.name} differs from the copy whose checksum is known: it may be another "
            "release, or have been edited or cut short."
            for file, found in self.checksums.items()
            if file.sha256 not in (None, found)
        ]

    def unavailable(self) -> UnavailableError:
        """The error that says what is absent, and how to obtain it."""
        remedy = (
            f"{self.corpus.by_hand}, and put the files in that folder."
            if self.corpus.by_hand
            else f"Run `perspectivist datasets fetch {self.corpus.family} --to "
            f"{shlex.quote(str(self.folder.parent))}`."
        )
        return UnavailableError(f"{self.folder} lacks {self._missing_names()}. {remedy}")

    def _missing_names(self) -> str:
        return ", ".join(file.name for file in self.missing)


def own_copy(corpus: Corpus, root: Location) -> Copy:
    """The files that lie in a corpus's own folder, under their own names."""
    return _copy(corpus, root, _find)


def find_copy(corpus: Corpus, root: Location) -> Copy:
    """Look for a corpus's files under a data folder or the cache. Nothing is downloaded.

    A shared task whose own folder holds none of its ratings is looked for as by `gather_copy`.
    """
    copy = own_copy(corpus, root)
    return copy if copy.usable else gather_copy(corpus, root)


def gather_copy(corpus: Corpus, root: Location) -> Copy:
    """As `own_copy`, but a shared task's files may also be gzipped, or lie in `FOLDER-*`.

    A task is released in phases, so its files often come in several folders.
    """
    return _copy(corpus, root, _find_in_any_release if corpus.is_shared_task else _find)


def _copy(corpus: Corpus, root: Location, find: Callable[[Location, str], Location | None]) -> Copy:
    folder = root / corpus.folder
    places = {file: find(folder, file.name) for file in (*corpus.files, corpus.people) if file}
    return Copy(corpus, folder, {file: path for file, path in places.items() if path})


def _find_in_any_release(folder: Location, name: str) -> Location | None:
    def within(place: Location) -> Location | None:
        return _find(place, name) or _find(place, name + GZIP)

    if own := within(folder):
        return own
    releases = (place for place in folder.parent.glob(f"{folder.name}-*") if place.is_dir())
    paths = sorted(filter(None, map(within, releases)), key=str)
    if len(paths) > 1:
        raise InputError(
            f"There are several copies of {name}: {', '.join(map(str, paths))}. Move the one to "
            f"read into {folder}."
        )
    return paths[0] if paths else None


def _find(folder: Location, name: str) -> Location | None:
    if (folder / name).is_file():
        return folder / name
    # An archive that was unpacked by hand usually adds a folder of its own.
    nested = sorted(path for path in folder.glob(f"*/{name}") if path.is_file())
    if len(nested) > 1:
        raise InputError(
            f"{folder} holds {name} in several subfolders. Move the one to read into {folder}."
        )
    return nested[0] if nested else None
