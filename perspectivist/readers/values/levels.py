"""From answers to numbers on a scale."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.categories import MOST_CATEGORIES, Categories
from perspectivist.data.keys import Keys
from perspectivist.data.scale import Scale, Words
from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.cells import MISSING, Cells, as_cell, column, folded
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import CATEGORIES, ReadOptions, labels_option, option
from perspectivist.readers.values.categories import categories_of, free_text, how_to_order
from perspectivist.readers.values.numbers import plain_numbers, rating_numbers, unsettled
from perspectivist.readers.values.orders import known_order

BINARY = {"no": 0, "n": 0, "false": 0, "reject": 0, "yes": 1, "y": 1, "true": 1, "accept": 1}
_HIGH_CODES = (8, 9, 77, 88, 97, 98, 99, 998, 999, 9999)
_LOW_CODES = (-1, -7, *(-code for code in _HIGH_CODES))
_MOST_SUGGESTED = 12
_WORDED = re.compile(r"^(?!.*out of \d).*[^\W\d_]{2}")
_NUMBERING = re.compile(r"^\s*[(\[]?[-+]?\d+[)\]]?\s*[-–—:=.]\s+|\s*[(\[][-+]?\d+[)\]]\s*$")


@dataclass(frozen=True, eq=False)
class Levels:
    """What each distinct answer means: its rating, or NaN if it is missing or is to be skipped."""

    values: FloatArray
    skipped: BoolArray
    scale: Scale | None


def levels_of(
    given: Keys, options: ReadOptions, ledger: Ledger, place: Callable[[int], str], *, is_lone: bool
) -> Levels:
    """Give each distinct answer its number.

    Args:
        given: The answers to one question.
        options: The labels and the scale, if they are stated.
        ledger: Takes the notes.
        place: Says where an answer first occurs.
        is_lone: Whether there is no other question, for which the labels might be meant.
    """
    answers = pd.Series(given.names)
    values = rating_numbers(answers)
    labelled, stated = labelled_as(answers, values, options.labels)
    values = np.where(labelled, stated, values)
    skipped, unread = labelled & np.isnan(values), np.isnan(values) & ~labelled
    unread[unread] = ~loose(answers[unread]).isin(MISSING)
    if labelled.any():
        ledger.used.add("labels")
    ends = [each for each in options.labels.values() if each is not None]
    is_ordered = (
        options.scale or options.preferences or (ends and (is_lone or np.isfinite(stated).any()))
    )
    is_forced = options.scale == CATEGORIES and not options.preferences
    if (present := unread | ~np.isnan(values)).any() and (
        is_forced or (not is_ordered and _are_words(answers, values, unread))
    ):
        counts, first = given.sizes()[present], place(int(present.argmax()))
        if not is_forced and len(counts) > _MOST_SUGGESTED and counts.max() == 1:
            raise free_text(len(counts), answers[present].iloc[0], first)
        values[present], scale = categories_of(answers[present], counts, stated[present], first)
        _note_categories(scale, len(counts), options, ledger)
        return Levels(values, skipped, scale)
    if len(set(ends)) > 1 and np.isfinite(stated).any():
        # A bare number beside worded answers is a level between them, or a slip.
        unread |= ~labelled & ((values < min(ends)) | (values > max(ends)))
    else:
        ends = []
    binary = loose(answers[unread]).map(BINARY)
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
    if options.preferences:
        return Levels(values, skipped, _of_preferences(values, options, ledger, place))
    ordered = _scale(values, ends, options, ledger, place)
    named = {word: to for word, to in options.labels.items() if ends and to is not None}
    words = _words(answers, values, given.sizes(), named)
    return Levels(
        values, skipped, ordered and Scale.of_kind(ordered.kind, ordered.low, ordered.high, words)
    )


def _are_words(answers: Cells, numbers: FloatArray, unread: BoolArray) -> bool:
    """Whether these are categories, and neither yes and no nor numbers with words among them."""
    is_number = ~np.isnan(numbers)
    if unread.sum() <= is_number.sum() or loose(answers[unread]).isin(BINARY).all():
        return False
    # A category may be called `2 wheels`, but a bare number is a rating.
    return bool(np.isnan(plain_numbers(answers[is_number])).all())


def _note_categories(
    scale: Categories, spellings: int, options: ReadOptions, ledger: Ledger
) -> None:
    if spellings > len(scale.names) and not options.labels:
        ledger.note("Answers that differ only in case, spacing or a full stop are one category.")
    if not options.scale and not scale.has_order:
        ledger.note(
            "The answers are words, and were read as categories without an order. "
            + how_to_order(scale.names, options.labels)
        )
    elif not options.scale:
        first, second = map(quote, scale.names)
        ledger.note(
            f"The answers are two categories: {first} counts as 0 and {second} as 1. "
            + how_to_order(scale.names, options.labels)
        )


def _of_preferences(
    values: FloatArray, options: ReadOptions, ledger: Ledger, place: Callable[[int], str]
) -> Scale | None:
    """A tie is no halfway win, so preferences with ties are categories unless a scale is stated."""
    if not _scale(values, [], options.model_copy(update={"scale": (0, 2)}), ledger, place):
        return None
    categories = Categories.of(options.preferences)
    if options.scale == CATEGORIES or (not options.scale and (values == 1).any()):
        ledger.note("Preferences with ties are three categories. --scale 0:2 puts them in order.")
        return categories
    return Scale(0, 2, categories.words)


def _words(
    answers: Cells, values: FloatArray, counts: IntArray, labels: Mapping[str, float]
) -> Words:
    """The word for each value of an ordered scale: its commonest, or else its first in `labels`."""
    if len(answers) > MOST_CATEGORIES:
        return ()
    common = np.argsort(-counts, kind="stable")
    named = [*zip(answers.iloc[common], values[common], strict=True), *labels.items()]
    words = {
        float(value) + 0.0: " ".join(_NUMBERING.sub("", word).split())
        for word, value in reversed(named)
        if np.isfinite(value) and _WORDED.search(word)
    }
    return tuple(sorted(words.items()))


def loose(cells: Cells) -> Cells:
    """Cells in one Unicode form and letter case, with single spaces."""
    return folded(cells.str.normalize("NFKC").str.replace(r"\s+", " ", regex=True))


def labelled_as(
    answers: Cells, numbers: FloatArray, labels: Mapping[str, float | None]
) -> tuple[BoolArray, FloatArray]:
    """Which answers `--labels` names, and what it makes of them. The closest spelling wins."""
    labelled, stated = np.zeros(len(answers), dtype=bool), np.full(len(answers), np.nan)
    if not labels:
        return labelled, stated
    words = column(labels)
    spellings: Iterable[tuple[Any, Any]] = zip(
        (numbers, loose(answers), answers.str.strip()),
        (plain_numbers(words), loose(words), words),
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
    words = [" ".join(each.split()) for each in unread[~loose(unread).duplicated()]]
    first = f"{quote(words[0])} in {place(unread.index[0])}"
    if len(words) > _MOST_SUGGESTED:
        return InputError(
            f"Many answers, such as {first}, are no numbers or known labels. Choose another column "
            "with --rating, or number them with --labels. If they have no order, pass --scale "
            "categories"
        )
    if others_are_read:
        also = f" Nor are {listing(words[1:])}." if len(words) > 1 else ""
        also += " If all are categories without an order, use --scale categories." * (
            len(words) > 2
        )
        return InputError(
            f"The rating {first} is no number or known label.{also} Correct it, number it like the "
            f"others, or leave it out: {labels_option(options.labels | dict.fromkeys(words))}"
        )
    if ranks := known_order(words):
        return InputError(
            f"The answers are words: {listing(words)}. They need numbers. If these are right, pass "
            f"{labels_option(options.labels | ranks)}"
        )
    return InputError(
        f"The answers are words: {listing(words)}. On a scale they need numbers: give them all to "
        "--labels, lowest first and separated by commas. If they have no order, drop --labels, "
        "and pass --scale categories"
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
