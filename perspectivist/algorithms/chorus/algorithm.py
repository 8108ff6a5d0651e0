"""Chorus as an algorithm. `docs/chorus.md` explains the model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal, cast

import numpy as np
import pandas as pd

from perspectivist.algorithms.chorus.folds import Asked
from perspectivist.algorithms.chorus.ladder import Ladder, shortest
from perspectivist.algorithms.chorus.ordered import Ordered
from perspectivist.algorithms.chorus.unordered import Unordered
from perspectivist.algorithms.chorus.wording import TOPICS, Wording
from perspectivist.algorithms.protocol import Context, Cost, Size
from perspectivist.arrays import FloatArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.records import Record

Part = Literal["wording", "slopes", "noise", "tastes", "blend", "habits", "correction"]

_PAIRS_AT_ONCE = 4000


class ChorusConfig(Record):
    """Nothing needs tuning. `without` leaves parts out, to show what each is worth."""

    without: tuple[Part, ...] = ()


class Chorus:
    """The text's value, seen through each annotator's offset, slope, noise and tastes.

    An unseen text is judged by its wording, and an unseen annotator is a typical one.
    """

    slug: ClassVar[str] = "chorus"
    version: ClassVar[int] = 2
    takes_categories: ClassVar[bool] = True
    takes_descriptions: ClassVar[bool] = True
    Config: ClassVar[type[Record]] = ChorusConfig

    texts: "pd.Index[str]"
    annotators: "pd.Index[str]"
    parameters: Ordered | Unordered
    # Two points are swapped if the first rating is the higher, so that their order is no matter.
    mirrored = False

    def __init__(self, config: ChorusConfig) -> None:
        self._without = config.without

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=0.2 + 6e-5 * min(size.ratings, 40_000) + 2e-5 * size.ratings)

    def fit(self, train: Ratings, context: Context) -> None:
        self.texts, self.annotators = train.texts.names, train.annotators.names
        scale = train.scale
        self.mirrored = bool(
            scale.has_order and train.values[0] == scale.high and len(Ladder.of(train).values) == 2
        )
        if self.mirrored:
            low, high = scale.low, scale.high
            train = replace(train, values=np.where(train.values == low, high, low))
        wording, described = Wording.fit(train, context.rng)
        if "wording" in self._without:
            wording.weights[:, :-TOPICS] = 0
            described[:, :-TOPICS] = -wording.centre[:-TOPICS]
        self.parameters = (Ordered if scale.has_order else Unordered).learn(
            train, wording, described, self._without, context.rng, context.progress
        )

    def predict(self, pairs: Pairs) -> FloatArray:
        return np.concatenate([self._answer(each)[0] for each in self._asked(pairs)])

    def predict_blind(self, pairs: Pairs) -> FloatArray:
        """Predict as if every annotator were unseen."""
        return np.concatenate([self._answer(each)[0] for each in self._asked(pairs, blind=True)])

    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        """The probability of each rating. On an ordered scale, its mean is the prediction."""
        return self._distribution(self._asked(pairs))

    def distribution_blind(self, pairs: Pairs) -> pd.DataFrame:
        """The distribution as if every annotator were unseen."""
        return self._distribution(self._asked(pairs, blind=True))

    def predict_interval(self, pairs: Pairs) -> tuple[FloatArray, FloatArray]:
        """The bounds between which nine ratings in ten lie."""
        fitted, bounds = cast(Ordered, self.parameters), []
        for asked in self._asked(pairs):
            prediction, shares = self._answer(asked)
            bounds.append(shortest(fitted.ladder, shares, prediction, fitted.masses[asked.cases]))
        lower, upper = np.concatenate(bounds, axis=1)
        return lower, upper

    @property
    def levels(self) -> FloatArray:
        """The ratings that a distribution is over."""
        if isinstance(self.parameters, Ordered):
            return self.parameters.ladder.values
        return np.arange(self.parameters.votes.tallies.shape[1], dtype=np.float64)

    def _distribution(self, batches: Iterator[Asked]) -> pd.DataFrame:
        shares = np.concatenate([self._answer(each)[1] for each in batches])
        return pd.DataFrame(shares, columns=self.levels)

    def _answer(self, asked: Asked) -> tuple[FloatArray, FloatArray]:
        """Each pair's prediction and distribution. Of categories, the likeliest is predicted."""
        if isinstance(self.parameters, Unordered):
            shares = self.parameters.shares(asked)
            return self.levels[shares.argmax(axis=1)], shares
        prediction, shares = self.parameters.predict(asked)
        if self.mirrored:
            return self.levels.sum() - prediction, shares[:, ::-1]
        return prediction, shares

    def _asked(self, pairs: Pairs, *, blind: bool = False) -> Iterator[Asked]:
        """Encode the pairs, in batches. Even no pairs give one batch."""
        known = self.texts.get_indexer(pairs.texts.names)
        described = self.parameters.described[known]
        if len(new := np.flatnonzero(known == UNSEEN)):
            wordings = pairs.wordings()
            described[new] = self.parameters.wording.describe([wordings[each] for each in new])
        annotator = pairs.annotators.positions_in(self.annotators[:0] if blind else self.annotators)
        for start in range(0, max(len(pairs), 1), _PAIRS_AT_ONCE):
            rows = slice(start, start + _PAIRS_AT_ONCE)
            text = pairs.texts.codes[rows]
            yield Asked(known[text], annotator[rows], described[text])
