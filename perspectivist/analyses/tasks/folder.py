"""The folder that `tasks` writes: where each task lies, and which files may be replaced."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from perspectivist.io.authorship import CHECKSUMS, Checksums
from perspectivist.io.files import replacing
from perspectivist.io.guard import require_free
from perspectivist.io.overwriting import Guard
from perspectivist.io.paths import Location

KNOWN, ASKED, DESCRIPTION = FILES = ("known.jsonl", "asked.jsonl", "task.json")

_LONGEST_NAME = 60
_OURS = re.compile(rf"\w[\w-]*/seed-\d+/(fold|known)-\d+/({'|'.join(map(re.escape, FILES))})")


def folder_names(datasets: Iterable[str]) -> dict[str, str]:
    """A name for each dataset that any file system takes, and tells from the others."""
    names: dict[str, str] = {}
    for dataset in dict.fromkeys(datasets):
        stem = re.sub(r"\W+", "-", dataset)[:_LONGEST_NAME].strip("-") or "dataset"
        name, number = stem, 1
        while name.casefold() in map(str.casefold, names.values()):
            number += 1
            name = f"{stem}-{number}"
        names[dataset] = name
    return names


def task_folder(dataset_folder: str, seed: int, fold: int, known_count: int | None) -> str:
    """A task's place within the folder."""
    own = f"fold-{fold}" if known_count is None else f"known-{known_count}"
    return f"{dataset_folder}/seed-{seed}/{own}"


@dataclass(frozen=True)
class TasksFolder:
    """The tasks of one run. A hidden file has the checksum of each file that was written."""

    path: Location
    guard: Guard

    @cached_property
    def _checksums(self) -> Checksums:
        return Checksums(self.path / CHECKSUMS.replace("*", "tasks"))

    def require_replaceable(self, tasks: Iterable[str]) -> None:
        """Refuse another's folder, and edited files among the earlier tasks or in these ones."""
        require_free(self.path, "folder of tasks", lambda _: self._checksums.file.exists())
        wanted = [f"{task}/{file}" for task in tasks for file in FILES]
        for name in dict.fromkeys([*self._written(), *wanted]):
            place = self.path / name
            if not place.exists():
                continue
            if place.is_dir() or not self._checksums.match(name, place.read_bytes()):
                self.guard.require_asked(place)

    def clear(self) -> None:
        """Remove the earlier tasks, whose known ratings may be asked now. Other files stay."""
        names = self._written()
        for name in names:
            (self.path / name).unlink(missing_ok=True)
            for parent in PurePosixPath(name).parents[:-1]:
                folder = self.path / str(parent)
                if isinstance(folder, Path):
                    with suppress(OSError):
                        folder.rmdir()
        self._checksums.forget(names)

    def write(self, name: str, lines: Iterable[bytes]) -> None:
        """Write one file atomically."""
        # The record comes first, so that an interrupted command leaves a folder known to be ours.
        self._checksums.announce({})
        with replacing(self.path / name) as draft:
            with draft.open("wb") as file:
                file.writelines(lines)
            self._checksums.announce({name: draft.read_bytes()})

    def _written(self) -> list[str]:
        return [name for name in self._checksums.known if _OURS.fullmatch(name)]
