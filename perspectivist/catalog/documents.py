"""The layouts of corpora that are published as JSON, XML or lines of numbers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from xml.etree import ElementTree

import pandas as pd
from pydantic import BaseModel, RootModel, ValidationError

from perspectivist.catalog.tables import damaged, read_utf8
from perspectivist.errors import quote

_Model = TypeVar("_Model", bound=BaseModel)
_Row = tuple[str, str, str]


class _Item2023(BaseModel):
    text: str
    annotators: str
    annotations: str


class _Item2025(BaseModel):
    text: dict[str, str]
    annotations: dict[str, str | int]


class _Sentence(BaseModel):
    sentence: str
    label_distribution: dict[str, list[str]]


def lewidi_2023(file: Path, labels: tuple[str, ...]) -> pd.DataFrame:
    """Read items whose annotators and labels are two parallel, comma-separated strings."""
    rows: list[_Row] = []
    for key, item in _parse(RootModel[dict[str, _Item2023]], read_utf8(file), file).root.items():
        people, given = item.annotators.split(","), item.annotations.split(",")
        if len(people) != len(given):
            counts = f"{len(people)} annotators but {len(given)} labels"
            raise damaged(file, f"gives item {quote(key)} {counts}")
        rows += [(item.text, *pair) for pair in zip(people, given, strict=True)]
    return _frame(rows, ("text", "annotator", *labels))


@dataclass(frozen=True)
class Lewidi2025:
    """Items that map annotators to labels. The text's `fields` are joined by newlines."""

    fields: tuple[str, ...]

    def __call__(self, file: Path, labels: tuple[str, ...]) -> pd.DataFrame:
        items = _parse(RootModel[dict[str, _Item2025]], read_utf8(file), file).root
        rows: list[_Row] = []
        for key, item in items.items():
            if missing := [field for field in self.fields if field not in item.text]:
                raise damaged(file, f"has no {quote(missing[0])} in the text of item {quote(key)}")
            text = "\n".join(item.text[field] for field in self.fields)
            rows += [(text, who, str(label)) for who, label in item.annotations.items()]
        return _frame(rows, ("text", "annotator", *labels))


def dynasent_lines(file: Path, labels: tuple[str, ...]) -> pd.DataFrame:
    """Read a sentence per line, with the annotators listed under the label that they chose."""
    rows: list[_Row] = []
    for number, line in _lines(file):
        item = _parse(_Sentence, line, file, f" in line {number}")
        votes = item.label_distribution.items()
        rows += [(item.sentence, who, label) for label, people in votes for who in people]
    return _frame(rows, ("text", "annotator", *labels))


def affective_ratings(file: Path, labels: tuple[str, ...]) -> pd.DataFrame:
    """Read one annotator's file: on each line a headline's id, then every label in order."""
    rows = []
    for number, line in _lines(file):
        rows.append(cells := line.decode().split())
        if len(cells) != 1 + len(labels):
            raise damaged(file, f"has {len(cells)} values in line {number}, not {1 + len(labels)}")
    return _frame(rows, ("text", *labels)).assign(annotator=file.stem)


def affective_headlines(file: Path) -> pd.DataFrame:
    """Read the `instance` elements of Affective Text's XML file."""
    content = read_utf8(file)
    # Entities can expand without bound, and the makers define none.
    if b"<!ENTITY" in content:
        raise damaged(file, "defines XML entities")
    try:
        instances = ElementTree.fromstring(content.decode()).iter("instance")
    except ElementTree.ParseError as error:
        raise damaged(file, f"is not valid XML ({error})") from None
    return _frame(((it.get("id", ""), "".join(it.itertext())) for it in instances), ("id", "text"))


def _lines(file: Path) -> Iterator[tuple[int, bytes]]:
    numbered = enumerate(read_utf8(file).splitlines(), start=1)
    return ((number, line) for number, line in numbered if line.strip())


def _parse(model: type[_Model], content: bytes, file: Path, where: str = "") -> _Model:
    try:
        return model.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        field = f"{quote('.'.join(map(str, first['loc'])))}: " if first["loc"] else ""
        raise damaged(file, f"is not the expected JSON{where} ({field}{first['msg']})") from None


def _frame(rows: Iterable[Sequence[str]], columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=list(columns), dtype="str")
