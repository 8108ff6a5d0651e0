"""A stint is one person's work in one batch. Models of the panel take each for a rater."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.details import NO_BATCH, Batches
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators.association import FEWEST_JUDGED
from perspectivist.measures.annotators.consensus import Consensus, consensus_of
from perspectivist.measures.annotators.flags import comparable


@dataclass(frozen=True, eq=False)
class Stints:
    """The stints of a dataset, sorted by person and then by batch.

    Each person's stints that are too short to judge are pooled into one, whose batch is `NO_BATCH`.

    Attributes:
        ratings: The dataset, with the stints as its annotators.
        person, batch: Those of each stint.
        panel: The fitted consensus; None if nobody shares a text or nobody differs.
    """

    ratings: Ratings
    person: IntArray
    batch: IntArray
    panel: Consensus | None

    @classmethod
    def of(cls, ratings: Ratings, batches: Batches) -> Self:
        """Cut a cleaned dataset."""
        places = len(batches.names) + 1
        cells = ratings.annotators.codes * places + batches.codes - NO_BATCH
        of_rating = pd.factorize(cells)[0]
        is_short = np.bincount(of_rating)[of_rating] < FEWEST_JUDGED
        cells[is_short] -= cells[is_short] % places
        distinct, codes = np.unique(cells, return_inverse=True)
        names = pd.Index(distinct.astype(str)).str.zfill(len(str(distinct[-1])))
        by_stint = replace(ratings, annotators=Keys(names, codes), attributes=None)
        person, place = np.divmod(distinct, places)
        is_cut = (place > 0).any()
        return cls(by_stint, person, place + NO_BATCH, consensus_of(by_stint) if is_cut else None)

    def __len__(self) -> int:
        return len(self.person)

    @cached_property
    def is_judged(self) -> BoolArray:
        """Which have enough ratings of texts that two other people rated too."""
        panel = self.panel
        if panel is None or panel.is_random:
            return np.zeros(len(self), bool)
        is_long = (self.batch != NO_BATCH) & (panel.sizes >= FEWEST_JUDGED)
        is_judged: BoolArray = is_long & comparable(panel, self.person[panel.people])
        return is_judged

    def careers(self, among: BoolArray) -> Iterator[IntArray]:
        """Yield the stints of each person who has two or more among these."""
        stints = np.flatnonzero(among)
        for own in np.split(stints, np.flatnonzero(np.diff(self.person[stints])) + 1):
            if len(own) > 1:
                yield own
