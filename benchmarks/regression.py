"""Our least squares with clustered errors, beside statsmodels' on the same demeaned rows."""

from collections.abc import Callable
from functools import partial
from timeit import repeat

import numpy as np
import typer
from statsmodels.regression.linear_model import OLS
from threadpoolctl import threadpool_limits

from perspectivist.stats.grouping import sums_by
from perspectivist.stats.least_squares import clustered_covariance, least_squares

# Rows, terms, outcomes and clusters: about the paper's table, and half of one large dataset.
_SHAPES = {
    "the paper's regression": (100_000, 3, 1, 7000),
    "the within-text test, 15 algorithms": (50_000, 2, 15, 5000),
}


def _ours(x: np.ndarray, y: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    _, influence, rank = least_squares(x, y, len(x))
    covariances = clustered_covariance(sums_by(clusters, influence), len(x), rank)
    return np.einsum("taa->at", covariances) ** 0.5


def _peer(x: np.ndarray, y: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    options = {"cov_type": "cluster", "cov_kwds": {"groups": clusters}}
    return np.array([OLS(each, x).fit(**options).bse for each in y.T])


def _seconds(fit: Callable[[], object]) -> float:
    return min(repeat(fit, number=1, repeat=15))


def main() -> None:
    """Time both sides on one thread, and check that their standard errors agree."""
    rng = np.random.default_rng(0)
    for name, (rows, terms, outcomes, clusters) in _SHAPES.items():
        x, y = rng.normal(size=(rows, terms)), rng.normal(size=(rows, outcomes))
        ours, peer = (partial(fit, x, y, np.arange(rows) % clusters) for fit in (_ours, _peer))
        np.testing.assert_allclose(ours(), peer())
        with threadpool_limits(1):
            print(f"{name}: {_seconds(peer) / _seconds(ours):.1f}× faster than statsmodels")


if __name__ == "__main__":
    typer.run(main)
