"""Rare answers beside yes and no, or a usual scale's words, that would make categories of all."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.categories import MOST_CATEGORIES
from perspectivist.readers.cells import Cells
from perspectivist.readers.columns.names import key
from perspectivist.readers.values.categories import spelling
from perspectivist.readers.values.orders import BINARY, known_order, scale_in

# The largest share of the answers that all slips have, and that one has which is a word of its own.
_RARE, _VERY_RARE = 0.05, 0.005
# Among fewer answers, a word that was given once may well be a category.
_FEWEST_ANSWERS = 50
_ALIKE = 0.75
_YES_OR_NO = {word: "yes" if value else "no" for word, value in BINARY.items()}


def slips_among(answers: Cells, counts: IntArray) -> BoolArray:
    """Which distinct answers alone keep the rest from being yes and no, or a usual scale."""
    words = spelling(answers)
    none = np.zeros(len(answers), dtype=bool)
    if words.nunique() > MOST_CATEGORIES:
        return none
    uses = pd.Series(counts, words.array).groupby(level=0).sum().sort_values(ascending=False)
    total = int(uses.sum())
    scale = [*uses.index[uses > max(1, _RARE * total)]]
    rare = [word for word in uses.index if word not in scale]
    # A rare word may be a point of the scale, and may fit only once another has joined.
    for word in rare * 2:
        if word not in scale and _belong_together([*scale, word]):
            scale.append(word)
    if not (_are_yes_and_no(scale) or scale_in(scale)):
        return none
    slips = [word for word in rare if word not in scale]
    if uses[slips].sum() > max(1, _RARE * total):
        return none
    # A word that recurs beside yes and no is a third option, which costs those two no order.
    most_uses = 1 if _are_yes_and_no(scale) else max(1, _VERY_RARE * total)
    for word in slips:
        is_very_rare = total >= _FEWEST_ANSWERS and uses[word] <= most_uses
        if not (is_very_rare or _looks_like_a_slip(word, scale)):
            return none
    return words.isin(slips).to_numpy()


def _belong_together(words: Sequence[str]) -> bool:
    # `yes?` has the key of `yes`, but is no yes.
    if all(key(word) in BINARY for word in words):
        return all(word in BINARY for word in words)
    in_full = [_YES_OR_NO.get(word, word) for word in words]
    return bool(known_order(in_full))


def _are_yes_and_no(words: Sequence[str]) -> bool:
    return {BINARY.get(word) for word in words} == {0, 1}


def _looks_like_a_slip(word: str, scale: Sequence[str]) -> bool:
    return not key(word) or bool(get_close_matches(key(word), [*map(key, scale)], 1, _ALIKE))
