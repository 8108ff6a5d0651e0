"""What an algorithm must provide, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.data.splits import validation_split
from perspectivist.errors import PerspectivistError
from perspectivist.records import Record

NO_VALIDATION = "No rating is free for validation"


@dataclass(frozen=True)
class Context:
    """What a fit may use besides its ratings, and where it reports.

    Attributes:
        rng: The only source of randomness.
        threads: How many threads the trial was allotted.
        device: The PyTorch device that it was allotted: `cpu`, `cuda` or `mps`.
        checkpoints: A folder of this fit's own, which outlasts an interruption. It may not exist
            yet, and is removed once the trial is done.
        cache: A folder that all trials of the run share.
        progress: To be called with the share of the fit that is done.
        details: Filled by the algorithm with what it chose; stored with the result.
        warnings: Filled by the algorithm with every fallback that it took.
        dev: Ratings to tune and stop on, if the split has them. An algorithm that also learns
            from them sets `details["refit_on_dev"]` to `yes`, and its lead is then no fair test.
    """

    rng: np.random.Generator
    threads: int = 1
    device: str = "cpu"
    checkpoints: Path | None = None
    cache: Path | None = None
    progress: Callable[[float], None] = lambda _: None
    details: dict[str, int | float | str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    dev: Ratings | None = None

    def validation(self, train: Ratings) -> tuple[Ratings, Ratings]:
        """Ratings to fit on and ratings to choose by: `dev`, or else a tenth of `train`."""
        if self.dev is None:
            return validation_split(train, self.rng)
        return train, self.dev.take(self.rng.permutation(len(self.dev)))


@dataclass(frozen=True)
class Size:
    """How large a dataset is.

    Attributes:
        levels: The number of points on its scale; 0 if the scale is continuous.
        mean_tokens: The mean length of a text in tokens, estimated from its characters.
        most_tokens: The greatest such length.
        ordered: False if its ratings are three or more unordered categories.
    """

    texts: int
    annotators: int
    ratings: int
    levels: int = 2
    mean_tokens: int = 32
    most_tokens: int = 128
    ordered: bool = True


@dataclass(frozen=True)
class Cost:
    """What one fit is expected to need. Times only order and price trials, so they may be rough.

    Attributes:
        seconds: Its time without a GPU.
        cpus: The threads that it uses.
        gpu_gigabytes: The memory that it needs on a GPU; 0 if it has no use for one.
        gpu_seconds: Its time with a GPU.
    """

    seconds: float = 0.0
    cpus: int = 1
    gpu_gigabytes: float = 0.0
    gpu_seconds: float = 0.0


class NoOptions(Record):
    """The config of an algorithm that has nothing to set."""


class AlgorithmUnavailableError(PerspectivistError):
    """An algorithm lacks something that it needs. Its trial is skipped, and does not fail."""


class Algorithm(Protocol):
    """A model of individual ratings. `docs/add-a-model.md` lists what else it may define.

    One that sets `takes_categories` also runs where `train.scale.has_order` is false. There it is
    asked for `distribution`, and for `distribution_blind` if it has one, and for nothing else.
    """

    def fit(self, train: Ratings, context: Context) -> None:
        """Learn from the training ratings. Any search for hyperparameters happens here."""

    def predict(self, pairs: Pairs) -> ArrayLike:
        """One finite number for each pair, in order, for unseen texts and annotators too."""
