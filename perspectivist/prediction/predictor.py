"""What a `Model` asks of a fitted algorithm, whichever that is."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import pandas as pd

from perspectivist.algorithms.state import Arrays
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Pairs


class Answers(NamedTuple):
    """For a batch of pairs: the mean, the probability of each level, and any 90% interval."""

    mean: FloatArray
    shares: FloatArray | None
    interval: tuple[FloatArray, FloatArray] | None


class Predictor(Protocol):
    """A fitted algorithm."""

    @property
    def slug(self) -> str: ...

    @property
    def texts(self) -> "pd.Index[str]":
        """The keys of the texts that it learnt from."""

    @property
    def annotators(self) -> "pd.Index[str]":
        """The annotators that it learnt from."""

    @property
    def fields(self) -> tuple[str, ...]:
        """The separate parts of a text, if there are several."""

    @property
    def levels(self) -> FloatArray | None:
        """The ratings that its distributions are over. None if it has no distributions."""

    def answers(self, pairs: Pairs) -> Iterator[Answers]:
        """Yield at least one batch."""

    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        """A row for each pair, and a column for each of `levels`."""

    def labels(self, shares: FloatArray) -> FloatArray:
        """The best guess from each row of probabilities."""

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """Its entries in a saved model's header, and its arrays."""
