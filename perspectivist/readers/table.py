"""A table of strings that knows where each row came from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from perspectivist.arrays import IntArray
from perspectivist.errors import InputError, listing, quote, suggestion
from perspectivist.readers import limits
from perspectivist.readers.cells import (
    MISSING,
    Cells,
    arrow_column,
    as_arrow,
    as_series,
    end_to_end,
)
from perspectivist.readers.columns.names import key, matching
from perspectivist.readers.options import option

FILE, FOLDER, KEY = "@file", "@folder", "@key"
_SAMPLE = 1_000
_MOST_FIELDS = 6


@dataclass(frozen=True, eq=False)
class Table:
    """The content of one file, or of several files one below the other.

    Attributes:
        columns: Arrow strings, since a pandas object for each of 20,000 columns takes seconds.
        paths: The file that each row came from.
        rows: Each row's number in its file.
        wording: The question behind a column, where a survey heads it with a code.
    """

    columns: Mapping[str, pa.ChunkedArray]
    paths: NDArray[np.object_]
    rows: IntArray
    wording: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, path: str, columns: Mapping[str, pa.ChunkedArray], rows: Any) -> Table:
        """A file's table, from its columns and the number of each row."""
        limits.COLUMNS.check(len(columns), path)
        cells = end_to_end(columns.values())
        # Bytes are quick to count, and no fewer than the characters.
        if cells.nbytes > limits.FIELD_LENGTH.most:
            long = cells.filter(pc.greater(pc.binary_length(cells), limits.FIELD_LENGTH.most))
            limits.FIELD_LENGTH.check(max(map(len, long.to_pylist()), default=0), path)
        paths = np.broadcast_to(np.array(path, object), len(rows))
        return cls(columns, paths, np.asarray(rows, np.intp))

    @property
    def names(self) -> list[str]:
        """The names of the columns."""
        return [*self.columns]

    @property
    def headings(self) -> list[str]:
        """The names without those that reading has added, for a message."""
        return [name for name in self.names if not name.startswith("@")]

    @property
    def title(self) -> str:
        """The table's file, quoted for a message."""
        return quote(min(set(self.paths), default="the source"))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Cells:
        if name in (FILE, FOLDER) and name not in self.columns:
            codes, paths = pd.factorize(self.paths)
            parts = (stem(at) if name == FILE else PurePosixPath(at).parent.name for at in paths)
            return as_series(arrow_column(parts).take(codes))
        return as_series(self.columns[name])

    def frame(self, names: Iterable[str]) -> pd.DataFrame:
        """Some columns as a DataFrame."""
        return pd.DataFrame({name: self[name] for name in names}, pd.RangeIndex(len(self)))

    def stacked(self, names: Iterable[str]) -> Cells:
        """The cells of some columns, one column after the other."""
        return as_series(end_to_end(self.columns[name] for name in names))

    def sample(self, name: str) -> list[str]:
        """Up to about 1,000 distinct, filled cells of a column: the same in any row order."""
        distinct = self.columns[name].unique()
        if len(distinct) > _SAMPLE:
            distinct = distinct.sort()[:: 1 + len(distinct) // _SAMPLE]
        cells = sorted({cell.strip() for cell in distinct.to_pylist()})
        return [cell for cell in cells if cell.lower() not in MISSING]

    def find(self, *wanted: str) -> str | None:
        """The first of these columns that is present, whatever its case and punctuation."""
        found = (name if name in self.columns else self._by_key.get(key(name)) for name in wanted)
        return next(filter(None, found), None)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {key(name): name for name in self.columns}

    def has(self, *wanted: str) -> bool:
        """Whether all these columns are present."""
        return all(map(self.find, wanted))

    def get(self, *wanted: str) -> Cells:
        """The first of these columns that is present, or else blanks."""
        name = self.find(*wanted)
        return self[name] if name else pd.Series("", index=range(len(self)), dtype="str")

    def starting(self, prefix: str) -> list[str]:
        """The columns whose names start with a prefix, in any case."""
        return [name for name in self.names if name.lower().startswith(prefix.lower())]

    def named(self, patterns: Iterable[str]) -> list[str]:
        """The columns that these patterns select. Unlike `select`, it may find none."""
        return self._selected(patterns, lambda pattern: matching(pattern, self.columns, {}))

    def select(self, patterns: Sequence[str], flag: str, likely: Sequence[str] = ()) -> list[str]:
        """The columns that the user's option names. The `likely` ones are tried first."""
        found = self._selected(patterns, lambda pattern: self._match(pattern, flag, likely))
        if patterns and not found:
            raise InputError(f"{flag} leaves out every column of {self.title} that it names.")
        return found

    def _selected(self, patterns: Iterable[str], match: Callable[[str], list[str]]) -> list[str]:
        """`!pattern` leaves columns out: of all, if there is no other pattern."""
        patterns = [*patterns]
        wanted = [each for each in patterns if each[:1] != "!" or each in self.columns]
        unwanted = {name for each in patterns if each not in wanted for name in match(each[1:])}
        if patterns and not wanted:
            wanted = ["*"]
        found = (name for each in wanted for name in match(each))
        return [name for name in dict.fromkeys(found) if name not in unwanted]

    def select_one(self, pattern: str, flag: str) -> str:
        """The one column that the user's option names."""
        found = self._match(pattern, flag)
        if len(found) > 1:
            raise self.ambiguous(f"{flag} {quote(pattern)} fits several columns", flag, found)
        return found[0]

    def ambiguous(self, doubt: str, flag: str, candidates: Sequence[str]) -> InputError:
        """The error that lists candidates, and the option that settles the choice."""
        example = option(flag, *candidates[: _MOST_FIELDS if flag == "--text" else 1])
        return InputError(
            f"In {self.title}, {doubt}: {listing(candidates)}. Choose, for example with {example}"
        )

    def take(self, rows: Any) -> Table:
        """These rows only, by mask or by position."""
        at = np.arange(len(self))[np.asarray(rows)]
        columns = pa.table(self.columns).take(at).columns if self.columns else []
        taken = dict(zip(self.columns, columns, strict=True))
        return Table(taken, self.paths[at], self.rows[at], self.wording)

    def with_columns(self, columns: Mapping[str, Any], without: Iterable[str] = ()) -> Table:
        """This table with some columns removed, and others, of pandas or Arrow, put at the end."""
        gone = {*without, *columns}
        kept = {name: cells for name, cells in self.columns.items() if name not in gone}
        return replace(self, columns=kept | {n: as_arrow(cells) for n, cells in columns.items()})

    def place(self, row: int) -> str:
        """Where a row is, for a message."""
        return f"row {self.rows[row]} of {quote(self.paths[row])}"

    def _match(self, pattern: str, flag: str, likely: Sequence[str] = ()) -> list[str]:
        if pattern in (FILE, FOLDER) or pattern in self.columns:
            return [pattern]
        near = matching(pattern, likely, self.wording)
        if len(near) == 1 or (near and "*" in pattern):
            return near
        found = matching(pattern, self.headings, self.wording)
        if len(found) > 1 and "*" not in pattern:
            raise self.ambiguous(f"{flag} {quote(pattern)} fits several columns", flag, found)
        if found:
            return found
        if pattern.strip(",") == pattern and "," in pattern:
            return self.select([each.strip() for each in pattern.split(",")], flag)
        raise InputError(
            f"{self.title} has no column {quote(pattern)} for {flag}."
            f"{suggestion(pattern, self.names)} Its columns are {listing(self.headings)}."
        )


def stack(tables: Sequence[Table]) -> Table:
    """Tables one below the other. A column that a table lacks is blank there."""
    if len(tables) == 1:
        return tables[0]
    names = dict.fromkeys(name for table in tables for name in table.columns)
    blanks = [(table, as_arrow(pa.repeat("", len(table)))) for table in tables]
    columns = {n: end_to_end(t.columns.get(n, blank) for t, blank in blanks) for n in names}
    paths, rows = [table.paths for table in tables], [table.rows for table in tables]
    return Table(columns, np.concatenate(paths), np.concatenate(rows))


def stem(path: str) -> str:
    """A file's name without its type or its compression: `a` for `data/a.csv.gz`."""
    file = PurePosixPath(path)
    return (file.with_suffix("") if file.suffix.lower() in (".gz", ".bz2", ".xz") else file).stem
