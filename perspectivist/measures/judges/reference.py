"""The answers that a judge and a human are both held to.

Each rating is left out in turn. The commonest answer of its text's other raters is the reference,
and both the judge and the rater who was left out are scored against it, so neither votes for
themselves. Where the others tie there is no reference. A text weighs at most one.

Where texts have a single rater, that rater's answer is the reference, and no human is scored.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.measures.judges.bench import Bench

NO_ANSWER = -1
# A longer scale is cut into bands, since no human repeats another's 63 out of 100.
_MOST_LEVELS, _BANDS = 7, 5
_FEWEST_LEVELS_FOR_ENDS = 4


@dataclass(frozen=True, eq=False)
class Reference:
    """The answers of a panel, without its flagged annotators. Arrays have a value per rating.

    Attributes:
        by_end: Whether an ordered scale is cut only into its low end, middle and high end.
        whole: Whether nobody is left out, so that the reference is the whole panel's answer.
    """

    bench: Bench
    by_end: bool = False
    whole: bool = False

    @property
    def leaves_one_out(self) -> bool:
        """Whether a human can be scored too."""
        return not (self.whole or self.bench.is_single)

    @cached_property
    def of_whole_panel(self) -> "Reference":
        """The same with nobody left out, so that a text with one rater counts too."""
        return replace(self, whole=True) if self.leaves_one_out else self

    @cached_property
    def ends(self) -> "Reference | None":
        """The same by end, on a long ordered scale. Raters who say 1 and 2 agree that it is low."""
        if self.by_end or self.bench.is_exact or len(self.words) < _FEWEST_LEVELS_FOR_ENDS:
            return None
        return replace(self, by_end=True)

    @property
    def words(self) -> list[str]:
        """The name of each answer, or band of answers."""
        return self._bands[1]

    def codes(self, values: FloatArray) -> IntArray:
        """Each value's place in `words`, or `NO_ANSWER`. A judge's 3.6 counts as the nearest."""
        codes = np.searchsorted(self._bands[0], values, side="right")
        return np.where(self.bench.is_on_scale(values), codes, NO_ANSWER)

    @cached_property
    def own(self) -> IntArray:
        """The answer that each rating gave."""
        return self.codes(self.bench.ratings.values)

    @cached_property
    def of_others(self) -> IntArray:
        """The commonest answer of the other raters, or of all; or `NO_ANSWER`."""
        if not self.leaves_one_out:
            return np.where(self.bench.trusted, self.of_panel[self.bench.text], NO_ANSWER)
        answers, votes = (each[self.bench.text] for each in self._leading)
        commonest = _commonest(answers, votes - (answers == self.own[:, None]))
        return np.where(self.bench.trusted, commonest, NO_ANSWER)

    @cached_property
    def of_panel(self) -> IntArray:
        """For each text, the commonest answer of all its raters, or `NO_ANSWER`."""
        return _commonest(*self._leading)

    @cached_property
    def weights(self) -> FloatArray:
        raters = self.bench.ratings.texts.sums(self.bench.trusted).clip(1)
        weights: FloatArray = 1 / raters[self.bench.text]
        return weights

    @cached_property
    def _leading(self) -> tuple[IntArray, IntArray]:
        """Each text's three commonest answers and their votes, both of shape (texts, 3)."""
        rows = pd.DataFrame({"text": self.bench.text, "answer": self.own})[self.bench.trusted]
        cells = rows.value_counts().reset_index(name="votes")
        cells = cells.assign(place=cells.groupby("text").cumcount()).query("place < 3")
        answers = np.full((self.bench.ratings.texts.count, 3), NO_ANSWER)
        votes = np.zeros_like(answers)
        answers[cells["text"], cells["place"]] = cells["answer"]
        votes[cells["text"], cells["place"]] = cells["votes"]
        return answers, votes

    @cached_property
    def _bands(self) -> tuple[FloatArray, list[str]]:
        """The values at which one answer ends and the next begins, and the answers' names."""
        scale = self.bench.ratings.scale
        levels = scale.levels(self.bench.ratings.values)
        if levels is None:
            cuts = np.linspace(scale.low, scale.high, _BANDS + 1)
            bands = [*np.column_stack([cuts[:-1], cuts[1:]])]
        elif self.bench.is_exact or len(levels) <= _MOST_LEVELS:
            bands = [*levels[:, None]]
        else:
            bands = np.array_split(levels, _BANDS)
        if self.by_end:
            half = len(bands) // 2
            parts = bands[:half], bands[half:-half], bands[-half:]
            bands = [np.concatenate(part) for part in parts if part]
        lows, highs = np.array([(band[0], band[-1]) for band in bands]).T
        names = [
            f"{scale.word(low)} to {scale.word(high)}" if low < high else scale.word(low)
            for low, high in zip(lows, highs, strict=True)
        ]
        return (lows[1:] + highs[:-1]) / 2, names


def _commonest(answers: IntArray, votes: IntArray) -> IntArray:
    most = votes.max(axis=1)
    is_clear = (most > 0) & ((votes == most[:, None]).sum(axis=1) == 1)
    return np.where(is_clear, answers[np.arange(len(votes)), votes.argmax(axis=1)], NO_ANSWER)
