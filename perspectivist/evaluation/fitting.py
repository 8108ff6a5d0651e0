"""Fitting one algorithm on one fold, and asking it about the fold's test pairs."""

import sys
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import ThreadpoolController

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import (
    Algorithm,
    Context,
    GivesBlindDistributions,
    GivesDistributions,
    GivesIntervals,
    PredictsBlind,
)
from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.keys import UNSEEN
from perspectivist.data.levels import between_neighbours, on_levels
from perspectivist.data.ratings import Pairs, Ratings, joined, renumbered
from perspectivist.errors import PerspectivistError
from perspectivist.evaluation.metrics import checked
from perspectivist.evaluation.scores import best_labels

OPTIONAL = ("blind", "lower", "upper")

# The probabilities that a trial keeps on an ordered scale: 160 MB.
MOST_PROBABILITIES = 20_000_000

SHARES_AT_ONCE = 10_000_000


@runtime_checkable
class StatesLabels(Protocol):
    """A model whose labels may be given, and are then not read off its distribution."""

    def stated_labels(self, pairs: Pairs) -> FloatArray | None:
        """A number for each pair, whose nearest point is its label; None if it states none."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """A model's output for some pairs.

    Attributes:
        columns: `prediction`, `unseen`, `clipped`, those of `OPTIONAL` that the model offers, and
            on a discrete scale its `label`. Without an order, the prediction is the label.
        by_text: On a discrete scale, the probability of each point, summed over each text's pairs.
        shares: Without an order, each pair's probabilities as `prediction`, and as `blind`.
        distributions: On a discrete scale, each pair's probability of each point. With an order
            there are none if they would be more than `MOST_PROBABILITIES`.
    """

    columns: pd.DataFrame
    by_text: FloatArray | None
    shares: dict[str, FloatArray]
    distributions: FloatArray | None = None


def fit_and_predict(
    choice: Choice, train: Ratings, pairs: Pairs, context: Context, levels: FloatArray | None = None
) -> Predictions:
    """Fit a new model and predict the pairs, whose ratings it never sees. Clips to the scale.

    `levels` are the points of the scale, if labels and distributions are wanted.
    """
    if not isinstance(train.scale, Categories):
        return _fit_and_predict(choice, train, pairs, context, levels)
    # No model then sees an order of the categories that depends on their names.
    scale, new = train.scale.by_first_use(train.values)
    context = replace(context, dev=context.dev and renumbered(context.dev, scale, new))
    train = renumbered(train, scale, new)
    found = _fit_and_predict(choice, train, pairs, context, scale.levels(train.values))
    columns, codes = found.columns, np.arange(len(new))
    if scale.has_order and new[0]:
        columns = columns.rename(columns={"lower": "upper", "upper": "lower"})
    for name in {"prediction", "label", *OPTIONAL} & {*columns}:
        columns[name] = np.interp(columns[name], codes, np.argsort(new))
    shares = {name: each[:, new] for name, each in found.shares.items()}
    by_text = None if found.by_text is None else found.by_text[:, new]
    distributions = shares.get("prediction")
    if distributions is None and found.distributions is not None:
        distributions = found.distributions[:, new]
    return Predictions(columns, by_text, shares, distributions)


def _fit_and_predict(
    choice: Choice, train: Ratings, pairs: Pairs, context: Context, levels: FloatArray | None
) -> Predictions:
    model = choice.build()
    scale, shares, by_text, distributions = train.scale, {}, None, None
    with limit_blas_threads(context.threads):
        model.fit(train, context)
        found = _numbers(model, pairs) if scale.has_order else {}
        if levels is not None:
            if not scale.has_order:
                shares = _categories(model, pairs, levels)
            known = shares.get("prediction", found.get("prediction"))
            found["label"], by_text, distributions = _labelled(model, train, pairs, levels, known)
    found.setdefault("prediction", found.get("label"))
    columns = pd.DataFrame({name: scale.nearest(values) for name, values in found.items()})
    unseen = _unseen(pairs, train)
    if choice.refit_on_dev and context.dev is not None:
        unseen = _unseen(pairs, joined(train, context.dev))
    columns = columns.assign(unseen=unseen, clipped=~scale.holds(found["prediction"]))
    return Predictions(columns, by_text, shares, distributions)


def _numbers(model: Algorithm, pairs: Pairs) -> dict[str, Any]:
    found = {"prediction": predictions_of(model, pairs)}
    if isinstance(model, PredictsBlind):
        found["blind"] = _finite(model.predict_blind(pairs), pairs, "predict_blind")
    if isinstance(model, GivesIntervals):
        for name, bound in zip(("lower", "upper"), model.predict_interval(pairs), strict=True):
            found[name] = _finite(bound, pairs, "predict_interval")
    return found


def _categories(model: Algorithm, pairs: Pairs, levels: FloatArray) -> dict[str, FloatArray]:
    if not isinstance(model, GivesDistributions):
        raise PerspectivistError("A model that takes categories needs distribution(pairs).")
    shares = {"prediction": _on_levels(model.distribution(pairs), pairs, levels)}
    if isinstance(model, GivesBlindDistributions):
        shares["blind"] = _on_levels(model.distribution_blind(pairs), pairs, levels)
    return shares


def _labelled(
    model: Algorithm, train: Ratings, pairs: Pairs, levels: FloatArray, predicted: Any
) -> tuple[FloatArray, FloatArray, FloatArray | None]:
    """Each pair's label, each text's summed probabilities and each pair's, a batch at a time."""
    kept = None
    if train.scale.has_order and len(pairs) * len(levels) <= MOST_PROBABILITIES:
        kept = np.empty((len(pairs), len(levels)))
    labels, by_text = np.empty(len(pairs)), np.zeros((pairs.texts.count, len(levels)))
    stated = model.stated_labels(pairs) if isinstance(model, StatesLabels) else None
    for rows in np.array_split(
        np.arange(len(pairs)), 1 + len(pairs) * len(levels) // SHARES_AT_ONCE
    ):
        if not train.scale.has_order:
            shares = predicted[rows]
        elif isinstance(model, GivesDistributions):
            some = pairs if len(rows) == len(pairs) else pairs.take(rows)
            shares = _on_levels(model.distribution(some), some, levels)
        else:
            shares = between_neighbours(predicted[rows], levels).to_numpy()
        if kept is not None:
            kept[rows] = shares
        deciding = shares if stated is None else between_neighbours(stated[rows], levels).to_numpy()
        labels[rows] = best_labels(train, deciding, levels)
        texts, place = np.unique(pairs.texts.codes[rows], return_inverse=True)
        cells = np.ones(len(rows)), (place, np.arange(len(rows)))
        by_text[texts] += sparse.csr_array(cells, (len(texts), len(rows))) @ shares
    return labels, by_text, kept if train.scale.has_order else predicted


def _on_levels(distributions: object, pairs: Pairs, levels: FloatArray) -> FloatArray:
    return on_levels(checked(distributions, len(pairs)), levels)


def predictions_of(model: Algorithm, pairs: Pairs) -> FloatArray:
    """Ask a model to predict, and refuse anything but one finite number for each pair."""
    return _finite(model.predict(pairs), pairs, "predict")


def limit_blas_threads(threads: int = 1) -> Any:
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
