"""From answers to numbers on a scale."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.categories import MOST_CATEGORIES, Categories
from perspectivist.data.keys import Keys
from perspectivist.data.scale import Scale, Words
from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.cells import MISSING, Cells, column, folded
from perspectivist.readers.columns.names import key
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import CATEGORIES, ReadOptions, labels_option, option
from perspectivist.readers.values.categories import categories_of, free_text, how_to_order
from perspectivist.readers.values.numbers import (
    plain_numbers,
    rating_numbers,
    unsettled,
    with_anchors,
)
from perspectivist.readers.values.orders import BINARY as BINARY
from perspectivist.readers.values.orders import known_order, scale_in
from perspectivist.readers.values.scales import (
    ordered_scale,
    preference_scale,
    spellings_of,
    words_of,
)
from perspectivist.readers.values.slips import slips_among

_MOST_SUGGESTED = 12


@dataclass(frozen=True, eq=False)
class Levels:
    """What each distinct answer means: its rating, or NaN if it is missing or is to be skipped.

    Attributes:
        spellings: How the values were written, if not as numbers.
        may_be_codes: Whether the answers are bare numbers, of which no option says anything.
        why_skipped: The reason under which skipped answers are counted.
    """

    values: FloatArray
    skipped: BoolArray
    scale: Scale | None
    spellings: Words = ()
    may_be_codes: bool = False
    why_skipped: str = "skipped by --labels"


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
    if options.scale != CATEGORIES:
        values = with_anchors(answers, values)
    ranks = _recognised(answers, values, options)
    if not ranks:
        return _levels(given, values, options, ledger, place, is_lone=is_lone)
    _note_recognised(ranks, ledger)
    if labelled_as(answers, values, options.labels)[0].any():
        ledger.used.add("labels")
    numbered = options.model_copy(update={"labels": options.labels | ranks})
    levels = _levels(given, values, numbered, Ledger(), place, is_lone=is_lone)
    return levels if options.labels else replace(levels, why_skipped="no decision")


def _levels(
    given: Keys,
    values: FloatArray,
    options: ReadOptions,
    ledger: Ledger,
    place: Callable[[int], str],
    *,
    is_lone: bool,
) -> Levels:
    """The levels of answers, given the number that each holds or NaN."""
    answers = pd.Series(given.names)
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
    present = unread | ~np.isnan(values)
    if present.any() and (is_forced or (not is_ordered and _are_words(answers, values, unread))):
        counts, first = given.sizes()[present], place(int(present.argmax()))
        if not is_forced and len(counts) > _MOST_SUGGESTED and counts.max() == 1:
            raise free_text(len(counts), answers[present].iloc[0], first)
        if not is_forced:
            _require_no_slips(answers[present], counts, options, place)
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
        sides = preference_scale(values, options, ledger, place)
        return Levels(values, skipped, sides, sides.words if sides else ())
    is_bare = (np.isnan(values) | np.isfinite(plain_numbers(answers))).all()
    may_be_codes = bool(is_bare and not (ends or options.scale))
    ordered = ordered_scale(values, ends, options, ledger, place, may_be_codes=may_be_codes)
    named = {word: to for word, to in options.labels.items() if ends and to is not None}
    words = words_of(answers, values, given.sizes(), named)
    worded = ordered and Scale.of_kind(ordered.kind, ordered.low, ordered.high, words)
    spellings = spellings_of(answers, values, given.sizes(), named)
    return Levels(values, skipped, worded, spellings, may_be_codes)


def _recognised(
    answers: Cells, numbers: FloatArray, options: ReadOptions
) -> dict[str, float | None]:
    """The number of each word, if no option numbers them and they are those of a usual scale."""
    if options.scale == CATEGORIES or options.preferences:
        return {}
    labelled, stated = labelled_as(answers, numbers, options.labels)
    is_word = np.isnan(numbers) & ~labelled
    if np.isfinite(stated).any() or not 0 < is_word.sum() <= MOST_CATEGORIES:
        return {}
    words = [*answers[is_word][~loose(answers[is_word]).isin(MISSING)].str.strip()]
    points = np.unique(numbers[np.isfinite(numbers) & ~labelled])
    if len(points):
        return _ends_beside(words, points)
    ranks = scale_in(words)
    if not (ranks and isinstance(options.scale, tuple)):
        return ranks
    # A stated scale numbers the words, if it has a point for each.
    low, high = options.scale
    if high - low != max(rank or 0 for rank in ranks.values()):
        return {}
    return {word: None if rank is None else low + rank for word, rank in ranks.items()}


def _ends_beside(words: list[str], points: FloatArray) -> dict[str, float | None]:
    """The numbers of a scale's worded ends, as in `Not at all`, 2, 3, 4, `Extremely`."""
    ranks = known_order(words)
    is_run = points[0] in (1, 2) and len(points) > 1 and (np.diff(points) == 1).all()
    if not is_run or len({*ranks.values()} - {None}) != 2 or None in ranks.values():
        return {}
    if any(word.lower() in BINARY for word in words):
        return {}
    return {word: points[-1] + 1 if rank else points[0] - 1 for word, rank in ranks.items()}


def _note_recognised(ranks: Mapping[str, float | None], ledger: Ledger) -> None:
    distinct = {key(word): (word, rank) for word, rank in ranks.items()}.values()
    order = ", ".join(f"{quote(word)} {rank:g}" for word, rank in distinct if rank is not None)
    skipped = [word for word, rank in distinct if rank is None]
    aside = f" {listing(skipped)} is no decision, and is left out." if skipped else ""
    ledger.note(
        f"The words were read as a scale: {order}.{aside} --labels numbers them otherwise, and "
        "--scale categories takes the order away."
    )


def _are_words(answers: Cells, numbers: FloatArray, unread: BoolArray) -> bool:
    """Whether these are categories, and neither yes and no nor numbers with words among them."""
    is_number = ~np.isnan(numbers)
    if unread.sum() <= is_number.sum() or loose(answers[unread]).isin(BINARY).all():
        return False
    # A category may be called `2 wheels`, but a bare number is a rating.
    return bool(np.isnan(plain_numbers(answers[is_number])).all())


def _require_no_slips(
    answers: Cells, counts: IntArray, options: ReadOptions, place: Callable[[int], str]
) -> None:
    slips = slips_among(answers, counts)
    if slips.any():
        raise _unreadable(answers[slips], True, options, place, may_be_categories=True)


def _note_categories(
    scale: Categories, spellings: int, options: ReadOptions, ledger: Ledger
) -> None:
    if spellings > len(scale.names) and not options.labels:
        ledger.note(
            "Answers that differ only in case, spacing or a full stop are one category, as are "
            "the spellings of yes and of no."
        )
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
    unread: Cells,
    others_are_read: bool,
    options: ReadOptions,
    place: Callable[[int], str],
    *,
    may_be_categories: bool = False,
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
        verb = "are" if len(words) > 2 else "is"
        also = f" Nor {verb} {listing(words[1:])}." if len(words) > 1 else ""
        if may_be_categories or len(words) > 2:
            also += " If all are categories without an order, use --scale categories."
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
