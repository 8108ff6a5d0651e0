"""doccano's export: a file for each member of the project."""

import pandas as pd

from perspectivist.errors import InputError
from perspectivist.readers.cells import column
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import FILE, Table
from perspectivist.readers.values.blanks import require_explained
from perspectivist.readers.values.choices import NOTHING, says_nothing, ticks_several


def recognises(table: Table) -> bool:
    """Whether the table has doccano's fields, and no column of annotators."""
    fields = table.has("id", "label") and table.find("text", "data")
    in_zip = ".zip/" in table.paths[0].lower() and table.get("label").str.match(r"\[").all()
    own = "Comments" in table.names or in_zip
    return bool(fields and own and not called(table.names, *names.ANNOTATOR))


def prepare(sheet: Sheet) -> Sheet:
    """Take the file's name as the annotator, and drop the texts without a label."""
    table = sheet.table
    is_shared = table[FILE] == "all"
    if is_shared.any():
        raise InputError(
            f"{table.take(is_shared).title} comes from a doccano project with shared annotations, "
            'so it does not say which annotator gave each label. Turn off "Share annotations '
            'across all users", and export again.'
        )
    label, text = table.find("label") or "", table.find("text", "data") or ""
    is_blank, cells = table[label].str.strip().isin(["", NOTHING]), table[label]
    if cells.str.contains("#", regex=False).any() and not cells.str.match(r"\[").any():
        cells = column(cell.split("#") for cell in cells)
    distinct = pd.Series(cells[~is_blank].unique(), dtype="str")
    if sheet.options.blank == "nothing":
        sheet = sheet.with_columns({label: cells.mask(is_blank, NOTHING)})
    else:
        # Each file lists every text, whether or not its member got to it.
        is_doubtful = not (sheet.options.blank or says_nothing(distinct))
        if is_doubtful and is_blank.any() and ticks_several(distinct, sheet.options.labels):
            blanks = is_blank.groupby([table[text], table[FILE]]).all().unstack(fill_value=True)
            require_explained(sheet, blanks.to_numpy(bool), distinct, rows_are_texts=True)
        sheet = sheet.with_columns({label: cells}).dropping(is_blank, "not labelled")
    return sheet.updated(texts=[text], ratings=[label], annotator=FILE)
