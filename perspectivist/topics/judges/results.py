"""The stored tables of one question, and how their figures are written."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.measures.judges.serving import FACTION, SIDING_LEVEL
from perspectivist.reporting.numbers import in_cell, number, with_interval
from perspectivist.reporting.rounding import GroupColumns
from perspectivist.runs.schema import Schema
from perspectivist.runs.tables.judges import GROUPS, JUDGES, QUESTIONS, TABLES
from perspectivist.stats.estimate import Estimate
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.result import Run, once_per_run, table_of

Row = Mapping[Any, Any]
_OF_MEMBERS = GroupColumns(
    intervals={"nearness": ("nearness_low", "nearness_high")},
    plain=("judge_loss", "human_loss", "gap"),
    p_values=("p",),
    level=SIDING_LEVEL,
)


@dataclass(frozen=True, eq=False)
class Results:
    """What was found of the judges of one question.

    Attributes:
        about: Its row of `QUESTIONS`.
        tables: Its rows of every table, the best judge's first.
        rounding: What the table of groups adds to its caption, if its figures are rounded.
    """

    about: Row
    tables: Mapping[Schema, pd.DataFrame]
    rounding: str = ""
    _rows: dict[Schema, list[Row]] = field(default_factory=dict)

    @property
    def judges(self) -> list[Row]:
        return self.rows(JUDGES)

    @property
    def is_exact(self) -> bool:
        return bool(self.about["scoring"] == "accuracy")

    @property
    def is_single(self) -> bool:
        """Whether one human's answers are the reference. Earlier releases did not say."""
        return bool(pd.notna(self.about["single"]) and self.about["single"])

    @property
    def reference(self) -> str:
        """Who says what is right, as a sentence names them."""
        return "the human" if self.is_single else "the panel"

    @property
    def measure(self) -> str:
        """The measure of agreement that chance does not inflate."""
        return "kappa" if self.is_exact else "correlation"

    def rows(self, table: Schema, **wanted: object) -> list[Row]:
        """The rows of a table that have these values."""
        if table not in self._rows:
            self._rows[table] = [*self.tables[table].to_dict("records")]
        return [row for row in self._rows[table] if wanted.items() <= row.items()]

    def scored(self, most: int | None = None) -> "Results":
        """These results, for the best of the judges that have a readable answer."""
        best = self.tables[JUDGES].query("answered > 0")["judge"][:most]
        own = {n: t[t["judge"].isin(best)] for n, t in self.tables.items() if "judge" in t}
        return Results(self.about, {**self.tables, **own}, self.rounding)

    def closeness(self, loss: Any) -> Any:
        """Mean losses as they are shown: the share of matches, or the RMSE."""
        return 1 - loss if self.is_exact else np.sqrt(loss)

    def shown(self, loss: float) -> str:
        return number(self.closeness(loss), ".0%" if self.is_exact else ".2f")


@once_per_run
def results_of(run: Run) -> list[Results]:
    """The results of each question that has a judge, as a reader of this report may see them."""
    tables, rounding = {name: table_of(run, name) for name in TABLES}, ""
    groups = tables[GROUPS]
    # Exact means would tell who has an attribute. A faction's members are no secret.
    if (groups["attribute"] != FACTION).any():
        disclosure, is_faction = Disclosure.of(run), groups["attribute"] == FACTION
        shown = disclosure.groups(groups[~is_faction], _OF_MEMBERS)
        tables[GROUPS] = pd.concat([groups[is_faction], shown])
        rounding = disclosure.caption(has_blanks=shown["judge_loss"].hasnans)
    return [
        Results(about, _of_question(tables, about["question"]), rounding)
        for about in tables[QUESTIONS].to_dict("records")
    ]


def _of_question(
    tables: Mapping[Schema, pd.DataFrame], question: str
) -> dict[Schema, pd.DataFrame]:
    own = {name: t[t["question"] == question] for name, t in tables.items()}
    rank = {judge: place for place, judge in enumerate(own[JUDGES]["judge"])}
    return {
        name: t.sort_values("judge", key=lambda c: c.map(rank), kind="stable")
        if "judge" in t
        else t
        for name, t in own.items()
    }


def figure(row: Row, name: str, spec: str = ".2f") -> str:
    """A stored estimate within a sentence."""
    return with_interval(Estimate.in_row(row, name), spec)


def cell(row: Row, name: str, spec: str = ".2f") -> str:
    """A stored estimate in a table."""
    return in_cell(Estimate.in_row(row, name), spec)


def in_words(names: Iterable[object]) -> str:
    """Names in a sentence: `a, b and c`."""
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last
