"""The paper's regression of each annotator's error on their behaviour.

    nmse = α[dataset, algorithm] + β_D z_disagreement + β_S z_sparsity + γ z_log_test_count

Weighted least squares, with errors clustered two ways (Cameron, Gelbach and Miller 2011) and the
small-sample correction of statsmodels. The fixed effects are removed by demeaning.
"""

from collections.abc import Iterator
from statistics import NormalDist
from typing import TypeVar

import numpy as np
from scipy.special import ndtr

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.inference.design import HYPOTHESES, TERMS, Design, count, invert, sums_by
from perspectivist.inference.summary import Estimate, Regression

BY_ANNOTATOR = "dataset × annotator"
BY_CELL = "dataset × algorithm"
FEWEST_CLUSTERS = 20

Name = TypeVar("Name")

_Z_95 = NormalDist().inv_cdf(0.975)
# A standard error of rounding noise: with two annotators, say, the fit passes through both.
NO_VARIANCE = 1e-24


def regress(design: Design) -> tuple[Regression, list[str]]:
    """Fit the regression, and say what a reader must know about the fit."""
    clusters = {BY_ANNOTATOR: count(design.people), BY_CELL: count(design.cells)}
    fit = _Fit(design)
    variances, clustered_by, warnings = _variances(fit, design)
    usable = fit.estimable & (variances > NO_VARIANCE)
    warnings.extend(_reservations(fit.estimable, usable, clusters[BY_ANNOTATOR]))
    found = {
        term: (float(fit.coefficients[j]), float(np.sqrt(variances[j])))
        for j, term in enumerate(TERMS)
        if usable[j]
    }
    about = {"clustered_by": clustered_by, "rows": len(design), "clusters": clusters}
    return Regression.model_validate(estimates(found) | about), warnings


def holm(p_values: dict[Name, float]) -> dict[Name, float]:
    """Holm's step-down adjustment."""
    adjusted, floor = {}, 0.0
    for rank, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        floor = adjusted[name] = max(floor, min(1.0, (len(p_values) - rank) * p_values[name]))
    return adjusted


class _Fit:
    def __init__(self, design: Design) -> None:
        x, y = design.values[:, :-1], design.values[:, -1]
        weighted = design.weights[:, None] * x
        moments = np.einsum("ni,nj->ij", weighted, x)
        inverse, self.estimable = invert(moments, design.weights.sum())
        self.coefficients = inverse @ np.einsum("ni,n->i", weighted, y)
        residuals = y - np.einsum("ni,i->n", x, self.coefficients)
        self._influence = np.einsum("ni,ij,n->nj", weighted, inverse, residuals)
        self._parameters = count(design.cells) + round(np.trace(inverse @ moments))

    def variances(self, clusters: IntArray) -> FloatArray:
        """The coefficients' variances under one way of clustering; NaN without enough data."""
        rows, groups = len(clusters), count(clusters)
        if groups < 2 or rows <= self._parameters:
            return np.full(len(TERMS), np.nan)
        correction = groups / (groups - 1) * (rows - 1) / (rows - self._parameters)
        variances: FloatArray = correction * (sums_by(clusters, self._influence) ** 2).sum(axis=0)
        return variances


def _variances(fit: _Fit, design: Design) -> tuple[FloatArray, tuple[str, ...], list[str]]:
    by_annotator, cells = fit.variances(design.people), count(design.cells)
    if cells < FEWEST_CLUSTERS:
        reason = f"two-way clustering needs {FEWEST_CLUSTERS} {BY_CELL} clusters, not {cells}"
    else:
        both = np.unique(design.people * cells + design.cells, return_inverse=True)[1]
        two_way = by_annotator + fit.variances(design.cells) - fit.variances(both)
        if (two_way[fit.estimable] > NO_VARIANCE).all():
            return two_way, (BY_ANNOTATOR, BY_CELL), []
        reason = "two-way clustering gave a variance that is not positive"
    return by_annotator, (BY_ANNOTATOR,), [f"Errors are clustered by annotator alone: {reason}."]


def _reservations(estimable: BoolArray, usable: BoolArray, annotators: int) -> Iterator[str]:
    if annotators < FEWEST_CLUSTERS:
        yield (
            f"The test is unreliable with fewer than {FEWEST_CLUSTERS} annotators; "
            f"this one has {annotators}."
        )
    for term, varies, has_error in zip(TERMS, estimable, usable, strict=True):
        if not varies:
            yield f"The term {term} is not estimable: it does not vary apart from the other terms."
        elif not has_error:
            yield f"The term {term} is not estimable: nothing is left to measure its error by."


def estimates(found: dict[str, tuple[float, float]]) -> dict[str, Estimate | None]:
    """Every term, from the coefficients and standard errors of those that were estimated."""
    one_sided = {term: float(ndtr(-coef / se)) for term, (coef, se) in found.items()}
    two_sided = {term: float(2 * ndtr(-abs(coef) / se)) for term, (coef, se) in found.items()}
    one_sided_holm, two_sided_holm = (
        holm({term: p_values[term] for term in HYPOTHESES if term in found})
        for p_values in (one_sided, two_sided)
    )
    return dict.fromkeys(TERMS) | {
        term: Estimate(
            coef=coef,
            se=se,
            ci=(coef - _Z_95 * se, coef + _Z_95 * se),
            p_one_sided=one_sided[term],
            p_holm=one_sided_holm.get(term),
            p_two_sided=two_sided[term],
            p_two_sided_holm=two_sided_holm.get(term),
        )
        for term, (coef, se) in found.items()
    }
