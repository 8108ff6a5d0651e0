"""Training every run of the grid, and keeping the best run and epoch."""

from dataclasses import dataclass

import numpy as np

from perspectivist.algorithms.kmf.bundle import Bundle
from perspectivist.algorithms.kmf.config import KMFConfig
from perspectivist.algorithms.kmf.lanes import WIDTH
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Pairs, Ratings


@dataclass(frozen=True, eq=False)
class Candidate:
    """One run as it stood after some epoch."""

    bundle: Bundle
    lane: int
    epoch: int

    def predict(self, pairs: Pairs) -> FloatArray:
        return self.bundle.predict(self.bundle.locate(pairs))[:, self.lane]


def search(
    config: KMFConfig, fitted: Ratings, validation: Ratings, rng: np.random.Generator
) -> Candidate:
    """The candidate with the lowest validation error. Ties go to the first run, then epoch."""
    runs = config.runs()
    best, best_rank = None, (np.inf, 0)
    for first in range(0, len(runs), WIDTH):
        bundle = Bundle.start(runs[first : first + WIDTH], fitted, config.decay, rng)
        rows = bundle.locate(validation.pairs)
        for epoch in range(1, config.epochs + 1):
            bundle.train_epoch(fitted, rng.permutation(len(fitted)))
            if not config.is_scored(epoch):
                continue
            errors = np.mean((bundle.predict(rows) - validation.values[:, None]) ** 2, axis=0)
            errors[np.isnan(errors)] = np.inf
            lane = int(errors.argmin())
            if (rank := (errors[lane], first + lane)) < best_rank:
                best, best_rank = Candidate(bundle.copy(), lane, epoch), rank
    if best is None:
        raise ArithmeticError("Every run diverged. Rescale the ratings, or lower kmf.rates.")
    return best


def first_run(config: KMFConfig, fitted: Ratings, rng: np.random.Generator) -> Candidate:
    """The grid's first run after its last epoch, for when there is nothing to choose by."""
    bundle = Bundle.start(config.runs()[:1], fitted, config.decay, rng)
    for _ in range(config.epochs):
        bundle.train_epoch(fitted, rng.permutation(len(fitted)))
    return Candidate(bundle, 0, config.epochs)
