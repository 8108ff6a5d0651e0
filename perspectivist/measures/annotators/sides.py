"""Dividing a panel into two sides, and testing whether each is more alike within than across."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators.association import FEWEST_SHARED, by_text
from perspectivist.measures.annotators.consensus import Consensus
from perspectivist.measures.designs import documents
from perspectivist.stats.estimate import Estimate

FOLDS = 5

_SEARCH = 12


@dataclass(frozen=True)
class Division:
    """The test of two sides. What is unknown is NaN.

    Attributes:
        strength: How much more two raters' residuals correlate within a side than across.
        p: The one-sided p-value of that being 0.
    """

    strength: Estimate = field(default_factory=Estimate)
    p: float = np.nan


@dataclass(frozen=True, eq=False)
class Residuals:
    """What the consensus leaves unexplained, as sparse matrices with a column for each person.

    Attributes:
        scales: What makes people with few and many ratings comparable; 0 for those with too few.
        units: What is independent: the code of each text's document, or else its own.
    """

    cells: sparse.csr_array
    squares: sparse.csr_array
    rated: sparse.csr_array
    scales: FloatArray
    units: IntArray

    @classmethod
    def of(cls, panel: Consensus, ratings: Ratings) -> Self:
        both = np.hstack(panel.unexplained)
        rows = both, (both**2).sum(axis=1, keepdims=True), np.ones((len(both), 1))
        cells, squares, rated = (by_text(panel, each) for each in rows)
        scales = (panel.sizes >= FEWEST_SHARED) / np.sqrt(panel.sizes + 5)
        units, document = np.arange(ratings.texts.count), documents(ratings)
        if document is not None:
            units[ratings.texts.codes] = document.codes
        return cls(cells, squares, rated, scales, units)

    def axis(self, used: FloatArray, earlier: FloatArray, rng: np.random.Generator) -> FloatArray:
        """The leading eigenvector of the products of different people's rows.

        Only texts whose `used` is 1 count, and it is orthogonal to the columns of `earlier`.
        """
        own, used = self.squares.T @ used, used.repeat(self.cells.shape[0] // len(used))
        start = np.where(self.scales > 0, rng.normal(size=len(own)), 0)
        # Lanczos's method for a fixed number of steps: an axis that needs more is too weak to use.
        basis, images = earlier, []
        for _ in range(min(_SEARCH, np.count_nonzero(self.scales) - earlier.shape[1])):
            for _ in range(2):
                start = start - basis @ (basis.T @ start)
                start /= np.linalg.norm(start) + 1e-300
            basis, weights = np.c_[basis, start], start * self.scales
            start = (self.cells.T @ (used * (self.cells @ weights)) - own * weights) * self.scales
            images.append(start)
        basis = basis[:, earlier.shape[1] :]
        axis: FloatArray = basis @ np.linalg.eigh(np.array(images) @ basis)[1][:, -1]
        return axis

    def held_out(self, fold: IntArray, earlier: FloatArray, rng: np.random.Generator) -> Division:
        """Test the sides of the next axis, each fold of texts with the axis of the other folds."""
        sums, weights = np.zeros((3, 2, len(fold))), (self.scales > 0) / (self.scales + 1e-12) ** 2
        for held in range(FOLDS):
            places = self.axis((fold != held).astype(float), earlier, rng) * self.scales
            places[weights > 0] -= np.average(places, weights=weights)
            # An axis has no sign, so each fold calls the side with the longer tail the first.
            places *= np.sign(weights @ places**3)
            pairs = self._pairs(places.clip(min=0), -places.clip(max=0))
            sums[..., fold == held] = pairs[..., fold == held]
        # Two texts each help to choose the sides that the other tests, which doubles the variance.
        return _contrast(sums, self.units, inflation=2)

    def between(self, first: BoolArray, second: BoolArray) -> Division:
        """Test two sides that the residuals did not choose."""
        return _contrast(
            self._pairs(first.astype(float), second.astype(float)), self.units, inflation=1
        )

    def _pairs(self, first: FloatArray, second: FloatArray) -> FloatArray:
        """For pairs of raters within each side and across: their products and weights by text."""
        first, second = (each / (each.max() or 1) for each in (first, second))
        found = []
        for one, other in ((first, first), (second, second), (first, second)):
            whole = ((self.cells @ one) * (self.cells @ other)).reshape(self.rated.shape[0], -1)
            pairs = (self.rated @ one) * (self.rated @ other) - self.rated @ (one * other)
            found.append([whole.sum(axis=1) - self.squares @ (one * other), pairs])
        return np.array(found)


def _contrast(sums: FloatArray, units: IntArray, inflation: float) -> Division:
    """A t-test over units, with Johnson's (1978) correction: products are far from symmetric."""
    products, pairs = sums[:, 0], sums[:, 1]
    totals = pairs.sum(axis=1)
    if (totals**2 < FEWEST_SHARED * (pairs**2).sum(axis=1) + 1e-9).any():
        return Division()
    means, contrast = products.sum(axis=1) / totals, np.array([0.5, 0.5, -1])
    influence = (contrast / totals) @ (products - means[:, None] * pairs)
    influence, count = np.bincount(units, influence), units.max() + 1
    gap = contrast @ means
    error = np.sqrt(inflation * count / (count - 1) * (influence**2).sum()) + 1e-12
    skew = max((influence**3).sum() / error**3, 0)
    t = gap / error
    p = stdtr(count - 1, -t - skew * (2 * max(t, 0) ** 2 + 1) / 6)
    # The same correction moves the interval, so that it agrees with the test.
    reach, shift = stdtrit(count - 1, 0.975), skew * (2 * 1.96**2 + 1) / 6
    low, high = gap - (reach - min(shift, 1)) * error, gap + (reach + shift) * error
    return Division(Estimate(gap, low, high), p)
