"""Odds ratios of a positive rating, from one unpenalised logistic regression."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.errors import listing
from perspectivist.stats.grouping import sums_by
from perspectivist.stats.jackknife import jackknife, satterthwaite
from perspectivist.stats.least_squares import clustered_covariance, invert
from perspectivist.stats.significance import t_test

PER_UNIT = "per unit"

# A coefficient that Newton's method would still move so far is on its way to infinity.
_SETTLED = 1e-3
_COLUMNS = [
    *("attribute", "level", "reference", "odds_ratio", "ci_low", "ci_high", "p"),
    *("ci_low_clustered", "ci_high_clustered", "p_clustered", "problem"),
    *("ci_low_jackknife", "ci_high_jackknife", "p_jackknife"),
]
_PROBLEMS = {
    "separation": "Perfect separation: the odds ratio for {} is 0 or infinite.",
    "collinear": "No odds ratio can be estimated for {}: the other attributes determine it.",
}


def even_cut(values: FloatArray) -> float:
    """The rating above which the share of these ratings is nearest to a half."""
    ratings, counts = np.unique(values, return_counts=True)
    return float(ratings[np.abs(2 * counts.cumsum() - counts.sum()).argmin()])


def odds_ratios(
    cells: pd.DataFrame, terms: pd.DataFrame, references: Mapping[str, str]
) -> tuple[pd.DataFrame, list[str]]:
    """A row of odds for each level but the references, and warnings for the reader.

    The intervals take ratings to be independent, as Agis Lerner et al. (2024) do. Those that end
    in `_clustered` allow for one person giving many, with the correction of statsmodels. Those that
    end in `_jackknife` also hold for few or unequal people, and decide the findings.

    Args:
        cells: `annotator`, `ratings` and `positives`, for ratings whose terms are equal. If the
            terms describe texts, `item` too: the jackknife is then over both.
        terms: For each cell, a level of each attribute, or a number.
        references: The level that an attribute's others are compared with; else its largest.
    """
    cells, terms, separated = _without_separated(cells, terms)
    design, chosen = _design(cells, terms, references)
    found = pd.DataFrame([*design], columns=["attribute", "level"])
    if design:
        found = found.join(
            _estimates(cells, np.column_stack([np.ones(len(cells)), *design.values()]))
        )
    lost = pd.DataFrame(separated, columns=["attribute", "level"]).assign(problem="separation")
    found = pd.concat([found, lost], ignore_index=True).reindex(columns=_COLUMNS)
    found["reference"] = found["attribute"].map(chosen)
    for suffix in ("", "_clustered", "_jackknife"):
        found[f"p_bonferroni{suffix}"] = np.minimum(1, len(design) * found[f"p{suffix}"])
    problems = found.groupby("problem")
    notes = [
        _PROBLEMS[str(p)].format(listing(rows["attribute"] + " = " + rows["level"]))
        for p, rows in problems
    ]
    return found.astype({"reference": "str", "problem": "str"}), notes


def _without_separated(
    cells: pd.DataFrame, terms: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, list[tuple[str, str]]]:
    """Drop and name the levels with only one outcome: they say nothing of the other terms."""
    for name, levels in terms.select_dtypes(exclude="number").items():
        sums = cells.groupby(levels)[["positives", "ratings"]].sum()
        pure = sums.index[sums["positives"] % sums["ratings"] == 0]
        if len(pure):
            kept = ~levels.isin(pure)
            cells, terms, others = _without_separated(cells[kept], terms[kept])
            return cells, terms, [*((str(name), each) for each in pure), *others]
    return cells, terms, []


def _design(
    cells: pd.DataFrame, terms: pd.DataFrame, references: Mapping[str, str]
) -> tuple[dict[tuple[str, str], FloatArray], dict[str, str]]:
    design, chosen = {}, {}
    for name, values in terms.items() if len(terms) else ():
        if pd.api.types.is_numeric_dtype(values):
            design[str(name), PER_UNIT] = (values - values.mean()).to_numpy()
            continue
        sizes = cells["ratings"].groupby(values).sum()
        wanted = references.get(str(name))
        chosen[str(name)] = reference = str(wanted if wanted in sizes else sizes.idxmax())
        others = sizes.index.drop(reference)
        design |= {(str(name), level): (values == level).to_numpy(float) for level in others}
    return design, chosen


def _estimates(cells: pd.DataFrame, x: FloatArray) -> pd.DataFrame:
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    ratings, positives = cells["ratings"].to_numpy(), cells["positives"].to_numpy()
    largest = np.abs(x).max(axis=0)
    units = np.where(largest > 0, largest, 1)
    x, rows = x / units, ratings.sum()
    model = GLM(np.c_[positives, ratings - positives], x, Binomial())
    # Its warnings are about separation and collinearity, which are found below for each term.
    with warnings.catch_warnings(action="ignore"):
        coefficients = model.fit().params
    _, identified = invert((x.T * ratings) @ x, rows)
    inverse, estimable = invert(-model.hessian(coefficients, scale=1, observed=False), rows)
    scores = model.score_obs(coefficients, scale=1)
    influence = scores @ inverse
    usable = identified & estimable & (np.abs(influence.sum(axis=0)) < _SETTLED)

    chance = model.predict(coefficients)
    sensitivities = x @ inverse * (ratings * chance * (1 - chance))[:, None]
    ways = [
        [
            sums_by(pd.factorize(cells[unit])[0], each)
            for each in (influence, (sensitivities * x).sum(axis=1), np.abs(sensitivities))
        ]
        for unit in ("annotator", "item")
        if unit in cells
    ]
    clustered = clustered_covariance(ways[0][0], rows, x.shape[1])
    found = []
    for n, estimate in enumerate(np.where(usable, coefficients, np.nan)):
        row = {"odds_ratio": np.exp(estimate / units[n])}
        errors = (
            {
                "": (inverse[n, n] ** 0.5, np.inf),
                "_clustered": (clustered[n, n] ** 0.5, np.inf),
                "_jackknife": satterthwaite(
                    [jackknife(part[:, n], own, pull[:, n] ** 2) for part, own, pull in ways]
                ),
            }
            if usable[n]
            else {}
        )
        for suffix, (error, freedom) in errors.items():
            bounds, p = t_test(estimate, error if error > 1e-10 else np.nan, freedom)
            low, high = np.exp(np.clip(np.divide(bounds, units[n]), -700, 700))
            row |= {f"ci_low{suffix}": low, f"ci_high{suffix}": high, f"p{suffix}": p}
        found.append(row)
    problem = pd.Series(np.where(identified, "separation", "collinear")).where(~usable)
    return pd.DataFrame(found).assign(problem=problem)[1:].reset_index(drop=True)
