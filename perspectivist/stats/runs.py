"""Finding the run of consecutive steps that differs most from the rest of a series."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from perspectivist.arrays import FloatArray, IntArray

_MOST_TRIED_IN_FULL = 12


class Runs(NamedTuple):
    """The runs that are tried in a series, each from `starts` up to before `stops`.

    Attributes:
        shares: Each one's share of a test's level. They add up to 1, and halve as the length
            doubles, since long runs overlap and so are fewer tests than they seem.
    """

    starts: IntArray
    stops: IntArray
    shares: FloatArray

    def sums(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The sums of the series' rows inside each run, and outside it."""
        so_far = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
        inside = so_far[self.stops] - so_far[self.starts]
        return inside, so_far[-1] - inside

    def clearest(self, scores: FloatArray) -> int:
        """The run with the highest score; of several, the shortest and then the latest.

        A run that starts the series differs from the rest as much as the rest does from it.
        """
        return int(np.lexsort((-self.starts, self.stops - self.starts, -scores.round(9)))[0])


class OddRun(NamedTuple):
    """A run, the means inside and outside it, and the p-value of finding one so odd."""

    start: int
    stop: int
    inside: float
    outside: float
    p: float


def runs_in(steps: int) -> Runs:
    """Every run but the whole series. In a long one, runs between the ends have a few lengths."""
    starts, stops = np.triu_indices(steps + 1, 1)
    lengths = stops - starts
    is_tried = lengths < steps
    if steps > _MOST_TRIED_IN_FULL:
        usual = np.round(1.5 ** np.arange(20))
        is_tried &= np.isin(lengths, usual) | (starts == 0) | (stops == steps)
    weights = 1 / lengths[is_tried]
    return Runs(starts[is_tried], stops[is_tried], weights / weights.sum())


def contrasts(
    runs: Runs, estimates: FloatArray, errors: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For each run, the means inside and outside, weighted by precision, and z for their gap."""
    precisions = errors**-2.0
    inside, outside = runs.sums(np.column_stack([precisions * estimates, precisions]))
    within, without = inside[:, 0] / inside[:, 1], outside[:, 0] / outside[:, 1]
    return within, without, (within - without) / np.sqrt(1 / inside[:, 1] + 1 / outside[:, 1])


def oddest_run(estimates: FloatArray, errors: FloatArray) -> OddRun:
    """The run with the largest |z|, in two or more independent estimates. p is Bonferroni's."""
    runs = runs_in(len(estimates))
    inside, outside, z = contrasts(runs, estimates, errors)
    best = runs.clearest(np.abs(z))
    p = min(2 * ndtr(-abs(z[best])) / runs.shares[best], 1)
    return OddRun(int(runs.starts[best]), int(runs.stops[best]), inside[best], outside[best], p)
