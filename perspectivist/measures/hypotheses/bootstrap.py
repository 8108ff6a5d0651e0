"""The bootstrap of the regression, from sums that are taken once for each resampled unit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.measures.hypotheses.design import Design
from perspectivist.measures.hypotheses.summary import (
    HYPOTHESES,
    TERMS,
    Bootstrap,
    Histogram,
    Regression,
    Spread,
)
from perspectivist.stats.grouping import group_count, sums_by
from perspectivist.stats.least_squares import invert
from perspectivist.stats.seeds import generator

DRAWS = 10_000
# Each block has its own generator, so the draws do not depend on who computes them.
BLOCKS = 10
FEWEST_FAMILIES = 5
FAMILIES = "dataset families"
ANNOTATORS = "annotators within datasets"

_BINS = 40
_COLUMNS = len(TERMS) + 1
_NUMBERS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class Units:
    """What is drawn with replacement, reduced to the sums that a refit needs.

    With v a row's terms and error, a draw's moments are Σ w vv' − Σ_cells (Σ w v)(Σ w v)' / Σ w:
    the fixed effects are refitted in each draw.

    Attributes:
        kind: What a unit is.
        strata: For each unit, ascending, the group that it is drawn from.
        products: Σ w vv', of shape (columns², units).
        sums: Σ w v and then Σ w, of shape ((columns + 1) × cells, units).
    """

    kind: str
    strata: IntArray
    products: sparse.csr_array
    sums: sparse.csr_array

    @classmethod
    def of(cls, design: Design) -> Self:
        """The units are dataset families or, with too few families, annotators."""
        by_family = group_count(design.families) >= FEWEST_FAMILIES
        units = design.families if by_family else design.people
        strata = np.zeros(group_count(units), dtype=np.intp)
        if not by_family:
            strata[units] = design.families
        weighted = design.weights[:, None] * design.values
        products = (weighted[:, :, None] * design.values[:, None, :]).reshape(-1, _COLUMNS**2)
        shape = group_count(design.cells), group_count(units)
        sums = [
            sparse.csr_array((column, (design.cells, units)), shape)
            for column in (*weighted.T, design.weights)
        ]
        return cls(
            FAMILIES if by_family else ANNOTATORS,
            strata,
            sparse.csr_array(sums_by(units, products).T),
            sparse.csr_array(sparse.vstack(sums)),
        )

    def draw(self, draws: int, rng: np.random.Generator) -> IntArray:
        """How often each unit occurs in each draw, of shape (units, draws)."""
        sizes = np.bincount(self.strata)
        first = (np.cumsum(sizes) - sizes)[self.strata, None]
        shape = len(self.strata), draws
        drawn = first + rng.integers(sizes[self.strata, None], size=shape)
        places = (drawn * draws + np.arange(draws)).ravel()
        return np.bincount(places, minlength=drawn.size).reshape(shape)

    def refit(self, counts: IntArray) -> FloatArray:
        """The coefficients, of shape (draws, terms); NaN where a draw cannot estimate one."""
        draws = counts.shape[1]
        sums = (self.sums @ counts).reshape(_COLUMNS + 1, -1, draws)
        totals, weights = sums[:-1], sums[-1]
        means = totals / np.where(weights > 0, weights, 1.0)
        moments = (self.products @ counts).T.reshape(draws, _COLUMNS, _COLUMNS)
        moments = moments - np.einsum("icd,jcd->dij", totals, means)
        inverse, estimable = invert(moments[:, :-1, :-1], weights.sum(axis=0))
        return np.where(estimable, np.einsum("dij,dj->di", inverse, moments[:, :-1, -1]), np.nan)


def draw_block(units: Units, seed: int, block: int) -> FloatArray:
    """The coefficients of one block of draws, of shape (draws, terms)."""
    rng, draws = generator(seed, "bootstrap", block), DRAWS // BLOCKS
    step = max(1, _NUMBERS_AT_ONCE // max(units.sums.shape))
    sizes = [min(step, draws - done) for done in range(0, draws, step)]
    return np.concatenate([units.refit(units.draw(size, rng)) for size in sizes])


def summarise_draws(
    draws: FloatArray, kind: str, regression: Regression
) -> tuple[Bootstrap, list[str]]:
    """Each estimated term's median, percentile interval and share above zero; and warnings."""
    warnings = []
    if kind == ANNOTATORS and (regression.disagreement or regression.sparsity):
        warnings.append(
            f"The bootstrap resamples {kind}: there are fewer than {FEWEST_FAMILIES} {FAMILIES}."
        )
    spreads: dict[str, Spread | None] = dict.fromkeys(HYPOTHESES)
    for term, column in zip(HYPOTHESES, draws.T, strict=False):
        if getattr(regression, term) is None:
            continue
        defined = column[~np.isnan(column)]
        if lost := len(column) - len(defined):
            warnings.append(f"{lost:,} bootstrap draws cannot estimate {term} and are left out.")
        if len(defined):
            low, median, high = np.quantile(defined, [0.025, 0.5, 0.975])
            spreads[term] = Spread(
                median=median,
                ci=(low, high),
                positive_rate=np.mean(defined > 0),
                histogram=_histogram(defined),
            )
    return Bootstrap(draws=len(draws), resampled=kind, **spreads), warnings


def _histogram(draws: FloatArray) -> Histogram | None:
    """The draws in bins, without the outermost, which would squeeze the rest into a few."""
    low, high = np.quantile(draws, [0.0005, 0.9995])
    if np.isclose(low, high, rtol=1e-9, atol=0):
        return None
    return Histogram(span=(low, high), counts=np.histogram(draws, _BINS, (low, high))[0].tolist())
