"""The paper's three ways to turn ratings into a table of features."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.errors import PerspectivistError

Embed = Callable[[list[str]], np.ndarray]

_MOST_CELLS = 300_000_000


@dataclass(frozen=True, eq=False)
class Problem:
    """One regression: features with NaN for gaps, and which of the pairs its queries are."""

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


class Panel:
    """The training ratings, as a sparse table of texts × annotators."""

    def __init__(self, train: Ratings) -> None:
        self._train = train
        # Each rating's number from 1, so that a gap is 0. The last row is for unseen texts.
        shape = train.texts.count + 1, train.annotators.count
        places = train.texts.codes, train.annotators.codes
        self._numbers = sparse.csr_array((np.arange(len(train)) + 1, places), shape)
        self._values = np.append(np.nan, train.values)

    def by_column(self, pairs: Pairs, embed: Embed | None = None) -> Iterator[Problem]:
        """For each annotator: their texts, described by the others' ratings and perhaps by BERT."""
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
        """For all at once: the annotator's number, then the text's ratings without theirs."""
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
