"""The classifiers' scores over the seeds. Seeds reuse the data, so tests are optimistic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.typing import SeriesGroupBy
from scipy.special import stdtr, stdtrit

from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings
from perspectivist.measures.attributes import Groups
from perspectivist.measures.groups.classifiers import CONTROL, EVERYONE, INTERSECTION, Group, Round
from perspectivist.stats.seeds import generator
from perspectivist.stats.significance import FEWEST_PAIRS, kolmogorov_smirnov


@dataclass(frozen=True, eq=False)
class Scores:
    """One algorithm's classifiers on one dataset. `docs/reference/tables.md` has the columns."""

    by_seed: pd.DataFrame
    means: pd.DataFrame
    tests: pd.DataFrame
    ensemble: pd.DataFrame
    size_effects: pd.DataFrame
    accuracy: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Scoring:
    """The groups that one question's classifiers are scored on, and each item's unalikeability."""

    members: dict[Group, pd.Index]
    unalikeability: pd.Series

    @classmethod
    def of(cls, levels: pd.DataFrame, texts: pd.DataFrame, smallest: int) -> Self:
        """Find the groups, and their intersections of at least `smallest` annotators.

        Args:
            levels: `annotator`, `attribute` and `level`.
            texts: `item` and `unalikeability`.
            smallest: The fewest annotators of an intersection.
        """
        attributes = [*levels["attribute"].unique()]
        wide = levels.pivot(index="annotator", columns="attribute", values="level")[attributes]
        members = Groups(wide, pd.DataFrame(), (), ()).members()
        if len(attributes) > 1:
            for values, people in wide.groupby(attributes):
                if len(people) >= smallest:
                    members[INTERSECTION, " × ".join(map(str, values))] = people.index
        return cls(members, texts.set_index("item")["unalikeability"])

    def over_seeds(
        self, rounds: Sequence[tuple[int, Ratings, Mapping[Group, FloatArray]]], everyone: int
    ) -> Scores | None:
        """Score the classifiers; None if no seed has the control.

        Args:
            rounds: Each seed with its test ratings, and each classifier's predictions of them.
            everyone: The number of annotators.
        """
        cells, votes, accuracy = [], [], list[tuple[float, float]]()
        for seed, test, predictions in rounds:
            played = self._round(seed, test, predictions)
            cells += [{"seed": seed, **cell} for cell in played.cells()]
            if CONTROL in played.scores:
                votes.append(played.ensemble())
                accuracy += played.accuracy_by(self.unalikeability[test.texts.names].to_numpy())
        if not cells or not votes:
            return None
        by_seed = pd.DataFrame(cells)
        ensemble = ensemble_means(pd.concat(votes, ignore_index=True))
        sizes = {group: len(people) for group, people in self.members.items()} | {CONTROL: everyone}
        groups = zip(ensemble["attribute"], ensemble["level"], strict=True)
        ensemble = ensemble.assign(
            size=[sizes[group] for group in groups], p=ensemble_p_values(ensemble)
        )
        curve = pd.DataFrame(accuracy, columns=["least_unalikeability", "accuracy"])
        return Scores(
            by_seed,
            cell_means(by_seed),
            classifier_tests(by_seed),
            ensemble,
            size_effects(ensemble[ensemble["attribute"] == INTERSECTION]),
            curve.groupby("least_unalikeability").mean().reset_index(),
        )

    def _round(self, seed: int, test: Ratings, predictions: Mapping[Group, FloatArray]) -> Round:
        texts, people = test.texts, test.annotators
        first = np.searchsorted(texts.codes, np.arange(texts.count))
        members = {CONTROL: people.names, **self.members}
        is_by = [people.names.isin(names)[people.codes] for names in members.values()]
        positives, negatives = (
            np.stack([texts.sums(rows & (test.values == side)) for rows in is_by])
            for side in (1, 0)
        )
        # Half of the held-out fifth validates. Items with one wording stay together.
        wording = test.wording or texts
        validates = generator(seed, "validation").permutation(wording.count) % 2 == 0
        scores = {group: values[first] for group, values in predictions.items()}
        return Round(scores, [*members], positives, negatives, validates[wording.codes[first]])


_CELL = ["attribute", "trained_on", "tested_on"]


