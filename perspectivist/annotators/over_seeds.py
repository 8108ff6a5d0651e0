"""The classifiers' scores over the seeds. Seeds reuse the data, so these tests are optimistic."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import SeriesGroupBy
from scipy.special import stdtr, stdtrit
from scipy.stats import linregress

from perspectivist.annotators.associations import FEWEST_PAIRS, kolmogorov_smirnov
from perspectivist.annotators.classifiers import EVERYONE

_CELL = ["attribute", "trained_on", "tested_on"]


def cell_means(cells: pd.DataFrame) -> pd.DataFrame:
    """Each cell's mean scores, with the 95% interval of its balanced accuracy."""
    by_cell = cells.groupby(_CELL)
    means, margin = by_cell.mean().drop(columns="seed"), _margin(by_cell["balanced_accuracy"])
    return means.assign(
        ci_low=means["balanced_accuracy"] - margin,
        ci_high=means["balanced_accuracy"] + margin,
        seeds=by_cell["balanced_accuracy"].count(),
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
    return pd.DataFrame(columns).assign(seeds=by_group["control"].count()).reset_index()


def ensemble_p_values(means: pd.DataFrame) -> "pd.Series[float]":
    """Two-sided unpaired t-tests between the ensemble and the control, from `ensemble_means`."""
    spare = (means["seeds"] - 1).where(means["seeds"] > 1)
    error = (means["ensemble_ci"] ** 2 + means["control_ci"] ** 2) ** 0.5 / stdtrit(spare, 0.975)
    t = (means["ensemble"] - means["control"]).abs() / error.where(error > 0)
    return pd.Series(2 * stdtr(2 * spare, -t), means.index)


def size_effects(intersections: pd.DataFrame) -> pd.DataFrame:
    """Each model's accuracy on an intersection, regressed on its `size`."""
    found = []
    for name in ("ensemble", "control"):
        rows = intersections[["size", name]].dropna()
        if len(rows) >= FEWEST_PAIRS and (rows.nunique() > 1).all():
            fit = linregress(rows["size"], rows[name])
            found.append((name, fit.slope, fit.pvalue, len(rows)))
    return pd.DataFrame(found, columns=["model", "slope", "p", "intersections"])


def _margin(scores: "SeriesGroupBy[Any, Any]") -> "pd.Series[float]":
    seeds = scores.count()
    margin: pd.Series[float] = scores.sem() * stdtrit((seeds - 1).where(seeds > 1), 0.975)
    return margin
