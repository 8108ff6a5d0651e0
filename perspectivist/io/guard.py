"""Recognising the folders that we write, and refusing to write into anyone else's."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Any

from perspectivist.errors import InputError, listing, quote
from perspectivist.io.authorship import CHECKSUMS
from perspectivist.io.paths import Location, require_reachable

_LEFT_BY_FILE_MANAGERS = {".DS_Store", "Thumbs.db", ".gitkeep"}


@dataclass(frozen=True)
class FolderFormat:
    """A kind of folder, which a JSON file in it declares.

    Attributes:
        name: The `format` in that file.
        version: The latest `format_version`, which this release writes.
        file: The name of that file.
    """

    name: str
    version: int
    file: str

    def header(self, folder: Location) -> dict[str, Any] | None:
        """Read the folder's JSON file. None if it is absent, unreadable or of another format.

        Raises:
            InputError: If a later release wrote the folder.
        """
        try:
            header = json.loads((folder / self.file).read_bytes())
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
            return None
        if not isinstance(header, dict) or header.get("format") != self.name:
            return None
        if header.get("format_version") not in range(1, self.version + 1):
            raise InputError(
                f"{folder} has format version {quote(header.get('format_version'))}, and this "
                f"release reads up to {self.version}. Upgrade perspectivist."
            )
        return header


def require_free(folder: Location, noun: str, is_ours: Callable[[set[str]], object]) -> None:
    """Refuse a place to write to unless it is new, empty, or ours.

    Args:
        folder: The place.
        noun: What ours would be, for the message.
        is_ours: Decides, given the names in a folder that is not empty.
    """
    require_reachable(folder)
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(
            f"{folder} is a file, and a {noun} is a folder. Give a new or empty folder."
        )
    names = {each.name for each in folder.iterdir()} - _LEFT_BY_FILE_MANAGERS
    names = {name for name in names if not fnmatch(name, CHECKSUMS)}
    if names and not is_ours(names):
        raise InputError(
            f"{folder} is not a {noun}: it holds {listing(sorted(names))}. Nothing was changed. "
            "Give a new or empty folder."
        )
