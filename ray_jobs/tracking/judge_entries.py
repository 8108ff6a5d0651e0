"""A judge's parameters, metrics and tables, in the forms that MLflow accepts and shows well."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from perspectivist.runs.parts import key_of
from perspectivist.runs.tables.judges import AGREEMENT, JUDGES, PEOPLE, RECALL
from perspectivist.study.history import ESTIMATES, Judging, digest_of
from ray_jobs.tracking.entries import as_text, fitly_named, sortable_table

_NO_VERDICT = "none"
# The rest of a thousand categories are in the table beside the metrics.
_MOST_ANSWERS = 20
_SHOWN = ["annotator", "judge_loss", "human_loss", "compared", "advantage"]


@dataclass(frozen=True, eq=False)
class JudgeEntry:
    """One judge's results on one question, as one command found them.

    Attributes:
        options: The command's.
        ratings: A key that changes with the humans' ratings.
        tables: Its rows of each table, by name.
    """

    time: datetime
    options: Mapping[str, Any]
    ratings: str
    tables: Mapping[str, pd.DataFrame]

    @cached_property
    def key(self) -> str:
        """Equal for a judge whose results a later command only repeated."""
        return key_of(self.options, self.ratings, [*map(digest_of, self.tables.values())])

    @cached_property
    def _row(self) -> Mapping[Any, Any]:
        return self.tables[JUDGES.name].to_dict("records")[0]

    @property
    def _when(self) -> str:
        return f"{self.time:%Y-%m-%d %H:%M} UTC"

    @property
    def name(self) -> str:
        return f"{self._row['judge']} on {self._row['dataset']}, {self._when}"

    def parameters(self) -> dict[str, str]:
        """What was judged and how, and the verdict. MLflow's comparison plots the first three."""
        row = self._row
        params = {"dataset": row["dataset"], "judge": row["judge"], "judged": self._when}
        params["ratings_id"] = self.ratings[:8]
        params["verdict"] = row["verdict"] if pd.notna(row["verdict"]) else _NO_VERDICT
        options = {**self.options, "scoring": row["scoring"]}
        params |= {f"option.{name}": value for name, value in options.items() if value is not None}
        return fitly_named({name: as_text(value) for name, value in params.items()})

    def tags(self) -> dict[str, str]:
        """The other words of its row, such as the reason for the verdict."""
        taken = {"question", "scoring", *self.parameters()}
        words = {k: v for k, v in self._row.items() if isinstance(v, str) and v and k not in taken}
        return fitly_named(words)

    def metrics(self) -> dict[str, float]:
        """Every number that its tables have, but those of slices."""
        found = _numbers(self._row)
        found = {name: value for name, value in found.items() if name not in self.options}
        # The comparison plots the metric that was logged first.
        leading = "kappa" if self._row["scoring"] == "accuracy" else "correlation"
        if leading in found:
            found = {leading: found[leading]} | found
        for row in self._rows(AGREEMENT.name).to_dict("records"):
            found |= _numbers(row, f"agreement.{row['measure']}.")
        for row in self._commonest_answers().to_dict("records"):
            found |= _numbers(row, f"answer.{row['answer']}.")
        for row in self._rows(ESTIMATES).to_dict("records"):
            if pd.isna(row["slice"]):
                found |= _numbers(row, f"estimate.{row['quantity']}.")
        return fitly_named(found)

    def shown_table(self) -> str | None:
        """Its annotators as the JSON that MLflow shows as a table, the worst served first."""
        people = self._rows(PEOPLE.name)
        if people.empty:
            return None
        people = people.sort_values(["gap", "judge_loss"], ascending=False)
        return sortable_table(pa.Table.from_pandas(people[_SHOWN], preserve_index=False))

    def _commonest_answers(self) -> pd.DataFrame:
        answers = self._rows(RECALL.name)
        return answers.nlargest(_MOST_ANSWERS, "texts") if len(answers) else answers

    def _rows(self, table: str) -> pd.DataFrame:
        return self.tables.get(table, pd.DataFrame())


def entries_of(judging: Judging) -> Iterator[JudgeEntry]:
    """An entry for each question and judge."""
    occasion = judging.occasion
    parts = {
        name: dict(iter(rows.groupby(["dataset", "judge"], sort=False)))
        for name, rows in judging.tables.items()
    }
    for key in parts[JUDGES.name]:
        tables = {name: own[key] for name, own in parts.items() if key in own}
        dataset = tables[JUDGES.name]["dataset"].iloc[0]
        yield JudgeEntry(occasion.time, occasion.options, occasion.ratings.get(dataset, ""), tables)


def _numbers(row: Mapping[Any, Any], prefix: str = "") -> dict[str, float]:
    return {
        f"{prefix}{name}": float(value)
        for name, value in row.items()
        if isinstance(value, int | float) and math.isfinite(value)
    }
