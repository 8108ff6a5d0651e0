"""Several texts in each row of a batch, so that hardly any work is spent on padding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from perspectivist.arrays import IntArray

PADDING = -1


@dataclass(frozen=True, eq=False)
class Packed:
    """Arrays of shape (rows, longest text).

    Attributes:
        tokens: The token ids, and 0 for padding.
        texts: Which text a token belongs to, or `PADDING`.
        positions: A token's place in its text.
    """

    tokens: IntArray
    texts: IntArray
    positions: IntArray


def pack(texts: Sequence[Sequence[int]], *, share_rows: bool) -> Packed:
    """Put each text, longest first, into the first row that has room for it."""
    width = max(map(len, texts))
    tokens, positions = np.zeros((2, len(texts), width), np.intp)
    owners = np.full((len(texts), width), PADDING, np.intp)
    filled = np.zeros(len(texts), np.intp)
    for text in np.argsort([-len(each) for each in texts], kind="stable"):
        length = len(texts[text])
        row = np.argmax(filled + length <= width if share_rows else filled == 0)
        place = row, slice(filled[row], filled[row] + length)
        tokens[place], owners[place], positions[place] = texts[text], text, np.arange(length)
        filled[row] += length
    return Packed(tokens[filled > 0], owners[filled > 0], positions[filled > 0])
