"""What a pseudonymous report may say of its annotators and of their groups.

Each side alone tells nothing of who is in a group, and both together may. So:

1. A group's figures are rounded to their uncertainty.
2. A group that is too small to hide a member keeps only its verdict, unless that is a finding.
3. If the annotators' own figures set a group apart, it is they that are withheld.

A topic passes each table of groups through `Disclosure.groups` before it words, draws or shows
it. The third rule needs nothing of it: `dashboards.redaction` applies it to the blocks.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from perspectivist.errors import listing
from perspectivist.measures.groups.exposure import (
    BITS_PER_FINDING,
    BITS_PER_MEASURE,
    MIN_MEMBERS,
    MIN_R_SQUARED,
    SPARE_BITS,
    SPARE_BITS_OF_FINDINGS,
    explained_share,
    hiding_size,
    sets_apart,
    subset_bits,
)
from perspectivist.reporting.rounding import GroupColumns, is_finding, rounded
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.tables.habits import TRAIT_BIAS
from perspectivist.runs.tables.panel import FACTION_TRAITS
from perspectivist.study.people import People, Population
from perspectivist.study.result import Run, manifest_of, once_per_run, rows_if_any

# With this share of a faction at one level, naming a member all but gives their level.
_TELLING_SHARE = 0.8
_ROUNDED = (
    "Figures are rounded to their uncertainty, and p up to 0.001, 0.01, 0.05 or 1, to keep "
    "the members from being worked out."
)
_BLANK = "A group too small to hide a member has no figures, unless it differs beyond chance."
_EXACT_ONES = "The Parquet files and --real-names have the exact ones."


class PrivateRun(Run):
    """A run as it is shown with real names: exactly, and with nothing withheld."""


def as_shown(run: Run, *, real_names: bool) -> Run:
    """The run from which a report or a terminal's lines are made."""
    return PrivateRun(RunFolder(run.path), manifest_of(run)) if real_names else run


