"""The one guard on what is overwritten: never an input, and another's file only when asked."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd
import pyarrow as pa

from perspectivist.errors import InputError, counted
from perspectivist.io.authorship import (
    Checksums,
    Kind,
    is_as_written,
    kind_in_csv,
    kind_of,
    mark,
    results_among,
)
from perspectivist.io.files import write_bytes, write_parquet
from perspectivist.io.paths import (
    Location,
    is_remote,
    local_copy,
    locate,
    require_reachable,
    translate_storage_errors,
)
from perspectivist.io.spreadsheets import as_csv, formulas_in

# A file's device and inode, or its address.
Identity = tuple[int, int] | str


@dataclass(frozen=True)
class Guard:
    """What a command reads, and whether it was asked to overwrite files that are not its own.

    Attributes:
        inputs: Files and folders, on a disk or in a bucket.
        overwrite: The flag `--overwrite`. It does not extend to inputs.
    """

    inputs: tuple[Location, ...] = ()
    overwrite: bool = False

    @classmethod
    def of(cls, inputs: Iterable[str | Location | None], *, overwrite: bool = False) -> Self:
        """A guard for paths as the user wrote them. Those that are None were not given."""
        return cls(tuple(locate(each) for each in inputs if each is not None), overwrite)

    def require_unread(self, places: Iterable[Location]) -> None:
        """Refuse to replace any of these files that is read, under whatever spelling or link."""
        if not self.inputs:
            return
        named = {_identity(each) for each in self.inputs if each.is_file()}
        doomed = {_identity(locate(place)): place for place in places}
        read = doomed.keys() & named
        for folder in self.inputs:
            if doomed and _identity(folder) not in named:
                read |= _sources_in(folder, doomed.keys(), named)
        if read:
            raise InputError(
                f"{min(str(doomed[each]) for each in read)} is one of the files that are read, and "
                "no input is ever replaced. Give another --out, or read a copy that lies elsewhere."
            )

    def require_asked(self, place: Location) -> None:
        """Refuse to replace a file that is not the command's own, unless the user asked for it."""
        if place.is_dir():
            raise InputError(f"{place} is a folder, and a file must be written there. Move it.")
        if not self.overwrite:
            raise InputError(
                f"{place} was not written by this command, or has been edited since, so it was "
                "left as it is. Move it, write elsewhere, or replace it with --overwrite."
            )


@dataclass(frozen=True)
class ResultFile:
    """The one file that a command writes: converted ratings, labels or predictions."""

    place: Location
    kind: Kind
    suffix: str
    guard: Guard

    @classmethod
    def claim(
        cls, out: Path, kind: Kind, guard: Guard, suffixes: Sequence[str] = (".parquet",)
    ) -> Self:
        """Check `--out` before any work is done.

        Raises:
            InputError: If it has another suffix, is an input, or is not ours to replace.
        """
        place = locate(out)
        require_reachable(place)
        if out.suffix.lower() not in suffixes or place.is_dir():
            raise InputError(
                f"--out must name a file that ends in {' or '.join(suffixes)}, which {place} "
                "does not."
            )
        result = cls(place, kind, out.suffix.lower(), guard)
        result.require_replaceable()
        return result

    def require_replaceable(self) -> None:
        """Refuse unless the place is free, or holds an unedited result of this kind."""
        if not self.place.exists():
            return
        self.guard.require_unread([self.place])
        if not self._is_ours():
            self.guard.require_asked(self.place)

    def write(self, table: pd.DataFrame) -> None:
        """Write the table, so that a later run can tell that it is ours and unedited."""
        self.require_replaceable()  # The work since the claim may have taken long.
        with translate_storage_errors(self.place):
            if self.suffix != ".parquet":
                words = as_csv(table) if self.suffix == ".csv" else _as_json_lines(table)
                content = words.encode(errors="backslashreplace")
                Checksums.beside(self.place).announce({self.place.name: content})
                write_bytes(self.place, content)
            else:
                rows = pa.Table.from_pandas(table, preserve_index=False)
                write_parquet(self.place, rows, {mark(self.kind): "{}"})

    def note_on(self, table: pd.DataFrame) -> str:
        """A sentence on what writing the table changes in it; empty if nothing."""
        cells = formulas_in(table) if self.suffix == ".csv" else 0
        if not cells:
            return ""
        return (
            f"An apostrophe was put before {counted(cells, 'cell')} that a spreadsheet would run "
            "as a formula, so those differ from your file's. An --out that ends in .parquet has "
            "none."
        )

    def _is_ours(self) -> bool:
        record = Checksums.beside(self.place)
        if self.suffix != ".parquet" and record.known:
            content = self.place.read_bytes()
            if not content:
                return True
            is_of_kind = self.suffix == ".jsonl" or kind_in_csv(content) == self.kind
            return is_of_kind and record.match(self.place.name, content)
        file = local_copy(self.place)
        # An empty file is a name that a script reserved.
        return not file.stat().st_size or (kind_of(file) == self.kind and is_as_written(file))


def _sources_in(folder: Location, wanted: Set[Identity], named: Set[Identity]) -> set[Identity]:
    """Those of the wanted files that reading a folder reads: all in it but our own results."""
    if is_remote(folder) and not any(str(each).startswith(f"{folder}/") for each in wanted):
        return set()
    copy = local_copy(folder)
    files = {
        file: _identity(folder / file.relative_to(copy).as_posix())
        for file in copy.rglob("*")
        if file.is_file()
    }
    if wanted.isdisjoint(files.values()):
        return set()
    others = {file for file, identity in files.items() if identity not in named}
    return {files[file] for file in others - results_among(others, copy) if files[file] in wanted}


def _identity(place: Location) -> Identity:
    """What all the names of a file share: through links, and where case is ignored."""
    if is_remote(place) or not place.exists():
        return str(place)
    status = Path(str(place)).stat()
    return status.st_dev, status.st_ino


def _as_json_lines(table: pd.DataFrame) -> str:
    return table.to_json(orient="records", lines=True, force_ascii=False, double_precision=15)
