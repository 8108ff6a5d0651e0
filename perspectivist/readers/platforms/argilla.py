"""Argilla's records, nested or flattened."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import as_cell, nested
from perspectivist.readers.columns.names import key
from perspectivist.readers.formats.records import expand, objects_in
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table

_FLAT, _NESTED = ".responses", "responses."
_OWN = ("id", "_server_id", "status", "external_id", "inserted_at", "updated_at")
_JUDGED = 20
# What follows a question's name in its parallel lists of values, users and statuses.
_LISTS = ((_FLAT, f"{_FLAT}.users", f"{_FLAT}.status"), (".value", ".user_id", ".status"))

Responses = list[list[dict[str, Any]]]


def recognises(table: Table) -> bool:
    """Whether the table lists users' responses to questions."""
    return bool(_flat_questions(table) or _nested_questions(table))


def prepare(sheet: Sheet) -> Sheet:
    """A row for each user and record. Only submitted responses count, and no suggestions."""
    table = sheet.table
    questions = {name: _flat(table, name, parts) for name, parts in _flat_questions(table).items()}
    questions |= {n.removeprefix(_NESTED): objects_in(table[n]) for n in _nested_questions(table)}
    records = [list(_by_user(sheet, questions, row)) for row in range(len(table))]
    unanswered = (not any(each[row] for each in questions.values()) for row in range(len(table)))
    sheet.ledger.drop("record without responses", sum(unanswered))
    given = (response for each in questions.values() for some in each for response in some)
    if any(not response.get("status") for response in given):
        sheet.ledger.note(
            "This export does not say which responses were submitted, so drafts and discarded "
            "ones may be in it, and count as ratings. To leave them out, export with "
            "records.to_datasets() or to_list(flatten=True), which keep each response's status."
        )
    plain = [name for name in table.names if "." not in name and name not in (*_OWN, *questions)]
    asked = (re.sub(r"^responses\.|\.(responses|value)$", "", n) for n in sheet.options.rating)
    people = (name for name in sheet.options.annotator if not name.endswith(".user_id"))
    return sheet.with_options(rating=tuple(asked), annotator=tuple(people)).updated(
        table=expand(table, records),
        texts=table.starting("fields.") or plain,
        ratings=[name for name in questions if any(name in r for some in records for r in some)],
        annotator="user_id",
    )


def _nested_questions(table: Table) -> list[str]:
    """The columns that list responses: under `responses` or, in version 1, at the top."""
    if table.has("fields") and table.starting(_NESTED):
        return table.starting(_NESTED)
    firsts = {n: objects_in(cells[:_JUDGED].to_pylist()) for n, cells in table.columns.items()}
    fields = {"user_id", "value", "status"}
    return [n for n, cells in firsts.items() if any(r.keys() >= fields for c in cells for r in c)]


def _flat_questions(table: Table) -> dict[str, Sequence[str]]:
    """The questions that have parallel lists, and the endings of those lists' columns."""
    return {
        question: parts
        for parts in _LISTS
        for name in table.names
        if (question := name.removesuffix(parts[1])) != name
        and (parts[0] == _FLAT or table.has(*(question + part for part in parts)))
        and (parts[0] == _FLAT or table[name].str.startswith("[").any())
    }


def _flat(table: Table, question: str, parts: Sequence[str]) -> Responses:
    columns = (table.get(question + part) for part in parts)
    responses = []
    for row, cells in enumerate(zip(*columns, strict=True)):
        values, users, statuses = (list(nested(cell) or ()) for cell in cells)
        if len(values) != len(users) or len(statuses) not in (0, len(users)):
            raise InputError(
                f"In {table.place(row)}, the responses to {quote(question)} and their users are "
                "not equally many. Export the records again."
            )
        given = zip(values, users, statuses or [None] * len(users), strict=True)
        responses.append([{"value": v, "user_id": user, "status": s} for v, user, s in given])
    return responses


def _by_user(sheet: Sheet, questions: dict[str, Responses], row: int) -> Iterator[dict[str, Any]]:
    answers: dict[tuple[str, str], dict[str, Any]] = {}
    for question, responses in questions.items():
        for response in responses[row]:
            user, status = as_cell(response.get("user_id")), key(as_cell(response.get("status")))
            answers.setdefault((user, status), {"user_id": user})[question] = response.get("value")
    for (_, status), record in answers.items():
        if status in ("", "submitted"):
            yield record
        else:
            sheet.ledger.drop(status if status in ("draft", "discarded") else "not submitted", 1)