class Disclosure:
    """The three rules, for one run."""

    def __init__(self, run: Run) -> None:
        self.is_private = isinstance(run, PrivateRun)
        # A copy, so that what `of` remembers does not keep the run alive.
        self._run = Run(RunFolder(run.path), manifest_of(run))
        self.people = People(self._run)

    @staticmethod
    @once_per_run
    def of(run: Run) -> "Disclosure":
        """The rules for a run, worked out once."""
        return Disclosure(run)

    def groups(self, rows: pd.DataFrame, columns: GroupColumns) -> pd.DataFrame:
        """A table of groups as it may be shown.

        Args:
            rows: As stored: `attribute`, `level`, and any `dataset`.
                A group is compared with its `reference` if it has one, and else with
                the attribute's other levels.
            columns: Which are figures.
        """
        if self.is_private or rows.empty:
            return rows
        shown = rounded(rows, columns)
        if self.revealed:
            return shown
        is_small = np.fromiter(self._too_small(rows), bool)
        blank = is_small & ~is_finding(rows, columns)
        shown.loc[is_small, shown.columns.intersection(columns.untested)] = np.nan
        shown.loc[blank, shown.columns.intersection(columns.figures)] = np.nan
        return shown

    def caption(self, *, has_blanks: bool = False) -> str:
        """What a table or a figure of groups adds to its caption, with a space before it."""
        if self.is_private:
            return ""
        if has_blanks:
            return f" {_ROUNDED} {_BLANK} {_EXACT_ONES}"
        return f" {_ROUNDED} {_EXACT_ONES}"

    @cached_property
    def revealed(self) -> list[str]:
        """The attributes that the annotators' own figures would give away, beside the report."""
        if self.is_private:
            return []
        factions = rows_if_any(self._run, FACTION_TRAITS)
        attributes = {*factions["attribute"][factions["share"] >= _TELLING_SHARE]}
        for population in self.people.populations:
            if population.measures.empty:
                continue
            attributes |= {*self._set_apart(population, population.measures)}
            attributes |= {*self._narrowed_down(population)}
            for name, trait in self._correlated_traits(population).items():
                alone = (population.measures[[each]] for each in population.measures)
                if any(explained_share(each, trait) >= MIN_R_SQUARED for each in alone):
                    attributes.add(name)
        return sorted(attributes)

    @cached_property
    def shows_correlations(self) -> bool:
        """Whether all the traits' correlations with the annotators' own figures may be shown."""
        if self.is_private or self.revealed:
            return True
        return all(
            explained_share(population.measures, trait) < MIN_R_SQUARED
            for population in self.people.populations
            for _, trait in self._correlated_traits(population).items()
        )

    @cached_property
    def still_named(self) -> set[str]:
        """Who keeps their name if figures are withheld: the flagged, unless they are a group."""
        for population in self.people.populations:
            if any(self._set_apart(population, self._flags(population))):
                return set()
        return self.people.flagged

    def may_name_early(self, people: set[str]) -> bool:
        """Whether these may be named before the trials, whatever those then find about groups."""
        if self.is_private or not people or not self.people.populations:
            return True
        if not people <= self.people.flagged:
            return False
        return not any(
            _sets_a_level_apart(self._flags(population), levels, is_reported=True)
            for population in self.people.populations
            for _, levels in population.levels.items()
        )

    def notes(self) -> list[str]:
        """Why the annotators' own figures are withheld, if they are."""
        if not self.revealed:
            return []
        return [
            "Each annotator's own figures and faction are withheld: beside what is said of the "
            f"groups, they would give away people's {listing(self.revealed)}. The Parquet files "
            "have them, and --real-names shows them in a report that is not for passing on."
        ]

    def _too_small(self, rows: pd.DataFrame) -> Iterator[bool]:
        """Whether each group leaves too few possible subsets, or shows one member too clearly.

        A gap between m and n people is as uncertain as the mean of 1 / (1/m + 1/n).
        """
        for row in rows.to_dict("records"):
            dataset = row.get("dataset")
            sizes = self.people.sizes.get((dataset, row["attribute"]))
            if sizes is None or dataset not in self._needs:
                yield False
                continue
            least_size, least_bits = self._needs[dataset]
            everyone = sum(sizes.values())
            # A number's odds per unit have no level, and count as two halves.
            members = sizes.get(row["level"], everyone // 2)
            others = sizes.get(row.get("reference", ""), everyone - members)
            # Under some splits, only a few of the members have a test rating.
            members = min(members, row.get("annotators", members))
            size = members * others / (members + others)
            has_few_subsets = subset_bits(everyone, members) < least_bits
            yield min(members, others) < MIN_MEMBERS or size < least_size or has_few_subsets

    @cached_property
    def _needs(self) -> dict[object, tuple[int, int]]:
        """The size and the `subset_bits` that a group needs, by dataset with people's figures."""
        needs: dict[object, tuple[int, int]] = {}
        for population in self.people.populations:
            if measures := population.deviations.shape[1]:
                need = hiding_size(population.deviations), SPARE_BITS + BITS_PER_MEASURE * measures
                needs |= dict.fromkeys(population.datasets, need)
        return needs

    def _flags(self, population: Population) -> pd.DataFrame:
        """Being flagged, as a measure of each annotator."""
        everyone = population.measures.index
        return pd.DataFrame({"flagged": everyone.isin(self.people.flagged)}, everyone, dtype=float)

    def _set_apart(self, population: Population, measures: pd.DataFrame) -> Iterator[str]:
        """The attributes of which one of these measures sets a level apart."""
        for attribute, levels in population.levels.items():
            findings = self.people.findings.get(str(attribute))
            if findings is None:
                continue
            if _sets_a_level_apart(measures, levels, is_reported=bool(findings)):
                yield str(attribute)

    def _narrowed_down(self, population: Population) -> Iterator[str]:
        """The attributes whose findings leave hardly any choice of who is in a group."""
        for attribute, levels in population.levels.items():
            sizes = levels.value_counts()
            for level, findings in self.people.findings.get(str(attribute), {}).items():
                bits = subset_bits(sizes.sum(), sizes.get(level, sizes.sum() // 2))
                if bits < SPARE_BITS_OF_FINDINGS + BITS_PER_FINDING * findings:
                    yield str(attribute)

    def _correlated_traits(self, population: Population) -> pd.DataFrame:
        correlated = rows_if_any(self._run, TRAIT_BIAS)["trait"]
        return population.traits.filter([*dict.fromkeys(correlated)])


def _sets_a_level_apart(
    measures: pd.DataFrame, levels: "pd.Series[str]", *, is_reported: bool
) -> bool:
    known = levels.dropna()
    groups = (known == level for level in known.unique())
    return any(sets_apart(measures, each, is_reported=is_reported) for each in groups)
