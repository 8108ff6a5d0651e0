"""From answers to numbers on a scale."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.cells import MISSING, Cells, column
from perspectivist.readers.options import SKIP, ReadOptions
from perspectivist.readers.table import Ledger
from perspectivist.readers.values.numbers import may_be_thousands, plain_numbers, rating_numbers

_BINARY = {"no": 0, "n": 0, "false": 0, "reject": 0, "yes": 1, "y": 1, "true": 1, "accept": 1}
_CODES_FOR_MISSING = (-999, -99, 99, 999)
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
        raise _unreadable(answers, unread, bool(np.isfinite(values).any()), place)
    if may_be_thousands(answers[~labelled & np.isfinite(values)]) and not options.scale:
        raise InputError(
            "A comma in the ratings may mark decimals or thousands, as in 1,234. If it marks "
            "decimals, give the scale, such as --scale 0:10; otherwise save the file without it."
        )
    return Levels(values, labelled & np.isnan(values), _scale(values, ends, options, ledger, place))


def _loose(cells: Cells) -> Cells:
    return cells.str.replace(r"\s+", " ", regex=True).str.strip().str.lower()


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
    answers: Cells, unread: BoolArray, others_are_read: bool, place: Callable[[int], str]
) -> InputError:
    first, words = int(unread.argmax()), list(dict.fromkeys(answers[unread].str.strip()))
    if others_are_read:
        also = f" Nor are {listing(words[1:])}." if len(words) > 1 else ""
        return InputError(
            f"The rating {quote(words[0])} in {place(first)} is no number or known label.{also} "
            "Correct it, give it a number with --labels, or leave it out: "
            f"--labels {shlex.quote(f'{words[0][:60]}={SKIP}')}."
        )
    if len(words) > _MOST_SUGGESTED:
        return InputError(
            f"The answers, such as {quote(words[0])} in {place(first)}, are free text or unordered "
            "categories, so errors cannot be measured. Choose another column with --rating, or "
            "give them numbers with --labels."
        )
    ordered, one = (
        shlex.quote(",".join(f"{word}={number(rank)}" for rank, word in enumerate(words)))
        for number in (int, lambda rank: int(rank == 0))
    )
    return InputError(
        f"The answers are words without an order: {listing(words)}. An error is a distance on a "
        f"scale, which unordered categories lack. If they have an order, state it, lowest first, "
        f"in the form --labels {ordered}. If not, ask about one of them: --labels {one}."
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
    if options.scale:
        scale = Scale(*options.scale)
        if (outside := (values < scale.low) | (values > scale.high)).any():
            value = values[first := int(outside.argmax())]
            raise InputError(
                f"The rating {value:g} in {place(first)} is off the scale {scale}. Correct it or "
                f"--scale, or leave it out: --labels={value:g}={SKIP}."
            )
        return scale
    if ends:
        return Scale(min(ends), max(ends))
    _refuse_codes_for_missing(values, place)
    low, high = given.min(), given.max()
    if low == high and low not in (0, 1):
        raise InputError(f"Every rating is {low:g}, so the scale is unknown. Give it: --scale 1:5.")
    scale = Scale(low, high) if low < high else Scale(0, 1)
    ledger.note("The scale runs from the lowest rating to the highest. --scale states another.")
    return scale


def _refuse_codes_for_missing(values: FloatArray, place: Callable[[int], str]) -> None:
    coded = np.isin(values, _CODES_FOR_MISSING)
    others = values[~coded & ~np.isnan(values)]
    if coded.any() and len(others) > 1 and np.abs(others).max() <= 10:
        value = values[first := int(coded.argmax())]
        raise InputError(
            f"The rating {value:g} in {place(first)} is far from all others, and may stand for no "
            f"answer. If so, pass --labels={value:g}={SKIP}; if not, give the scale with --scale."
        )
