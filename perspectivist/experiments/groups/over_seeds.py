"""The classifiers' scores over the seeds. Seeds reuse the data, so tests are optimistic."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.typing import SeriesGroupBy
from scipy.special import stdtr, stdtrit

from perspectivist.data.ratings import Ratings
from perspectivist.experiments.groups.classifiers import (
    CONTROL,
    EVERYONE,
    INTERSECTION,
    Group,
    Round,
)
from perspectivist.inference.estimation import FEWEST_PAIRS, kolmogorov_smirnov
from perspectivist.people.attributes import Groups
from perspectivist.people.controversy import controversy
from perspectivist.people.responses import Responses
from perspectivist.runs.folder import PREDICTIONS, RATINGS, RunFolder
from perspectivist.runs.manifest import TrialRecord
from perspectivist.runs.parts import read_table
from perspectivist.runs.shards import read_shard
from perspectivist.seeds import generator

TABLES = (
    "classifiers",
    "classifier_seeds",
    "classifier_tests",
    "ensemble",
    "size_effects",
    "accuracy",
)


@dataclass(frozen=True, eq=False)
class Scoring:
    """The groups that one question's classifiers are scored on, and each item's unalikeability."""

    members: dict[Group, pd.Index]
    unalikeability: pd.Series

    @classmethod
    def of(cls, answers: Responses, groups: Groups, smallest: int) -> Self:
        members = {CONTROL: groups.levels.index} | groups.members()
        if len(attributes := [*groups.levels]) > 1:
            for levels, people in groups.levels.groupby(attributes):
                if len(people) >= smallest:
                    members[INTERSECTION, " × ".join(map(str, levels))] = people.index
        return cls(members, controversy(answers.decided)["unalikeability"])

    def tables(self, folder: RunFolder, trials: Sequence[TrialRecord]) -> dict[str, pd.DataFrame]:
        """`TABLES`, for the finished trials of one algorithm."""
        cells, votes, accuracy = [], [], list[tuple[float, float]]()
        for seed in sorted({trial.seed for trial in trials}):
            own = [trial for trial in trials if trial.seed == seed]
            test = read_shard(folder.part(RATINGS, own[0].shard)).test()
            played = self._round(folder, own, test)
            cells += [{"seed": seed, **each} for each in played.cells()]
            if CONTROL in played.scores:
                votes.append(played.ensemble())
                accuracy += played.accuracy_by(self.unalikeability[test.texts.names].to_numpy())
        if not cells or not votes:
            return {}
        by_seed, ensemble = (
            pd.DataFrame(cells),
            ensemble_means(pd.concat(votes, ignore_index=True)),
        )
        sizes = [
            len(self.members[each])
            for each in zip(ensemble["attribute"], ensemble["level"], strict=True)
        ]
        ensemble = ensemble.assign(size=sizes, p=ensemble_p_values(ensemble))
        curve = pd.DataFrame(accuracy, columns=["least_unalikeability", "accuracy"])
        return {
            "classifiers": cell_means(by_seed),
            "classifier_seeds": by_seed,
            "classifier_tests": classifier_tests(by_seed),
            "ensemble": ensemble,
            "size_effects": size_effects(ensemble[ensemble["attribute"] == INTERSECTION]),
            "accuracy": curve.groupby("least_unalikeability").mean().reset_index(),
        }

    def _round(self, folder: RunFolder, trials: Sequence[TrialRecord], test: Ratings) -> Round:
        texts, people, scores = test.texts, test.annotators, {}
        first = np.searchsorted(texts.codes, np.arange(texts.count))
        for trial in trials:
            rows = read_table(folder.part(PREDICTIONS, trial.trial_id), columns=["prediction"])
            named = [str(trial.condition.get(key, "")) for key in ("attribute", "level")]
            group = (named[0], named[1]) if trial.condition else CONTROL
            scores[group] = rows["prediction"].to_numpy()[first]
        rated = [people.names.isin(each)[people.codes] for each in self.members.values()]
        counts = (
            np.stack([texts.sums(each & (test.values == side)) for each in rated])
            for side in (1, 0)
        )
        # Half of the held-out fifth validates. Items with one wording stay together.
        wording = test.wording or texts
        half = generator(trials[0].seed, "validation").permutation(wording.count) % 2 == 0
        return Round(
            scores, [*self.members], next(counts), next(counts), half[wording.codes[first]]
        )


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
