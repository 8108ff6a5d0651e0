"""JSON of the form `{annotator: {item: label}}`, as evaluations of model judges keep it."""

from perspectivist.readers.formats.nested import OUTER
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table


def recognises(table: Table) -> bool:
    """Whether the table was made from such a file."""
    return OUTER in table.columns


def prepare(sheet: Sheet) -> Sheet:
    """The inner keys are ids, unless `--text item` says that they are the wording."""
    sheet.ledger.note(
        "The outer keys were read as annotators. If they are items, pass --format wide"
    )
    if not sheet.options.text or sheet.options.texts:
        sheet = sheet.with_options(item="item")
    return sheet.updated(annotator="annotator", ratings=["rating"])
