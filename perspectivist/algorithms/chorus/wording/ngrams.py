"""A text's character n-grams.

The n-grams' hash is ours and not a library's, because saved models depend on it never changing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from unicodedata import normalize

import numpy as np
from scipy import sparse

from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.arrays import IntArray

BUCKETS = 2**20
MOST_CHARACTERS = 2000

_MOST_NGRAMS = 50_000
_LONGEST = 5
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(64 - 20)
_SPACE = ord(" ")


def count_ngrams(texts: Sequence[str]) -> sparse.csr_array:
    """How often each text has each n-gram of 1 to 5 characters, of shape (texts, BUCKETS).

    An n-gram lies within a word and the spaces around it. Of a long text, only the start and
    the end are read.
    """
    padded = [f" {' '.join(normalize('NFKC', ends(text)).casefold().split())} " for text in texts]
    points = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    owner = np.repeat(np.arange(len(texts)), [len(text) for text in padded])
    is_letter = points != _SPACE

    hashes, usable, cells = np.zeros(len(points), np.uint64), is_letter, []
    for last in range(min(_LONGEST, len(points))):
        starts = len(points) - last
        hashes = (hashes[:starts] + points[last:]) * _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
        if last == 1:
            usable = usable[:starts] | is_letter[1:]
        elif last:
            usable = usable[:starts] & is_letter[last - 1 : -1]
        buckets = ((hashes[usable] * _MULTIPLIER) >> _SHIFT).astype(np.intp)
        cells.append(owner[:starts][usable] * BUCKETS + buckets)
    found, counts = np.unique(np.concatenate(cells or [owner]), return_counts=True)
    limits = np.searchsorted(found, np.arange(len(texts) + 1) * BUCKETS)
    return sparse.csr_array(
        (counts.astype(np.float32), found % BUCKETS, limits), shape=(len(texts), BUCKETS)
    )


def ends(text: str, most: int = MOST_CHARACTERS) -> str:
    """The text, or its start and end if it is long."""
    return text if len(text) <= most else f"{text[: most // 2]} {text[-most // 2 :]}"


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The n-grams that several texts share, as buckets, and the TF-IDF weight of each."""

    buckets: IntArray
    rarity: Single

    @classmethod
    def of(cls, counts: sparse.csr_array) -> Self:
        texts = np.bincount(counts.indices, minlength=1)
        shared = np.flatnonzero(texts > 1)
        buckets = np.sort(shared[np.argsort(-texts[shared], kind="stable")[:_MOST_NGRAMS]])
        rarity = 1 + np.log((1 + counts.shape[0]) / (1 + texts[buckets]))
        return cls(buckets, rarity.astype(np.float32))

    def vectors(self, counts: sparse.csr_array) -> sparse.csr_array:
        """A row of unit length for each text that has a known n-gram."""
        rows = sparse.csr_array(counts[:, self.buckets])
        rows.data = (1 + np.log(rows.data)) * self.rarity[rows.indices]
        lengths = np.sqrt((rows * rows).sum(axis=1))
        rows.data /= np.repeat(lengths, np.diff(rows.indptr))
        return rows
