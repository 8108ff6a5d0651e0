"""Choosing an annotator's known ratings of the texts most like an asked one, by wording alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.analyses.tasks.similarity import Vectorise, Vectors
from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Pairs
from perspectivist.evaluation.fitting import limit_blas_threads

_COSINES_AT_ONCE = 4_000_000
# Cosines that agree to five places are tied, and the earlier known rating comes first.
_RESOLUTION = 100_000
_NEVER = -2 * _RESOLUTION


def wording_groups(pairs: Pairs) -> "pd.Series[int]":
    """A number for each text, by its name, that is equal for texts which say the same.

    Letter case, spacing and the order of lines do not count, so neither does that of a pair's
    sides. Texts without a wording stay apart.
    """
    keys = []
    for name, wording in zip(pairs.texts.names, pairs.wordings(), strict=True):
        lines = sorted(" ".join(line.split()) for line in wording.casefold().splitlines())
        keys.append("\n".join(filter(None, lines)) or f" {name}")
    return pd.Series(Keys.encode(keys).codes, pairs.texts.names)


def were_rated(asked: Pairs, known: Pairs, groups: "pd.Series[int]") -> BoolArray:
    """For each asked pair, whether the annotator has a known rating of that wording."""

    def acts(pairs: Pairs) -> pd.MultiIndex:
        group = groups.to_numpy()[pairs.texts.positions_in(groups.index)]
        return pd.MultiIndex.from_arrays([group, pairs.annotators.to_pandas()])

    return acts(asked).isin(acts(known))


@dataclass(frozen=True, eq=False)
class ExampleIndex:
    """The texts of one dataset, for all its folds.

    Attributes:
        groups: Their `wording_groups`.
        vectors: A row for each, in that order.
    """

    groups: "pd.Series[int]"
    vectors: Vectors

    @classmethod
    def of(cls, pairs: Pairs, vectorise: Vectorise) -> Self:
        """Index every text of a dataset."""
        return cls(wording_groups(pairs), vectorise(pairs.wordings()))

    def nearest(self, asked: Pairs, known: Pairs, count: int) -> list[IntArray]:
        """For each asked pair, up to `count` of that annotator's known rows, the nearest first.

        A rating of the asked wording itself, under another id, would be the answer, and is never
        among them. The time is that of each annotator's asked rows times their known rows.
        """
        asked_texts = asked.texts.positions_in(self.groups.index)
        known_texts = known.texts.positions_in(self.groups.index)
        rows_by_person = _rows_by_annotator(known)
        examples = [np.zeros(0, np.intp)] * len(asked)
        with limit_blas_threads():
            for person, questions in _rows_by_annotator(asked).items():
                if person not in rows_by_person:
                    continue
                own = rows_by_person[person]
                chosen = self._nearest_among(asked_texts[questions], known_texts[own], count)
                for question, places in zip(questions, chosen, strict=True):
                    examples[question] = own[places]
        return examples

    def _nearest_among(self, texts: IntArray, candidates: IntArray, count: int) -> list[IntArray]:
        groups, theirs = self.groups.to_numpy(), self.vectors.take(candidates)
        size = len(candidates)
        count = min(count, size)
        chosen = []
        for block in np.array_split(texts, 1 + len(texts) * size // _COSINES_AT_ONCE):
            cosines = self.vectors.take(block).cosines(theirs)
            is_same = groups[block][:, None] == groups[candidates]
            closeness = np.where(is_same, _NEVER, np.rint(cosines * _RESOLUTION)).astype(np.int64)
            # One number orders the candidates, and its remainder is the candidate's place.
            keys = np.arange(size) - closeness * size
            best = np.sort(np.partition(keys, count - 1)[:, :count]) % size
            chosen += [places[~same[places]] for places, same in zip(best, is_same, strict=True)]
        return chosen


def _rows_by_annotator(pairs: Pairs) -> dict[str, IntArray]:
    people = pairs.annotators
    rows = np.split(np.argsort(people.codes, kind="stable"), np.cumsum(people.sizes())[:-1])
    return dict(zip(people.names, rows, strict=True))
