"""The parts that every report is made of, whether it is shown as a page or on a terminal."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from functools import partial
from secrets import token_hex
from typing import Any, Literal

import pandas as pd

from perspectivist.reporting.charts import Chart, Forest
from perspectivist.reporting.numbers import number

ANNOTATOR = "Annotator"
COUNT, ERROR, SHARE, P_VALUE = ",.0f", ".4f", ".0%", ".3g"

# No user's text can hold this mark, so none is ever taken for a mention of an annotator.
_MARK = token_hex(16)
_MENTION = re.compile(f"<{_MARK}([0-9a-f]*)>")


def person(annotator: str) -> str:
    """Mention an annotator in a block's words or cells, as in `f"{person(id)} always says 3"`.

    The page and the terminal show their pseudonym there, or their id if real names are asked for.
    A mention holds only in this process: never store one.
    """
    return f"<{_MARK}{annotator.encode().hex()}>"


@dataclass(frozen=True)
class Text:
    """A paragraph. Its words are never read as markup."""

    words: str
    tone: Literal["plain", "lead", "muted", "notice", "quote", "heading"] = "plain"


@dataclass(frozen=True)
class Points:
    """A list. With a title, a page shows it folded.

    Attributes:
        is_legend: Whether it explains the annotators' own figures, and goes where they do.
    """

    points: Sequence[str]
    title: str = ""
    is_legend: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    """Values with their headings. A column headed `ANNOTATOR` holds annotators' ids.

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
            [
                number(value, spec) if spec or pd.isna(value) else str(value)
                for value, spec in zip(row, formats, strict=True)
            ]
            for row in self.frame.iloc[:most].itertuples(index=False)
        ]


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreTable(Table):
    """A table for a paper: a row for each model, and a column of scores for each dataset.

    Attributes:
        marks: For each cell of the frame, `best`, `tied` or anything else.
        headings: Each column's heading, as its two lines.
        sheet: The same scores as numbers, for the CSV file.
        baselines: How many of the first rows are baselines.
    """

    marks: pd.DataFrame
    headings: Sequence[tuple[str, str]]
    sheet: pd.DataFrame
    baselines: int = 0


@dataclass(frozen=True, eq=False)
class Roster:
    """A table that can be sorted and searched, however long it is."""

    table: Table


@dataclass(frozen=True, eq=False)
class Answers:
    """People's own answers, which a page opens from their names.

    Attributes:
        table: Begins with the columns `ANNOTATOR` and `Part`, and has each pair's rows together.
            A part is the caption of its rows.
        findings: The columns `ANNOTATOR` and `Finding`.
    """

    table: Table
    findings: Table


class Urgency(IntEnum):
    """What an action is about, the most urgent first. Each can undo what follows it."""

    DATA = auto()
    RATERS = auto()
    GUIDELINE = auto()
    VIEWS = auto()
    TEXTS = auto()
    # Whatever follows from the trials is at most this urgent.
    FAIRNESS = auto()
    LABELS = auto()
    ERRORS = auto()
    MODEL = auto()
    OPTIONAL = auto()


@dataclass(frozen=True)
class Action:
    """Something to do: its `title`, a sentence or two on why, and the section with the evidence."""

    urgency: Urgency
    title: str
    words: str
    evidence: str = "answer"


@dataclass(frozen=True)
class Actions:
    """A list of things to do, numbered from `first`."""

    actions: Sequence[Action]
    first: int = 1


@dataclass(frozen=True)
class Headline:
    """A figure under its name, and a few words that qualify it."""

    name: str
    figure: str
    detail: str = ""


@dataclass(frozen=True)
class Headlines:
    """Figures side by side."""

    headlines: Sequence[Headline]


@dataclass(frozen=True)
class Quote:
    """A user's text in full, with the votes that it got.

    Attributes:
        votes: By who voted ("Everyone", or each faction), the count of each label. Labels keep
            their order, so give those with no votes too where the order matters.
        note: A line about the text, such as its question or its kind.
    """

    text: str
    votes: Mapping[str, Mapping[str, int]]
    note: str = ""


