"""A run's stored tables about its panels, by dataset."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perspectivist.data.collection import Collection
from perspectivist.data.scale import Scale
from perspectivist.experiments.panel.measure import ALPHA, FACTION_TRAITS, PANELS, TEXT_VOTES
from perspectivist.inference.signal import ONLY_POSITIONS
from perspectivist.people.flags import COPIED, FLAGS
from perspectivist.reporting.provenance import titles
from perspectivist.runs.profiles import PROFILES
from perspectivist.study.result import Run, manifest_of, table_of

_MOST_CODES = 20


@dataclass(frozen=True, eq=False)
class Panel:
    """What was measured on one dataset.

    Attributes:
        title: What sentences call it.
        about: Its row of the table `PANELS`.
        people, votes, traits, alphas: Its rows of `PROFILES`, `TEXT_VOTES`, `FACTION_TRAITS` and
            `ALPHA`.
        order_is_assumed: Whether the ratings are bare whole numbers that nobody called a scale.
    """

    title: str
    scale: Scale
    about: pd.Series
    people: pd.DataFrame
    votes: pd.DataFrame
    traits: pd.DataFrame
    alphas: pd.DataFrame
    order_is_assumed: bool = False

    @property
    def has_people(self) -> bool:
        """Whether its annotators are people, and not positions in a row."""
        return bool(self.about["nothing_to_tell"] != ONLY_POSITIONS)

    @property
    def collection(self) -> Collection:
        return Collection(self.about.get("collection", Collection.ORDINARY))

    @property
    def nominal_alpha(self) -> float:
        """α if any two different ratings are equally far apart; NaN on a fine scale."""
        return float(self.alphas.set_index("level")["alpha"].get("nominal", np.nan))

    @property
    def may_be_codes(self) -> bool:
        """Whether a few bare numbers were taken as ordered, which could stand for categories."""
        is_short = self.scale.width <= _MOST_CODES
        return self.order_is_assumed and is_short and pd.notna(self.nominal_alpha)

    @cached_property
    def flagged(self) -> pd.DataFrame:
        """The flagged annotators, those who gave most ratings first."""
        found = self.people[self.people["flag"].isin(FLAGS)]
        if (found["flag"] == COPIED).any():
            ids = self.people.set_index("pseudonym")["annotator"]
            found = found.assign(copies_id=found["copies"].map(ids))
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
    table = table_of(run, PANELS)
    if table.empty:
        return []
    manifest = manifest_of(run)
    names, datasets = titles(manifest), {each.name: each for each in manifest.datasets}
    # Ties decide who is named first, and must not give away the order of the real ids.
    everyone = table_of(run, PROFILES).sort_values("pseudonym", kind="stable")
    tables = [everyone, *(table_of(run, name) for name in (TEXT_VOTES, FACTION_TRAITS, ALPHA))]
    parts = [dict([*each.groupby("dataset")]) if len(each) else {} for each in tables]
    telling = table["nothing_to_tell"].isin(["", ONLY_POSITIONS]) & table["dataset"].isin(names)
    panels = []
    for _, about in table[telling].iterrows():
        name, dataset = about["dataset"], datasets[about["dataset"]]
        people, votes, traits, alphas = (part.get(name, pd.DataFrame()) for part in parts)
        is_known = dataset.in_catalogue or dataset.simulated
        is_assumed = dataset.order_is_assumed and not is_known
        scale = dataset.rating_scale()
        panels.append(Panel(names[name], scale, about, people, votes, traits, alphas, is_assumed))
    return panels
