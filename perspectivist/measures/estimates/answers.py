"""The judges' answers about all the texts, as scores."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.measures.estimates.quantities import Quantity
from perspectivist.measures.estimates.sample import Sample
from perspectivist.readers.judges.values import ANSWERED
from perspectivist.stats.grouping import cross_counts
from perspectivist.stats.significance import LEVEL


@dataclass(frozen=True, eq=False)
class JudgeAnswers:
    """The answers that are on the scale. Arrays have a value for each.

    Attributes:
        judges: Every judge's name, even without such an answer.
        texts: How many texts there are.
        text, judge: Positions among those.
    """

    judges: list[str]
    texts: int
    text: IntArray
    judge: IntArray
    values: FloatArray

    @classmethod
    def of(cls, answers: pd.DataFrame, keys: pd.Index) -> Self:
        """From rows of `judge`, `key`, `value` and `status`, and the keys of all the texts."""
        judge, names = pd.factorize(answers["judge"], sort=True)
        text = keys.get_indexer(pd.Index(answers["key"]))
        rows = (answers["status"] == ANSWERED).to_numpy() & (text >= 0)
        values = answers["value"].to_numpy(np.float64)
        return cls([*map(str, names)], len(keys), text[rows], judge[rows], values[rows])

    @cached_property
    def counts(self) -> FloatArray:
        """(texts, judges): how often each judge answered each text."""
        return cross_counts(self.text, self.judge, (self.texts, len(self.judges)))

    def scores(self, quantity: Quantity) -> FloatArray:
        """(texts, judges): the mean score of a judge's answers to a text; NaN without any."""
        sums = cross_counts(self.text, self.judge, self.counts.shape, quantity.scores(self.values))
        return sums / np.where(self.counts > 0, self.counts, np.nan)

    def favours_rated(self, rated: IntArray) -> BoolArray:
        """Which judges answered clearly more of the rated texts than of the others."""
        is_missing = self.counts == 0
        gaps, rated_gaps = is_missing.sum(axis=0), is_missing[rated].sum(axis=0)
        # The chance that so many of a judge's gaps would fall on unrated texts.
        p: FloatArray = bdtrc(gaps - rated_gaps - 1, gaps, 1 - len(rated) / self.texts)
        return p < LEVEL

    def evened(self, sample: Sample, random: np.random.Generator) -> Self:
        """These answers, with as many gaps among the rated texts as among the others.

        A judge that was run on the rated texts alone would seem to predict every text, and its
        interval would be far too narrow. So for the judges that `favours_rated`, each rated text
        takes on the gaps of an unrated one in its slice.
        """
        is_uneven = self.favours_rated(sample.rated)
        if not is_uneven.any():
            return self
        donors = _donors(sample, random)
        kept = ~is_uneven[self.judge] | (self.counts[donors[self.text], self.judge] > 0)
        return replace(self, text=self.text[kept], judge=self.judge[kept], values=self.values[kept])


def _donors(sample: Sample, random: np.random.Generator) -> IntArray:
    """For each rated text, an unrated one of its slice if there is any. For any other, itself."""
    donors = np.arange(len(sample.slices))
    unrated = np.delete(donors, sample.rated)
    unrated = unrated[np.argsort(sample.slices[unrated], kind="stable")]
    sizes = sample.sizes - sample.counts
    takers = sample.rated[sizes[sample.rated_slices] > 0]
    slices = sample.slices[takers]
    donors[takers] = unrated[(np.cumsum(sizes) - sizes)[slices] + random.integers(sizes[slices])]
    return donors
