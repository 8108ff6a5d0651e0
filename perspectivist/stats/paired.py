"""Paired tests of two methods that were scored on the same clusters, under one seed or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.jackknife import jackknife, jackknife_variance, satterthwaite
from perspectivist.stats.significance import LEVEL, t_test

# Scores that differ by less were only summed in another order.
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Jackknifed:
    """A score, and each cluster's part in it. Every array has the shape (clusters,).

    Attributes:
        moves: How the score changes when the cluster is left out. NaN if that is unknown.
        sums: The cluster's summed errors. Where two methods' are equal, it favours neither.
        weights: How much the cluster counts. It is 0 for one that was not scored.
    """

    value: float
    moves: FloatArray
    sums: FloatArray
    weights: FloatArray

    @classmethod
    def ratio(cls, sums: FloatArray, weights: FloatArray) -> Self:
        """Σ sums / Σ weights."""
        value, rest = sums.sum() / weights.sum(), weights.sum() - weights
        moves = (value * weights - sums) / np.where(rest > ROUNDING, rest, np.nan)
        return cls(float(value), moves, sums, weights)

    @classmethod
    def mean(cls, scores: Sequence[Self]) -> Self:
        """The mean of several scores. A cluster is left out of all of them at once."""
        return cls(
            sum(score.value for score in scores) / len(scores),
            np.mean([score.moves for score in scores], axis=0),
            np.mean([score.sums for score in scores], axis=0),
            np.mean([score.weights for score in scores], axis=0),
        )

    def estimate(self) -> Estimate:
        """The score with its t-interval."""
        is_scored = self.weights > 0
        error, freedom = _over_clusters(self.moves[is_scored], self.weights[is_scored])
        return Estimate(self.value, *t_test(self.value, error, freedom)[0])


class PairedTest(NamedTuple):
    """One method's score less another's, and the two-sided p-value of that."""

    difference: Estimate
    p: float


def paired_test(first: Sequence[Jackknifed], second: Sequence[Jackknifed]) -> PairedTest:
    """Test the mean difference over seeds, given each method's score under each seed.

    A cluster is left out under all seeds at once, so testing it again adds no evidence. With one
    seed and equal clusters this is the paired t-test. With several, `_between_seeds` is added to
    the variance, and the degrees of freedom are Satterthwaite's.

    If the methods differ on k clusters, p is at least the sign test's least, 2^(1 − k). Where
    that alone makes the difference doubtful, the interval is extended to zero.
    """
    pairs = [*zip(first, second, strict=True)]
    gaps = np.array([a.value - b.value for a, b in pairs])
    weights = np.sum([a.weights for a in first], axis=0)
    moves = np.array([a.moves - b.moves for a, b in pairs])[:, weights > 0]
    gap = float(gaps.mean()) if abs(gaps.mean()) > ROUNDING else 0.0
    if moves.shape[1] < 2 or np.isnan(moves).any():
        return PairedTest(Estimate(gap), np.nan)

    ways = [_over_clusters(moves.mean(axis=0), weights[weights > 0])]
    if len(gaps) > 1:
        ways.append((np.sqrt(_between_seeds(gaps, moves)), len(gaps) - 1))
    (low, high), p = t_test(gap, *satterthwaite(ways))

    differing = np.count_nonzero(np.abs(sum(a.sums - b.sums for a, b in pairs)) > ROUNDING)
    least_p = min(2.0 ** (1 - int(differing)), 1.0)
    if least_p >= LEVEL:
        low, high = min(low, 0.0), max(high, 0.0)
    return PairedTest(Estimate(gap, low, high), max(p, least_p))


def _over_clusters(moves: FloatArray, weights: FloatArray) -> tuple[float, float]:
    return jackknife(moves, np.zeros(len(moves)), weights)


def _between_seeds(gaps: FloatArray, moves: FloatArray) -> float:
    """The variance that luck in training gives the mean of S seeds' gaps.

    It is var(gaps) / S, less what the clusters' own noise explains, which their variance holds
    already (two-way clustering: Cameron, Gelbach and Miller 2011). It is never negative.
    """
    seeds = len(gaps)
    of_clusters = jackknife_variance((moves - moves.mean(axis=0)).T).sum() / (seeds - 1)
    return max(float(gaps.var(ddof=1) - of_clusters) / seeds, 0.0)


def group_differences(
    groups: IntArray, sums: FloatArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each group's mean difference, the margin of its 95% interval, and its two-sided p-value.

    With the summed differences d of a group's clusters and their weights w, the mean is Σd / Σw
    and its standard error √(Σd² + c²) / Σw. As in McNemar's test the squares are not centred, so a
    few clusters that happen to agree prove nothing. c² is the mean of all the d² that are not
    zero: as if each group had one more cluster on which the methods differ.

    Args:
        groups: The group of each cluster, numbered from 0 without gaps.
        sums: Each cluster's d.
        weights: Each cluster's w.
    """
    sums = np.where(np.abs(sums) > ROUNDING, sums, 0.0)
    typical = (sums**2).sum() / max(np.count_nonzero(sums), 1)
    totals = np.bincount(groups, weights)
    means = np.bincount(groups, sums) / totals
    means[np.abs(means) <= ROUNDING] = 0
    errors = np.sqrt(np.bincount(groups, sums**2) + typical) / totals
    p = 2 * ndtr(-np.abs(means) / np.where(errors > 0, errors, 1.0))
    return means, ndtri(0.975) * errors, p
