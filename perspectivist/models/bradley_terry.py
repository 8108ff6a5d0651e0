"""Bradley and Terry's model of paired comparisons: P(i beats j) = σ(θ_i − θ_j).

`wins[i, j]` is how often system i beat system j. A tie is half a win for each.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, log_expit

from perspectivist.arrays import FloatArray, IntArray

_MOST_STEPS = 200
_TOLERANCE = 1e-9


def log_strengths(wins: FloatArray) -> FloatArray:
    """The θ with mean 0 that maximises Σ wins_ij · log σ(θ_i − θ_j), by Newton's method.

    It exists only if all the systems are in one of `strong_components` (Ford 1957).
    """
    games, theta = wins + wins.T, np.zeros(len(wins))
    for _ in range(_MOST_STEPS):
        expected = games * _win_probabilities(theta)
        gradient = (wins - expected).sum(axis=1)
        # The gradient sums to 0, so the added constant only fixes the mean of the step.
        step = np.linalg.solve(information(wins, theta) + 1 / len(wins), gradient)
        likelihood = _log_likelihood(wins, theta)
        while _log_likelihood(wins, theta + step) < likelihood * (1 + _TOLERANCE):
            step /= 2
        theta = theta + step
        if np.abs(step).max() < _TOLERANCE**0.5:
            return np.asarray(theta - theta.mean())
    raise ArithmeticError("Bradley and Terry's model did not converge.")


def information(wins: FloatArray, theta: FloatArray) -> FloatArray:
    """Fisher's information: the Laplacian of the weights games_ij · p_ij · (1 − p_ij)."""
    probabilities = _win_probabilities(theta)
    weights = (wins + wins.T) * probabilities * probabilities.T
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)


def centred_inverse(laplacian: FloatArray) -> FloatArray:
    """The pseudo-inverse of a connected graph's Laplacian: (L + 11′/K)⁻¹ − 11′/K."""
    share = 1 / len(laplacian)
    return np.asarray(np.linalg.inv(laplacian + share) - share)


def strong_components(wins: FloatArray) -> IntArray:
    """Number the sets in which a chain of wins or ties leads from each system to every other."""
    return np.asarray(connected_components(wins > 0, connection="strong")[1], np.intp)


def _win_probabilities(theta: FloatArray) -> FloatArray:
    return np.asarray(expit(np.subtract.outer(theta, theta)))


def _log_likelihood(wins: FloatArray, theta: FloatArray) -> float:
    return float((wins * log_expit(np.subtract.outer(theta, theta))).sum())
