"""The paper's regression of each annotator's error on their behaviour, with its refits.

    nmse = α[dataset, algorithm] + β_D z_disagreement + β_S z_sparsity + γ z_log_test_count

Weighted least squares, with errors clustered two ways (Cameron, Gelbach and Miller 2011). The
fixed effects are removed by demeaning.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.inference.bootstrap import (
    BLOCKS,
    FEWEST_FAMILIES,
    Units,
    draw_block,
    summarise_draws,
)
from perspectivist.inference.design import HYPOTHESES, TERMS, Design
from perspectivist.inference.estimation import (
    FEWEST_CLUSTERS,
    NO_VARIANCE,
    clustered_covariance,
    group_count,
    holm,
    least_squares,
    sums_by,
)
from perspectivist.inference.summary import NO_BOOTSTRAP, Estimate, Regression, Tests
from perspectivist.tasks import Gather

BY_ANNOTATOR = "dataset × annotator"
BY_CELL = "dataset × algorithm"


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
    # A refit need not repeat a warning of the main fit with another count at its end.
    said = {each.rstrip("0123456789.") for each in warnings}
    of_refits = [
        f"Without {family}: {each}"
        for family, (_, own) in refits.items()
        for each in own
        if each.rstrip("0123456789.") not in said
    ]
    return Tests(
        regression=regression,
        bootstrap=bootstrap,
        leave_one_out={family: fit for family, (fit, _) in refits.items()},
        by_algorithm=by_algorithm,
        by_distance=by_distance,
        warnings=(*_data_warnings(table), *warnings, *of_bootstrap, *of_refits),
    )


def regress(design: Design) -> tuple[Regression, list[str]]:
    """Fit the regression. Returns it with the warnings that a reader needs."""
    annotators, cells = group_count(design.people), group_count(design.cells)
    scaled = design.values * np.sqrt(design.weights)[:, None]
    coefficients, influence, rank = least_squares(
        scaled[:, :-1], scaled[:, -1:], design.weights.sum()
    )
    estimable = ~np.isnan(coefficients[:, 0])

    def variances_by(clusters: IntArray) -> FloatArray:
        sums = sums_by(clusters, influence)
        return clustered_covariance(sums, len(design), cells + rank).ravel()

    variances, reason = variances_by(design.people), ""
    if cells < FEWEST_CLUSTERS:
        reason = f"two-way clustering needs {FEWEST_CLUSTERS} {BY_CELL} clusters, not {cells}"
    else:
        both = np.unique(design.people * cells + design.cells, return_inverse=True)[1]
        two_way = variances + variances_by(design.cells) - variances_by(both)
        if (two_way[estimable] > NO_VARIANCE).all():
            variances = two_way
        else:
            reason = "two-way clustering gave a variance that is not positive"

    warnings, found = [f"Errors are clustered by annotator alone: {reason}."] if reason else [], {}
    if annotators < FEWEST_CLUSTERS:
        warnings.append(
            f"The test is unreliable with fewer than {FEWEST_CLUSTERS} annotators; "
            f"this one has {annotators}."
        )
    for term, (coefficient,), variance in zip(TERMS, coefficients, variances, strict=True):
        if np.isnan(coefficient):
            warnings.append(
                f"The term {term} is not estimable: it does not vary apart from the other terms."
            )
        elif variance > NO_VARIANCE:
            found[term] = coefficient, np.sqrt(variance)
        else:
            warnings.append(
                f"The term {term} is not estimable: nothing is left to measure its error by."
            )
    return Regression(
        **estimates(found),
        clustered_by=(BY_ANNOTATOR,) if reason else (BY_ANNOTATOR, BY_CELL),
        rows=len(design),
        clusters={BY_ANNOTATOR: annotators, BY_CELL: cells},
    ), warnings


def estimates(found: dict[str, tuple[float, float]]) -> dict[str, Estimate | None]:
    """Each term's interval and p-values, from its coefficient and standard error if it has any."""
    z = {term: coef / se for term, (coef, se) in found.items()}
    tested = np.array([z.get(term, np.nan) for term in HYPOTHESES])
    one_sided_holm, two_sided_holm = (
        dict(zip(HYPOTHESES, holm(p), strict=True)) for p in (ndtr(-tested), 2 * ndtr(-abs(tested)))
    )
    return dict.fromkeys(TERMS) | {
        term: Estimate(
            coef=coef,
            se=se,
            ci=(coef - ndtri(0.975) * se, coef + ndtri(0.975) * se),
            p_one_sided=ndtr(-z[term]),
            p_holm=one_sided_holm.get(term),
            p_two_sided=2 * ndtr(-abs(z[term])),
            p_two_sided_holm=two_sided_holm.get(term),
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


def _data_warnings(table: pd.DataFrame) -> Iterator[str]:
    if undefined := int(table["z_disagreement"].isna().sum()):
        yield (
            f"The regression leaves out {undefined:,} of {len(table):,} rows: their annotators "
            "share no training text with anyone, so they have no disagreement score."
        )
    if table["dataset_family"].nunique() < FEWEST_FAMILIES:
        yield (
            "On few datasets, this test can mistake hard texts for people who differ: whoever is "
            "dealt harder texts both disagrees more and is predicted worse. The test of --split "
            "crossfit cannot."
        )
