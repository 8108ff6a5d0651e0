"""doccano's export: a file for each member of the project."""

from perspectivist.errors import InputError
from perspectivist.readers.cells import column
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import FILE, Table


def recognises(table: Table) -> bool:
    """Whether the table has doccano's fields, and no column of annotators."""
    fields = table.has("id", "label") and table.find("text", "data")
    in_zip = ".zip/" in table.paths[0].lower() and table.get("label").str.match(r"\[").all()
    own = "Comments" in table.names or in_zip
    return bool(fields and own and not called(table.names, *names.ANNOTATOR))


def prepare(sheet: Sheet) -> Sheet:
    """Take the file's name as the annotator, and drop the texts without a label."""
    table = sheet.table
    if (table[FILE] == "all").any():
        raise InputError(
            f"{table.title} comes from a doccano project with shared annotations, so it does not "
            'say which annotator gave each label. Turn off "Share annotations across all users", '
            "and export again."
        )
    label = table.find("label") or ""
    sheet = sheet.dropping(table[label].str.strip().isin(["", "[]"]), "not labelled")
    cells = sheet.table[label]
    if cells.str.contains("#", regex=False).any() and not cells.str.match(r"\[").any():
        sheet = sheet.with_columns({label: column(cell.split("#") for cell in cells)})
    return sheet.updated(texts=[table.find("text", "data")], ratings=[label], annotator=FILE)
