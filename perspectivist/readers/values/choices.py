"""Answers that list the options which were chosen."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from perspectivist.arrays import IntArray
from perspectivist.data.categories import MOST_CATEGORIES
from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import MISSING, Cells, as_cell, column, folded, nested
from perspectivist.readers.columns.names import key
from perspectivist.readers.values.categories import spelling
from perspectivist.readers.values.numbers import rating_numbers
from perspectivist.readers.values.orders import BINARY, known_order, side_of

# The answer that ticks no box. MTurk writes it as an empty object.
NOTHING = "[]"
_EMPTY = (NOTHING, "{}")
_NONE = re.compile(r"(none|nothing|neither)(of.*|appl.*)?|no(issues?|errors?|problems?|labels?)")
_WRAPPERS = ("choices", "rating", "value", "number", "label", "selected")
_SEPARATORS = "|;\n,"
_MOST_COMBINATIONS = 5_000


def chosen_options(answers: Cells, labels: Collection[str]) -> list[list[str] | None] | None:
    """What each distinct answer chooses, or None if these answers are no lists.

    An answer that is missing gives None; one that ticks no box gives an empty list.
    """
    is_missing, is_empty = folded(answers).isin(MISSING), answers.str.strip().isin(_EMPTY)
    answers = answers.mask(is_empty, "")
    if answers.str.match(r"\s*[\[{]").any() and any(nested(cell) is not None for cell in answers):
        parts = [_unwrapped(cell if (value := nested(cell)) is None else value) for cell in answers]
    elif separator := _separator(answers[~(is_missing | is_empty)], labels):
        parts = [[part.strip() for part in cell.split(separator)] for cell in answers]
    elif is_empty.any():
        parts = [[cell.strip()] for cell in answers]
    else:
        return None
    return [
        None if missing else [*dict.fromkeys(filter(None, some))]
        for some, missing in zip(parts, is_missing, strict=True)
    ]


def in_one_spelling(chosen: Sequence[list[str] | None], counts: IntArray) -> list[list[str] | None]:
    """The chosen options, each in the commonest of the spellings that make one category."""
    uses: Counter[str] = Counter()
    for some, count in zip(chosen, counts, strict=True):
        uses.update(dict.fromkeys(some or (), count))
    rarest_first = sorted(uses, key=lambda option: (uses[option], option))
    shared = dict(zip(rarest_first, spelling(column(rarest_first)), strict=True))
    commonest = {shared[option]: option for option in rarest_first}
    return [some and [commonest[shared[option]] for option in some] for some in chosen]


def are_points(options: Cells, labels: Collection[str]) -> bool:
    """Whether options exclude one another: numbers, yes and no, sides, or a scale's words."""
    words = options[~(np.isfinite(rating_numbers(options)) | options.isin([*labels]))]
    is_side = folded(words).map(side_of).isin(["0", "1", "2"])
    return bool(folded(words).isin(BINARY).all() or is_side.all() or known_order([*words]))


def allow_several(chosen: Sequence[list[str] | None], labels: Collection[str]) -> bool:
    """Whether some answers tick several boxes. A few that name two points of a scale are slips."""
    options = column({option for some in chosen for option in some or ()})
    is_scale = np.isfinite(rating_numbers(options)) | options.isin([*labels])
    several = [len(some or ()) > 1 for some in chosen]
    return any(several) and not (is_scale.all() and 2 * sum(several) <= len(several))


def ticks_several(distinct: Cells, labels: Collection[str]) -> bool:
    """Whether these distinct answers are those of check boxes."""
    return allow_several(chosen_options(distinct, labels) or [], labels)


def could_be_boxes(distinct: Cells, labels: Collection[str]) -> bool:
    """Whether these distinct answers tick several options, or are at least no points of a scale."""
    chosen = chosen_options(distinct, labels) or [[each] for each in distinct if each.strip()]
    options = column({option for some in chosen for option in some or ()})
    return allow_several(chosen, labels) or not are_points(options, labels)


def says_nothing(distinct: Cells) -> bool:
    """Whether one of these distinct answers is a way to say that no option applies."""
    if len(distinct) > _MOST_COMBINATIONS:
        return False
    words = distinct.str.replace(r'^\s*\{\s*"choices"', "", regex=True).map(key)
    return bool(distinct.str.strip().isin(_EMPTY).any() or words.map(_NONE.fullmatch).any())


def _unwrapped(value: Any) -> list[str]:
    """The options in `["a", "b"]`, `{"choices": ["a"]}` or `[{"rating": 4}]`."""
    is_span = isinstance(value, dict) and "start" in value
    if (
        isinstance(value, dict)
        and not is_span
        and (keys := [*filter(value.__contains__, _WRAPPERS)])
    ):
        return _unwrapped(value[keys[0]])
    if isinstance(value, list) and not any(isinstance(each, list) for each in value):
        return [option for each in value for option in _unwrapped(each)]
    if isinstance(value, dict | list):
        raise InputError(
            f"The answer {quote(as_cell(value))} is no rating of a whole text: spans, rankings and "
            "relations cannot be used. Choose another question with --rating."
        )
    return [as_cell(value).strip()]


def _separator(answers: Cells, labels: Collection[str]) -> str | None:
    """What joins several options in one cell. `Yes, a little` is one option."""
    if len(answers) > _MOST_COMBINATIONS or np.isfinite(rating_numbers(answers)).all():
        return None
    unlabelled = answers[~folded(answers).isin(folded(column(labels)))]
    for separator in _SEPARATORS:
        split = [[part.strip() for part in cell.split(separator)] for cell in unlabelled]
        uses = Counter(part for parts in split for part in set(parts))
        is_usual = separator == "|" and 2 * sum(len(parts) > 1 for parts in split) >= len(split)
        if len(uses) > MOST_CATEGORIES and not is_usual:
            continue  # Free text has punctuation too.
        recur = all if separator in ",\n" else any
        if any(len(parts) > 1 and recur(uses[part] > 1 for part in parts) for parts in split):
            return separator
    return None
