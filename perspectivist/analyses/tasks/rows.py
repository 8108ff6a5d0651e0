"""The rows of `known.jsonl` and `asked.jsonl`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from perspectivist.analyses.tasks.task import Task, as_number
from perspectivist.arrays import IntArray
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import Pairs, Ratings

Row = dict[str, Any]

# JSON allows these inside a string, but some programs end a line at them.
_LINE_BREAKS = ("\x85", "\u2028", "\u2029")


def known_rows(task: Task) -> Iterator[Row]:
    """A row for each rating that a model may see."""
    known = task.known
    for text, person, answer in zip(
        _texts(known.pairs), _people(known.pairs), _answers(known), strict=True
    ):
        yield text | person | answer


def asked_rows(task: Task, examples: Sequence[IntArray] | None) -> Iterator[Row]:
    """A row for each pair to predict. `examples` has some rows of `task.known` for each."""
    identity, asked = task.identity, task.asked
    known_texts, answers = _texts(task.known.pairs), _answers(task.known)
    for number, (text, person) in enumerate(zip(_texts(asked), _people(asked), strict=True)):
        row = identity | text | person
        if examples is not None:
            row["examples"] = [known_texts[at] | answers[at] for at in examples[number]]
        yield row


def json_lines(rows: Iterable[Row]) -> Iterator[bytes]:
    """Each row as one line of UTF-8."""
    for row in rows:
        line = json.dumps(row, ensure_ascii=False, allow_nan=False)
        for character in _LINE_BREAKS:
            line = line.replace(character, f"\\u{ord(character):04x}")
        yield f"{line}\n".encode()


def _texts(pairs: Pairs) -> list[Row]:
    """Fields are nested, as attributes are, so that one called `label` passes for no answer."""
    ids = pairs.text_ids()
    id_of_text = dict(zip(pairs.texts.codes.tolist(), ids.names[ids.codes], strict=True))
    texts: list[Row] = [
        {"text_id": id_of_text[code], "text": wording}
        for code, wording in enumerate(pairs.wordings())
    ]
    if pairs.fields is not None:
        for text, fields in zip(texts, pairs.text_fields().to_dict("records"), strict=True):
            text["fields"] = fields
    return [texts[code] for code in pairs.texts.codes]


def _people(pairs: Pairs) -> list[Row]:
    people: list[Row] = [{"annotator": name} for name in pairs.annotators.names]
    if pairs.attributes is not None:
        table = pairs.attributes.reindex(pairs.annotators.names)
        for person, cells in zip(people, table.to_dict("records"), strict=True):
            person["attributes"] = {name: cell for name, cell in cells.items() if pd.notna(cell)}
    return [people[code] for code in pairs.annotators.codes]


def _answers(known: Ratings) -> list[Row]:
    """A category's code depends on the labels of all the ratings, so only its word is written."""
    scale, words = known.scale, dict(known.scale.words)
    answers: dict[float, Row] = {}
    for value in pd.unique(known.values).tolist():
        answers[value] = {} if isinstance(scale, Categories) else {"rating": as_number(value)}
        if value in words:
            answers[value]["label"] = words[value]
    return [answers[value] for value in known.values.tolist()]
