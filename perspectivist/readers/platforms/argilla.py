"""Argilla's records, nested or flattened."""

from collections.abc import Iterator
from typing import Any

from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import as_cell, nested
from perspectivist.readers.formats.records import expand, objects_in
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table

_FLAT, _NESTED = ".responses", "responses."
_OWN = ("id", "_server_id", "status", "external_id", "inserted_at", "updated_at")
_JUDGED = 20

Responses = list[list[dict[str, Any]]]


def recognises(table: Table) -> bool:
    """Whether the table lists users' responses to questions."""
    return bool(_flat_questions(table) or _nested_questions(table))


def prepare(sheet: Sheet) -> Sheet:
    """A row for each user and record. Only submitted responses count, and no suggestions."""
    table = sheet.table
    questions = {name: _flat(table, name) for name in _flat_questions(table)}
    questions |= {n.removeprefix(_NESTED): objects_in(table[n]) for n in _nested_questions(table)}
    records = [list(_by_user(sheet, questions, row)) for row in range(len(table))]
    unanswered = (not any(each[row] for each in questions.values()) for row in range(len(table)))
    sheet.ledger.drop("record without responses", sum(unanswered))
    plain = [name for name in table.names if "." not in name and name not in (*_OWN, *questions)]
    asked = (name.removeprefix(_NESTED).removesuffix(_FLAT) for name in sheet.options.rating)
    return sheet.with_options(rating=tuple(asked)).updated(
        table=expand(table, records),
        texts=table.starting("fields.") or plain,
        ratings=[name for name in questions if any(name in r for some in records for r in some)],
        annotator="user_id",
    )


def _nested_questions(table: Table) -> list[str]:
    """The columns that list responses: under `responses` or, in version 1, at the top."""
    if table.has("fields") and table.starting(_NESTED):
        return table.starting(_NESTED)
    firsts = {name: objects_in(table[name].iloc[:_JUDGED]) for name in table.names}
    fields = {"user_id", "value", "status"}
    return [n for n, cells in firsts.items() if any(r.keys() >= fields for c in cells for r in c)]


def _flat_questions(table: Table) -> list[str]:
    suffix = f"{_FLAT}.users"
    return [name.removesuffix(suffix) for name in table.names if name.endswith(suffix)]


def _flat(table: Table, question: str) -> Responses:
    columns = (table.get(f"{question}{_FLAT}{part}") for part in ("", ".users", ".status"))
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
            user, status = as_cell(response.get("user_id")), as_cell(response.get("status"))
            answers.setdefault((user, status), {"user_id": user})[question] = response.get("value")
    for (_, status), record in answers.items():
        if status in ("", "submitted"):
            yield record
        else:
            sheet.ledger.drop("draft" if status == "draft" else "discarded", 1)
