"""The layouts of the files of Learning With Disagreements."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, RootModel

from perspectivist.catalog.declarations import FIELD, TRAIT
from perspectivist.catalog.layouts import frame_of, parsed
from perspectivist.catalog.raw_files import damaged, read_text
from perspectivist.errors import listing, quote
from perspectivist.readers.cells import as_cell, nested
from perspectivist.readers.formats.load import load_table
from perspectivist.readers.table import KEY


class _Item2023(BaseModel):
    text: str
    annotators: str
    annotations: str
    other_info: Any = None


class _Item2025(BaseModel):
    text: dict[str, str]
    annotations: dict[str, str | int]


def lewidi_2023(file: Path, labels: tuple[str, ...]) -> pd.DataFrame:
    """Read items whose annotators and labels are two parallel, comma-separated strings."""
    rows: list[dict[str, str]] = []
    for key, item in parsed(RootModel[dict[str, _Item2023]], read_text(file), file).root.items():
        people, given = item.annotators.split(","), item.annotations.split(",")
        if len(people) != len(given):
            counts = f"{len(people)} annotators but {len(given)} labels"
            raise damaged(file, f"gives item {quote(key)} {counts}")
        turns = found if isinstance(found := nested(item.text), dict) else {}
        text = {"text": item.text} | {FIELD + name: as_cell(turn) for name, turn in turns.items()}
        about = item.other_info if isinstance(item.other_info, dict) else {}
        groups = dict(zip(people, str(about.get("annotators group", "")).split(","), strict=False))
        for who, label in zip(people, given, strict=True):
            group = as_cell(about.get(groups.get(who) or who))
            rows.append(text | {"annotator": who, labels[0]: label, f"{TRAIT}group": group})
    return pd.DataFrame(rows, dtype="str").fillna("")


@dataclass(frozen=True)
class Lewidi2025:
    """Items that map annotators to labels. The text's `fields` are joined by newlines.

    With several label columns, an answer lists those that apply, and each becomes 0 or 1.
    """

    fields: tuple[str, ...]

    def __call__(self, file: Path, labels: tuple[str, ...]) -> pd.DataFrame:
        items = parsed(RootModel[dict[str, _Item2025]], read_text(file), file).root
        rows: list[tuple[str, ...]] = []
        for key, item in items.items():
            if missing := [field for field in self.fields if field not in item.text]:
                raise damaged(file, f"has no {quote(missing[0])} in the text of item {quote(key)}")
            parts = [item.text[field] for field in self.fields]
            text = "\n".join(parts)
            for who, answer in item.annotations.items():
                rows.append((text, who, *_cells(str(answer), labels, file), *parts))
        return frame_of(
            rows, ("text", "annotator", *labels, *(FIELD + name for name in self.fields))
        )


def _cells(answer: str, labels: tuple[str, ...], file: Path) -> list[str]:
    if len(labels) == 1:
        return [answer]
    chosen = {word.strip() for word in answer.split(",")} - {""}
    if unknown := sorted(chosen - {*labels}):
        raise damaged(file, f"has the label {quote(unknown[0])}, and not one of {listing(labels)}")
    return [str(int(label in chosen)) if chosen else "" for label in labels]


def lewidi_people(file: Path) -> pd.DataFrame:
    """Read the attributes of each annotator's key. Some of these files are not quite JSON."""
    table = load_table(file)
    # The ratings call everyone `Ann` and a number. Some of these files give the number alone.
    people = table.get(KEY).str.replace(r"^(\d+)$", r"Ann\1", regex=True)
    return table.frame(table.headings).add_prefix(TRAIT).assign(annotator=people)
