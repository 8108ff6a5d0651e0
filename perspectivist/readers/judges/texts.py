"""Every text that a human rated or a judge answered, with what the files say about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, counted, listing, quote, suggestion
from perspectivist.readers.cells import Cells, tidy_ids
from perspectivist.readers.judges.identity import Humans
from perspectivist.readers.judges.matching import on_texts
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.sheet import CARRIED
from perspectivist.readers.table import Table

# A column describes the texts although this share of them has a slip in it.
_MOST_CONFLICTING = 0.05


@dataclass(frozen=True, eq=False)
class Clusters:
    """Texts in groups.

    Attributes:
        name: What they share, as a sentence says it.
        of_text: Each text's value of that, indexed by `Texts.keys`.
    """

    name: str
    of_text: Cells


@dataclass(frozen=True, eq=False)
class Texts:
    """The texts of one question.

    Attributes:
        keys: The ratings' `texts.names`, and then the texts that only a judge answered.
        rated: How many of them a human rated.
        columns: Those that were asked for, indexed by `keys`. A text without a value has a blank.
        clusters: What the texts share, if anything.
    """

    keys: pd.Index
    rated: int
    columns: pd.DataFrame
    clusters: Clusters | None


@dataclass(frozen=True, eq=False)
class Described:
    """The rows that may say something about the texts of one question.

    Attributes:
        ratings: With one order for each pair.
        turned: The ids whose pair was shown the other way round.
        answers: The judges' rows, with `key`, `swapped`, and columns under the prefix `CARRIED`.
    """

    humans: Humans
    ratings: Ratings
    turned: Sequence[str]
    answers: pd.DataFrame

    @cached_property
    def keys(self) -> pd.Index:
        """See `Texts.keys`."""
        unrated = self.answers["key"][(self.answers["text"] == "") & (self.answers["key"] != "")]
        return self.ratings.texts.names.append(pd.Index(unrated.unique()).sort_values())

    def column(self, name: str, ledger: Ledger | None = None) -> Cells:
        """Each text's value: the humans', or else a judge's. A `ledger` has it checked."""
        values = pd.Series("", self.keys, dtype="str")
        for rows in (self._of_humans(name), self._of_judges(name)):
            rows = rows[(rows["key"] != "") & (rows["value"] != "")]
            # A column may describe one side of a pair, so rows in the text's own order come first.
            rows = rows[rows["swapped"] == rows.groupby("key")["swapped"].transform("min")]
            rows = rows.drop_duplicates().sort_values("value")
            if ledger is not None:
                _require_one_value(name, rows, ledger)
            given = rows.drop_duplicates("key").set_index("key")["value"]
            values = values.mask(values == "", given.reindex(values.index).fillna(""))
        return values

    def _of_humans(self, name: str) -> pd.DataFrame:
        values, rows = tidy_ids(self.humans.sheet.table.get(name)), self._humans_rows
        return rows[["key", "swapped"]].assign(value=values.iloc[rows["row"]].array)

    @cached_property
    def _humans_rows(self) -> pd.DataFrame:
        """The `key` of each `row` of the humans' sheet, and whether its sides are `swapped`."""
        stated = self.humans.texts
        kinds = stated.groupby([*stated], sort=False).ngroup()
        rows = stated.assign(kind=kinds)[~kinds.duplicated()]
        rows = rows.assign(judge="", id_item="", id_wording="", id_mirror="", id_exchanged=False)
        rows = on_texts(rows, self.ratings, Ledger(), self.turned)
        rows["swapped"] = rows["swapped"] != rows["text"].isin(self.turned)
        placed = rows[["kind", "text", "swapped"]].rename(columns={"text": "key"})
        return pd.DataFrame({"row": range(len(kinds)), "kind": kinds}).merge(placed, on="kind")

    def _of_judges(self, name: str) -> pd.DataFrame:
        values = self.answers.get(CARRIED + name, "")
        return self.answers[["key", "swapped"]].assign(value=values).fillna({"value": ""})


def _require_one_value(name: str, rows: pd.DataFrame, ledger: Ledger) -> None:
    conflicting = rows["key"][rows["key"].duplicated()].unique()
    if len(conflicting) > _MOST_CONFLICTING * rows["key"].nunique():
        values = rows["value"][rows["key"] == conflicting[0]]
        raise InputError(
            f"The column {quote(name)} does not describe texts: the rows of "
            f"{quote(conflicting[0])} have {listing(values)}. Name a column with one value for "
            "each text. If those rows are about different texts, name their ids with --item."
        )
    if len(conflicting):
        ledger.note(
            f"The column {quote(name)} has several values for {counted(len(conflicting), 'text')}, "
            f"such as {quote(conflicting[0])}. The first in the alphabet was taken."
        )


def require_columns(wanted: Sequence[str], tables: Sequence[Table]) -> None:
    """Refuse the name of a column that no table has."""
    headings = [*dict.fromkeys(name for table in tables for name in table.headings)]
    for name in wanted:
        if not any(table.has(name) for table in tables):
            raise InputError(
                f"There is no column {quote(name)}.{suggestion(name, headings)} The columns are "
                f"{listing(headings)}."
            )
