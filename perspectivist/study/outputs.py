"""What topics give the pipeline to store, and how their parts become whole tables."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self, cast

import pandas as pd

from perspectivist.data.origin import Origin
from perspectivist.errors import listing
from perspectivist.records import Record
from perspectivist.runs.folder import Stored
from perspectivist.runs.schema import Schema
from perspectivist.runs.tables.panel import NOTES


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a table. The pipeline adds `dataset` and `question` to a dataset's own."""

    schema: Schema
    rows: pd.DataFrame

    @classmethod
    def one(cls, schema: Schema, row: Mapping[str, object]) -> Self:
        return cls(schema, pd.DataFrame([row]))


@dataclass(frozen=True)
class Note:
    """A reservation that a reader should know of, about one question or about all."""

    words: str
    question: str | None = None


@dataclass(frozen=True, eq=False)
class File:
    """A record to store as NAME.json, or a table as NAME.csv."""

    name: str
    content: Record | pd.DataFrame


Output = Rows | Note | File


def about(origin: Origin, outputs: Iterable[Output]) -> Iterator[Output]:
    """One dataset's outputs, marked as its own."""
    names = {"dataset": origin.name, "question": origin.short_name}
    for output in outputs:
        if isinstance(output, Note):
            yield replace(output, question=origin.short_name)
        elif isinstance(output, Rows):
            wanted = output.schema.columns.keys() - set(output.rows)
            labels = {column: name for column, name in names.items() if column in wanted}
            yield replace(output, rows=output.rows.assign(**labels))
        else:
            yield output


def collected(
    outputs: Iterable[tuple[str, Output]], schemas: Iterable[Schema], datasets: int
) -> dict[Schema | str, pd.DataFrame | Record]:
    """Each of these tables, even without rows, and each file.

    Args:
        outputs: Each with the name of its topic.
        schemas: The tables that those topics declare.
        datasets: How many the study has. A note that holds for all of them names none.
    """
    parts: dict[Schema, list[pd.DataFrame]] = {schema: [] for schema in schemas}
    stored: dict[Schema | str, pd.DataFrame | Record] = {}
    notes: dict[tuple[str, str], list[str]] = {}
    for topic, output in outputs:
        if isinstance(output, File):
            stored[output.name] = output.content
        elif isinstance(output, Note):
            notes.setdefault((topic, output.words), []).extend(filter(None, [output.question]))
        elif output.schema not in parts:
            raise TypeError(f"The topic {topic} does not declare the table {output.schema.name}.")
        elif len(output.rows):
            parts[output.schema].append(output.rows)
    if notes:
        parts[NOTES] = [_notes(notes, datasets)]
    return stored | {schema: _whole(schema, rows) for schema, rows in parts.items()}


def table_in(outputs: Stored, schema: Schema) -> pd.DataFrame:
    """One of the tables that were `collected`."""
    return cast(pd.DataFrame, outputs[schema])


def _notes(notes: Mapping[tuple[str, str], list[str]], datasets: int) -> pd.DataFrame:
    rows = []
    for (topic, words), questions in notes.items():
        if 0 < len(questions) < datasets:
            words = f"For {listing(questions)}: {words}"
        rows.append({"topic": topic, "note": words})
    return pd.DataFrame(rows)


def _whole(schema: Schema, parts: list[pd.DataFrame]) -> pd.DataFrame:
    if not parts:
        return schema.empty()
    rows = pd.concat(parts, ignore_index=True)
    if schema.joined_by:
        return rows.groupby([*schema.joined_by], sort=False, as_index=False).first()
    return rows