def cell_means(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell's mean scores, with its balanced accuracy's interval and gain on the control."""
    by_cell, key = cells.groupby(_CELL), ["seed", "attribute", "tested_on"]
    control = cells["balanced_accuracy"].where(cells["trained_on"] == EVERYONE)
    gain = cells["balanced_accuracy"] - control.groupby([cells[k] for k in key]).transform("max")
    gains = gain.groupby([cells[each] for each in _CELL])
    means, margin = by_cell.mean().drop(columns="seed"), _margin(by_cell["balanced_accuracy"])
    return means.assign(
        ci_low=(means["balanced_accuracy"] - margin).clip(lower=0),
        ci_high=(means["balanced_accuracy"] + margin).clip(upper=1),
        seeds=by_cell["balanced_accuracy"].count(),
        gain=gains.mean(),
        p_gain=_corrected_p(gains),
    ).reset_index()


def classifier_tests(cells: pd.DataFrame) -> pd.DataFrame:
    """Kolmogorov–Smirnov tests between each two groups' classifiers, on everyone's test ratings."""
    scored = cells[(cells["tested_on"] == EVERYONE) & (cells["trained_on"] != EVERYONE)].dropna()
    found = []
    for attribute, rows in scored.groupby("attribute"):
        for (first, a), (second, b) in combinations(
            rows.groupby("trained_on")["balanced_accuracy"], 2
        ):
            found.append((attribute, first, second, *kolmogorov_smirnov(a, b)))
    return pd.DataFrame(found, columns=["attribute", "first", "second", "ks", "p"])


def ensemble_means(rounds: pd.DataFrame) -> pd.DataFrame:
    """For each group, both models' mean with its 95% half-width, on the seeds that score both."""
    scored = rounds.copy()
    scored.loc[rounds[["ensemble", "control"]].isna().any(axis=1), ["ensemble", "control"]] = np.nan
    by_group, columns = scored.groupby(["attribute", "level"]), dict[str, pd.Series]()
    for name in ("ensemble", "control"):
        columns |= {name: by_group[name].mean(), f"{name}_ci": _margin(by_group[name])}
    gains = (scored["ensemble"] - scored["control"]).groupby([scored["attribute"], scored["level"]])
    return (
        pd.DataFrame(columns)
        .assign(seeds=gains.count(), p_corrected=_corrected_p(gains))
        .reset_index()
    )


def ensemble_p_values(means: pd.DataFrame) -> "pd.Series[float]":
    """Two-sided unpaired t-tests between the ensemble and the control, from `ensemble_means`."""
    spare = (means["seeds"] - 1).where(means["seeds"] > 1)
    error = (means["ensemble_ci"] ** 2 + means["control_ci"] ** 2) ** 0.5 / stdtrit(spare, 0.975)
    t = (means["ensemble"] - means["control"]).abs() / error.where(error > 0)
    return pd.Series(2 * stdtr(2 * spare, -t), means.index)


def size_effects(intersections: pd.DataFrame) -> pd.DataFrame:
    """Each model's accuracy on an intersection, regressed on its `size`."""
    from scipy.stats import linregress

    found = []
    for name in ("ensemble", "control"):
        rows = intersections[["size", name]].dropna()
        if len(rows) >= FEWEST_PAIRS and (rows.nunique() > 1).all():
            fit = linregress(rows["size"], rows[name])
            found.append((name, fit.slope, fit.pvalue, len(rows)))
    return pd.DataFrame(found, columns=["model", "slope", "p", "intersections"])


def _corrected_p(gains: "SeriesGroupBy[Any, Any]") -> "pd.Series[float]":
    """Two-sided paired t-tests over the seeds, allowing for their reuse of the data.

    Nadeau and Bengio (2003) add the ratio of test to training data, here 1/8, to 1/seeds.
    """
    seeds = gains.count()
    error: pd.Series[float] = gains.std() * (1 / seeds + 1 / 8) ** 0.5
    t = (gains.mean().abs() / error.where(error > 1e-12)).fillna(0)
    return pd.Series(2 * stdtr((seeds - 1).where(seeds > 1), -t), seeds.index)


def _margin(scores: "SeriesGroupBy[Any, Any]") -> "pd.Series[float]":
    seeds = scores.count()
    margin: pd.Series[float] = scores.sem() * stdtrit((seeds - 1).where(seeds > 1), 0.975)
    return margin
