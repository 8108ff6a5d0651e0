"""Qualtrics' data table, with two or three header rows."""

import re
from dataclasses import replace

import numpy as np

from perspectivist.errors import counted
from perspectivist.readers.cells import folded, tidy_ids
from perspectivist.readers.columns.names import called, key
from perspectivist.readers.layouts.survey import SEEN, from_survey
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table

_OWN = re.compile(
    r"(start|end|recorded)date|status|ipaddress|progress|duration.*|finished|response(id|set)|name"
    r"|recipient.*|external.*reference|emailaddress|location.*|distributionchannel|userlanguage"
    r"|.*(firstclick|lastclick|pagesubmit|clickcount)|qrecaptchascore|(study|session)id"
)
_EMBEDDED_ID = "prolific(pid|id)|pid|(worker|mturk|participant|annotator|rater)(id)?"
_NOT_RESPONSES = {
    "preview": ("survey preview", "1", "survey test", "2", "17"),
    "spam": ("spam", "8"),
}


def recognises(table: Table) -> bool:
    """Whether a row of wordings stands below Qualtrics' codes."""
    second_row = (cells[0].as_py() for cells in table.columns.values())
    return "responseid" in (key(cell[:20]) for cell in second_row) or _has_import_ids(table)


def _has_import_ids(table: Table) -> bool:
    return len(table) > 1 and "ImportId" in table[table.names[0]].iloc[1]


def prepare(sheet: Sheet) -> Sheet:
    """Drop previews, and keep what unfinished responses hold."""
    sheet = sheet.updated(table=_below_headers(sheet.table))
    for reason, statuses in _NOT_RESPONSES.items():
        sheet = sheet.dropping(tidy_ids(folded(sheet.table.get("Status"))).isin(statuses), reason)
    sheet = sheet.dropping(folded(sheet.table.get("DistributionChannel")) == "preview", "preview")
    table = sheet.table
    if unfinished := tidy_ids(folded(table.get("Finished"))).isin(["false", "0"]).sum():
        sheet.ledger.note(f"The answers of {counted(unfinished, 'unfinished response')} were kept.")
    embedded = called(table.names, _EMBEDDED_ID)
    questions = [n for n in table.names if not _OWN.fullmatch(key(n)) and n not in embedded]
    # Qualtrics can write -99 for a question that was seen but left open.
    answers = {}
    for name in questions:
        left_open = table[name].str.strip() == "-99"
        if left_open.any():
            answers[name] = table[name].mask(left_open, "")
            answers[SEEN + name] = table[name].where(left_open, "")
    sheet = _with_respondents(sheet.with_columns(answers), embedded)
    time = table.find("RecordedDate", "EndDate")
    return from_survey(sheet.updated(ratings=questions, time=time))


def _below_headers(table: Table) -> Table:
    wording = {name: cells[0].as_py().strip() for name, cells in table.columns.items()}
    # The legacy format heads its own columns V1, V2, … and names them in the second row.
    own = {
        n: wording[n]
        for n in table.names
        if re.fullmatch(r"V\d+", n) and _OWN.fullmatch(key(wording[n]))
    }
    body = table.take(np.arange(1 + _has_import_ids(table), len(table)))
    return replace(
        body.with_columns({new: body[old] for old, new in own.items()}, own), wording=wording
    )


def _with_respondents(sheet: Sheet, embedded: list[str]) -> Sheet:
    """Take an embedded id as the annotator, and the response's own id where it is absent."""
    table = sheet.table
    if not embedded or sheet.options.annotator:
        return sheet.updated(annotator=table.find("ResponseId"))
    ids = table[embedded[0]].str.strip()
    unusable = ids.str.fullmatch(r"(?i)[*x#_-]*|.*[{}].*") | (len(ids) > 2 and ids.nunique() == 1)
    if unusable.any():
        sheet.ledger.note(
            f"Where {embedded[0]} is blank or masked, each response counts as a person."
        )
    filled = ids.where(~unusable, table.get("ResponseId"))
    return sheet.with_columns({embedded[0]: filled}).updated(annotator=embedded[0])
