"""The paper's regression of each annotator's error on their behaviour, with its refits.

    nmse = α[dataset, algorithm] + β_D z_disagreement + β_S z_sparsity + γ z_log_test_count

Weighted least squares, with errors clustered two ways (Cameron, Gelbach and Miller 2011). The
fixed effects are removed by demeaning. That test needs a study of the paper's kind, so a smaller
one gets a jackknife over its people, and the smallest get no test.
"""

import re
from collections.abc import Collection, Iterator
from functools import partial

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.gathering import Gather
from perspectivist.measures.hypotheses.bootstrap import (
    BLOCKS,
    FEWEST_FAMILIES,
    Units,
    draw_block,
    summarise_draws,
)
from perspectivist.measures.hypotheses.design import Design
from perspectivist.measures.hypotheses.summary import (
    HYPOTHESES,
    NO_BOOTSTRAP,
    TERMS,
    Coefficient,
    Regression,
    Tests,
)
from perspectivist.stats.grouping import group_count, sums_by
from perspectivist.stats.jackknife import cluster_weights, jackknife
from perspectivist.stats.least_squares import clustered_covariance, least_squares
from perspectivist.stats.multiple_testing import holm
from perspectivist.stats.significance import FEWEST_CLUSTERS, NO_VARIANCE, t_test

BY_ANNOTATOR = "dataset × annotator"
BY_CELL = "dataset × algorithm"
_PEOPLE_FOR_PUBLISHED_TEST = 100
_OR_CROSSFIT = ", or --split crossfit, whose test holds from 3 annotators up."


def paper_tests(table: pd.DataFrame, seed: int, gather: Gather) -> Tests:
    """Test a per-annotator table whose errors and disagreement come from different ratings."""
    design = Design.of(table)
    units = Units.of(design) if len(design) else None
    blocks = [partial(draw_block, units, seed, block) for block in range(BLOCKS)] if units else []
    fits = [partial(each, table) for each in (_without_each_family, _by_algorithm, _by_distance)]
    (regression, warnings), refits, by_algorithm, by_distance, *draws = gather(
        [partial(regress, design), *fits, *blocks]
    )
    bootstrap, of_bootstrap = NO_BOOTSTRAP, list[str]()
    if units:
        bootstrap, of_bootstrap = summarise_draws(np.concatenate(draws), units.kind, regression)
    of_refits = [
        f"Without {family}: {each}"
        for family, (_, own) in refits.items()
        for each in own
        if _uncounted(each) not in map(_uncounted, warnings)
    ]
    return Tests(
        regression=regression,
        bootstrap=bootstrap,
        leave_one_out={family: fit for family, (fit, _) in refits.items()},
        by_algorithm=by_algorithm,
        by_distance=by_distance,
        warnings=(*_data_warnings(table, regression), *warnings, *of_bootstrap, *of_refits),
    )


def regress(design: Design) -> tuple[Regression, list[str]]:
    """Fit the regression. Returns it with the warnings that a reader needs."""
    people, cells = group_count(design.people), group_count(design.cells)
    scaled = design.values * np.sqrt(design.weights)[:, None]
    coefficients, influence, rank = least_squares(
        scaled[:, :-1], scaled[:, -1:], design.weights.sum()
    )
    estimable = ~np.isnan(coefficients[:, 0])

    def variances_by(clusters: IntArray) -> FloatArray:
        sums = sums_by(clusters, influence)
        return clustered_covariance(sums, len(design), cells + rank).ravel()

    variances, reason = variances_by(design.raters), ""
    if cells < FEWEST_CLUSTERS:
        reason = f"two-way clustering needs {FEWEST_CLUSTERS} {BY_CELL} clusters, not {cells}"
    else:
        both = np.unique(design.raters * cells + design.cells, return_inverse=True)[1]
        two_way = variances + variances_by(design.cells) - variances_by(both)
        if (two_way[estimable] > NO_VARIANCE).all():
            variances = two_way
        else:
            reason = "two-way clustering gave a variance that is not positive"

    found, withheld = {}, {}
    for term, (coefficient,), variance in zip(TERMS, coefficients, variances, strict=True):
        if people < FEWEST_CLUSTERS:
            withheld[term] = (
                f"The test is unreliable with fewer than {FEWEST_CLUSTERS} tested annotators who "
                f"share a training text, and there are {people}. It needs more of them"
            ) + (_OR_CROSSFIT if term == "disagreement" else ".")
        elif np.isnan(coefficient):
            withheld[term] = (
                f"The term {term} is not estimable: it does not vary apart from the other terms."
            )
        elif variance > NO_VARIANCE:
            found[term] = coefficient, np.sqrt(variance)
        else:
            withheld[term] = (
                f"The term {term} is not estimable: nothing is left to measure its error by."
            )
    is_large = (
        group_count(design.families) >= FEWEST_FAMILIES and people >= _PEOPLE_FOR_PUBLISHED_TEST
    )
    small_sample = {} if is_large else _over_people(design, scaled[:, :-1], influence, found)
    warnings = [f"Errors are clustered by annotator alone: {reason}."] if reason and found else []
    return Regression(
        **estimates(found, small_sample),
        clustered_by=(BY_ANNOTATOR,) if reason else (BY_ANNOTATOR, BY_CELL),
        rows=len(design),
        clusters={BY_ANNOTATOR: group_count(design.raters), BY_CELL: cells},
        withheld=withheld,
    ), [*warnings, *dict.fromkeys(withheld.values())]


