"""Mean ratings, adjusted where systems were rated on different clusters, such as prompts.

The model is y = θ_system + γ_cluster, by least squares. With X̃ the systems' indicators less their
cluster's mean, the contrasts are δ = H⁺X̃′y for H = X̃′X̃, so only shared clusters decide them. In a
block of systems that share enough, θ = ȳ + δ − w′δ, for each system's share w of their ratings.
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
        blocks: Systems with one number share enough clusters for those to decide their order.
        is_adjusted: Whether the systems of its block differ in their clusters.
    """

    clusters: IntArray
    shares: sparse.csr_array
    links: IntArray
    inverse: FloatArray
    contrasts: FloatArray
    blocks: IntArray
    is_adjusted: BoolArray

    @classmethod
    def of(cls, outcomes: Outcomes) -> Self:
        system, clusters = outcomes.systems[:, 0], pd.factorize(outcomes.clusters)[0]
        counts = sparse.csr_array((np.ones(len(system)), (clusters, system)))
        links = connected_components(counts.T @ counts, directed=False)[1].astype(np.intp)
        inverse = _inverse(counts, links)
        contrasts = inverse @ np.bincount(system, _within(clusters, outcomes.values))
        is_rated = sparse.csr_array((counts > 0).astype(float))
        blocks, is_adjusted = _blocks(is_rated, links), np.zeros(len(links), bool)
        for block in np.flatnonzero(np.bincount(blocks) > 1):
            members = np.flatnonzero(blocks == block)
            sharing = is_rated[:, members].sum(axis=1)
            is_adjusted[members] = (sharing[sharing > 0] < len(members)).any()
        return cls(clusters, _shares(counts), links, inverse, contrasts, blocks, is_adjusted)

    @property
    def rests_on_unshared(self) -> bool:
        """Whether some systems are compared mostly on clusters of their own."""
        return bool(self.blocks.any())

    def contradicts(self, means: FloatArray) -> BoolArray:
        """Whether each two systems' means are in another order than on their shared clusters."""
        leads, within = (np.subtract.outer(each, each).round(8) for each in (means, self.contrasts))
        return np.asarray(np.equal.outer(self.links, self.links) & (leads * within < 0))


def _shares(counts: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(counts.multiply(1 / counts.sum(axis=1)[:, None]))


def _inverse(counts: sparse.csr_array, links: IntArray) -> FloatArray:
    """H⁺, from the number of ratings in each cluster for each system."""
    information = np.diag(counts.sum(axis=0)) - (counts.T @ _shares(counts)).toarray()
    inverse = np.zeros(information.shape)
    for link in np.flatnonzero(np.bincount(links) > 1):
        members = np.ix_(links == link, links == link)
        inverse[members] = centred_inverse(information[members])
    return inverse


def _blocks(is_rated: sparse.csr_array, links: IntArray) -> IntArray:
    """Put each system with the first, by its number of clusters, that it shares enough with.

    With a rating a cluster, a contrast has the variance H⁺_ii + H⁺_jj − 2H⁺_ij, which is 2 / m for
    m shared clusters. Enough is `_FEWEST_SHARED`, or at most twice the variance of plain means.
    """
    inverse, sizes = _inverse(is_rated, links), is_rated.sum(axis=0)
    own, blocks = np.diag(inverse), np.full(len(links), -1)
    for first in np.argsort(-sizes, kind="stable"):
        if blocks[first] < 0:
            variances = own + own[first] - 2 * inverse[first]
            most = np.maximum(2 / _FEWEST_SHARED, 2 * (1 / sizes + 1 / sizes[first]))
            is_close = (links == links[first]) & (variances <= most + 1e-9)
            blocks[is_close & (blocks < 0)] = blocks.max() + 1
    return blocks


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
    blocks = pd.factorize(np.where(overlap.is_adjusted, overlap.blocks, -1 - np.arange(count)))[0]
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
