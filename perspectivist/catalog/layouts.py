"""Layouts: each reads one kind of raw file as the strings `text`, `annotator` and the labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import TypeVar
from xml.etree import ElementTree

import pandas as pd
from pydantic import BaseModel, ValidationError

from perspectivist.catalog.declarations import FIELD, TRAIT
from perspectivist.catalog.raw_files import damaged, read_members, read_table, read_text
from perspectivist.errors import problems


@dataclass(frozen=True)
class Long:
    """A row per text and annotator.

    Attributes:
        text: The columns of the text, which are joined by newlines, or the column of its id.
        annotator: The column of the annotator.
        split: The column that tells the corpus's datasets apart, if one does.
        latin1: Whether a file that is not valid UTF-8 is Latin-1.
        traits: The columns that describe the annotator, where a file has them.
    """

    text: tuple[str, ...]
    annotator: str
    split: str | None = None
    latin1: bool = False
    traits: tuple[str, ...] = ()

    def __call__(self, file: Path, labels: tuple[str, ...]) -> pd.DataFrame:
        split = (self.split,) if self.split else ()
        needed = (*self.text, self.annotator, *split, *labels)
        table = read_table(file, needed, latin1=self.latin1, optional=self.traits)
        text = table[self.text[0]]
        for field in self.text[1:]:
            text = text + "\n" + table[field]
        rows = table[list(labels)].assign(text=text, annotator=table[self.annotator])
        fields = table[list(self.text) if len(self.text) > 1 else []].add_prefix(FIELD)
        rows = rows.join([fields, table.filter(self.traits).add_prefix(TRAIT)])
        return rows.assign(split=table[self.split]) if self.split else rows


@dataclass(frozen=True)
class Numbered:
    """A row per text, with numbered columns of annotators and labels: `Score1`, `Score2`, …."""

    text: str
    annotator: str
    slots: int

    def __call__(self, file: Path, labels: tuple[str, ...]) -> pd.DataFrame:
        stems = {self.annotator: "annotator"} | {label: label for label in labels}
        slots = [
            {f"{stem}{slot}": name for stem, name in stems.items()}
            for slot in range(1, self.slots + 1)
        ]
        table = read_table(file, (self.text, *(column for slot in slots for column in slot)))
        rows = pd.concat(table[list(slot)].rename(columns=slot) for slot in slots)
        return rows.assign(text=table[self.text])


@dataclass(frozen=True)
class Wordings:
    """A table of texts by id.

    Attributes:
        id: The column of the id.
        text: The column of the wording.
        placeholders: Pairs of a token in the file and what it stands for.
    """

    id: str
    text: str
    placeholders: tuple[tuple[str, str], ...] = ()

    def __call__(self, file: Path) -> pd.DataFrame:
        table = read_table(file, (self.id, self.text))
        text = table[self.text]
        for token, meaning in self.placeholders:
            text = text.str.replace(token, meaning)
        return pd.DataFrame({"id": table[self.id], "text": text})


@dataclass(frozen=True)
class People:
    """A table with a row for each annotator.

    Attributes:
        id: The column of their ids.
        traits: Pairs of an attribute's name and its column.
        member: The table's name, if the file is a zip archive.
    """

    id: str
    traits: tuple[tuple[str, str], ...]
    member: str | None = None

    def __call__(self, file: Path) -> pd.DataFrame:
        content = read_members(file, [self.member])[self.member] if self.member else None
        names = {self.id: "annotator"} | {column: TRAIT + name for name, column in self.traits}
        return read_table(file / (self.member or ""), [*names], content).rename(columns=names)


def personal_bias_ratings(file: Path, labels: tuple[str, ...]) -> pd.DataFrame:
    """Read the ratings in Personal Bias's zip file."""
    names = {"text_id": "text", "annotator_id": "annotator"}
    table = _zipped_table(file, "cawi2_selected_annotations.csv", (*names, *labels))
    return table.rename(columns=names)


def personal_bias_texts(file: Path) -> pd.DataFrame:
    """Read the English texts in Personal Bias's zip file."""
    names = {"text_id": "id", "text_english": "text"}
    return _zipped_table(file, "cawi2_selected_texts.csv", tuple(names)).rename(columns=names)


def _zipped_table(file: Path, member: str, columns: tuple[str, ...]) -> pd.DataFrame:
    return read_table(file / member, columns, read_members(file, [member])[member])


_Model = TypeVar("_Model", bound=BaseModel)
_Row = tuple[str, str, str]


class _Sentence(BaseModel):
    sentence: str
    label_distribution: dict[str, list[str]]


def dynasent_lines(file: Path, labels: tuple[str, ...]) -> pd.DataFrame:
    """Read a sentence per line, with the annotators listed under the label that they chose."""
    rows: list[_Row] = []
    for number, line in _lines(file):
        item = parsed(_Sentence, line, file, f" in line {number}")
        votes = item.label_distribution.items()
        rows += [(item.sentence, who, label) for label, people in votes for who in people]
    return frame_of(rows, ("text", "annotator", *labels))


def affective_ratings(file: Path, labels: tuple[str, ...]) -> pd.DataFrame:
    """Read one annotator's file: on each line a headline's id, then every label in order."""
    rows = []
    for number, line in _lines(file):
        cells = line.split()
        rows.append(cells)
        if len(cells) != 1 + len(labels):
            raise damaged(file, f"has {len(cells)} values in line {number}, not {1 + len(labels)}")
    return frame_of(rows, ("text", *labels)).assign(annotator=file.stem)


def affective_headlines(file: Path) -> pd.DataFrame:
    """Read the `instance` elements of Affective Text's XML file."""
    content = read_text(file)
    # Entities can expand without bound, and the makers define none.
    if "<!ENTITY" in content:
        raise damaged(file, "defines XML entities")
    try:
        instances = ElementTree.fromstring(content).iter("instance")
    except ElementTree.ParseError as error:
        raise damaged(file, f"is not valid XML ({error})") from None
    return frame_of(
        ((it.get("id", ""), "".join(it.itertext())) for it in instances), ("id", "text")
    )


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    numbered = enumerate(StringIO(read_text(file), newline=None), start=1)
    return ((number, line) for number, line in numbered if line.strip())


def parsed(model: type[_Model], content: str, file: Path, where: str = "") -> _Model:
    """JSON as this model, or the error for a damaged file."""
    try:
        return model.model_validate_json(content)
    except ValidationError as error:
        raise damaged(file, f"is not the expected JSON{where} ({problems(error)})") from None


def frame_of(rows: Iterable[Sequence[str]], columns: Sequence[str]) -> pd.DataFrame:
    """Rows of strings as a table."""
    return pd.DataFrame(list(rows), columns=list(columns), dtype="str")
