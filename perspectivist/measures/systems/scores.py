"""The scores of systems that can be compared: mean ratings, or strengths from pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, stdtr

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.measures.systems.covariance import Covariance
from perspectivist.measures.systems.means import Overlap, adjusted_means, plain_means
from perspectivist.measures.systems.outcomes import Outcomes
from perspectivist.models import bradley_terry
from perspectivist.stats.grouping import cross_counts

NEVER_LOST, NEVER_WON, IN_BETWEEN = "never lost", "never won", "in between"


@dataclass(frozen=True, eq=False)
class Scores:
    """One source's scores of a linked set of systems. Arrays have a value for each system.

    Attributes:
        systems: Their codes, ascending.
        values: The mean rating, or the log strength.
        covariance: That of `values`.
        answers: How many answers are about the system.
        separation: Why the comparisons give it no finite strength; empty if they do.
        overlap: How single outputs share clusters.
    """

    systems: IntArray
    values: FloatArray
    covariance: Covariance
    answers: IntArray
    separation: list[str]
    overlap: Overlap | None = None

    @property
    def is_contradicted(self) -> BoolArray:
        """Whether each lead goes against the order on the clusters that the systems share."""
        if self.overlap is None:
            return np.zeros(self.leads.shape, bool)
        return self.overlap.contradicts(self.values)

    @cached_property
    def leads(self) -> FloatArray:
        """How far each row's system is ahead of each column's. Rounding leaves equals equal."""
        return np.subtract.outer(self.values, self.values).round(8)

    @cached_property
    def p_values(self) -> FloatArray:
        """The two-sided t-test of each lead; NaN if there is none, or the lead is contradicted."""
        errors, freedom = self.covariance.of_differences()
        p_values = 2 * stdtr(freedom, -np.abs(self.leads) / errors)
        return np.where(self.is_contradicted, np.nan, p_values)


def score_systems(outcomes: Outcomes) -> list[Scores]:
    """The scores of each linked set, the largest first."""
    fit = _strengths if outcomes.are_pairs else _means
    return [fit(systems, rows) for systems, _, rows in outcomes.linked_sets()]


def _means(systems: IntArray, outcomes: Outcomes) -> Scores:
    overlap = Overlap.of(outcomes)
    if overlap.is_adjusted.any():
        means, covariance = adjusted_means(outcomes, overlap)
    else:
        means, covariance = plain_means(outcomes)
    sizes = np.bincount(outcomes.systems[:, 0])
    return Scores(systems, means, covariance, sizes, [""] * len(systems), overlap)


def _strengths(systems: IntArray, outcomes: Outcomes) -> Scores:
    """Bradley and Terry's θ. Its covariance is at least φ · H⁺, that of independent rows.

    The dispersion φ is Σ r² / Σ p(1 − p), with one more comparison that was no tie. Ties make it
    less than 1. It is 1 if some system is separated, since its residuals then show nothing.
    """
    first, second = outcomes.systems.T
    shares, count = outcomes.values, len(systems)
    wins = _wins(first, second, shares, count)
    components = bradley_terry.strong_components(wins)
    separation = _separation(wins, components)
    if components.any():
        shares = _with_one_tie(shares, components[outcomes.systems])
        wins = _wins(first, second, shares, count)
    theta = bradley_terry.log_strengths(wins)
    expected = expit(theta[first] - theta[second])
    residuals, weights = shares - expected, expected * (1 - expected)
    dispersion = ((residuals**2).sum() + 0.25) / (weights.sum() + 0.25)
    inverse = bradley_terry.centred_inverse(bradley_terry.information(wins, theta))
    least = inverse if components.any() else dispersion * inverse
    covariance = Covariance.of(outcomes, residuals, weights, inverse, least)
    return Scores(systems, theta, covariance, np.bincount(outcomes.systems.ravel()), separation)


def _wins(first: IntArray, second: IntArray, shares: FloatArray, count: int) -> FloatArray:
    shape = (count, count)
    return cross_counts(first, second, shape, shares) + cross_counts(
        second, first, shape, 1 - shares
    )


def _with_one_tie(shares: FloatArray, components: IntArray) -> FloatArray:
    """Spread a tie over the n comparisons of each separated set: y becomes (n · y + ½) / (n + 1).

    Args:
        shares: Each row's y.
        components: The strong component of each row's two systems. n is the lesser of theirs.
    """
    is_across = components[:, 0] != components[:, 1]
    across = components[is_across]
    games = np.bincount(across.ravel())[across].min(axis=1)
    softened = shares.copy()
    softened[is_across] = (games * shares[is_across] + 0.5) / (games + 1)
    return softened


def _separation(wins: FloatArray, components: IntArray) -> list[str]:
    """How each system's component stands to the others. One that is the largest is the main one."""
    sizes = np.bincount(components)
    is_main = (sizes == sizes.max()) & (np.count_nonzero(sizes == sizes.max()) == 1)
    across = wins * np.not_equal.outer(components, components)
    won, lost = (np.bincount(components, across.sum(axis=axis)) for axis in (1, 0))
    kinds = np.select([is_main, lost == 0, won == 0], ["", NEVER_LOST, NEVER_WON], IN_BETWEEN)
    return [*map(str, kinds[components])]
