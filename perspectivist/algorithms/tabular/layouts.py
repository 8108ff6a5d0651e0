"""The paper's three ways to turn ratings into features, and a model that regresses on them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.text import hub
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.errors import PerspectivistError
from perspectivist.records import Record

Embed = Callable[[list[str]], np.ndarray]

_MOST_CELLS = 300_000_000
# Why a mean is predicted, by the end of the name under which its share is recorded.
_FALLBACKS = {
    "constant_ratings": "Where the ratings to learn from are all equal, it predicts that rating.",
    "constant_features": "Where no feature varies, it predicts the mean of its context's ratings.",
    "unseen_annotator": "For an unseen annotator it predicts the mean of all ratings.",
}


@dataclass(frozen=True, eq=False)
class Problem:
    """One regression: its features and targets, its queries, and which pairs those are."""

    context: FloatArray
    targets: FloatArray
    queries: FloatArray
    pairs: IntArray

    def imputed(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The features that vary in the context, with gaps filled by the context's means."""
        varies = np.fmax.reduce(self.context, axis=0) > np.fmin.reduce(self.context, axis=0)
        context, queries = (pd.DataFrame(each[:, varies]) for each in (self.context, self.queries))
        means = context.mean()
        return context.fillna(means), queries.fillna(means)


class RatingMatrix:
    """The training ratings, as a sparse table of texts × annotators."""

    def __init__(self, train: Ratings) -> None:
        self._train = train
        # Each rating's number from 1, so that a gap is 0. The last row is for unseen texts.
        shape = train.texts.count + 1, train.annotators.count
        places = train.texts.codes, train.annotators.codes
        self._numbers = sparse.csr_array((np.arange(len(train)) + 1, places), shape)
        self._values = np.append(np.nan, train.values)

    def by_column(self, pairs: Pairs, embed: Embed | None = None) -> Iterator[Problem]:
        """A regression per annotator, on the other annotators' ratings and any text embeddings."""
        train, (texts, annotators) = self._train, self._locate(pairs)
        vectors = embed and (embed(train.pairs.wordings()), embed(pairs.wordings()))
        rows_of = pd.Series(train.annotators.codes).groupby(train.annotators.codes).indices
        for annotator in np.unique(annotators[annotators != UNSEEN]):
            rows, asked = rows_of[annotator], np.flatnonzero(annotators == annotator)
            rated = train.texts.codes[rows]
            others = np.setdiff1d(self._numbers[rated].indices.astype(np.intp), annotator)
            context, queries = (self._dense(each, others) for each in (rated, texts[asked]))
            if vectors:
                context = np.hstack([context, vectors[0][rated]])
                queries = np.hstack([queries, vectors[1][pairs.texts.codes[asked]]])
            yield Problem(context, train.values[rows], queries, asked)

    def by_cell(self, pairs: Pairs) -> Iterator[Problem]:
        """One regression for everyone, on the annotator's number and the text's other ratings."""
        train = self._train
        context = self._cells(train.texts.codes, train.annotators.codes)
        yield Problem(
            context, train.values, self._cells(*self._locate(pairs)), np.arange(len(pairs))
        )

    def _cells(self, texts: IntArray, annotators: IntArray) -> FloatArray:
        ratings = self._dense(texts, np.arange(self._train.annotators.count))
        seen = np.flatnonzero(annotators != UNSEEN)
        ratings[seen, annotators[seen]] = np.nan
        return np.column_stack([np.where(annotators == UNSEEN, np.nan, annotators), ratings])

    def _dense(self, texts: IntArray, annotators: IntArray) -> FloatArray:
        if len(texts) * len(annotators) > _MOST_CELLS:
            raise PerspectivistError(
                f"A table of {len(texts):,} rows by {len(annotators):,} annotators is too large "
                "for this algorithm. Leave it out, or use fewer ratings."
            )
        ratings: FloatArray = self._values[self._numbers[texts][:, annotators].toarray()]
        return ratings

    def _locate(self, pairs: Pairs) -> tuple[IntArray, IntArray]:
        train = self._train
        texts = pairs.texts.positions_in(train.texts.names)
        annotators = pairs.annotators.positions_in(train.annotators.names)
        return np.where(texts == UNSEEN, train.texts.count, texts), annotators


Layout = Literal["column", "column-bert", "cell"]


class TabularConfig(Record):
    """`encoder` replaces BERT in the `column-bert` layout."""

    encoder: str | None = None


class TabularModel:
    """Fits its regressors in `predict`, since only then is it known which annotators are needed.

    Where the targets or all features are constant, it predicts the mean target. By column, an
    unseen annotator gets the mean of all ratings.
    """

    layout: ClassVar[Layout]

    def __init__(self, config: Any) -> None:
        self._config = config

    def regressor(self, seed: int) -> Any:
        """A new object with scikit-learn's `fit` and `predict`."""
        raise NotImplementedError

    def weight_folders(self) -> list[str | None]:
        return [self._config.encoder if self.layout == "column-bert" else None]

    def unused_options(self) -> dict[str, str]:
        return (
            {} if self.layout == "column-bert" else {"encoder": "only column-bert has an encoder"}
        )

    def unavailable(self) -> str | None:
        needs_bert = self.layout == "column-bert" and not self._config.encoder
        return hub.BERT.unavailable() if needs_bert else None

    def fit(self, train: Ratings, context: Context) -> None:
        self._panel, self._mean, self._context = RatingMatrix(train), train.values.mean(), context
        self.regressor_seed = int(context.rng.integers(2**31))
        self._embed = self._embeddings() if self.layout == "column-bert" else None

    def predict(self, pairs: Pairs) -> FloatArray:
        predictions, answered = np.full(len(pairs), self._mean), 0
        if not len(pairs):
            return predictions
        panel, by_cell, means = self._panel, self.layout == "cell", dict.fromkeys(_FALLBACKS, 0)
        for problem in panel.by_cell(pairs) if by_cell else panel.by_column(pairs, self._embed):
            context, queries = problem.imputed()
            answered += len(problem.pairs)
            if len(context.columns) and np.ptp(problem.targets):
                regressor = self._regressor_for(context, queries)
                regressor.fit(context, problem.targets)
                predictions[problem.pairs] = np.ravel(regressor.predict(queries))
                self._context.progress(answered / len(pairs))
            else:
                predictions[problem.pairs] = problem.targets.mean()
                cause = "constant_features" if np.ptp(problem.targets) else "constant_ratings"
                means[cause] += len(problem.pairs)
        self._record(means | {"unseen_annotator": len(pairs) - answered}, len(pairs))
        return predictions

    def _regressor_for(self, context: pd.DataFrame, queries: pd.DataFrame) -> Any:
        return self.regressor(self.regressor_seed)

    def _record(self, means: dict[str, int], asked: int) -> None:
        details = self._context.details
        details["share_predicted_by_a_mean"] = sum(means.values()) / asked
        details.update({f"share_{cause}": count / asked for cause, count in means.items()})
        self._context.warnings.extend(_FALLBACKS[cause] for cause, count in means.items() if count)

    def _embeddings(self) -> Embed:
        from perspectivist.algorithms.text.device import Device
        from perspectivist.algorithms.text.embeddings import Embeddings
        from perspectivist.algorithms.text.finding import noted_revision

        name, context = self._config.encoder or hub.BERT.name, self._context
        revision = noted_revision(name, context)
        return Embeddings(name, revision, "first", Device(context), context.cache)
