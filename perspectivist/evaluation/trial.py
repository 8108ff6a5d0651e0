"""Fitting one algorithm on one split, and scoring it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import Algorithm, Context
from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.data.splits import Split
from perspectivist.errors import PerspectivistError
from perspectivist.evaluation.behaviour import behaviour
from perspectivist.evaluation.metrics import annotator_errors, trial_metrics
from perspectivist.evaluation.soft_labels import checked, soft_label_metrics
from perspectivist.seeds import generator


@dataclass(frozen=True)
class Workplace:
    """What a trial was allotted: see `Context`."""

    threads: int = 1
    device: str = "cpu"
    checkpoints: Path | None = None
    cache: Path | None = None
    progress: Callable[[float], None] = lambda _: None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What a trial found.

    Attributes:
        predictions: A row for each test rating.
        errors: A row for each annotator with a test rating.
        metrics: Figures for the whole trial.
        context: What the algorithm chose, and its warnings.
    """

    predictions: pd.DataFrame
    errors: pd.DataFrame
    metrics: dict[str, float]
    context: Context


def evaluate(split: Split, choice: Choice, seed: int, place: Workplace | None = None) -> Evaluation:
    """Fit on the training ratings and predict the test pairs, without showing their ratings."""
    train, test = split.train(), split.test()
    context = Context(generator(seed, "algorithm", choice.slug), **vars(place or Workplace()))
    model: Any = choice.build()
    # The number of threads decides the order of sums, so it may not depend on the machine.
    with _thread_pools(len(sys.modules)).limit(limits=context.threads):
        # A copy of its own, so that a model which changes it cannot change the scores.
        model.fit(split.train(), context)
        pairs = split.test().pairs
        predicted = np.clip(predictions_of(model, pairs), test.scale.low, test.scale.high)
        has_distributions = hasattr(model, "distribution")
        shares = checked(model.distribution(pairs), len(pairs)) if has_distributions else None
    text_ids = test.pairs.text_ids()
    predictions = pd.DataFrame(
        {
            "fold": 0,
            "text_id": text_ids.names[text_ids.codes],
            "annotator": test.annotators.names[test.annotators.codes],
            "rating": test.values,
            "prediction": predicted,
            "unseen": _unseen(test.pairs, train),
        }
    )
    errors = annotator_errors(test, predicted, behaviour(train, split.ratings.texts.count))
    soft = {} if shares is None else soft_label_metrics(test, shares)
    return Evaluation(predictions, errors, trial_metrics(errors) | soft, context)


def predictions_of(model: Algorithm, pairs: Pairs) -> FloatArray:
    """What a model predicts, if that is one finite number for each pair."""
    predicted = np.asarray(model.predict(pairs), dtype=np.float64)
    if predicted.shape != (len(pairs),):
        raise PerspectivistError(
            f"{len(pairs):,} pairs got predictions of the shape {predicted.shape}. predict() must "
            "return one number for each pair."
        )
    if missing := np.count_nonzero(~np.isfinite(predicted)):
        raise PerspectivistError(
            f"{missing:,} of {len(pairs):,} predictions are NaN or infinite. predict() must return "
            "finite numbers, for unseen texts and annotators too."
        )
    return predicted


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Looked for again only after an import: it takes longer than a whole trial of a mean."""
    return ThreadpoolController()


def _unseen(pairs: Pairs, train: Ratings) -> BoolArray:
    texts = pairs.texts.positions_in(train.texts.names)
    annotators = pairs.annotators.positions_in(train.annotators.names)
    unseen: BoolArray = (texts == UNSEEN) | (annotators == UNSEEN)
    return unseen
