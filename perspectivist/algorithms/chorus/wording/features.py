"""Reading texts field by field: n-grams, the encoder's vectors, and plain measures."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.algorithms.chorus.wording.encoders import Encoders, Texts
from perspectivist.algorithms.chorus.wording.ngrams import MOST_CHARACTERS, Vocabulary, count_ngrams

_MOST_FIELDS = 6


@dataclass(frozen=True, eq=False)
class Features:
    """What is read of some texts.

    Attributes:
        ngrams: A matrix for each field.
        vectors: The sentence encoders', of shape (fields, texts, width). The width may be 0.
        measures: The length of each field, how alike each two are, and the classifiers' scores.
        states: The classifiers', of shape (directions, texts, width). There may be no direction.
    """

    ngrams: list[sparse.csr_array]
    vectors: Single
    measures: Single
    states: Single

    @classmethod
    def of(
        cls, texts: Texts, vocabulary: Vocabulary | None, encoders: Encoders
    ) -> tuple[Self, Vocabulary]:
        """Read the texts by a vocabulary, or else by their own."""
        classified = [classify(texts) for classify in encoders.classifiers]
        if texts.shape[1] > _MOST_FIELDS:
            rest = ["\n".join(row) for row in texts[:, _MOST_FIELDS - 1 :]]
            texts = np.column_stack([texts[:, : _MOST_FIELDS - 1], np.array(rest, object)])
        codes, distinct = pd.factorize(texts.T.ravel())
        counts, fields = _counted(distinct), codes.reshape(texts.shape[1], -1)
        vocabulary = vocabulary or Vocabulary.of(counts[codes])
        rows = vocabulary.vectors(counts)
        ngrams = [rows[field] for field in fields]
        encoded = [encode([*distinct])[fields] for encode in encoders.of_sentences]
        lengths = np.log1p([min(len(each), MOST_CHARACTERS) for each in distinct])[fields]
        measures = [*lengths]
        for one, other in combinations(range(len(fields)), 2):
            left, right = ngrams[one], ngrams[other]
            shared = (left * right).sign()
            measures += [np.abs(lengths[one] - lengths[other]), (left * right).sum(axis=1)]
            measures += [(shared * each * each).sum(axis=1) for each in (left, right)]
            for vectors in encoded:
                apart = np.linalg.norm(vectors[one] - vectors[other], axis=1)
                measures += [apart, apart**2]
        measures += [score for outputs in classified for score in outputs.scores.T]
        vectors = _side_by_side(encoded, (len(fields), len(texts), 0))
        states = _side_by_side([outputs.states for outputs in classified], (0, len(texts), 0))
        columns = np.stack(measures, axis=1, dtype=np.float32)
        return cls(ngrams, vectors, columns, states), vocabulary

    def joined(self, emphasis: Single) -> tuple[sparse.csc_array, Single]:
        """The fields' n-grams side by side, and their vectors likewise, each with its weight."""
        weighted = [each * weight for each, weight in zip(self.ngrams, emphasis, strict=True)]
        # By n-gram, so that a product jumps about among the texts, which fit a processor's cache.
        ngrams = sparse.csc_array(sparse.hstack(weighted, format="csr"))
        return ngrams, np.hstack([*self.vectors * emphasis[:, None, None]])


def _side_by_side(vectors: list[Single], shape_of_none: tuple[int, int, int]) -> Single:
    """Several models' vectors of unit length, as one of unit length."""
    if not vectors:
        return np.zeros(shape_of_none, np.float32)
    joined: Single = np.dstack(vectors) / np.float32(len(vectors) ** 0.5)
    return joined


def _counted(texts: Texts) -> sparse.csr_array:
    """`count_ngrams`. A trial's folds mostly have the same texts, each in an order of its own."""
    order = np.argsort(texts)
    return sparse.csr_array(_counted_last(tuple(texts[order]))[np.argsort(order)])


_counted_last = lru_cache(maxsize=1)(count_ngrams)
