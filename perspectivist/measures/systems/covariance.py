"""The uncertainty of scores when both the raters and the clusters of texts are a sample.

Scores θ solve X′r = 0, for residuals r and information H = X′WX. Leaving out a group g of rows
moves them by about H⁺ · u_g / (1 − h_g), where u_g = X_g′r_g, and h_g is the group's share of the
information on each system. The jackknife's covariance follows from these moves without a refit.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.measures.systems.outcomes import Outcomes

_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Leverage:
    """How much of the information on each system each group of rows has.

    Attributes:
        factors: √((G − 1) / G) / (1 − h_g), for each side of each row and its system's G groups.
        freedom: See `Grouping`.
    """

    factors: FloatArray
    freedom: FloatArray

    @classmethod
    def of(cls, groups: IntArray, systems: IntArray, weights: FloatArray, count: int) -> Self:
        """For `count` systems, from each row's group, systems and weight."""
        cell_of_side, cells = pd.factorize((groups[:, None] * count + systems).ravel())
        system = cells % count
        information = np.bincount(cell_of_side, np.repeat(weights, systems.shape[1]))
        shares = information / np.maximum(np.bincount(system, information), _TINY)[system]
        sizes = np.maximum(np.bincount(system, information > 0), 1)
        factors = np.sqrt(1 - 1 / sizes[system]) / np.maximum(1 - shares, 0.01)
        freedom = np.maximum(1 / np.maximum(np.bincount(system, shares**2), _TINY) - 1, 1)
        freedom = np.where(sizes > 1, freedom, np.nan)
        return cls(factors[cell_of_side].reshape(systems.shape), freedom)


@dataclass(frozen=True, eq=False)
class Grouping:
    """One way of grouping the rows.

    Attributes:
        groups: Their codes.
        moves: √((G − 1) / G) · u_g / (1 − h_g), for a system's G groups; (groups, systems).
        covariance: The jackknife's, of shape (systems, systems).
        freedom: Each system's effective number of groups, 1 / Σ h_g², less one; at least 1. NaN if
            it has only one group, which says nothing of how groups differ.
    """

    groups: IntArray
    moves: sparse.csr_array
    covariance: FloatArray
    freedom: FloatArray

    @classmethod
    def of(
        cls,
        codes: IntArray,
        outcomes: Outcomes,
        residuals: FloatArray,
        weights: FloatArray,
        inverse: FloatArray,
    ) -> Self:
        count, sides = len(inverse), outcomes.systems.shape[1]
        group_of_row, groups = pd.factorize(codes)
        leverage = Leverage.of(group_of_row, outcomes.systems, weights, count)
        scaled = np.outer(residuals, [1, -1][:sides]) * leverage.factors
        cells = np.repeat(group_of_row, sides), outcomes.systems.ravel()
        moves = sparse.csr_array((scaled.ravel(), cells), (len(groups), count))
        covariance = inverse @ (moves.T @ moves).toarray() @ inverse
        return cls(groups, moves, covariance, leverage.freedom)


@dataclass(frozen=True, eq=False)
class Covariance:
    """The covariance of some linked systems' scores.

    A variance is max(V_clusters, V_least) + max(V_raters − V_both, 0). That is the two-way formula
    of Cameron, Gelbach and Miller (2011), kept from falling below what the clusters alone give.
    The two terms' degrees of freedom are combined by Satterthwaite's rule.

    Attributes:
        inverse: H⁺, or whatever else turns a group's moves into those of the scores.
        least: V_least, for where a few answers happen to agree.
        clusters: By cluster; or by text, if these systems have only one cluster.
        raters: By rater; None if there is only one, for whom the scores then hold.
        excess: V_raters − V_both, where both is each rater within each cluster.
        is_by_text: Whether texts stand in for the one cluster.
    """

    inverse: FloatArray
    least: FloatArray
    clusters: Grouping
    raters: Grouping | None
    excess: FloatArray
    is_by_text: bool

    @classmethod
    def of(
        cls,
        outcomes: Outcomes,
        residuals: FloatArray,
        weights: FloatArray,
        inverse: FloatArray,
        least: FloatArray,
    ) -> Self:
        def by(codes: IntArray) -> Grouping:
            return Grouping.of(codes, outcomes, residuals, weights, inverse)

        return cls.by_groupings(outcomes, by, inverse, least)

    @classmethod
    def by_groupings(
        cls,
        outcomes: Outcomes,
        by: Callable[[IntArray], Grouping],
        inverse: FloatArray,
        least: FloatArray,
    ) -> Self:
        """From a function that gives the `Grouping` of any codes of the rows."""
        is_by_text = bool(np.ptp(outcomes.clusters) == 0)
        clusters = outcomes.texts if is_by_text else outcomes.clusters
        if np.ptp(outcomes.raters) == 0:
            return cls(inverse, least, by(clusters), None, np.zeros_like(least), is_by_text)
        raters = by(outcomes.raters)
        both = by(clusters * (outcomes.raters.max() + 1) + outcomes.raters)
        excess = raters.covariance - both.covariance
        return cls(inverse, least, by(clusters), raters, excess, is_by_text)

    def of_scores(self) -> tuple[FloatArray, FloatArray]:
        """Each score's standard error and degrees of freedom; NaN if they cannot be known."""
        return self._combined(np.diag, lambda freedom: freedom)

    def of_differences(self) -> tuple[FloatArray, FloatArray]:
        """The same for the difference of each two scores, of shape (systems, systems)."""
        return self._combined(_of_differences, lambda freedom: np.minimum.outer(freedom, freedom))

    def of_centred(self, systems: IntArray) -> tuple[FloatArray, FloatArray]:
        """The same for some systems' distances from their own mean."""
        return self._combined(
            lambda matrix: _of_centred(matrix[np.ix_(systems, systems)]),
            lambda freedom: freedom[systems],
        )

    def shared_with(self, other: Self, own: IntArray, theirs: IntArray) -> FloatArray:
        """The covariance of two sources' centred scores of the same systems, by cluster."""
        if self.is_by_text != other.is_by_text:
            return np.zeros(len(own))
        _, ours, others = np.intersect1d(
            self.clusters.groups, other.clusters.groups, assume_unique=True, return_indices=True
        )
        products = (self.clusters.moves[ours].T @ other.clusters.moves[others]).toarray()
        return _of_centred(self.inverse[own] @ products @ other.inverse[theirs].T)

    def _combined(
        self,
        variances: Callable[[FloatArray], FloatArray],
        freedoms: Callable[[FloatArray], FloatArray],
    ) -> tuple[FloatArray, FloatArray]:
        of_clusters = np.maximum(variances(self.clusters.covariance), variances(self.least))
        of_raters = variances(self.excess).clip(min=0)
        spread = of_clusters**2 / freedoms(self.clusters.freedom)
        if self.raters:
            spread += of_raters**2 / freedoms(self.raters.freedom)
        variance = np.where(spread > 0, of_clusters + of_raters, np.nan)
        return np.sqrt(variance), variance**2 / spread


def _of_differences(covariance: FloatArray) -> FloatArray:
    variances = np.diag(covariance)
    return np.asarray(np.add.outer(variances, variances) - 2 * covariance)


def _of_centred(covariance: FloatArray) -> FloatArray:
    means = covariance.mean(axis=0) + covariance.mean(axis=1)
    return np.asarray(np.diag(covariance) - means + covariance.mean())
