"""Reading texts field by field: n-grams, the encoder's vectors, and plain measures."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.algorithms.chorus.wording.meaning import Encode
from perspectivist.algorithms.chorus.wording.ngrams import MOST_CHARACTERS, Vocabulary, count_ngrams

# Strings, with a row for each text and a column for each field.
Texts = NDArray[np.object_]

_MOST_FIELDS = 6


@dataclass(frozen=True, eq=False)
class Features:
    """What is read of some texts.

    Attributes:
        ngrams: A matrix for each field.
        vectors: The encoder's, of shape (fields, texts, width). Without one, the width is 0.
        measures: The length of each field, and how alike each two fields are.
    """

    ngrams: list[sparse.csr_array]
    vectors: Single
    measures: Single

    @classmethod
    def of(
        cls, texts: Texts, vocabulary: Vocabulary | None, encode: Encode | None
    ) -> tuple[Self, Vocabulary]:
        """Read the texts by a vocabulary, or else by their own."""
        if texts.shape[1] > _MOST_FIELDS:
            rest = ["\n".join(row) for row in texts[:, _MOST_FIELDS - 1 :]]
            texts = np.column_stack([texts[:, : _MOST_FIELDS - 1], np.array(rest, object)])
        codes, distinct = pd.factorize(texts.T.ravel())
        counts, fields = _counted(distinct), codes.reshape(texts.shape[1], -1)
        vocabulary = vocabulary or Vocabulary.of(counts[codes])
        rows = vocabulary.vectors(counts)
        ngrams = [rows[field] for field in fields]
        vectors = (encode([*distinct]) if encode else np.zeros((len(distinct), 0), "f"))[fields]
        lengths = np.log1p([min(len(each), MOST_CHARACTERS) for each in distinct])[fields]
        measures = [*lengths]
        for one, other in combinations(range(len(fields)), 2):
            left, right = ngrams[one], ngrams[other]
            shared = (left * right).sign()
            measures += [np.abs(lengths[one] - lengths[other]), (left * right).sum(axis=1)]
            measures += [(shared * each * each).sum(axis=1) for each in (left, right)]
            if encode:
                apart = np.linalg.norm(vectors[one] - vectors[other], axis=1)
                measures += [apart, apart**2]
        return cls(ngrams, vectors, np.stack(measures, axis=1, dtype=np.float32)), vocabulary

    def joined(self, emphasis: Single) -> tuple[sparse.csc_array, Single]:
        """The fields' n-grams side by side, and their vectors likewise, each with its weight."""
        weighted = [each * weight for each, weight in zip(self.ngrams, emphasis, strict=True)]
        # By n-gram, so that a product jumps about among the texts, which fit a processor's cache.
        ngrams = sparse.csc_array(sparse.hstack(weighted, format="csr"))
        return ngrams, np.hstack([*self.vectors * emphasis[:, None, None]])


def _counted(texts: Texts) -> sparse.csr_array:
    """`count_ngrams`. A trial's folds mostly have the same texts, each in an order of its own."""
    order = np.argsort(texts)
    return sparse.csr_array(_counted_last(tuple(texts[order]))[np.argsort(order)])


_counted_last = lru_cache(maxsize=1)(count_ngrams)
