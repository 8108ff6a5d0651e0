"""Prodigy's `db-out`."""

import numpy as np

from perspectivist.errors import listing
from perspectivist.readers.cells import column, folded, nested, spell
from perspectivist.readers.formats.records import objects_in
from perspectivist.readers.numbers import plain_numbers, rating_numbers
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import FILE, Table

_TIMESTAMP = r".*\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d"
_OWN = ("answer", "accept", "options", "label", "config", "meta", "spans", "tokens", "_")


def recognises(table: Table) -> bool:
    """Whether it has Prodigy's hashes."""
    return table.has("_input_hash", "answer")


def prepare(sheet: Sheet) -> Sheet:
    """Drop skips. In a binary task a rejection is a no; in a choice task it is no answer."""
    sheet = sheet.dropping(folded(sheet.table.get("answer")) == "ignore", "skipped")
    if sheet.table.find("options", "accept"):
        sheet = sheet.dropping(folded(sheet.table.get("answer")) != "accept", "rejected")
        sheet = _with_options_named(sheet).knowing(ratings=["accept"])
    else:
        label = sheet.table.find("label")
        sheet = sheet.knowing(ratings=[sheet.table.find("answer")], question=label)
    table = sheet.table
    ids = table.get("_annotator_id").where(lambda ids: ids != "", table.get("_session_id"))
    if ids.str.fullmatch(_TIMESTAMP).any() and not sheet.options.annotator:
        sheet.log.note(
            "Some annotator ids are only the times of sessions, so one person may count as "
            f"several. If each file is one person's work, pass --annotator {FILE}."
        )
    if (ids != "").any():
        sheet = sheet.having({"_annotator_id": ids}).knowing(annotator="_annotator_id")
    texts = [name for name in table.names if not name.startswith(_OWN)]
    return sheet.knowing(texts=texts, time=table.find("_timestamp"))


def _with_options_named(sheet: Sheet) -> Sheet:
    """Answers are option ids, unless the options' wording gives them their numbers."""
    offered = (option for some in objects_in(sheet.table.get("options")) for option in some)
    named = {spell(option.get("id")): spell(option.get("text")) for option in offered}
    ids, wordings = column(named), column(named.values())
    labels = folded(column(sheet.options.labels))
    if len(labels):
        by_wording = folded(wordings).isin(labels).sum() > folded(ids).isin(labels).sum()
    else:
        by_wording = bool(np.isfinite(rating_numbers(wordings)).all())
    chosen = [nested(cell) or [] for cell in sheet.table.get("accept")]
    if by_wording:
        chosen = [[named.get(spell(each), each) for each in some] for some in chosen]
    elif not len(labels) and np.isfinite(plain_numbers(ids)).all():
        pairs = (f"{number}={wording}" for number, wording in named.items())
        sheet.log.note(f"The options' ids are taken as the ratings: {listing(pairs)}.")
    return sheet.having({"accept": column(chosen)})
