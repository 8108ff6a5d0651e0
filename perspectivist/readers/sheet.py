"""A table on its way to ratings, with what is known so far about its columns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.cells import Mask, folded, tidy_ids
from perspectivist.readers.columns.names import matching
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.table import FILE, FOLDER, Table, stack

# The columns that reshaping adds.
WHO, ANSWER, WHEN = "@annotator", "@rating", "@time"
WORDING, ITEM, QUESTION = "@text", "@item", "@question"
PART, BATCH, SECONDS = "@part", "@batch", "@seconds"
# Before the name of a column of ratings, or of the column that held their right answers.
GOLD = "@gold:"
# The file's own id, even where `ITEM` is absent or renamed; a pair's wording the other way round.
OWN_ID, MIRROR = "@id", "@mirror"
CARRIED, OCCASION, FIELD, OTHER = "@carried:", "@occasion:", "@field:", "@other:"
_CONDITION = re.compile(r"(.+?)\s*(!=|==?)\s*(.*)", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table, the options that are still to be applied, and the columns that a format names.

    Attributes:
        texts: The columns among which the text is.
        ratings: The columns among which the rating is.
        annotator: The column of annotators.
        time: The column of times.
        item: The column that identifies a text, for when there is no wording.
        question: The column of question names.
        sides: The two fields of the text between which the ratings state a preference.
        positional: Whether the annotators are only the positions in a wide sheet's rows.
        row_ids: The columns that had a code of its own for each row, when a row was a text.
        has_gold_apart: Whether the columns that `--gold` names have been renamed.
        controls: The answers to control tasks: `column` of ratings, and those of `Details`.
    """

    table: Table
    options: ReadOptions
    ledger: Ledger
    texts: Sequence[str] = ()
    ratings: Sequence[str] = ()
    annotator: str | None = None
    time: str | None = None
    item: str | None = None
    question: str | None = None
    sides: Sequence[str] = ()
    positional: bool = False
    row_ids: Sequence[str] = ()
    has_gold_apart: bool = False
    controls: pd.DataFrame | None = None

    def updated(self, **facts: Any) -> Sheet:
        """This sheet with another table, or with the columns of some roles named."""
        return replace(self, **facts)

    def with_columns(self, columns: Mapping[str, Any], without: Sequence[str] = ()) -> Sheet:
        """This sheet with some columns added or replaced, and others removed."""
        return replace(self, table=self.table.with_columns(columns, without))

    def with_options(self, **options: Any) -> Sheet:
        """This sheet with other options. A step empties the options that it has applied."""
        return replace(self, options=self.options.model_copy(update=options))

    def dropping(self, unwanted: Mask, reason: str) -> Sheet:
        """This sheet without some rows, which are counted."""
        if not unwanted.any():
            return self
        self.ledger.drop(reason, unwanted.sum())
        return replace(self, table=self.table.take(~unwanted))


def merge(sheets: Sequence[Sheet]) -> Sheet:
    """Stack the sheets of one format's files."""
    texts = dict.fromkeys(name for sheet in sheets for name in sheet.texts)
    ratings = dict.fromkeys(name for sheet in sheets for name in sheet.ratings)
    single = {
        role: next(filter(None, (getattr(sheet, role) for sheet in sheets)), None)
        for role in ("annotator", "time", "item", "question", "sides")
    }
    single["sides"] = single["sides"] or ()
    single["positional"] = any(sheet.positional for sheet in sheets)
    # The parts of one sheet all hold its controls.
    controls = {id(each.controls): each.controls for each in sheets if each.controls is not None}
    single["controls"] = pd.concat(controls.values()) if controls else None
    table = stack([sheet.table for sheet in sheets])
    return sheets[0].updated(table=table, texts=[*texts], ratings=[*ratings], **single)


def filtered(sheet: Sheet, *, is_last: bool) -> Sheet:
    """Apply `--where`. Until `is_last`, conditions on columns that do not exist yet are kept.

    Several values for one column are alternatives; conditions on several columns must all hold.
    """
    values: dict[tuple[str, bool], list[str]] = {}
    pending = []
    for condition in sheet.options.where:
        if not (match := _CONDITION.fullmatch(condition)):
            raise InputError(f"Write the condition {quote(condition)} as --where column=value.")
        if is_last or matching(match[1], [*sheet.table.names, FILE, FOLDER], {}):
            column = sheet.table.select_one(match[1], "--where")
            values.setdefault((column, match[2] != "!="), []).append(match[3])
        else:
            pending.append(condition)
    for (column, keep), wanted in values.items():
        sheet = _where(sheet, column, wanted, keep=keep)
    return sheet.with_options(where=tuple(pending))


def _where(sheet: Sheet, column: str, wanted: list[str], *, keep: bool) -> Sheet:
    cells, values = tidy_ids(sheet.table[column]), tidy_ids(pd.Series(wanted, dtype="str"))
    # Letter case counts only for a value that is there as it was typed.
    loose = values[~values.isin(cells.unique())]
    matches = cells.isin(values) | folded(cells).isin(folded(loose))
    if len(cells) and not (matches == keep).any():
        raise InputError(
            f"--where leaves no row of {sheet.table.title}. The column {quote(column)} holds "
            f"{listing(sorted(set(cells)))}."
        )
    return sheet.dropping(matches != keep, "excluded by --where")
