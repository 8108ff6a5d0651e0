"""Chorus as an algorithm. `docs/chorus.md` explains the model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from perspectivist.algorithms.chorus.correction import Asked
from perspectivist.algorithms.chorus.ladder import shortest
from perspectivist.algorithms.chorus.parameters import Parameters, case_of, learn
from perspectivist.algorithms.protocol import Context, Cost, Size
from perspectivist.arrays import FloatArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.records import Record

Part = Literal["wording", "slopes", "noise", "tastes", "habits", "correction"]

_PAIRS_AT_ONCE = 20_000


class ChorusConfig(Record):
    """Nothing needs tuning. `without` leaves parts out, to show what each is worth."""

    without: tuple[Part, ...] = ()


class Chorus:
    """The text's value, seen through each annotator's offset, slope, noise and tastes.

    An unseen text is judged by its wording, and an unseen annotator is a typical one.
    """

    slug: ClassVar[str] = "chorus"
    Config: ClassVar[type[Record]] = ChorusConfig

    texts: "pd.Index[str]"
    annotators: "pd.Index[str]"
    parameters: Parameters

    def __init__(self, config: ChorusConfig) -> None:
        self._without = config.without

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=0.2 + 6e-5 * min(size.ratings, 40_000) + 2e-5 * size.ratings)

    def fit(self, train: Ratings, context: Context) -> None:
        self.texts, self.annotators = train.texts.names, train.annotators.names
        self.parameters = learn(train, self._without, context.rng, context.progress)

    def predict(self, pairs: Pairs) -> FloatArray:
        return np.concatenate([self.parameters.predict(each)[0] for each in self._asked(pairs)])

    def predict_blind(self, pairs: Pairs) -> FloatArray:
        """Predict as if every annotator were unseen."""
        blind = (replace(a, annotator=np.full_like(a.text, UNSEEN)) for a in self._asked(pairs))
        return np.concatenate([self.parameters.predict(each)[0] for each in blind])

    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        """The probability of each rating. Its mean is the prediction."""
        ladder = self.parameters.ladder
        shares = [ladder.shares(*self.parameters.predict(each)) for each in self._asked(pairs)]
        return pd.DataFrame(np.concatenate(shares), columns=ladder.values)

    def predict_interval(self, pairs: Pairs) -> tuple[FloatArray, FloatArray]:
        """The bounds between which nine ratings in ten lie."""
        ladder, bounds = self.parameters.ladder, []
        for asked in self._asked(pairs):
            prediction, sd = self.parameters.predict(asked)
            mass = self.parameters.masses[case_of(asked.text, asked.annotator)]
            bounds.append(shortest(ladder, ladder.shares(prediction, sd), prediction, mass))
        lower, upper = np.concatenate(bounds, axis=1)
        return lower, upper

    def _asked(self, pairs: Pairs) -> Iterator[Asked]:
        """Encode the pairs, in batches. Even no pairs give one batch."""
        known = self.texts.get_indexer(pairs.texts.names)
        described = self.parameters.described[known]
        if len(new := np.flatnonzero(known == UNSEEN)):
            wordings = pairs.wordings()
            described[new] = self.parameters.wording.describe([wordings[each] for each in new])
        annotator = pairs.annotators.positions_in(self.annotators)
        for start in range(0, max(len(pairs), 1), _PAIRS_AT_ONCE):
            rows = slice(start, start + _PAIRS_AT_ONCE)
            text = pairs.texts.codes[rows]
            yield Asked(known[text], annotator[rows], described[text])
