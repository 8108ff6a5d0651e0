"""Models of the text alone, which ignore who rates. `groups` trains one on each group's ratings."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import PositiveFloat, PositiveInt
from scipy import sparse
from scipy.special import expit

from perspectivist.algorithms.chorus.wording import Vocabulary, count_ngrams
from perspectivist.algorithms.protocol import Context, Cost, Size
from perspectivist.algorithms.text.algorithm import MultitaskBert, MultitaskConfig
from perspectivist.arrays import FloatArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.records import Record


class LogisticConfig(Record):
    """`strength` is the weight of the ridge penalty."""

    strength: PositiveFloat = 1.0


class TextLogistic:
    """Logistic regression of a rating's place on the scale on the text's character n-grams."""

    slug: ClassVar[str] = "text-logistic"
    family: ClassVar[str] = "text"
    Config: ClassVar[type[Record]] = LogisticConfig

    def __init__(self, config: LogisticConfig) -> None:
        self._strength = config.strength

    def cost(self, size: Size) -> Cost:
        return Cost(seconds=5e-6 * size.texts * size.mean_tokens)

    def fit(self, train: Ratings, context: Context) -> None:
        from sklearn.linear_model import LogisticRegression

        self._scale, counts = train.scale, count_ngrams(train.pairs.wordings())
        self._vocabulary = Vocabulary.of(counts)
        vectors = self._vectors(counts)
        # Two weighted rows for each text have the likelihood of all its ratings.
        high = train.texts.sums((train.values - train.scale.low) / train.scale.width)
        weights = np.r_[high, train.texts.sizes() - high] + 1e-6
        rows, labels = sparse.vstack([vectors, vectors]), np.repeat([1, 0], len(high))
        model = LogisticRegression(C=1 / self._strength, max_iter=1000).fit(rows, labels, weights)
        self._weights, self._intercept = model.coef_[0], model.intercept_[0]

    def predict(self, pairs: Pairs) -> FloatArray:
        places = expit(
            self._vectors(count_ngrams(pairs.wordings())) @ self._weights + self._intercept
        )
        predictions: FloatArray = self._scale.low + self._scale.width * places[pairs.texts.codes]
        return predictions

    def _vectors(self, counts: sparse.csr_array) -> sparse.csr_array:
        """TF-IDF rows plus an empty column: a fit needs a column even if no n-gram is shared."""
        rows = self._vocabulary.vectors(counts)
        return sparse.csr_array(
            (rows.data, rows.indices, rows.indptr), (rows.shape[0], rows.shape[1] + 1)
        )


class BertConfig(MultitaskConfig):
    """Multitask's options, with defaults for one head: a mean prediction and fewer epochs."""

    expectation: bool = True
    epochs: PositiveInt = 3


class TextBert(MultitaskBert):
    """A fine-tuned BERT with one classifier for all annotators."""

    slug: ClassVar[str] = "text-bert"
    family: ClassVar[str] = "text"
    Config: ClassVar[type[MultitaskConfig]] = BertConfig

    def cost(self, size: Size) -> Cost:
        return super().cost(replace(size, annotators=1))

    def fit(self, train: Ratings, context: Context) -> None:
        # Everyone else is then unseen, and gets the mean of this one head.
        anyone = Keys(pd.Index([""]), np.zeros(len(train), np.intp))
        super().fit(replace(train, annotators=anyone), context)
