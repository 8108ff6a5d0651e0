"""A table on its way to ratings, with what is known so far about its columns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from perspectivist.readers.cells import Cells, Mask
from perspectivist.readers.log import Log
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.table import Table, stack

# The columns that reshaping adds.
WHO, ANSWER, WHEN = "@annotator", "@rating", "@time"
WORDING, ITEM, QUESTION = "@text", "@item", "@question"
CARRIED = "@carried:"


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
    """

    table: Table
    options: ReadOptions
    log: Log
    texts: Sequence[str] = ()
    ratings: Sequence[str] = ()
    annotator: str | None = None
    time: str | None = None
    item: str | None = None
    question: str | None = None

    def knowing(self, **facts: Any) -> Sheet:
        """This sheet with another table, or with some columns named."""
        return replace(self, **facts)

    def having(self, columns: Mapping[str, Cells], without: Sequence[str] = ()) -> Sheet:
        """This sheet with some columns added or replaced, and others removed."""
        return replace(self, table=self.table.having(columns, without))

    def asking(self, **options: Any) -> Sheet:
        """This sheet with other options: those that were applied are emptied."""
        return replace(self, options=self.options.model_copy(update=options))

    def dropping(self, unwanted: Mask, reason: str) -> Sheet:
        """This sheet without some rows, which are counted."""
        if not unwanted.any():
            return self
        self.log.drop(reason, unwanted.sum())
        return replace(self, table=self.table.take(~unwanted))


def merge(sheets: Sequence[Sheet]) -> Sheet:
    """The sheets of one format's files, one below the other."""
    texts = dict.fromkeys(name for sheet in sheets for name in sheet.texts)
    ratings = dict.fromkeys(name for sheet in sheets for name in sheet.ratings)
    single = {
        role: next(filter(None, (getattr(sheet, role) for sheet in sheets)), None)
        for role in ("annotator", "time", "item", "question")
    }
    table = stack([sheet.table for sheet in sheets])
    return sheets[0].knowing(table=table, texts=[*texts], ratings=[*ratings], **single)
