"""The stored counts of one judge's outcomes on one question."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from perspectivist.measures.judges.mistakes import NO_MISTAKES, Kind
from perspectivist.runs.tables.mistakes import OUTCOMES
from perspectivist.study.result import Run, rows_if_any
from perspectivist.topics.judges.results import Row, results_of
from perspectivist.topics.judges.verdicts import best_of


@dataclass(frozen=True, eq=False)
class Tally:
    """One judge's rows of `judge_outcomes`.

    Attributes:
        question: Its name, if the run has several, and else blank.
        standing: The judge's row of `judges`.
    """

    judge: str
    question: str
    outcomes: pd.DataFrame
    standing: Row = field(default_factory=dict)

    @cached_property
    def kinds(self) -> pd.DataFrame:
        """The rows of mistakes, those that matter most first."""
        return self.outcomes[~self.outcomes["kind"].isin(NO_MISTAKES)]

    @property
    def commonest(self) -> Row:
        return self.kinds.iloc[0].to_dict()

    @property
    def most_pressing(self) -> Row:
        """The commonest kind on the answer that keeps the judge from a yes, or else of all."""
        kinds = self.kinds
        short_side = "answer" if self.standing.get("short_in") == "precision" else "panel"
        for side, column in (("panel", "missed"), (short_side, "short_of")):
            blocking = kinds[kinds[side].notna() & (kinds[side] == self.standing.get(column))]
            if len(blocking):
                return blocking.iloc[0].to_dict()
        return self.commonest

    @property
    def texts(self) -> int:
        return int(self.outcomes["texts"].sum())

    @property
    def mistakes(self) -> int:
        return int(self.kinds["texts"].sum())

    @property
    def close(self) -> int:
        return int(self.kinds["close"].sum())

    @property
    def clear_mistakes(self) -> int:
        return self.mistakes - self.close

    @property
    def overruled(self) -> int:
        return int(self.kinds["overruled"].sum())

    @property
    def split(self) -> int:
        return int(self.outcomes["texts"][self.outcomes["kind"] == Kind.SPLIT].sum())

    @cached_property
    def by_panel(self) -> "pd.Series[int]":
        """For each answer of the panel, its texts that the judge answered on the scale."""
        return self.outcomes.groupby("panel")["texts"].sum()


def judges_by_question(run: Run) -> dict[str, list[str]]:
    """The judges of each dataset, the one that the decision is about first."""
    return {
        found.about["dataset"]: [
            *dict.fromkeys(row["judge"] for row in (best_of(found), *found.judges))
        ]
        for found in results_of(run)
    }


def tallies_of(run: Run) -> dict[str, list[Tally]]:
    """The tallies of each dataset, the best judge's first. An earlier release stored none."""
    ranked = judges_by_question(run)
    stored = dict(iter(rows_if_any(run, OUTCOMES).groupby(["dataset", "judge"])))
    standings = {(r["dataset"], r["judge"]): r for found in results_of(run) for r in found.judges}
    return {
        dataset: [
            Tally(
                judge,
                dataset if len(ranked) > 1 else "",
                stored[dataset, judge],
                standings[dataset, judge],
            )
            for judge in judges
            if (dataset, judge) in stored
        ]
        for dataset, judges in ranked.items()
    }


def leading_tallies(run: Run) -> list[Tally]:
    """That of each question's best judge."""
    return [tallies[0] for tallies in tallies_of(run).values() if tallies]
