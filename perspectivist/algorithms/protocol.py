"""What an algorithm must provide, and what it is given."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

import numpy as np

from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.records import Record


@dataclass(frozen=True)
class Context:
    """What a fit may use besides its ratings, and where it reports.

    Attributes:
        rng: The only source of randomness.
        threads: How many threads the trial was allotted.
        details: Filled by the algorithm with what it chose; stored with the result.
        warnings: Filled by the algorithm with every fallback that it took.
    """

    rng: np.random.Generator
    threads: int = 1
    details: dict[str, int | float | str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Size:
    """How large a dataset is."""

    texts: int
    annotators: int
    ratings: int


@dataclass(frozen=True)
class Cost:
    """What a trial is expected to need. The time only orders trials, so it may be rough."""

    seconds: float = 0.0
    cpus: int = 1


class NoOptions(Record):
    """The config of an algorithm that has nothing to set."""


class Algorithm(Protocol):
    """A model of individual ratings. It may also define `cost(size) -> Cost`.

    Attributes:
        slug: Its name on the command line and in every table.
        family: Algorithms of one family share one weight in the regression.
        version: Raised whenever its predictions change, so that stored trials are redone.
        Config: Its validated options.
    """

    slug: ClassVar[str]
    family: ClassVar[str]
    version: ClassVar[int]
    Config: ClassVar[type[Record]]

    def __init__(self, config: Any) -> None: ...

    def fit(self, train: Ratings, context: Context) -> None:
        """Learn from the training ratings. Any search for hyperparameters happens here."""

    def predict(self, pairs: Pairs) -> FloatArray:
        """One finite number for each pair, in order, for unseen texts and annotators too."""