@dataclass(frozen=True)
class Quotes:
    """Texts with their votes. If `folded` is given, a page shows only that title at first."""

    name: str
    caption: str
    quotes: Sequence[Quote]
    folded: str = ""

    @property
    def table(self) -> Table:
        """The same as a table, with a row for each text and set of voters."""
        rows = [
            (each.text, each.note, who, ", ".join(f"{k}: {n:,}" for k, n in votes.items() if n))
            for each in self.quotes
            for who, votes in each.votes.items()
        ]
        columns = dict.fromkeys(["Text", "Note", "Voters", "Votes"], "")
        return Table.of(self.name, self.caption, columns, rows)


@dataclass(frozen=True, eq=False)
class Cases:
    """Texts on which a judge parts from the humans, which a page filters and pages through.

    Attributes:
        table: At least one row, each judge's starkest first. Its columns are `Judge`, `Kind`,
            `Item`, `Votes`, `Answer`, `As written` and whether it is against a united panel.
        fields: For each of those rows, each field of its text. Without a wording there is none.
        sides: The two fields that are the sides of a pair.
    """

    table: Table
    fields: pd.DataFrame
    sides: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plot:
    """A figure. Only a page shows it."""

    name: str
    caption: str
    chart: Chart


Block = Text | Points | Table | Roster | Answers | Quotes | Cases | Plot | Actions | Headlines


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
    if isinstance(block, Quotes):
        return not block.quotes
    if isinstance(block, Actions):
        return not block.actions
    if isinstance(block, Headlines):
        return not block.headlines
    return isinstance(block, Points) and not block.points


def mentioned(block: Block) -> set[str]:
    """The ids of the annotators whom a block mentions."""
    ids: set[str] = set()

    def note(annotator: str) -> str:
        ids.add(annotator)
        return annotator

    _with_names(block, note)
    return ids


def renamed(block: Block, names: Mapping[str, str]) -> Block:
    """A block in which each annotator who is mentioned has the name given for their id."""
    return _with_names(block, names.__getitem__)


def split_at_mentions(words: str) -> Iterator[tuple[str, bool]]:
    """Each piece of some words, and whether it is the name of someone who is mentioned."""
    for position, piece in enumerate(_MENTION.split(words)):
        if position % 2:
            yield bytes.fromhex(piece).decode(), True
        else:
            yield piece, False


def _with_names(block: Block, name: Callable[[str], str]) -> Block:
    said = partial(_said, name)
    match block:
        case Text():
            return replace(block, words=said(block.words))
        case Points():
            return replace(block, points=[*map(said, block.points)])
        case Actions():
            actions = [replace(each, words=said(each.words)) for each in block.actions]
            return replace(block, actions=actions)
        case Headlines() | Cases():
            return block
        case _:
            return _exhibit_with_names(block, name)


def _exhibit_with_names(
    block: Table | Roster | Answers | Quotes | Plot, name: Callable[[str], str]
) -> Block:
    said = partial(_said, name)
    match block:
        case Table():
            return _table_with_names(block, name)
        case Roster():
            return Roster(_table_with_names(block.table, name))
        case Answers(table=table):
            # Only this column has names, and the others may be long.
            frame = table.frame.assign(**{ANNOTATOR: table.frame[ANNOTATOR].map(name)})
            return Answers(replace(table, frame=frame), _table_with_names(block.findings, name))
        case Quotes():
            quotes = [replace(each, note=said(each.note)) for each in block.quotes]
            return replace(block, caption=said(block.caption), quotes=quotes)
        case Plot(chart=Forest() as chart):
            chart = replace(chart, labels=[*map(said, chart.labels)], focus=said(chart.focus))
            return replace(block, caption=said(block.caption), chart=chart)
        case Plot():
            return replace(block, caption=said(block.caption))


def _table_with_names(table: Table, name: Callable[[str], str]) -> Table:
    said = partial(_said, name)
    cells = {
        str(heading): column.map(name if heading == ANNOTATOR else said, na_action="ignore")
        for heading, column in table.frame.items()
        if heading not in table.formats
    }
    return replace(table, caption=said(table.caption), frame=table.frame.assign(**cells))


def _said(name: Callable[[str], str], words: Any) -> Any:
    if not isinstance(words, str) or _MARK not in words:
        return words
    return _MENTION.sub(lambda found: name(bytes.fromhex(found[1]).decode()), words)
