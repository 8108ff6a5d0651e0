"""Toloka's assignments."""

from perspectivist.readers.cells import folded
from perspectivist.readers.columns.roles import platform_annotator
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table


def recognises(table: Table) -> bool:
    """Whether the table has Toloka's input and output columns."""
    return bool(
        table.starting("INPUT:") and (table.starting("OUTPUT:") or table.starting("ASSIGNMENT:"))
    )


def prepare(sheet: Sheet) -> Sheet:
    """Drop work that was rejected or never handed in, and control tasks."""
    for status in ("rejected", "skipped", "expired"):
        sheet = sheet.dropping(folded(sheet.table.get("ASSIGNMENT:status")) == status, status)
    for name in sheet.table.starting("GOLDEN:"):
        sheet = sheet.dropping(sheet.table[name].str.strip() != "", "control task")
    table = sheet.table
    return sheet.updated(
        texts=table.starting("INPUT:"),
        ratings=table.starting("OUTPUT:"),
        annotator=platform_annotator(sheet, "ASSIGNMENT:worker_id", "ASSIGNMENT:user_id"),
        time=table.find("ASSIGNMENT:started", "ASSIGNMENT:submitted"),
    )
