"""Mean ratings, adjusted where systems were rated on different clusters, such as prompts.

The model is y = θ_system + γ_cluster, by least squares. With X̃ the systems' indicators less their
cluster's mean, the contrasts are δ = H⁺X̃′y for H = X̃′X̃, so only shared clusters decide them. Among
systems that shared clusters link, θ = ȳ + δ − w′δ, for each system's share w of their ratings.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.measures.systems.covariance import Covariance, Grouping, Leverage
from perspectivist.measures.systems.outcomes import Outcomes
from perspectivist.models.bradley_terry import centred_inverse

# Fewer shared clusters, if they are the lesser part of every system's, would discard most ratings.
_FEWEST_SHARED = 5
_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Overlap:
    """How systems share clusters. Arrays have a value for each system, unless stated.

    Attributes:
        clusters: Each row's, numbered from 0.
        shares: Each system's share of each cluster's ratings; (clusters, systems).
        links: Systems with one number are linked by a chain of shared clusters.
        inverse: H⁺.
        contrasts: δ.
        is_adjusted: Whether the linked systems differ in their clusters, and share enough of them.
        rests_on_unshared: Whether some systems are compared mostly on clusters of their own.
    """

    clusters: IntArray
    shares: sparse.csr_array
    links: IntArray
    inverse: FloatArray
    contrasts: FloatArray
    is_adjusted: BoolArray
    rests_on_unshared: bool

    @classmethod
    def of(cls, outcomes: Outcomes) -> Self:
        system, clusters = outcomes.systems[:, 0], pd.factorize(outcomes.clusters)[0]
        counts = sparse.csr_array((np.ones(len(system)), (clusters, system)))
        shares = sparse.csr_array(counts.multiply(1 / np.bincount(clusters)[:, None]))
        together = (counts.T @ shares).toarray()
        links = connected_components(together > 0, directed=False)[1].astype(np.intp)
        information = np.diag(np.bincount(system)) - together
        inverse, is_adjusted = np.zeros_like(together), np.zeros(len(links), bool)
        for link in np.flatnonzero(np.bincount(links) > 1):
            members = np.flatnonzero(links == link)
            block = np.ix_(members, members)
            inverse[block] = centred_inverse(information[block])
            is_adjusted[members] = _needs_adjusting(counts[:, members])
        contrasts = inverse @ np.bincount(system, _within(clusters, outcomes.values))
        is_complete = counts.nnz == counts.shape[0] * counts.shape[1]
        rests_on_unshared = bool(links.any() or not (is_complete or is_adjusted.all()))
        return cls(clusters, shares, links, inverse, contrasts, is_adjusted, rests_on_unshared)

    def contradicts(self, means: FloatArray) -> BoolArray:
        """Whether each two systems' means are in another order than on their shared clusters."""
        leads, within = (np.subtract.outer(each, each).round(8) for each in (means, self.contrasts))
        return np.asarray(np.equal.outer(self.links, self.links) & (leads * within < 0))


def _needs_adjusting(counts: sparse.csr_array) -> bool:
    is_rated = (counts > 0).astype(float)
    sharing = is_rated.sum(axis=1)
    if (sharing[sharing > 0] == counts.shape[1]).all():
        return False
    is_shared = sharing > 1
    is_mostly_shared = 2 * (is_shared @ is_rated) >= is_rated.sum(axis=0)
    return bool(is_shared.sum() >= _FEWEST_SHARED or is_mostly_shared.any())


def _within(clusters: IntArray, values: FloatArray) -> FloatArray:
    return np.asarray(values - (np.bincount(clusters, values) / np.bincount(clusters))[clusters])


def plain_means(outcomes: Outcomes) -> tuple[FloatArray, Covariance]:
    """θ_k is the mean of system k's n_k ratings."""
    system = outcomes.systems[:, 0]
    sizes = np.bincount(system)
    means = np.bincount(system, outcomes.values) / sizes
    residuals, inverse = outcomes.values - means[system], np.diag(1 / sizes)
    least = _least_variance(outcomes) * inverse**2
    return means, Covariance.of(outcomes, residuals, np.ones(len(system)), inverse, least)


def adjusted_means(outcomes: Outcomes, overlap: Overlap) -> tuple[FloatArray, Covariance]:
    """θ as above. A system that needs no adjusting is a block of its own, and keeps its mean.

    Leaving out a group of rows moves δ by H⁺X̃_g′r_g, and a block's ȳ by Σ_g (y − θ) / n.
    """
    system, count = outcomes.systems[:, 0], len(overlap.links)
    blocks = pd.factorize(np.where(overlap.is_adjusted, overlap.links, -1 - np.arange(count)))[0]
    block_of_row, sizes = blocks[system], np.bincount(system)
    of_blocks = np.eye(blocks.max() + 1)[blocks] / np.bincount(block_of_row)
    centring = np.eye(count) - of_blocks[:, blocks] * sizes
    means = of_blocks @ np.bincount(block_of_row, outcomes.values) + centring @ overlap.contrasts
    inverse = np.hstack([centring @ overlap.inverse, of_blocks])
    residuals = outcomes.values - means[system]
    within = _within(overlap.clusters, residuals)
    weights = (1 - overlap.shares[overlap.clusters, system]).round(12)

    def by(codes: IntArray) -> Grouping:
        group, groups = pd.factorize(codes)
        of_contrasts = Leverage.of(group, outcomes.systems, weights, count)
        of_levels = Leverage.of(group, block_of_row[:, None], np.ones(len(group)), blocks.max() + 1)
        scaled = within * of_contrasts.factors[:, 0]
        levels = sparse.csr_array((residuals * of_levels.factors[:, 0], (group, block_of_row)))
        own = sparse.hstack([sparse.csr_array((scaled, (group, system))), levels], format="csr")
        by_cluster = sparse.csr_array((scaled, (group, overlap.clusters)))
        of_no_level = sparse.csr_array((overlap.shares.shape[0], levels.shape[1]))
        shares = sparse.hstack([overlap.shares, of_no_level], format="csr")
        products = _products(own, by_cluster, shares)
        freedom = np.where(overlap.is_adjusted, of_contrasts.freedom, of_levels.freedom[blocks])
        # Only the clusters' moves are used again, and within a cluster the residuals sum to 0.
        return Grouping(groups, own, inverse @ products @ inverse.T, freedom)

    least = _least_variance(outcomes) * inverse @ inverse.T
    return means, Covariance.by_groupings(outcomes, by, inverse, least)


def _products(
    own: sparse.csr_array, by_cluster: sparse.csr_array, shares: sparse.csr_array
) -> FloatArray:
    """M′M for the moves M = own − by_cluster · shares, which are too dense to hold at once."""
    groups, columns = own.shape
    products, step = np.zeros((columns, columns)), _CELLS_AT_ONCE // columns
    for start in range(0, groups, step):
        moves = (own[start : start + step] - by_cluster[start : start + step] @ shares).toarray()
        products += moves.T @ moves
    return products


def _least_variance(outcomes: Outcomes) -> float:
    """2 · step², what two ratings a step away would add to a sum's.

    So 20 passes of 20 get about the interval of an exact test, and not one without width.
    """
    steps = np.diff(np.unique(outcomes.values))
    return float(2 * steps.min() ** 2) if len(steps) else np.nan