def _over_people(
    design: Design, x: FloatArray, influence: FloatArray, terms: Collection[str]
) -> dict[str, tuple[float, float]]:
    """Each term's jackknife error over people, with its degrees of freedom."""
    total = design.weights.sum()
    leverage, shares = cluster_weights(x, total, design.people)
    # A person also weighs on the fixed effects.
    leverage += sums_by(design.people, design.weights / total)
    parts = sums_by(design.people, influence[:, :, 0])
    return {
        term: jackknife(parts[:, n], leverage, shares[:, n])
        for n, term in enumerate(TERMS)
        if term in terms
    }


def estimates(
    found: dict[str, tuple[float, float]], small_sample: dict[str, tuple[float, float]]
) -> dict[str, Coefficient | None]:
    """Each term's interval and p-values; None for a term that was not found.

    Args:
        found: Each term's coefficient and standard error.
        small_sample: The error and the degrees of freedom of each term that needs a t-test.
    """
    tests = {
        term: t_test(coef, *small_sample.get(term, (se, np.inf)))
        for term, (coef, se) in found.items()
    }
    two_sided = {term: p for term, (_, p) in tests.items()}
    one_sided = {term: p / 2 if found[term][0] > 0 else 1 - p / 2 for term, p in two_sided.items()}
    one_sided_holm, two_sided_holm = (
        dict(zip(HYPOTHESES, holm([p.get(term, np.nan) for term in HYPOTHESES]), strict=True))
        for p in (one_sided, two_sided)
    )
    return dict.fromkeys(TERMS) | {
        term: Coefficient(
            coef=coef,
            se=se,
            ci=tests[term][0],
            p_one_sided=one_sided[term],
            p_holm=one_sided_holm.get(term),
            p_two_sided=two_sided[term],
            p_two_sided_holm=two_sided_holm.get(term),
            se_small_sample=small_sample[term][0] if term in small_sample else None,
            freedom=small_sample[term][1] if term in small_sample else None,
        )
        for term, (coef, se) in found.items()
    }


def _without_each_family(table: pd.DataFrame) -> dict[str, tuple[Regression, list[str]]]:
    column = table["algorithm_family"]
    families = sorted(column.unique()) if column.nunique() > 1 else []
    return {family: regress(Design.of(table[column != family])) for family in families}


def _by_algorithm(table: pd.DataFrame) -> dict[str, Regression]:
    return {str(name): regress(Design.of(rows))[0] for name, rows in table.groupby("algorithm")}


def _by_distance(table: pd.DataFrame) -> Regression | None:
    if "z_distance" not in table:
        return None
    return regress(Design.of(table.assign(z_disagreement=table["z_distance"])))[0]


def _data_warnings(table: pd.DataFrame, regression: Regression) -> Iterator[str]:
    if undefined := int(table["z_disagreement"].isna().sum()):
        yield (
            f"The regression leaves out {undefined:,} of {len(table):,} rows: their annotators "
            "share no training text with anyone, so they have no disagreement score."
        )
    if regression.disagreement and table["dataset_family"].nunique() < FEWEST_FAMILIES:
        yield (
            "On few datasets, this test can mistake hard texts for people who differ: whoever is "
            "dealt harder texts both disagrees more and is predicted worse. The test of --split "
            "crossfit cannot."
        )


def _uncounted(warning: str) -> str:
    """A warning without its numbers, so that a refit does not repeat it with another count."""
    return re.sub(r"\d+", "", warning)
