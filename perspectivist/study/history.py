"""The figures of every `judge` that wrote to a folder, so that a later one does not lose them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pandas as pd
from pydantic import ValidationError

from perspectivist.errors import InputError
from perspectivist.io.files import read_frame, write_frame, write_text
from perspectivist.io.paths import Location
from perspectivist.records import Record
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import Manifest
from perspectivist.runs.migrations import is_outdated, migrated_table
from perspectivist.runs.ownership import Ownership
from perspectivist.runs.parts import key_of
from perspectivist.runs.tables.judges import AGREEMENT, JUDGES, PEOPLE, RECALL
from perspectivist.study.config import Settings

HISTORY, ESTIMATES = "history", "estimates"
_JUDGE = "judge"
_ABOUT = "judged.json"
_SCHEMAS = (JUDGES, RECALL, AGREEMENT, PEOPLE)
_TABLES = (*(schema.name for schema in _SCHEMAS), ESTIMATES)


class Occasion(Record):
    """When and how some judges were assessed.

    Attributes:
        options: The command's own, and its seed.
        ratings: For each dataset, a key that changes with the humans' ratings.
        tables: The names of those that were kept.
    """

    time: datetime
    options: dict[str, Any]
    ratings: dict[str, str]
    tables: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Judging:
    """What one command found. Its tables have the columns of the release that wrote them."""

    occasion: Occasion
    tables: Mapping[str, pd.DataFrame]

    @property
    def key(self) -> str:
        """Equal for equal results, whenever they were found."""
        digests = [digest_of(rows) for rows in self.tables.values()]
        return key_of(self.occasion.options, self.occasion.ratings, digests)


def digest_of(rows: pd.DataFrame) -> int:
    """A hash of a table's cells."""
    return int(pd.util.hash_pandas_object(rows, index=False).sum())


def holds_judges(folder: RunFolder) -> bool:
    """Whether `judge` wrote this folder."""
    manifest = folder.read_manifest()
    return manifest is not None and manifest.experiment == _JUDGE


def has_earlier_judgings(folder: RunFolder) -> bool:
    """Whether a folder's history has results to compare."""
    return len([*(folder.path / HISTORY).glob(f"*/{_ABOUT}")]) > 1


def keep_judging(folder: RunFolder) -> None:
    """Add a claimed folder's results to its history, unless they are there or are no judge's."""
    judging = current_judging(folder)
    if judging is None:
        return
    place = folder.path / HISTORY / judging.key
    if (place / _ABOUT).exists():
        return
    for name, rows in judging.tables.items():
        write_frame(place / f"{name}.parquet", rows)
    # Last, so that an entry which was cut short is none.
    write_text(place / _ABOUT, judging.occasion.model_dump_json(indent=1) + "\n")


def current_judging(folder: RunFolder) -> Judging | None:
    """A folder's latest results, if `judge` finished and they are as it wrote them."""
    manifest = folder.read_manifest()
    if manifest is None or manifest.experiment != _JUDGE or not manifest.complete:
        return None
    try:
        tables = _current_tables(folder, manifest)
    except (OSError, ValueError):
        return None  # The command that replaces a damaged table must not stop at it.
    if JUDGES.name not in tables:
        return None
    written = folder.output(JUDGES).stat().st_mtime
    own = manifest.config.keys() - Settings.model_fields.keys()
    occasion = Occasion(
        time=datetime.fromtimestamp(written, UTC),
        options={name: manifest.config[name] for name in sorted({*own, "seed"})},
        ratings={dataset.name: dataset.key for dataset in manifest.datasets},
        tables=tuple(tables),
    )
    return Judging(occasion, tables)


def judgings(folder: RunFolder) -> list[Judging]:
    """All in a folder's history, the earliest first.

    Raises:
        InputError: If one of them is damaged.
    """
    return sorted(_kept(folder.path / HISTORY), key=lambda judging: judging.occasion.time)


def _kept(history: Location) -> Iterator[Judging]:
    for about in history.glob(f"*/{_ABOUT}"):
        try:
            occasion = Occasion.model_validate_json(about.read_bytes())
            tables = {n: read_frame(about.parent / f"{n}.parquet") for n in occasion.tables}
        except (ValidationError, OSError, ValueError):
            raise InputError(
                f"{about.parent} is damaged. Restore that folder, or delete it to go on without "
                "those results."
            ) from None
        yield Judging(occasion, tables)


def _current_tables(folder: RunFolder, manifest: Manifest) -> dict[str, pd.DataFrame]:
    owner = Ownership(folder.path)
    names = [name for name in _TABLES if owner.is_ours(folder.output(name).name)]
    if is_outdated(manifest):
        return {s.name: migrated_table(s, folder, manifest) for s in _SCHEMAS if s.name in names}
    return {name: read_frame(folder.output(name)) for name in names if name in manifest.outputs}
