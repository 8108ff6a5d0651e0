"""The condition of a trial that learns from one group of annotators alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from perspectivist.algorithms.protocol import AlgorithmUnavailableError
from perspectivist.data.splits import Fold, Split


@dataclass(frozen=True)
class OneGroup:
    """The annotators who have one level of an attribute."""

    attribute: str
    level: str
    members: tuple[str, ...]

    @property
    def labels(self) -> dict[str, int | str]:
        return {"attribute": self.attribute, "level": self.level}

    @property
    def identity(self) -> object:
        return self.attribute, self.level, self.members

    @property
    def fits(self) -> int:
        return 1

    def folds(self, split: Split, seed: int) -> Iterator[Fold]:
        people = split.ratings.annotators
        own = people.names.isin(self.members)[people.codes] & ~split.is_test
        if not own.any():
            raise AlgorithmUnavailableError("A group rated none of the training texts.")
        yield Fold(split.ratings.take(own), np.flatnonzero(split.is_test))
