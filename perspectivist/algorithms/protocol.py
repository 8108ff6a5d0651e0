"""What an algorithm must provide, and what it is given."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from perspectivist.algorithms.state import Arrays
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
    """A model of individual ratings. What else it may define is in `OPTIONAL_MEMBERS`.

    One that sets `takes_categories` also runs where `train.scale.has_order` is false. There it is
    asked for `distribution`, and for `distribution_blind` if it has one, and for nothing else.
    """

    def fit(self, train: Ratings, context: Context) -> None:
        """Learn from the training ratings. Any search for hyperparameters happens here."""

    def predict(self, pairs: Pairs) -> ArrayLike:
        """One finite number for each pair, in order, for unseen texts and annotators too."""


@dataclass(frozen=True)
class Declarations:
    """The attributes that an algorithm's class may set.

    Attributes:
        slug: Its name in every table. By default the class's, as `shrunk-mean`.
        family: Algorithms of one family share one weight in the regression. By default its slug.
        version: A change redoes its stored trials.
        notice: A sentence that users see before it runs, such as a licence.
        takes_categories: Whether it also runs on unordered categories.
        takes_descriptions: Whether it gets attributes, fields and features. By default a user's
            model does.
    """

    slug: str | None = None
    family: str | None = None
    version: int | str = 1
    notice: str | None = None
    takes_categories: bool = False
    takes_descriptions: bool | None = None

    @classmethod
    def of(cls, algorithm: type[Any]) -> Self:
        names = (each.name for each in fields(cls) if hasattr(algorithm, each.name))
        return cls(**{name: getattr(algorithm, name) for name in names})


@runtime_checkable
class GivesDistributions(Protocol):
    """Its labels and soft-label metrics come from its own probabilities."""

    def distribution(self, pairs: Pairs) -> pd.DataFrame:
        """A row for each pair, with a column of probabilities for each rating."""


@runtime_checkable
class GivesIntervals(Protocol):
    """The coverage of its intervals is measured."""

    def predict_interval(self, pairs: Pairs) -> tuple[ArrayLike, ArrayLike]:
        """The lower and the upper bounds of 90% intervals."""


@runtime_checkable
class PredictsBlind(Protocol):
    """It allows a test of what knowing the annotator adds."""

    def predict_blind(self, pairs: Pairs) -> ArrayLike:
        """Its predictions without knowing who rates."""


@runtime_checkable
class GivesBlindDistributions(Protocol):
    """`PredictsBlind`, for unordered categories."""

    def distribution_blind(self, pairs: Pairs) -> pd.DataFrame:
        """Its distributions without knowing who rates."""


@runtime_checkable
class StatesCost(Protocol):
    """Its trials are ordered, priced and placed by its own estimate."""

    def cost(self, size: Size) -> Cost:
        """What one fit needs."""


@runtime_checkable
class MayBeUnavailable(Protocol):
    """It is skipped where it lacks something."""

    def unavailable(self) -> str | None:
        """Why it cannot run on this machine."""


@runtime_checkable
class MayBeUnsuitable(Protocol):
    """It is skipped on some datasets."""

    def unsuitable(self, size: Size) -> str | None:
        """Why it cannot run on a dataset of this size."""


@runtime_checkable
class LoadsWeights(Protocol):
    """Its trials are redone when its weights change."""

    def weight_folders(self) -> Iterable[str | None]:
        """The folders that it loads weights from."""


@runtime_checkable
class KnowsUnusedOptions(Protocol):
    """Users who set an option to no effect are told."""

    def unused_options(self) -> dict[str, str]:
        """Why each option that has no effect, given the others, has none."""


@runtime_checkable
class CanBeSaved(Protocol):
    """`fit --out` saves it, as plain arrays."""

    def to_arrays(self) -> Mapping[str, ArrayLike]:
        """All that it has learnt: numbers, strings, or arrays of either, by any names."""

    def load_arrays(self, arrays: Arrays) -> None:
        """Take those back as NumPy arrays, in place of `fit`, in a new model of equal options."""


_CAPABILITIES = (
    GivesDistributions,
    GivesIntervals,
    PredictsBlind,
    GivesBlindDistributions,
    StatesCost,
    MayBeUnavailable,
    MayBeUnsuitable,
    LoadsWeights,
    KnowsUnusedOptions,
    CanBeSaved,
)
OPTIONAL_MEMBERS = (
    "Config",
    *(each.name for each in fields(Declarations)),
    *(name for each in _CAPABILITIES for name in vars(each) if not name.startswith("_")),
)


def misspelt_members(algorithm: type[Any]) -> dict[str, str]:
    """Each name in a class that is nearly an optional member which it lacks, with that member."""
    lacking = {name.lower(): name for name in OPTIONAL_MEMBERS if not hasattr(algorithm, name)}
    misspelt = {}
    for name in dir(algorithm):
        if not name.startswith("_") and name not in OPTIONAL_MEMBERS:
            for near in get_close_matches(name.lower(), lacking, n=1, cutoff=0.85):
                misspelt[name] = lacking[near]
    return misspelt
