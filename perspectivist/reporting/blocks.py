"""The parts that every report is made of, whether it is shown as a page or on a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from perspectivist.reporting.charts import Chart

NOTHING = "–"
ANNOTATOR = "Annotator"
COUNT, ERROR, SHARE, P_VALUE = ",.0f", ".4f", ".0%", ".3g"


@dataclass(frozen=True)
class Text:
    """A paragraph. Its words are never read as markup."""

    words: str
    tone: Literal["plain", "lead", "muted", "notice", "quote", "heading"] = "plain"


@dataclass(frozen=True)
class Points:
    """A list. With a title, a page shows it folded."""

    points: Sequence[str]
    title: str = ""


@dataclass(frozen=True, eq=False)
class Table:
    """Values with their headings.

    Attributes:
        formats: A format for each column of numbers.
        folded: If given, a page shows only this title until the reader opens it.
    """

    name: str
    caption: str
    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    folded: str = ""

    @classmethod
    def of(
        cls,
        name: str,
        caption: str,
        columns: Mapping[str, str],
        rows: Iterable[Sequence[Any]],
        folded: str = "",
    ) -> Table:
        """Build a table from rows of values, and each heading's format: empty for words."""
        frame = pd.DataFrame(list(rows), columns=[*columns])
        return cls(
            name, caption, frame, {name: each for name, each in columns.items() if each}, folded
        )

    @classmethod
    def picked(
        cls,
        name: str,
        caption: str,
        frame: pd.DataFrame,
        columns: Mapping[str, tuple[str, str]],
        folded: str = "",
    ) -> Table:
        """Build a table from the listed columns that a frame has, by their heading and format."""
        present = {column: about for column, about in columns.items() if column in frame}
        shown = frame[[*present]].set_axis([heading for heading, _ in present.values()], axis=1)
        formats = {heading: each for heading, each in present.values() if each}
        return cls(name, caption, shown.reset_index(drop=True), formats, folded)

    def cells(self, most: int | None = None) -> list[list[str]]:
        """The rows as people read them."""
        formats = [self.formats.get(str(name), "") for name in self.frame]
        return [
            [NOTHING if pd.isna(v) else format(v, f) for v, f in zip(row, formats, strict=True)]
            for row in self.frame.iloc[:most].itertuples(index=False)
        ]


@dataclass(frozen=True, eq=False)
class Roster:
    """A table that can be sorted and searched, however long it is.

    The ids in its column `ANNOTATOR` become pseudonyms, unless real names are asked for.

    Attributes:
        examples: Texts to show under some of its rows: `row`, `text`, `rating` and `others`.
    """

    table: Table
    examples: pd.DataFrame | None = None


@dataclass(frozen=True)
class Plot:
    """A figure. Only a page shows it."""

    name: str
    caption: str
    chart: Chart


Block = Text | Points | Table | Roster | Plot


@dataclass(frozen=True)
class Section:
    """Blocks under a heading. `key` is its anchor."""

    key: str
    title: str
    blocks: Sequence[Block]


def answered(answers: Mapping[str, str]) -> Iterator[Block]:
    """Yield a heading and a paragraph for each question that has an answer."""
    for question, words in answers.items():
        if words:
            yield from (Text(question, "heading"), Text(words, "lead"))


def section(key: str, title: str, blocks: Iterable[Block]) -> Iterator[Section]:
    """A section, unless it has nothing to show. Empty tables and lists are left out."""
    if shown := [each for each in blocks if not _is_empty(each)]:
        yield Section(key, title, shown)


def _is_empty(block: Block) -> bool:
    if isinstance(block, Table):
        return block.frame.empty
    return isinstance(block, Points) and not block.points
