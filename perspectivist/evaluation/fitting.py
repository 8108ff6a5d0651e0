"""Fitting one algorithm on one fold, and asking it about the fold's test pairs."""

import sys
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import Algorithm, Context
from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.errors import PerspectivistError
from perspectivist.evaluation.metrics import checked

OPTIONAL = ("blind", "lower", "upper")


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's output for some pairs.

    Attributes:
        columns: `prediction`, `unseen`, `clipped`, and those of `OPTIONAL` that the model offers.
        shares: Its distributions, if it gives any.
    """

    columns: pd.DataFrame
    shares: pd.DataFrame | None


def fit_and_predict(choice: Choice, train: Ratings, pairs: Pairs, context: Context) -> Predictions:
    """Fit a new model and predict the pairs, whose ratings it never sees. Clips to the scale."""
    model: Any = choice.build()
    scale, unseen = train.scale, _unseen(pairs, train)
    with one_order_of_sums(context.threads):
        model.fit(train, context)
        found = {"prediction": predictions_of(model, pairs)}
        if hasattr(model, "predict_blind"):
            found["blind"] = _finite(model.predict_blind(pairs), pairs, "predict_blind")
        if hasattr(model, "predict_interval"):
            for name, bound in zip(("lower", "upper"), model.predict_interval(pairs), strict=True):
                found[name] = _finite(bound, pairs, "predict_interval")
        has_distributions = hasattr(model, "distribution")
        shares = checked(model.distribution(pairs), len(pairs)) if has_distributions else None
    on_scale = {name: scale.nearest(values) for name, values in found.items()}
    clipped = ~scale.holds(found["prediction"])
    return Predictions(pd.DataFrame(on_scale).assign(unseen=unseen, clipped=clipped), shares)


def predictions_of(model: Algorithm, pairs: Pairs) -> FloatArray:
    """Ask a model to predict, and refuse anything but one finite number for each pair."""
    return _finite(model.predict(pairs), pairs, "predict")


def one_order_of_sums(threads: int = 1) -> Any:
    """Limit the threads of numerical libraries, so that results do not depend on the machine."""
    return _thread_pools(len(sys.modules)).limit(limits=threads)


def _finite(answer: Any, pairs: Pairs, method: str) -> FloatArray:
    predicted = np.asarray(answer, dtype=np.float64)
    if predicted.shape != (len(pairs),):
        raise PerspectivistError(
            f"{len(pairs):,} pairs got predictions of the shape {predicted.shape}. {method}() must "
            "return one number for each pair."
        )
    if missing := np.count_nonzero(~np.isfinite(predicted)):
        raise PerspectivistError(
            f"{missing:,} of {len(pairs):,} predictions are NaN or infinite. {method}() must "
            "return finite numbers, for unseen texts and annotators too."
        )
    return predicted


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Find the thread pools. That is slow, so it is redone only after an import."""
    return ThreadpoolController()


def _unseen(pairs: Pairs, train: Ratings) -> BoolArray:
    texts = pairs.texts.positions_in(train.texts.names)
    annotators = pairs.annotators.positions_in(train.annotators.names)
    unseen: BoolArray = (texts == UNSEEN) | (annotators == UNSEEN)
    return unseen
