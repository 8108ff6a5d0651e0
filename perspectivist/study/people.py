"""What a run folder knows of its annotators: their ids, their attributes and their own figures."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.measures.annotators.profiles import has_finding
from perspectivist.measures.attributes import Groups, traits_of
from perspectivist.runs.descriptions import attributes_in
from perspectivist.runs.folder import RATINGS, RunFolder
from perspectivist.runs.manifest import DatasetRecord
from perspectivist.runs.parts import read_table
from perspectivist.runs.schema import Schema
from perspectivist.runs.tables import groups, habits, judges
from perspectivist.runs.tables.models import ERRORS, GAINS, GROUP_ERRORS, SERVED
from perspectivist.runs.tables.panel import ATTRIBUTES, FACTION_TRAITS, PROFILES
from perspectivist.stats.significance import LEVEL
from perspectivist.study.config import Settings
from perspectivist.study.result import Run, manifest_of, rows_if_any, summary_of

# The figures that reports give for each annotator and that a group's figures sum: by stored
# table, their columns and the column that weighs them.
_SUMMED = {
    SERVED: (["nmse"], "n_ratings"),
    ERRORS: (["disagreement"], "n_test"),
    PROFILES: (["leaning"], "ratings"),
    judges.PEOPLE: (["judge_loss", "human_loss"], "compared"),
    habits.HABITS: (["human_bias", "mean"], "n_ratings"),
}
# Those that no group's figure sums, but that may yet set a group apart.
_UNSUMMED = ("reliability", "gold_accuracy", "median_seconds")
_LEVEL_OF_JUDGES = 0.01
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, eq=False)
class Population:
    """Datasets that share annotators, so that each adds to what is known of the same people.

    Attributes:
        datasets: Their names.
        measures: A row for each annotator, and a column for each figure of theirs or faction.
        deviations: (annotators, figures). Each one's weighted deviation from the panel's mean.
        levels: Each annotator's level of each attribute that is compared.
        traits: Each annotator's attributes that are numbers.
    """

    datasets: list[str]
    measures: pd.DataFrame
    deviations: FloatArray
    levels: pd.DataFrame
    traits: pd.DataFrame


class People:
    """A finished run's annotators. Each part is read on first use."""

    def __init__(self, run: Run) -> None:
        self._run, self._folder, self._manifest = run, RunFolder(run.path), manifest_of(run)

    def ids_in(self, words: str) -> set[str]:
        """The annotators' ids that occur in a sentence."""
        candidates = (self._ids_by_word.get(word, ()) for word in set(_WORD.findall(words)))
        return {who for ids in candidates for who in ids if who in words}

    @cached_property
    def _ids_by_word(self) -> dict[str, set[str]]:
        ids: dict[str, set[str]] = {}
        # A model may both have rated and be scored. Its name as a model is no secret.
        public = {*self._manifest.algorithms(), *self._manifest.labels()}
        for dataset in self._manifest.first_datasets():
            for who in set(self._ids_of(dataset)) - public:
                ids.setdefault(max(_WORD.findall(who), key=len, default=""), set()).add(who)
        return ids

    @cached_property
    def flagged(self) -> set[str]:
        """Those whose work is worth a look."""
        profiles = rows_if_any(self._run, PROFILES)
        return {*profiles["annotator"][has_finding(profiles)]}

    @cached_property
    def sizes(self) -> dict[tuple[object, object], dict[str, int]]:
        """By dataset and attribute, the number of annotators at each level that is shown."""
        return {
            (dataset, attribute): {str(level): n for level, n in values.value_counts().items()}
            for dataset, levels in self._levels.items()
            for attribute, values in levels.items()
        }

    @cached_property
    def findings(self) -> dict[str, Counter[str]]:
        """For each attribute that the report compares, the number of findings on each level."""
        errors, odds, judged, factions = (
            rows_if_any(self._run, name)
            for name in (GROUP_ERRORS, groups.ODDS, judges.GROUPS, FACTION_TRAITS)
        )
        tests = []
        if len(errors):
            errors = self._of_subject(errors)
            tests.append((errors, errors["gap_p"] < LEVEL))
        if len(odds):
            fits = odds.groupby(["dataset", "outcome"]).ngroups
            tests.append((odds, odds["p_bonferroni_jackknife"] * fits < LEVEL))
        if len(judged):
            tests.append((judged, judged["p"] < _LEVEL_OF_JUDGES))
        if len(factions):
            tests.append((factions, factions["p"] < LEVEL))
        found: dict[str, Counter[str]] = {}
        for rows, is_clear in tests:
            for attribute, own in rows.groupby("attribute"):
                found.setdefault(str(attribute), Counter()).update(
                    own["level"][is_clear[own.index]]
                )
        return found

    @cached_property
    def populations(self) -> list[Population]:
        """A user's datasets as one, and each family of the catalogue, if they have attributes."""
        families: dict[str, list[str]] = {}
        for dataset in self._manifest.first_datasets():
            families.setdefault(dataset.population, []).append(dataset.name)
        described = [names for names in families.values() if self._levels.keys() & names]
        stored = {name: rows_if_any(self._run, name) for name in _SUMMED} if described else {}
        return [self._population(names, stored) for names in described]

    def _population(self, datasets: list[str], stored: dict[Schema, pd.DataFrame]) -> Population:
        levels = _first_known([self._levels[name] for name in datasets if name in self._levels])
        attributes = [self._attributes[name] for name in datasets if name in self._attributes]
        traits = traits_of(_first_known(attributes)) if attributes else pd.DataFrame()
        measures, deviations = [], []
        for name, (columns, weight) in _SUMMED.items():
            for rows in self._shown_rows(stored[name], datasets):
                weights = rows[weight].astype(float)
                for values in (rows[each].astype(float) for each in columns if each in rows):
                    if weights[values.notna()].sum():
                        mean = np.average(values.dropna(), weights=weights[values.notna()])
                        measures.append(values)
                        deviations.append(weights * (values - mean))
        for rows in self._shown_rows(stored[PROFILES], datasets):
            known = (rows[name].astype(float) for name in _UNSUMMED if name in rows)
            measures += [values for values in known if values.notna().any()]
            faction = rows["faction"].dropna()
            measures += [(faction == number).astype(float) for number in faction.unique()]
        measures += self._gains(datasets)
        return Population(
            datasets,
            _side_by_side(measures),
            # The humans' loss comes again beside each judge's.
            np.unique(_side_by_side(deviations).fillna(0).to_numpy(float), axis=1),
            levels,
            traits,
        )

    def _gains(self, datasets: list[str]) -> "list[pd.Series[float]]":
        """The change in each annotator's error between two models, where a report may show it."""
        records = (each for each in self._manifest.first_datasets() if each.name in datasets)
        tasks = {name for dataset in records for name in (dataset.name, dataset.label_set)}
        gains = rows_if_any(self._run, GAINS).dropna(subset="p").set_index("annotator")
        by_task = gains[gains["dataset"].isin(tasks)].groupby("dataset")
        return [rows["difference"] for _, rows in by_task]

    def _shown_rows(self, table: pd.DataFrame, datasets: list[str]) -> Iterator[pd.DataFrame]:
        """A table's numbers by annotator, for each dataset and each model that the report shows."""
        table = table[table["dataset"].isin(datasets)]
        if table.empty:
            return
        if "algorithm" in table:
            table = self._of_subject(table)
        for _, rows in table.groupby([*table.columns.intersection(["dataset", "judge"])]):
            yield rows.groupby("annotator").mean(numeric_only=True)

    def _of_subject(self, table: pd.DataFrame) -> pd.DataFrame:
        subject = summary_of(self._run).subject or min(table["algorithm"])
        return table[table["algorithm"] == subject]

    @cached_property
    def _attributes(self) -> dict[str, pd.DataFrame]:
        datasets = self._manifest.first_datasets()
        found = {each.name: attributes_in(self._folder, each.descriptions) for each in datasets}
        return {name: table for name, table in found.items() if table is not None}

    @cached_property
    def _levels(self) -> dict[str, pd.DataFrame]:
        stored = rows_if_any(self._run, ATTRIBUTES)
        if len(stored):
            return {
                str(dataset): rows.pivot(index="annotator", columns="attribute", values="level")
                for dataset, rows in stored.groupby("dataset")
            }
        smallest = self._manifest.config.get("min_group", Settings().min_group)
        return {
            dataset: Groups.of(attributes, attributes.index, smallest).levels
            for dataset, attributes in self._attributes.items()
        }

    def _ids_of(self, dataset: DatasetRecord) -> list[str]:
        table = read_table(self._folder.part(RATINGS, dataset.key), ["annotator"], ["annotator"])
        ids: list[str] = table[0].unique().to_pylist()
        return ids


def _first_known(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables).groupby(level=0).first()


def _side_by_side(columns: "list[pd.Series[float]]") -> pd.DataFrame:
    return pd.concat(columns, axis=1, ignore_index=True) if columns else pd.DataFrame()
