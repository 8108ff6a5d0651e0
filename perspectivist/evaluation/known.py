"""The condition of a trial that knows only so many ratings of each new annotator."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from perspectivist.data.newcomers import are_newcomers
from perspectivist.data.splits import Fold, Split
from perspectivist.stats.seeds import generator


@dataclass(frozen=True)
class Known:
    """Trains on `count` ratings of each newcomer. They are among those of any greater count."""

    count: int
    fits = 1

    @property
    def labels(self) -> dict[str, int | str]:
        return {"known": self.count}

    @property
    def identity(self) -> object:
        return self.labels

    def folds(self, split: Split, seed: int) -> Iterator[Fold]:
        train, is_newcomer = split.train(), are_newcomers(split)[~split.is_test]
        turn = train.annotators.ranks(generator(seed, "known").random(len(train)))
        yield Fold(train.take(~is_newcomer | (turn < self.count)), np.flatnonzero(split.is_test))
