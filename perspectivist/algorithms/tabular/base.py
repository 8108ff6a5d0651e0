"""Predicting from a table of features, with any regressor."""

from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.tabular.layouts import Embed, Panel, Problem
from perspectivist.algorithms.text import hub
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.records import Record

Layout = Literal["column", "column-bert", "cell"]


class TabularConfig(Record):
    """`encoder` replaces BERT in the layout that has it."""

    encoder: str | None = None


class TabularModel:
    """Fits its regressors when it is asked, since only then is it known for whom.

    Where no feature varies, it predicts the mean target. By column, an unseen annotator gets the
    mean of all ratings.
    """

    layout: ClassVar[Layout]

    def __init__(self, config: Any) -> None:
        self._config = config

    def regressor(self, seed: int) -> Any:
        """A new object with scikit-learn's `fit` and `predict`."""
        raise NotImplementedError

    def unavailable(self) -> str | None:
        needs_bert = self.layout == "column-bert" and not self._config.encoder
        return hub.BERT.unavailable() if needs_bert else None

    def fit(self, train: Ratings, context: Context) -> None:
        self._panel, self._mean, self._context = Panel(train), train.values.mean(), context
        self.regressor_seed = int(context.rng.integers(2**31))
        self._embed = self._embeddings() if self.layout == "column-bert" else None

    def predict(self, pairs: Pairs) -> FloatArray:
        predictions, regressed = np.full(len(pairs), self._mean), 0
        if not len(pairs):
            return predictions
        panel, by_cell = self._panel, self.layout == "cell"
        for problem in panel.by_cell(pairs) if by_cell else panel.by_column(pairs, self._embed):
            context, queries = problem.imputed()
            if len(context.columns) and np.ptp(problem.targets):
                predictions[problem.pairs] = self._regress(problem, context, queries)
                regressed += len(problem.pairs)
            else:
                predictions[problem.pairs] = problem.targets.mean()
            self._context.progress(regressed / len(pairs))
        self._context.details["share_predicted_by_a_mean"] = 1 - regressed / len(pairs)
        if regressed < len(pairs):
            self._context.warnings.append("Where nothing varies to learn from, it predicts a mean.")
        return predictions

    def _regress(self, problem: Problem, context: pd.DataFrame, queries: pd.DataFrame) -> Any:
        regressor = self.regressor(self.regressor_seed)
        regressor.fit(context, problem.targets)
        return np.ravel(regressor.predict(queries))

    def _embeddings(self) -> Embed:
        from perspectivist.algorithms.text.device import Device
        from perspectivist.algorithms.text.embeddings import Embeddings

        name, context = self._config.encoder or hub.BERT.name, self._context
        return Embeddings(name, "first", Device(context), context.cache)
