"""The layouts of corpora that are published as tables."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from perspectivist.catalog.tables import as_utf8, parse_table, read_table
from perspectivist.catalog.unpacking import read_member


@dataclass(frozen=True)
class Long:
    """A row per text and annotator.

    Attributes:
        text: The columns of the text, which are joined by newlines, or the column of its id.
        annotator: The column of the annotator.
        split: The column that tells the corpus's datasets apart, if one does.
        latin1: Whether a file that is not valid UTF-8 is Latin-1.
    """

    text: tuple[str, ...]
    annotator: str
    split: str | None = None
    latin1: bool = False

    def __call__(self, file: Path, labels: tuple[str, ...]) -> pd.DataFrame:
        split = (self.split,) if self.split else ()
        table = read_table(file, (*self.text, self.annotator, *split, *labels), latin1=self.latin1)
        text = table[self.text[0]]
        for field in self.text[1:]:
            text = text + "\n" + table[field]
        rows = table[list(labels)].assign(text=text, annotator=table[self.annotator])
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
    return parse_table(as_utf8(read_member(file, member), file / member), file / member, columns)
