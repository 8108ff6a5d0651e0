"""The rated texts as a sample of all the texts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.stats.grouping import group_count
from perspectivist.stats.significance import LEVEL

_MOST_FOLDS = 50


@dataclass(frozen=True, eq=False)
class Sample:
    """Which texts are rated. Results have a value for each slice.

    Attributes:
        rated: The positions of the rated texts among all.
        slices: Each text's slice, from 0. To estimate for all the texts, they are all in one.
        clusters: Each text's cluster, from 0, if they have any.
    """

    rated: IntArray
    slices: IntArray
    clusters: IntArray | None = None

    @cached_property
    def sizes(self) -> IntArray:
        """N: the texts of each slice."""
        return np.bincount(self.slices)

    @cached_property
    def rated_slices(self) -> IntArray:
        return self.slices[self.rated]

    @cached_property
    def counts(self) -> IntArray:
        """n: the rated texts of each slice."""
        return np.bincount(self.rated_slices, minlength=len(self.sizes))

    @cached_property
    def unrated_share(self) -> FloatArray:
        """1 − n/N: the correction for a finite population."""
        return 1 - self.counts / self.sizes

    def sums(self, values: FloatArray) -> FloatArray:
        """Add up a value of each rated text."""
        return np.bincount(self.rated_slices, values, len(self.sizes)).astype(np.float64)

    def means(self, values: FloatArray) -> FloatArray:
        """The mean of a value of each rated text; NaN for a slice without any."""
        return self.sums(values) / np.where(self.counts > 0, self.counts, np.nan)

    def centred(self, values: FloatArray) -> FloatArray:
        """Each rated text's value, less the mean of its slice."""
        return values - self.means(values)[self.rated_slices]

    def means_of_all(self, values: FloatArray) -> FloatArray:
        """The mean of a value of every text, rated or not. NaNs are left out."""
        is_known = ~np.isnan(values)
        known = np.bincount(self.slices, is_known)
        totals = np.bincount(self.slices, np.where(is_known, values, 0))
        return totals / np.where(known > 0, known, np.nan)

    @cached_property
    def clumping(self) -> float:
        """0 if texts were drawn one by one, 1 if whole clusters were, and between for parts.

        Let f be the share of texts that is rated, and q that share among the other texts of a
        rated text's cluster. In Horvitz and Thompson's variance, two rated texts of one cluster
        then have the weight w = (1 − f/q) / (1 − f), relative to a text with itself. It is taken
        as 0 unless Pearson's χ² shows that the clusters are rated unevenly. Both are worked out
        within the slices, so a slice that is one cluster is a plain sample of its own texts.
        """
        if self.clusters is None:
            return 0.0
        slices = len(self.sizes)
        cell, distinct = pd.factorize(self.clusters * slices + self.slices)
        cell_slice = distinct % slices
        sizes, counts = np.bincount(cell), np.bincount(cell[self.rated], minlength=len(distinct))
        share = (self.counts / self.sizes)[cell_slice]
        is_partial = (share > 0) & (share < 1)
        freedom = is_partial.sum() - len(np.unique(cell_slice[is_partial]))
        sizes, counts, share = sizes[is_partial], counts[is_partial], share[is_partial]
        pearson = np.sum((counts - share * sizes) ** 2 / (sizes * share * (1 - share)))
        pairs = counts * (counts - 1)
        if not (pairs.any() and freedom and chdtrc(freedom, pearson) < LEVEL):
            return 0.0
        by_chance = share * counts * (sizes - 1)
        return float(np.clip(np.sum(pairs - by_chance) / (pairs @ (1 - share)), 0, 1))

    @cached_property
    def units(self) -> IntArray:
        """What was drawn, from 0: each rated text's cluster if they clump, and else the text."""
        if self.clusters is None or not self.clumping:
            return np.arange(len(self.rated))
        return pd.factorize(self.clusters[self.rated])[0]

    @cached_property
    def folds(self) -> IntArray:
        """Each rated text's fold for cross-validation. A unit is never split."""
        return self.units % _MOST_FOLDS

    @cached_property
    def cells(self) -> tuple[IntArray, IntArray]:
        """A cell is a unit's part in a slice. Each rated text's cell, and each cell's slice."""
        units = group_count(self.units)
        codes, distinct = pd.factorize(self.rated_slices * units + self.units)
        return codes, distinct // units

    @cached_property
    def unit_counts(self) -> IntArray:
        """The units that each slice's rated texts come from."""
        return np.bincount(self.cells[1], minlength=len(self.sizes))
