"""The stored rankings, a question at a time, as the report may show them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.measures.systems.sources import GROUP
from perspectivist.readers.systems import HUMANS
from perspectivist.reporting.provenance import titles
from perspectivist.reporting.rounding import GroupColumns
from perspectivist.runs.tables.systems import BIASES, MOVES, SOURCES, SYSTEMS
from perspectivist.stats.estimate import Estimate
from perspectivist.study.disclosure import Disclosure
from perspectivist.study.result import Run, manifest_of, once_per_run, table_of

_OF_GROUPS = GroupColumns(plain=("same_order",), p_values=("p",))


@dataclass(frozen=True, eq=False)
class Ranking:
    """One question's rows of each table.

    Attributes:
        title: The question's, if there are several; else empty.
        number: Its place among them, from 1.
        systems: Without those of groups, unless the report is private.
        sources: Indexed by their names. The figures of groups have passed `Disclosure`.
        group_caption: What a table with those figures must say of them.
    """

    title: str
    number: int
    systems: pd.DataFrame
    sources: pd.DataFrame
    moves: pd.DataFrame
    biases: pd.DataFrame
    group_caption: str

    @property
    def are_pairs(self) -> bool:
        return bool(self.sources["are_pairs"].iloc[0])

    @cached_property
    def by_humans(self) -> pd.DataFrame:
        return self.systems[self.systems["source"] == HUMANS]

    @cached_property
    def largest_set(self) -> pd.DataFrame:
        """The humans' ranking of the most systems that are linked."""
        return self.by_humans[self.by_humans["linked_set"] == 1]

    @property
    def sets(self) -> int:
        """The humans' number of linked sets."""
        return int(self.by_humans["linked_set"].max())

    @cached_property
    def placed(self) -> pd.DataFrame:
        """Those of the largest set that have an interval, without which no place is known."""
        return self.largest_set[self.largest_set["low"].notna()]

    @property
    def contenders(self) -> list[str]:
        """Those of `placed` that no other is clearly ahead of; none unless two are placed."""
        if len(self.placed) < 2:
            return []
        return [*self.placed["system"][self.placed["rank_low"] == 1]]

    @property
    def is_adjusted(self) -> bool:
        """Whether any source's means are adjusted for the clusters."""
        return bool(self.sources["is_adjusted"].any())

    @property
    def compared(self) -> pd.DataFrame:
        """The sources that are compared with others."""
        return self.sources[self.sources["compared_with"].notna()]

    def bias(self, row: Mapping[Any, Any], name: str) -> Estimate:
        """A figure of a row of `biases`: for pairs a share of the wins, and else a slope."""
        slope = Estimate.in_row(row, name)
        return Estimate(*np.clip(slope.scaled(1, 0.5), 0, 1)) if self.are_pairs else slope

    def on(self, words: str) -> str:
        """A heading or a caption, with the question if there are several."""
        return f"“{self.title}”: {words}" if self.title else words


@once_per_run
def rankings_of(run: Run) -> list[Ranking]:
    """Each question that was ranked."""
    systems, sources, moves, biases = (
        table_of(run, schema) for schema in (SYSTEMS, SOURCES, MOVES, BIASES)
    )
    disclosure, is_group, caption = Disclosure.of(run), sources["kind"] == GROUP, ""
    if is_group.any():
        shown = disclosure.groups(sources[is_group], _OF_GROUPS)
        blanked = shown["same_order"].isna() & sources["same_order"][is_group].notna()
        caption = disclosure.caption(has_blanks=bool(blanked.any()))
        sources = pd.concat([sources[~is_group], shown])
        if not disclosure.is_private:
            systems = systems[~systems["source"].isin(shown["source"])]
    datasets, names = sources["dataset"].unique(), titles(manifest_of(run))
    return [
        Ranking(
            names[dataset] if len(datasets) > 1 else "",
            number,
            systems[systems["dataset"] == dataset],
            sources[sources["dataset"] == dataset].set_index("source"),
            moves[moves["dataset"] == dataset],
            biases[biases["dataset"] == dataset],
            caption,
        )
        for number, dataset in enumerate(datasets, 1)
    ]
