"""Neural collaborative filtering as the paper ran it, and the grid that it searches."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, PositiveFloat, PositiveInt

from perspectivist.algorithms.protocol import NO_VALIDATION, Context, Cost, Size
from perspectivist.algorithms.state import Arrays
from perspectivist.arrays import FloatArray
from perspectivist.data.levels import levels_between
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.records import Record


class NCFConfig(Record):
    """The grid to search. The defaults are the paper's 24 runs, with rounded predictions."""

    widths: tuple[PositiveInt, ...] = Field((4, 8, 16, 32, 64, 128), min_length=1)
    rates: tuple[PositiveFloat, ...] = Field((1e-3, 5e-4, 1e-4, 5e-5), min_length=1)
    epochs: PositiveInt = 20
    batch: PositiveInt = 256
    rounded: bool = True


if TYPE_CHECKING:
    from perspectivist.algorithms.ncf.network import Network

_SECONDS_PER_RATING = 1e-6
_SECONDS_PER_RATING_AND_WEIGHT = 7e-11


class NCF:
    """Neural collaborative filtering, with the width, rate and epoch chosen on validation.

    Predictions are rounded to the scale's steps, unless it is continuous. An unseen text or
    annotator gets the mean embedding.
    """

    slug: ClassVar[str] = "ncf"
    Config: ClassVar[type[NCFConfig]] = NCFConfig

    def __init__(self, config: NCFConfig) -> None:
        self._config = config

    def cost(self, size: Size) -> Cost:
        config = self._config
        each = (
            _SECONDS_PER_RATING + _SECONDS_PER_RATING_AND_WEIGHT * 42 * f**2 for f in config.widths
        )
        return Cost(seconds=sum(each) * size.ratings * config.epochs * len(config.rates))

    def fit(self, train: Ratings, context: Context) -> None:
        # Imported here so that only processes which fit NCF pay for loading numba.
        from perspectivist.algorithms.ncf.search import epochs, search

        config, (fitted, validation) = self._config, context.validation(train)
        self._names = fitted.annotators.names, fitted.texts.names
        # The paper's code clips at 0, since none of its scales goes below.
        self._range = min(0, train.values.min()), train.values.max()
        self._step = _rounding_step(train, context) if config.rounded else None

        def error_of(network: Network) -> float:
            errors = self._predict(network, validation.pairs) - validation.values
            return float(np.sqrt(np.mean(errors**2)))

        if len(validation):
            best = search(config, fitted, error_of, context)
            self._network = best.network
            context.details.update(rate=best.rate, epoch=best.epoch, validation_rmse=best.error)
        else:
            context.warnings.append(f"{NO_VALIDATION}: took the first run.")
            *_, self._network = epochs(
                config, fitted, config.widths[0], config.rates[0], context.rng
            )
        context.details.update(width=self._network.width, parameters=self._network.size)

    def predict(self, pairs: Pairs) -> FloatArray:
        return self._predict(self._network, pairs)

    def to_arrays(self) -> dict[str, ArrayLike]:
        return vars(self._network) | {
            "annotator_names": self._names[0],
            "text_names": self._names[1],
            "bounds": self._range,
            "step": self._step or 0.0,
        }

    def load_arrays(self, arrays: Arrays) -> None:
        from perspectivist.algorithms.ncf.network import Network

        self._network = Network(arrays["annotators"], arrays["texts"], arrays["dense"])
        self._names = (
            pd.Index(arrays["annotator_names"], dtype="str"),
            pd.Index(arrays["text_names"], dtype="str"),
        )
        low, high = arrays["bounds"]
        self._range, self._step = (low, high), float(arrays["step"]) or None

    def _predict(self, network: Network, pairs: Pairs) -> FloatArray:
        annotators, texts = self._names
        rows = pairs.annotators.positions_in(annotators), pairs.texts.positions_in(texts)
        raw = network.predict(*rows).astype(np.float64)
        rounded = np.round(raw / self._step) * self._step if self._step else raw
        return np.where(np.isfinite(raw), np.clip(rounded, *self._range) + 0.0, np.nan)


def _rounding_step(train: Ratings, context: Context) -> float | None:
    if (levels := levels_between(train.values)) is None:
        context.warnings.append("The scale is continuous, so predictions are not rounded.")
        return None
    return 0.5 if (levels % 1).any() else 1.0
