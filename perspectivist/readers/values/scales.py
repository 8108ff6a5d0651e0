"""The scale of ratings that have become numbers."""

import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.categories import MOST_CATEGORIES, Categories
from perspectivist.data.preferences import Preferences
from perspectivist.data.scale import Scale, Words
from perspectivist.errors import InputError
from perspectivist.readers.cells import Cells, as_cell
from perspectivist.readers.ledger import ASSUMED_ORDER, Ledger
from perspectivist.readers.options import CATEGORIES, ReadOptions, labels_option
from perspectivist.readers.values.numbers import plain_numbers, rating_numbers, without_anchor
from perspectivist.readers.values.orders import side_of

_HIGH_CODES = (8, 9, 77, 88, 97, 98, 99, 998, 999, 9999)
_LOW_CODES = (-1, -7, *(-code for code in _HIGH_CODES))
_MOST_DEGREES_OF_PREFERENCE = 9
_WORDED = re.compile(r"^(?!.*out of \d).*[^\W\d_]{2}", re.DOTALL)
_NUMBERING = re.compile(r"^\s*[(\[]?[-+]?\d+[)\]]?\s*[-–—:=.\n]\s*|\s*[(\[][-+]?\d+[)\]]\s*$")


def ordered_scale(
    values: FloatArray,
    ends: list[float],
    options: ReadOptions,
    ledger: Ledger,
    place: Callable[[int], str],
    *,
    may_be_codes: bool = False,
) -> Scale | None:
    """The stated scale, the one that the labels' `ends` span, or the values' own; None if empty."""
    given = values[~np.isnan(values)]
    if not len(given):
        return None
    if stated := options.scale:
        scale = Scale.parse(stated) if isinstance(stated, str) else Scale(*stated)
        outside = ~scale.holds(values) & ~np.isnan(values)
        if outside.any():
            first = int(outside.argmax())
            value = values[first]
            raise InputError(
                f"The rating {value:g} in {place(first)} is off the scale {scale}. Correct it or "
                f"--scale, or leave out what is off it: {_skipping(values[outside], options)}"
            )
        return scale
    if ends:
        return Scale(min(ends), max(ends))
    if codes := _codes_for_missing(np.unique(given)):
        raise InputError(
            f"The rating {codes[0]:g} in {place(int(np.argmax(values == codes[0])))} lies apart "
            "from the others, and may stand for no answer. If it is a rating, state the scale's "
            f"ends with --scale. If not, leave it out: {_skipping(codes, options)}"
        )
    low, high = given.min(), given.max()
    if low == high and low not in (0, 1):
        raise InputError(
            f"Every rating is {low:g}, so there is nothing to tell, and the scale is unknown. "
            "To read the file anyway, give it with --scale."
        )
    scale = Scale(low, high) if low < high else Scale(0, 1)
    if may_be_codes and 2 < len(np.unique(given)) <= MOST_CATEGORIES and not np.any(given % 1):
        ledger.used.add(ASSUMED_ORDER)
        ledger.note(
            "The ratings are whole numbers, and were taken as an ordered scale from the lowest to "
            "the highest. If they are codes without an order, pass --scale categories. --scale "
            "LOW:HIGH states that they have one."
        )
    else:
        ledger.note("The scale runs from the lowest rating to the highest. --scale states another.")
    return scale


def _skipping(values: Iterable[float], options: ReadOptions) -> str:
    return labels_option(options.labels | {as_cell(value): None for value in values})


def _codes_for_missing(levels: FloatArray) -> list[float]:
    """Those of the sorted, distinct ratings that would stretch the scale of the others."""
    if len(levels) < 3:
        return []
    at = int(np.diff(levels).argmax()) + 1
    below, above, gap = levels[:at], levels[at:], levels[at] - levels[at - 1]
    for far, near, codes in ((above, below, _HIGH_CODES), (below, above, _LOW_CODES)):
        if len(near) < 2:
            continue
        is_usual = np.isin(far, codes).all()
        is_slip = len(far) < 3 < len(near) and gap > 3 * np.ptp(near)
        further = _codes_for_missing(near) if is_usual or is_slip else []
        # A usual code needs only a clear gap, and any other number a far wider one.
        is_clear = gap >= max(2 * np.diff(near).max(), np.ptp(near) / 3)
        if is_slip or (is_usual and (is_clear or further)):
            return [*far, *further]
    # A scale that goes below zero goes about as far above it.
    return [-1] if levels[0] == -1 and levels[1] >= 0 and levels[-1] >= 2 else []


def preference_scale(
    values: FloatArray, options: ReadOptions, ledger: Ledger, place: Callable[[int], str]
) -> Scale | None:
    """First, tie and second, in that order unless categories are asked for."""
    if not ordered_scale(values, [], options.model_copy(update={"scale": (0, 2)}), ledger, place):
        return None
    categories = Categories.of(options.preferences)
    return categories if options.scale == CATEGORIES else Scale(0, 2, categories.words)


def as_preferences(scale: Scale, values: FloatArray, spellings: Words, *, has_sides: bool) -> Scale:
    """An ordered scale as one of preferences, if its texts have sides or its words name them."""
    sides = [side_of(word.lower()) for _, word in spellings]
    if scale.kind != Scale.kind or not (has_sides or sides == ["0", "1", "2"]):
        return scale
    levels = scale.levels(values[~np.isnan(values)])
    # On a slider, the commonest position says little.
    if levels is None or len(levels) > _MOST_DEGREES_OF_PREFERENCE:
        return scale
    return Preferences(scale.low, scale.high, scale.words)


def words_of(
    answers: Cells, values: FloatArray, counts: IntArray, labels: Mapping[str, float]
) -> Words:
    """The word for each value of an ordered scale: its commonest, or else its first in `labels`."""
    if len(answers) > MOST_CATEGORIES:
        return ()
    common = np.argsort(-counts, kind="stable")
    named = [*zip(answers.iloc[common], values[common], strict=True), *labels.items()]
    words = {
        float(value) + 0.0: " ".join(_NUMBERING.sub("", without_anchor(word, value)).split())
        for word, value in reversed(named)
        if np.isfinite(value) and _WORDED.search(word)
    }
    return tuple(sorted(words.items()))


def spellings_of(
    answers: Cells, values: FloatArray, counts: IntArray, labels: Mapping[str, float]
) -> Words:
    """How each value was most often written; nothing if the file writes values as numbers.

    `4/5` is a number, and so is a bare 3 between `1 - never` and `5 - always`. Codes that
    `--labels` turned into other numbers are not.
    """
    given = np.isfinite(values)
    if given.sum() > MOST_CATEGORIES:
        return ()
    answers, values, counts = answers[given], values[given], counts[given]
    codes = plain_numbers(answers)
    is_recoded = (np.isfinite(codes) & (codes != values)).any()
    is_number = (rating_numbers(answers) == values) & ~answers.map(_WORDED.search).astype(bool)
    if is_number.any() and not is_recoded:
        return ()
    common = np.argsort(-counts, kind="stable")
    named = [*zip(answers.iloc[common].str.strip(), values[common], strict=True), *labels.items()]
    return tuple(sorted({float(value) + 0.0: word for word, value in reversed(named)}.items()))
