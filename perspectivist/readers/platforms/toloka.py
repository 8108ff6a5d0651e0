"""Toloka's assignments."""

import pandas as pd

from perspectivist.readers.cells import column, folded, tidy_ids, tidy_texts
from perspectivist.readers.columns.joins import joined_fields
from perspectivist.readers.columns.roles import platform_annotator
from perspectivist.readers.sheet import SECONDS, Sheet
from perspectivist.readers.table import Table
from perspectivist.readers.values.times import seconds_between


def recognises(table: Table) -> bool:
    """Whether the table has Toloka's input and output columns."""
    return bool(
        table.starting("INPUT:") and (table.starting("OUTPUT:") or table.starting("ASSIGNMENT:"))
    )


def prepare(sheet: Sheet) -> Sheet:
    """Drop work that was rejected or never handed in. Control tasks count only as gold."""
    for status in ("rejected", "skipped", "expired"):
        sheet = sheet.dropping(folded(sheet.table.get("ASSIGNMENT:status")) == status, status)
    annotator = platform_annotator(sheet, "ASSIGNMENT:worker_id", "ASSIGNMENT:user_id")
    sheet = _with_seconds(sheet).updated(controls=_controls(sheet.table, annotator))
    for name in sheet.table.starting("GOLDEN:"):
        sheet = sheet.dropping(sheet.table[name].str.strip() != "", "control task")
    table = sheet.table
    return sheet.updated(
        texts=table.starting("INPUT:"),
        ratings=table.starting("OUTPUT:"),
        annotator=annotator,
        time=table.find("ASSIGNMENT:started", "ASSIGNMENT:submitted"),
    )


def _with_seconds(sheet: Sheet) -> Sheet:
    """Share the time from the start of a page to its end among its tasks."""
    table, columns = sheet.table, ("ASSIGNMENT:started", "ASSIGNMENT:submitted")
    if not table.has("ASSIGNMENT:assignment_id", *columns):
        return sheet
    seconds = seconds_between(table.get(columns[0]), table.get(columns[1]), sheet.options.dates)
    if seconds is None:
        sheet.ledger.note("The time spent is unknown until --dates settles the dates.")
        return sheet
    pages = table.get("ASSIGNMENT:assignment_id")
    sheet.ledger.record_role("seconds", columns)
    tasks = pages.map(pages.value_counts()).to_numpy()
    return sheet.with_columns({SECONDS: column(seconds / tasks)})


def _controls(table: Table, annotator: str) -> pd.DataFrame | None:
    parts = []
    for name in table.starting("GOLDEN:"):
        if output := table.find(f"OUTPUT:{name.partition(':')[2]}"):
            own = table.take(table[name].str.strip() != "")
            cells = {
                "item": tidy_texts(joined_fields(own, table.starting("INPUT:"))),
                "annotator": tidy_ids(own.get(annotator)),
                "answer": own[output].str.strip(),
                "gold": own[name].str.strip(),
            }
            parts.append(pd.DataFrame(cells).assign(column=output))
    return pd.concat(parts) if parts else None
