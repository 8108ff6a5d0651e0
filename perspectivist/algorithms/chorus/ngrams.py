"""Texts as counts of hashed character n-grams, in any script.

The hash is ours and not a library's, because saved models depend on it never changing.
"""

from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
from scipy import sparse

BUCKETS = 2**20
MOST_CHARACTERS = 2000

_LONGEST = 5
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(64 - 20)
_SPACE = ord(" ")


def count_ngrams(texts: Sequence[str]) -> sparse.csr_array:
    """How often each text has each n-gram of 1 to 5 characters, of shape (texts, BUCKETS).

    An n-gram lies within a word and the spaces around it. Of a long text, only the start and
    the end are read.
    """
    padded = [f" {' '.join(normalize('NFKC', _ends(text)).casefold().split())} " for text in texts]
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
    ends = np.searchsorted(found, np.arange(len(texts) + 1) * BUCKETS)
    return sparse.csr_array(
        (counts.astype(np.float32), found % BUCKETS, ends), shape=(len(texts), BUCKETS)
    )


def _ends(text: str) -> str:
    half = MOST_CHARACTERS // 2
    return text if len(text) <= MOST_CHARACTERS else f"{text[:half]} {text[-half:]}"
