"""A table of strings that knows where each row came from, and the ledger kept while reading."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any, SupportsInt

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.errors import InputError, listing, quote, suggestion
from perspectivist.readers import limits
from perspectivist.readers.cells import Cells
from perspectivist.readers.columns.names import key, matching

PATH, ROW = "@path", "@row"
FILE, FOLDER, KEY = "@file", "@folder", "@key"
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")


@dataclass(frozen=True, eq=False)
class Table:
    """The content of one file, or of several files with the same columns.

    Attributes:
        cells: The columns, and each row's `PATH` and `ROW` number. The index counts from 0.
        wording: The question behind a column, where a survey heads it with a code.
    """

    cells: pd.DataFrame
    wording: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, path: str, columns: Mapping[str, Cells], rows: Any) -> Table:
        """A file's table, from its columns and the number of each row."""
        limits.COLUMNS.check(len(columns), path)
        for cells in columns.values():
            # Bytes are quick to count, and no fewer than the characters.
            if (pc.max(pc.binary_length(pa.array(cells))).as_py() or 0) > limits.FIELD_LENGTH.most:
                limits.FIELD_LENGTH.check(cells.str.len().max(), path)
        paths = pd.Categorical.from_codes(np.zeros(len(rows), np.int8), pd.Index([path]))
        arrays = {name: cells.array for name, cells in columns.items()}
        return cls(pd.DataFrame({**arrays, PATH: paths, ROW: np.asarray(rows)}, copy=False))

    @property
    def names(self) -> list[str]:
        """The names of the columns."""
        return [name for name in self.cells.columns.tolist() if name not in (PATH, ROW)]

    @property
    def headings(self) -> list[str]:
        """The names without those that reading has added, for a message."""
        return [name for name in self.names if not name.startswith("@")]

    @property
    def title(self) -> str:
        """The table's file, quoted for a message."""
        return quote(min(self.cells[PATH].unique(), default="the source"))

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, name: str) -> Cells:
        if name in (FILE, FOLDER) and name not in self.cells:
            paths = {path: PurePosixPath(path) for path in self.cells[PATH].unique()}
            parts = {
                at: stem(at) if name == FILE else path.parent.name for at, path in paths.items()
            }
            return self.cells[PATH].astype("str").map(parts).astype("str")
        return self.cells[name]

    def find(self, *wanted: str) -> str | None:
        """The first of these columns that is present, whatever its case and punctuation."""
        known = {key(name): name for name in self.names}
        found = (name if name in self.cells else known.get(key(name)) for name in wanted)
        return next(filter(None, found), None)

    def has(self, *wanted: str) -> bool:
        """Whether all these columns are present."""
        return all(map(self.find, wanted))

    def get(self, *wanted: str) -> Cells:
        """The first of these columns that is present, or else blanks."""
        name = self.find(*wanted)
        return self[name] if name else pd.Series("", index=self.cells.index, dtype="str")

    def starting(self, prefix: str) -> list[str]:
        """The columns whose names start with a prefix, in any case."""
        return [name for name in self.names if name.lower().startswith(prefix.lower())]

    def named(self, patterns: Iterable[str]) -> list[str]:
        """The columns that any of these patterns fits. Unlike `select`, it may find none."""
        return [name for pattern in patterns for name in matching(pattern, self.names, {})]

    def select(self, patterns: Iterable[str], flag: str) -> list[str]:
        """The columns that the user's option names."""
        return list(dict.fromkeys(name for each in patterns for name in self._match(each, flag)))

    def select_one(self, pattern: str, flag: str) -> str:
        """The one column that the user's option names."""
        found = self._match(pattern, flag)
        if len(found) > 1:
            raise self.ambiguous(f"{flag} {quote(pattern)} fits several columns", flag, found)
        return found[0]

    def ambiguous(self, doubt: str, flag: str, candidates: Sequence[str]) -> InputError:
        """The error that lists candidates, and the option that settles the choice."""
        return InputError(
            f"In {self.title}, {doubt}: {listing(candidates)}. Choose with {flag}, "
            f"for example {flag} {shlex.quote(candidates[0])}."
        )

    def take(self, rows: Any) -> Table:
        """These rows only, by mask or by position."""
        return replace(self, cells=self.cells.iloc[np.asarray(rows)].reset_index(drop=True))

    def with_columns(self, columns: Mapping[str, Cells], without: Iterable[str] = ()) -> Table:
        """This table with some columns removed, and others added or replaced."""
        kept = self.cells.drop(columns=list({*without, *columns}), errors="ignore")
        added = pd.DataFrame({name: cells.array for name, cells in columns.items()}, kept.index)
        return replace(self, cells=pd.concat([kept, added], axis=1))

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return f"row {self.cells[ROW].iloc[row]} of {quote(self.cells[PATH].iloc[row])}"

    def _match(self, pattern: str, flag: str) -> list[str]:
        if pattern in (FILE, FOLDER):
            return [pattern]
        found = matching(pattern, self.names, self.wording)
        if len(found) > 1 and "*" not in pattern:
            raise self.ambiguous(f"{flag} {quote(pattern)} fits several columns", flag, found)
        if found:
            return found
        if pattern.strip(",") == pattern and "," in pattern:
            return self.select(map(str.strip, pattern.split(",")), flag)
        raise InputError(
            f"{self.title} has no column {quote(pattern)} for {flag}."
            f"{suggestion(pattern, self.names)} Its columns are {listing(self.headings)}."
        )


def stack(tables: Sequence[Table]) -> Table:
    """Tables one below the other. A column that a table lacks is blank there."""
    if len(tables) == 1:
        return tables[0]
    cells = pd.concat([table.cells for table in tables], ignore_index=True)
    return Table(cells.fillna(dict.fromkeys(cells.columns.drop([PATH, ROW]), "")))


def stem(path: str) -> str:
    """A file's name without its type or its compression: `a` for `data/a.csv.gz`."""
    file = PurePosixPath(path)
    return (file.with_suffix("") if file.suffix.lower() in (".gz", ".bz2", ".xz") else file).stem


@dataclass
class Ledger:
    """What the receipt will say: the choices made, the rows dropped, and each role's columns."""

    notes: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    columns: dict[str, list[str]] = field(default_factory=dict)

    def note(self, choice: str) -> None:
        """Record a choice, once."""
        _add(self.notes, choice)

    def drop(self, reason: str, rows: SupportsInt) -> None:
        """Count rows that were left out."""
        if rows:
            self.dropped[reason] += int(rows)

    def record_role(self, role: str, column: str) -> None:
        """Record that a column was read as the text, the rating, and so on."""
        _add(self.columns.setdefault(role, []), column)


def _add(entries: list[str], entry: str) -> None:
    # A wide sheet may head its columns with emails.
    entry = _EMAIL.sub("(email)", entry)
    if entry not in entries:
        entries.append(entry)
