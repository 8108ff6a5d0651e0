"""Prodigy's `db-out`."""

import numpy as np

from perspectivist.errors import listing
from perspectivist.readers.cells import as_cell, column, folded, nested
from perspectivist.readers.formats.records import objects_in
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import FILE, Table
from perspectivist.readers.values.numbers import plain_numbers, rating_numbers

_TIMESTAMP = r".*\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d"
_OWN = ("answer", "accept", "options", "label", "config", "meta", "spans", "tokens", "_")


def recognises(table: Table) -> bool:
    """Whether the table has Prodigy's hashes."""
    return table.has("_input_hash", "answer")


def prepare(sheet: Sheet) -> Sheet:
    """Drop skips. In a binary task a rejection is a no; in a choice task it is no answer."""
    sheet = sheet.dropping(folded(sheet.table.get("answer")) == "ignore", "skipped")
    if sheet.table.find("options", "accept"):
        sheet = sheet.dropping(folded(sheet.table.get("answer")) != "accept", "rejected")
        sheet = _with_options_named(sheet).updated(ratings=["accept"])
    else:
        label = sheet.table.find("label")
        sheet = sheet.updated(ratings=[sheet.table.find("answer")], question=label)
    table = sheet.table
    ids = table.get("_annotator_id").where(lambda ids: ids != "", table.get("_session_id"))
    if ids.str.fullmatch(_TIMESTAMP).any() and not sheet.options.annotator:
        sheet.ledger.note(
            "Some annotator ids are only the times of sessions, so one person may count as "
            f"several. If each file is one person's work, pass --annotator {FILE}."
        )
    if (ids != "").any():
        sheet = sheet.with_columns({"_annotator_id": ids}).updated(annotator="_annotator_id")
    texts = [name for name in table.names if not name.startswith(_OWN)]
    return sheet.updated(texts=texts, time=table.find("_timestamp"))


def _with_options_named(sheet: Sheet) -> Sheet:
    """Replace the chosen options' ids by their wording, if that is what gives numbers."""
    offered = (option for some in objects_in(sheet.table.get("options")) for option in some)
    named = {as_cell(option.get("id")): as_cell(option.get("text")) for option in offered}
    ids, wordings = column(named), column(named.values())
    labels = folded(column(sheet.options.labels))
    if len(labels):
        by_wording = folded(wordings).isin(labels).sum() > folded(ids).isin(labels).sum()
    else:
        by_wording = bool(np.isfinite(rating_numbers(wordings)).all())
    chosen = [nested(cell) or [] for cell in sheet.table.get("accept")]
    # Numbers that are ticked together are no points of a scale, so their wording names them.
    is_multiple = (sheet.table.get("config.choice_style") == "multiple").any()
    if (is_multiple or any(len(some) > 1 for some in chosen)) and not len(labels):
        by_wording |= bool(np.isfinite(plain_numbers(ids)).all() and (wordings != "").all())
    if by_wording:
        chosen = [[named.get(as_cell(each), each) for each in some] for some in chosen]
    elif not len(labels) and np.isfinite(plain_numbers(ids)).all():
        pairs = (f"{number}={wording}" for number, wording in named.items())
        sheet.ledger.note(f"The options' ids are taken as the ratings: {listing(pairs)}.")
    return sheet.with_columns({"accept": column(chosen)})
