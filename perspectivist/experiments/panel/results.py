"""A run's stored tables about its panels, by dataset."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from perspectivist.data.scale import Scale
from perspectivist.experiments.panel.measure import FACTION_TRAITS, PANELS, TEXT_VOTES
from perspectivist.people.flags import FLAGS
from perspectivist.reporting.provenance import titles
from perspectivist.runs.profiles import PROFILES
from perspectivist.study.result import Run, manifest_of, table_of


@dataclass(frozen=True, eq=False)
class Panel:
    """What was measured on one dataset.

    Attributes:
        title: What sentences call it.
        about: Its row of the table `PANELS`.
        people, votes, traits: Its rows of `PROFILES`, `TEXT_VOTES` and `FACTION_TRAITS`.
    """

    title: str
    scale: Scale
    about: pd.Series
    people: pd.DataFrame
    votes: pd.DataFrame
    traits: pd.DataFrame

    @cached_property
    def flagged(self) -> pd.DataFrame:
        """The flagged annotators, those who gave most ratings first."""
        found = self.people[self.people["flag"].isin(FLAGS)]
        return found.sort_values("ratings", ascending=False, kind="stable")

    @cached_property
    def typical(self) -> float:
        """The median correlation of an annotator with the others."""
        return float(self.people["correlation"].median())

    @cached_property
    def factions(self) -> "pd.Series[int]":
        """The size of each faction, by its number."""
        return self.people["faction"].value_counts().sort_index()


def panels_of(run: Run) -> list[Panel]:
    """The datasets that have something to tell; none in the folder of an earlier release."""
    if (panels := table_of(run, PANELS)).empty:
        return []
    manifest = manifest_of(run)
    names, scales = titles(manifest), {d.name: d.rating_scale() for d in manifest.datasets}
    tables = (table_of(run, name) for name in (PROFILES, TEXT_VOTES, FACTION_TRAITS))
    parts = [dict([*each.groupby("dataset")]) if len(each) else {} for each in tables]
    return [
        Panel(names[name], scales[name], about, *(part.get(name, pd.DataFrame()) for part in parts))
        for _, about in panels[panels["nothing_to_tell"] == ""].iterrows()
        if (name := about["dataset"]) in names
    ]
