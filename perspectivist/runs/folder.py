"""The run folder: the place of each file, and who may write there."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from perspectivist.errors import InputError
from perspectivist.io.files import (
    UNFINISHED,
    read_frame,
    require_allowed,
    write_bytes,
    write_frame,
    write_text,
)
from perspectivist.io.guard import require_free
from perspectivist.io.overwriting import Guard
from perspectivist.io.paths import Location, cache_root, locate, move
from perspectivist.io.spreadsheets import as_csv
from perspectivist.records import Record
from perspectivist.runs import ownership
from perspectivist.runs.lease import LOCK, locked
from perspectivist.runs.manifest import FORMAT, MAIN_JOB, Manifest
from perspectivist.runs.ownership import EXPORTED, Ownership
from perspectivist.runs.schema import Schema

RATINGS, PREDICTIONS, TRIALS = "ratings", "predictions", "trials"
DESCRIPTIONS, CANDIDATES = "descriptions", "candidates"
SUMMARY = "summary.json"
REPORT, PSEUDONYMS = ownership.REPORT, ownership.PSEUDONYMS

# A part is named by its key. Any other file beside the parts is the user's.
_PART = re.compile(r"([a-z]+-)?[0-9a-f]{20}")
_SUPERSEDED = "superseded"

# A table by its schema, or another file by its name: a record as JSON, or a table as CSV.
Stored = Mapping[Schema | str, pd.DataFrame | Record]


@dataclass(frozen=True)
class RunFolder:
    """A run's files.

    Attributes:
        path: The folder. It is absolute, since workers change directory.
        guard: What the command that writes here reads, and whether it may overwrite.
    """

    path: Location
    guard: Guard = field(default_factory=Guard, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", locate(self.path))

    @property
    def on_disk(self) -> Path:
        """The local folder for the log, the cache and MLflow. For a bucket, it is in the cache."""
        if isinstance(self.path, Path):
            return self.path
        return cache_root() / "runs" / blake2b(str(self.path).encode(), digest_size=8).hexdigest()

    @property
    def manifest(self) -> Location:
        return self.path / FORMAT.file

    @property
    def log(self) -> Path:
        return self.on_disk / "run.log"

    @property
    def cache(self) -> Path:
        """The folder for what trials share and can compute again, such as embeddings."""
        return self.on_disk / "cache"

    def file(self, name: str) -> Location:
        return self.path / name

    def checkpoints(self, trial_id: str) -> Location:
        """Where an unfinished trial keeps its state."""
        return self.path / "checkpoints" / trial_id

    def part(self, kind: str, key: str) -> Location:
        """A shard's file among the ratings, or a trial's among the predictions or trials."""
        return self.path / kind / f"{key}.parquet"

    def read_manifest(self) -> Manifest | None:
        """The manifest, or None if there is none of ours."""
        with suppress(ValidationError):
            if header := FORMAT.header(self.path):
                return Manifest.model_validate(header)
        if self.manifest.is_file() and (self.path / LOCK).exists():
            raise InputError(
                f"{self.manifest} is damaged. Delete it and repeat the command that made the run: "
                "finished trials are kept."
            )
        return None

    def write_manifest(self, manifest: Manifest) -> None:
        current = manifest.model_copy(update={"format_version": FORMAT.version})
        write_text(self.manifest, current.model_dump_json(indent=1) + "\n")

    def require_ours(self, analysis: str = MAIN_JOB) -> None:
        """Refuse a place that holds anything but a readable run of this analysis."""
        require_free(self.path, "run", lambda names: self._analysis() or LOCK in names)
        earlier = self._analysis()
        if earlier not in (None, analysis):
            raise InputError(
                f"{self.path} holds the results of `{earlier}`, not of `{analysis}`. "
                "Nothing was changed. Give another folder."
            )

    @contextmanager
    def claimed(self, analysis: str = MAIN_JOB) -> Iterator[None]:
        """Hold the folder as its only writer, and delete the drafts that a killed one left."""
        self.require_ours(analysis)
        with locked(self.path):
            self.on_disk.mkdir(parents=True, exist_ok=True)
            for pattern in (UNFINISHED, f"*/{UNFINISHED}", f"checkpoints/*/**/{UNFINISHED}"):
                for draft in self.on_disk.glob(pattern):
                    draft.unlink()
            yield

    def parts(self, kind: str, *, superseded: bool = False) -> list[Location]:
        """The files of this kind that belong to the current study, or to earlier ones."""
        folder = self.path / _SUPERSEDED / kind if superseded else self.path / kind
        ours = (file for file in folder.glob("*.parquet") if _PART.fullmatch(file.stem))
        return sorted(ours, key=str)

    def keep_only(self, kind: str, keys: Collection[str]) -> int:
        """Move all other parts to `superseded/`, restore these, and count the ones moved."""
        if isinstance(self.path, Path):
            (self.path / kind).mkdir(exist_ok=True)
        unwanted = [part for part in self.parts(kind) if part.stem not in keys]
        for part in unwanted:
            move(part, self.path / _SUPERSEDED / kind / part.name)
        for part in self.parts(kind, superseded=True):
            if part.stem in keys:
                move(part, self.part(kind, part.stem))
        return len(unwanted)

    def output(self, output: Schema | str) -> Location:
        """The file of an analysis's output: NAME.parquet, unless the name has a suffix."""
        name = name_of(output)
        return self.path / (name if name.endswith((".json", ".csv")) else f"{name}.parquet")

    def require_replaceable(self, outputs: Iterable[Schema | str] = ()) -> None:
        """Refuse, before anything changes, if the report or these outputs may not be replaced."""
        names = [self.output(name).name for name in outputs]
        self._require_replaceable([REPORT, *Ownership(self.path).report_files(), *names])

    def require_parts_unread(self) -> None:
        """Refuse to read a study's ratings from the parts that it would set aside."""
        for kind in (RATINGS, DESCRIPTIONS, PREDICTIONS, TRIALS, CANDIDATES):
            self.guard.require_unread([*self.parts(kind), *self.parts(kind, superseded=True)])

    def table(self, schema: Schema) -> pd.DataFrame:
        """Read a table that was stored in today's format. Optional columns may be newer than it."""
        rows = read_frame(self.output(schema))
        due = [
            name for name, each in schema.columns.items() if name in rows or not each.is_optional
        ]
        if [*rows] != due:
            raise InputError(
                f"{self.output(schema)} is not the table that the run wrote: its columns differ. "
                "Move it elsewhere, and repeat the command that made the run."
            )
        return rows if len(due) == len(schema.columns) else schema.checked(rows)

    def store(self, outputs: Stored) -> None:
        """Write an analysis's outputs. Nothing is written unless each table fits its schema."""
        self._require_replaceable(self.output(output).name for output in outputs)
        tables, files = {}, {}
        for output, content in outputs.items():
            if isinstance(content, Record):
                files[name_of(output)] = f"{content.model_dump_json(indent=2)}\n".encode()
            elif isinstance(output, Schema):
                tables[output] = output.checked(content)
            else:
                files[output] = as_csv(content).encode(errors="backslashreplace")
        for schema, table in tables.items():
            write_frame(self.output(schema), table)
        if files:
            self._write(files)

    def discard(self, outputs: Iterable[Schema | str]) -> None:
        """Remove an analysis's outputs before they go out of date."""
        self._remove([self.output(name).name for name in outputs])

    def discard_edited(self, outputs: Iterable[Schema | str]) -> None:
        """Remove whatever has the name of one of these outputs and is not as the run wrote it."""
        owner = Ownership(self.path)
        self.discard(name for name in outputs if not owner.is_ours(self.output(name).name))

    def store_report(self, files: Mapping[str, bytes]) -> None:
        """Write the page and the files beside it, in place of an earlier report's."""
        self._require_replaceable(files)
        self.discard_report()
        self._write(files)

    def discard_report(self) -> None:
        """Remove all that a report wrote. Users' own files in `figures/` and `tables/` stay."""
        self._remove(Ownership(self.path).report_files())
        self.file(EXPORTED).unlink(missing_ok=True)

    def _write(self, files: Mapping[str, bytes]) -> None:
        Ownership(self.path).checksums.announce(files)
        for name, content in files.items():
            write_bytes(self.file(name), content)

    def _remove(self, names: Collection[str]) -> None:
        require_allowed(self.path)
        self._require_replaceable(names)
        for name in names:
            self.file(name).unlink(missing_ok=True)
        Ownership(self.path).checksums.forget(names)

    def _require_replaceable(self, names: Iterable[str]) -> None:
        present = [name for name in names if self.file(name).exists()]
        self.guard.require_unread(map(self.file, present))
        owner = Ownership(self.path)
        for name in present:
            if not owner.is_ours(name):
                self.guard.require_asked(self.file(name))

    def _analysis(self) -> str | None:
        manifest = self.read_manifest()
        return manifest.experiment if manifest else None


def name_of(output: Schema | str) -> str:
    """An output's name in the manifest."""
    return output.name if isinstance(output, Schema) else output
