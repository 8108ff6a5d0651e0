"""What a project records beside each rating: its batch, the time spent, and the right answer."""

from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.keys import Keys

DAY, WEEK, MONTH = TIME_UNITS = ("day", "week", "month")
NO_BATCH = -1
SECONDS_IN_A_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Batches:
    """The parts in which the work was done, two or more.

    Attributes:
        names: From the first to the last. A week is named by its Monday.
        codes: For each rating, the position of its batch, or `NO_BATCH`.
        unit: One of `TIME_UNITS`, if they were cut from the times. Otherwise empty.
    """

    names: tuple[str, ...]
    codes: IntArray
    unit: str = ""

    def labels(self, blank: str | None) -> np.ndarray:
        """Each rating's batch by its name, or `blank` if it has none."""
        labels: np.ndarray = np.array([*self.names, blank], object)[self.codes]
        return labels


@dataclass(frozen=True, eq=False)
class Details:
    """A value for each rating of a dataset, or None where the project has none.

    Attributes:
        seconds: The time spent; NaN where unknown.
        gold: The right answer to the rating's text; NaN where unknown.
        controls: Answers to control tasks, which are no ratings: `item`, `annotator`, and the
            words `answer` and `gold`.
        ids: The file's own id for the rating's row, where that is not the text's name.
        is_turned: Whether its rater saw a pair the other way round from the dataset's wording.
        sides: The two fields that then change places.
    """

    batches: Batches | None = None
    seconds: FloatArray | None = None
    gold: FloatArray | None = None
    controls: pd.DataFrame | None = None
    ids: Keys | None = None
    is_turned: BoolArray | None = None
    sides: tuple[str, ...] | None = None

    def __bool__(self) -> bool:
        return any(each is not None for each in vars(self).values())

    def take(self, rows: IntArray | BoolArray) -> Self:
        """Select ratings."""
        return replace(
            self,
            batches=self.batches and replace(self.batches, codes=self.batches.codes[rows]),
            seconds=None if self.seconds is None else self.seconds[rows],
            gold=None if self.gold is None else self.gold[rows],
            ids=self.ids and self.ids.take(rows),
            is_turned=None if self.is_turned is None else self.is_turned[rows],
        )

    def digest(self) -> bytes:
        """A hash of all the values."""
        batches = self.batches or Batches((), np.zeros(0, np.intp))
        hashed = blake2b(repr((batches.names, batches.unit)).encode(), digest_size=16)
        for values in (batches.codes, self.seconds, self.gold, self.is_turned):
            hashed.update(b"|" if values is None else b"|" + values.tobytes())
        if self.ids is not None:
            hashed.update(self.ids.codes.tobytes() + "\n".join(self.ids.names).encode())
        if self.controls is not None:
            hashed.update(pd.util.hash_pandas_object(self.controls).to_numpy().tobytes())
        return hashed.digest()
