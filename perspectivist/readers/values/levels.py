"""From answers to numbers on a scale."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.cells import MISSING, Cells, as_cell, column, folded
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions, labels_option, option
from perspectivist.readers.values.numbers import plain_numbers, rating_numbers, unsettled
from perspectivist.readers.values.orders import known_order

_BINARY = {"no": 0, "n": 0, "false": 0, "reject": 0, "yes": 1, "y": 1, "true": 1, "accept": 1}
_HIGH_CODES = (8, 9, 77, 88, 97, 98, 99, 998, 999, 9999)
_LOW_CODES = (-1, -7, *(-code for code in _HIGH_CODES))
_MOST_SUGGESTED = 12


@dataclass(frozen=True, eq=False)
class Levels:
    """What each distinct answer means: its rating, or NaN if it is missing or is to be skipped."""

    values: FloatArray
    skipped: BoolArray
    scale: Scale | None


def levels_of(
    answers: Cells, options: ReadOptions, ledger: Ledger, place: Callable[[int], str]
) -> Levels:
    """Give each distinct answer its number. `place` says where an answer first occurs."""
    values = rating_numbers(answers)
    labelled, stated = _labelled(answers, values, options.labels)
    values = np.where(labelled, stated, values)
    unread = np.isnan(values) & ~labelled
    unread[unread] = ~_loose(answers[unread]).isin(MISSING)
    ends = [each for each in options.labels.values() if each is not None]
    if len(set(ends)) > 1 and np.isfinite(stated).any():
        # A bare number beside worded answers is a level between them, or a slip.
        unread |= ~labelled & ((values < min(ends)) | (values > max(ends)))
    else:
        ends = []
    binary = _loose(answers[unread]).map(_BINARY)
    if unread.any() and binary.notna().all() and np.isin(values[~np.isnan(values)], (0, 1)).all():
        values[unread], ends = binary, [0, 1]
        ledger.note("Yes, true and accept were read as 1, and their opposites as 0.")
    elif unread.any():
        raise _unreadable(answers[unread], bool(np.isfinite(values).any()), options, place)
    if not options.scale and len(doubtful := unsettled(answers[~labelled])):
        ends_if_decimal = f"{np.floor(min(0, np.nanmin(values))):g}:{np.ceil(np.nanmax(values)):g}"
        raise InputError(
            f"The mark in the rating {quote(doubtful.iloc[0])}, in {place(doubtful.index[0])}, may "
            "be for decimals or thousands. If for thousands, save the file without it. If for "
            f"decimals, give the scale, such as {option('--scale', ends_if_decimal)}"
        )
    if labelled.any():
        ledger.used.add("labels")
    return Levels(values, labelled & np.isnan(values), _scale(values, ends, options, ledger, place))


def _loose(cells: Cells) -> Cells:
    return folded(cells.str.normalize("NFKC").str.replace(r"\s+", " ", regex=True))


def _labelled(
    answers: Cells, numbers: FloatArray, labels: Mapping[str, float | None]
) -> tuple[BoolArray, FloatArray]:
    """Which answers `--labels` names, and what it makes of them. The closest spelling wins."""
    labelled, stated = np.zeros(len(answers), dtype=bool), np.full(len(answers), np.nan)
    if not labels:
        return labelled, stated
    words = column(labels)
    spellings: Iterable[tuple[Any, Any]] = zip(
        (numbers, _loose(answers), answers.str.strip()),
        (plain_numbers(words), _loose(words), words),
        strict=True,
    )
    for given, named in spellings:
        for word, value in zip(named, labels.values(), strict=True):
            matches = np.asarray(given == word)
            labelled |= matches
            stated[matches] = np.nan if value is None else value
    return labelled, stated


def _unreadable(
    unread: Cells, others_are_read: bool, options: ReadOptions, place: Callable[[int], str]
) -> InputError:
    """The error for answers without a number. Its `--labels` repeats those that were given."""
    # Labels match in any letter case, so one spelling of each is enough.
    words = [" ".join(each.split()) for each in unread[~_loose(unread).duplicated()]]
    first = f"{quote(words[0])} in {place(unread.index[0])}"
    if len(words) > _MOST_SUGGESTED:
        return InputError(
            f"Many answers, such as {first}, are free text or unordered categories, so errors "
            "cannot be measured. Choose another column with --rating, or number them with --labels."
        )
    if others_are_read:
        also = f" Nor are {listing(words[1:])}." if len(words) > 1 else ""
        return InputError(
            f"The rating {first} is no number or known label.{also} Correct it, number it like the "
            f"others, or leave it out: {labels_option(options.labels | dict.fromkeys(words))}"
        )
    if ranks := known_order(words):
        return InputError(
            f"The answers are words: {listing(words)}. They need numbers. If these are right, pass "
            f"{labels_option(options.labels | ranks)}"
        )
    one = {word: int(word == words[0]) for word in words}
    return InputError(
        f"The answers are words without an order: {listing(words)}. An error is a distance on a "
        "scale, which unordered categories lack. If they have an order, give them all to "
        "--labels, lowest first and separated by commas. If not, ask whether the answer "
        f"is one of them, such as {quote(words[0])}: {labels_option(options.labels | one)}"
    )


def _scale(
    values: FloatArray,
    ends: list[float],
    options: ReadOptions,
    ledger: Ledger,
    place: Callable[[int], str],
) -> Scale | None:
    given = values[~np.isnan(values)]
    if not len(given):
        return None
    if stated := options.scale:
        scale = Scale.parse(stated) if isinstance(stated, str) else Scale(*stated)
        if (outside := ~scale.holds(values) & ~np.isnan(values)).any():
            value = values[first := int(outside.argmax())]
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
