"""Fitting one algorithm on one split, and scoring it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import Algorithm, Context
from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.data.splits import Split
from perspectivist.evaluation.behaviour import behaviour
from perspectivist.evaluation.metrics import annotator_errors
from perspectivist.seeds import generator

# Finding the numerical libraries takes longer than a whole trial of a mean, so it is done once.
_THREAD_POOLS = ThreadpoolController()


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What a trial found.

    Attributes:
        predictions: A row for each test rating.
        errors: A row for each annotator with a test rating.
        context: What the algorithm chose, and its warnings.
    """

    predictions: pd.DataFrame
    errors: pd.DataFrame
    context: Context


def evaluate(split: Split, choice: Choice, seed: int, threads: int = 1) -> Evaluation:
    """Fit on the training ratings and predict the test pairs, without showing their ratings."""
    train, test = split.train(), split.test()
    context = Context(generator(seed, "algorithm", choice.slug), threads)
    # The number of threads decides the order of sums, so it may not depend on the machine.
    with _THREAD_POOLS.limit(limits=threads):
        model = choice.build()
        model.fit(train, context)
        predicted = np.clip(_predict(model, test.pairs), test.scale.low, test.scale.high)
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
    return Evaluation(predictions, errors, context)


def _predict(model: Algorithm, pairs: Pairs) -> FloatArray:
    predicted = np.asarray(model.predict(pairs), dtype=np.float64)
    if predicted.shape != (len(pairs),):
        raise ValueError(f"{len(pairs)} pairs got predictions of the shape {predicted.shape}.")
    if missing := np.count_nonzero(~np.isfinite(predicted)):
        raise ValueError(f"{missing} of {len(pairs)} predictions are not finite numbers.")
    return predicted


def _unseen(pairs: Pairs, train: Ratings) -> BoolArray:
    texts = pairs.texts.positions_in(train.texts.names)
    annotators = pairs.annotators.positions_in(train.annotators.names)
    unseen: BoolArray = (texts == UNSEEN) | (annotators == UNSEEN)
    return unseen
