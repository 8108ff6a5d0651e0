"""How much each judge tells of the humans' score: a ridge regression, checked on held-out texts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.measures.estimates.sample import Sample
from perspectivist.stats.grouping import group_count

# In texts' worth of evidence that every judge deserves the same weight.
_PENALTIES = (10.0, 30.0, 100.0, 1000.0)
# Only so that a fold in which the judges never vary can be solved.
_SLIGHT_PENALTY = 1e-6
# Fewer rated texts cannot both fit a slope and check it.
FEWEST_TO_FIT = 10
# In log-likelihood. To go by every chance difference in a few totals would understate the variance.
_CHANCE_EVIDENCE = 1.5
# Less is rounding error.
_TINY = 1e-18


@dataclass(frozen=True, eq=False)
class Slopes:
    """A fitted regression, without its intercept.

    Attributes:
        slopes: One for each feature.
        held_out: Each rated text's features times the slopes fitted without its fold.
    """

    slopes: FloatArray
    held_out: FloatArray


def features_of(scores: FloatArray) -> FloatArray:
    """The judges' consensus and then, if there are several, each one's departure from it.

    Scores are taken from their judge's own mean, so a missing one says nothing. The features are
    scaled together, to make the penalties independent of how common a label is.

    Args:
        scores: (texts, judges), with NaN where there is no answer.
    """
    is_known = ~np.isnan(scores)
    means = np.nansum(scores, axis=0) / np.maximum(is_known.sum(axis=0), 1)
    # Rounding keeps a constant judge's features at exactly zero.
    centred = np.where(is_known, scores - means, 0).round(9)
    centred /= np.sqrt(np.mean(centred**2)) or 1.0
    if scores.shape[1] == 1:
        return centred
    consensus = centred.sum(axis=1) / np.maximum(is_known.sum(axis=1), 1)
    return np.column_stack([consensus, np.where(is_known, centred - consensus[:, None], 0)])


def fit_slopes(features: FloatArray, targets: FloatArray, sample: Sample) -> Slopes:
    """Minimise Σ (y − a − x·β)² + penalty · Σ β², where the first slope goes unpenalised.

    One judge thus gets the least-squares slope, and several are drawn toward equal weights. The
    fits under each penalty, and β = 0, are averaged with weights ∝ (held-out loss)^(−n/2): their
    likelihoods. So a useless judge gets next to no weight.

    Args:
        features: (rated texts, features), centred.
        targets: The humans' score of each, centred.
        sample: Their units and folds.
    """
    texts, width = features.shape
    units, folds = group_count(sample.units), sample.folds
    slopes, held_out = [np.zeros(width)], [np.zeros(texts)]
    if texts < FEWEST_TO_FIT or units < 2 or targets @ targets < _TINY:
        return Slopes(slopes[0], held_out[0])
    products = _products(np.column_stack([np.ones(texts), features, targets]), folds)
    for penalty in _PENALTIES if width > 1 else _PENALTIES[:1]:
        ridge = np.diag([0, _SLIGHT_PENALTY, *[penalty] * (width - 1)])
        fits = np.linalg.solve(products[:, :-1, :-1] + ridge, products[:, :-1, -1:])[:, 1:, 0]
        slopes.append(fits[-1])
        held_out.append(np.einsum("ij,ij->i", features, fits[folds]))
    losses = np.sum((targets - np.array(held_out)) ** 2, axis=1)
    shares = softmax(-texts / 2 * np.log(np.maximum(losses, _TINY)))
    shares *= _use_for_totals(targets, shares @ np.array(held_out), sample)
    return Slopes(shares @ np.array(slopes), shares @ np.array(held_out))


def _use_for_totals(targets: FloatArray, held_out: FloatArray, sample: Sample) -> float:
    """How much of the fit to keep where the variance is that of the clusters' totals.

    A judge may tell a cluster's texts apart and yet add only noise to their total. So the fit is
    shrunk by the likelihood ratio of the held-out totals, if that is clearly against it.
    """
    weight = sample.clumping
    without, with_fit = (
        (1 - weight) * errors @ errors + weight * np.sum(np.bincount(sample.units, errors) ** 2)
        for errors in (targets, targets - held_out)
    )
    evidence = group_count(sample.units) / 2 * np.log((without + _TINY) / (with_fit + _TINY))
    return float(np.exp(weight * min(float(evidence) + _CHANCE_EVIDENCE, 0.0)))


def _products(columns: FloatArray, folds: IntArray) -> FloatArray:
    """XᵀX without each fold in turn, and then of all the rows."""
    parts = (columns[folds == fold] for fold in range(group_count(folds)))
    own = np.array([part.T @ part for part in parts])
    products: FloatArray = own.sum(axis=0) - np.concatenate([own, np.zeros_like(own[:1])])
    return products
