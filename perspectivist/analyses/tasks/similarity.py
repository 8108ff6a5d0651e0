"""Texts as vectors of unit length, whose products are their cosines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.algorithms.chorus.wording.meaning import Encoding, encoder_of
from perspectivist.algorithms.chorus.wording.ngrams import Vocabulary, count_ngrams
from perspectivist.algorithms.protocol import Context
from perspectivist.arrays import IntArray
from perspectivist.errors import InputError, quote
from perspectivist.stats.seeds import generator

_TEXTS_AT_ONCE = 2000
# Most pairs of texts share the commonest n-grams, and a dense product of those is far quicker.
_DENSE_NGRAMS = 1024


@dataclass(frozen=True, eq=False)
class Vectors:
    """A row for each text, of which some columns are dense and the others sparse."""

    dense: Single
    rest: sparse.csr_array

    def take(self, rows: IntArray) -> Self:
        """Select texts."""
        return type(self)(self.dense[rows], self.rest[rows])

    def cosines(self, others: Self) -> Single:
        """Of shape (these texts, the others)."""
        cosines: Single = self.dense @ others.dense.T
        cosines += (others.rest @ self.rest.T).toarray().T
        return cosines


Vectorise = Callable[[Sequence[str]], Vectors]


def by_ngrams(texts: Sequence[str]) -> Vectors:
    """TF-IDF of the character n-grams that `chorus` reads."""
    starts = range(0, len(texts), _TEXTS_AT_ONCE)
    counts = sparse.vstack([count_ngrams(texts[at : at + _TEXTS_AT_ONCE]) for at in starts], "csr")
    vocabulary = Vocabulary.of(counts)
    weights = vocabulary.vectors(counts)
    by_frequency = np.argsort(vocabulary.rarity, kind="stable")
    common, rare = np.split(by_frequency, [_DENSE_NGRAMS])
    return Vectors(weights[:, common].toarray(), weights[:, rare])


def by_encoder(name: str) -> Vectorise:
    """A pretrained sentence encoder's vectors. A name that cannot be used is refused at once."""
    context = Context(generator(0, "tasks"))
    encoding = Encoding.of(name, context)
    if encoding.classes:
        raise InputError(
            f"{quote(name)} is a classifier, and cannot say which texts are similar. Give "
            "--encoder a sentence encoder, or drop it."
        )
    encode = encoder_of(name, encoding, context)
    encode(["A text."])

    def vectorise(texts: Sequence[str]) -> Vectors:
        return Vectors(encode(texts), sparse.csr_array(np.zeros((len(texts), 0), np.float32)))

    return vectorise
