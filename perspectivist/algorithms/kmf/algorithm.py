"""Kernel matrix factorisation as the paper ran it, and the grid that it searches."""

from dataclasses import asdict, dataclass
from itertools import product
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from perspectivist.algorithms.protocol import NO_VALIDATION, Context, Cost, Size
from perspectivist.algorithms.state import Arrays
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.data.splits import validation_split
from perspectivist.records import Record

Kernel = Literal["linear", "rbf", "sigmoid"]


@dataclass(frozen=True)
class Run:
    """One point of the grid."""

    factors: int
    kernel: Kernel
    rate: float


class KMFConfig(Record):
    """The grid to search. The defaults are the paper's 63 runs of 512 epochs."""

    factors: tuple[PositiveInt, ...] = Field((64, 32, 16, 8, 4, 2, 1), min_length=1)
    kernels: tuple[Kernel, ...] = Field(("linear", "rbf", "sigmoid"), min_length=1)
    rates: tuple[PositiveFloat, ...] = Field((1e-2, 1e-3, 1e-4), min_length=1)
    decay: NonNegativeFloat = 0.01
    epochs: PositiveInt = 512

    def runs(self) -> list[Run]:
        """Every run, in the order that settles ties."""
        return [Run(*point) for point in product(self.factors, self.kernels, self.rates)]

    def is_scored(self, epoch: int) -> bool:
        """Whether runs are candidates after this epoch: 1, 2, 4, … and the last."""
        return epoch.bit_count() == 1 or epoch == self.epochs


_SECONDS_PER_STEP = 1e-8


class KMF:
    """Kernel matrix factorisation, with the size, kernel, rate and epoch chosen on validation.

    Runs are fitted on 90% of the training ratings and chosen on 5%; the error on the last 5% is
    only recorded. A given dev part takes the place of both. Nothing is refitted. An unseen text or
    annotator gets the average parameters of the seen ones.
    """

    slug: ClassVar[str] = "kmf"
    Config: ClassVar[type[Record]] = KMFConfig

    def __init__(self, config: KMFConfig) -> None:
        self._config = config

    def cost(self, size: Size) -> Cost:
        steps = size.ratings * self._config.epochs * len(self._config.runs())
        return Cost(seconds=_SECONDS_PER_STEP * steps)

    def fit(self, train: Ratings, context: Context) -> None:
        # Imported here so that only processes which fit KMF pay for loading numba.
        from perspectivist.algorithms.kmf.search import first_run, search

        fitted, validation, holdout = inner_split(train, context.rng)
        if context.dev is not None:
            fitted, validation, holdout = train, context.dev, holdout.take(np.arange(0))
        if len(validation):
            self._best = search(self._config, fitted, validation, context.rng)
        else:
            context.warnings.append(f"{NO_VALIDATION}: took the first run.")
            self._best = first_run(self._config, fitted, context.rng)
        self._best.bundle.average_the_unseen()

        run = self._best.bundle.runs[self._best.lane]
        parameters = (train.texts.count + train.annotators.count) * (run.factors + 1)
        context.details.update(asdict(run), epoch=self._best.epoch, parameters=parameters)
        for name, ratings in (("validation_rmse", validation), ("holdout_rmse", holdout)):
            if len(ratings):
                errors = self.predict(ratings.pairs) - ratings.values
                context.details[name] = float(np.sqrt(np.mean(errors**2)))

    def predict(self, pairs: Pairs) -> FloatArray:
        return self._best.predict(pairs)

    def to_arrays(self) -> dict[str, ArrayLike]:
        """The chosen run alone, without the others of its bundle."""
        bundle, lane = self._best.bundle, self._best.lane
        run = bundle.runs[lane]
        return {
            "run": self._config.runs().index(run),
            "epoch": self._best.epoch,
            "text_names": bundle.text_names,
            "annotator_names": bundle.annotator_names,
            "bounds": [bundle.low, bundle.high],
            "texts": bundle.texts[:, : 1 + run.factors, lane],
            "annotators": bundle.annotators[:, : 1 + run.factors, lane],
            "settings": bundle.settings[:, lane],
        }

    def load_arrays(self, arrays: Arrays) -> None:
        from perspectivist.algorithms.kmf.lanes import WIDTH
        from perspectivist.algorithms.kmf.search import Bundle, Candidate

        text_names = pd.Index(arrays["text_names"], dtype="str")
        annotator_names = pd.Index(arrays["annotator_names"], dtype="str")
        texts, annotators, settings = (
            np.repeat(arrays[name][..., None], WIDTH, axis=-1)
            for name in ("texts", "annotators", "settings")
        )
        run = self._config.runs()[int(arrays["run"])]
        # The kernel checks no index.
        shapes = [
            (len(names) + 1, 1 + run.factors, WIDTH) for names in (text_names, annotator_names)
        ]
        if [texts.shape, annotators.shape] != shapes:
            raise ValueError("the tables do not fit their names")
        low, high = arrays["bounds"]
        bundle = Bundle([run], text_names, annotator_names, low, high, texts, annotators, settings)
        self._best = Candidate(bundle, 0, int(arrays["epoch"]))


def inner_split(train: Ratings, rng: np.random.Generator) -> tuple[Ratings, Ratings, Ratings]:
    """Split training ratings into those to fit on, to choose by, and only to record errors on."""
    fitted, held_out = validation_split(train, rng)
    chooses = np.arange(len(held_out)) % 2 == 0
    return fitted, held_out.take(chooses), held_out.take(~chooses)
