"""Answers that choose among options, of which there may be several."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import MISSING, Cells, column, folded, nested, spell
from perspectivist.readers.numbers import rating_numbers
from perspectivist.readers.sheet import Sheet

_WRAPPERS = ("choices", "rating", "value", "number", "label", "selected")
_SEPARATORS = "|;,"
_MOST_COMBINATIONS = 5_000


def is_ticked(option: str, cell: str) -> bool:
    """Whether the cell of an option's own column says that it was chosen."""
    cell = cell.strip().lower()
    return cell not in (*MISSING, "false", "0", "0.0") or (cell == "0" and option[-1:] == "0")


def gathered(sheet: Sheet, questions: Mapping[str, Mapping[str, str]]) -> Sheet:
    """Replace a column for each option by one for its question, which lists the chosen ones."""
    columns = {}
    for question, options in questions.items():
        rows = zip(*(sheet.table[name] for name in options.values()), strict=True)
        pairs = ([*zip(options, row, strict=True)] for row in rows)
        columns[question] = column(
            [option for option, cell in row if is_ticked(option, cell)]
            if any(cell.strip() for _, cell in row)
            else None
            for row in pairs
        )
    return sheet.having(columns, [name for each in questions.values() for name in each.values()])


def chosen_options(answers: Cells, labels: Sequence[str]) -> list[list[str] | None] | None:
    """What each distinct answer chooses, or None if these answers are no lists.

    An answer that is missing gives None; one that ticks no box gives an empty list.
    """
    is_missing = folded(answers).isin(MISSING)
    if answers.str.match(r"\s*[\[{]").any() and any(nested(cell) is not None for cell in answers):
        parts = [_unwrapped(cell if (value := nested(cell)) is None else value) for cell in answers]
    elif separator := _separator(answers[~is_missing], labels):
        parts = [[part.strip() for part in cell.split(separator)] for cell in answers]
    else:
        return None
    return [
        None if missing else [*dict.fromkeys(filter(None, some))]
        for some, missing in zip(parts, is_missing, strict=True)
    ]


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
            f"The answer {quote(spell(value))} is no rating of a whole text: spans, rankings and "
            "relations cannot be used. Choose another question with --rating."
        )
    return [spell(value).strip()]


def _separator(answers: Cells, labels: Sequence[str]) -> str | None:
    """What joins several options in one cell. `Yes, a little` is one option."""
    if len(answers) > _MOST_COMBINATIONS or np.isfinite(rating_numbers(answers)).all():
        return None
    unlabelled = answers[~folded(answers).isin(folded(column(labels)))]
    for separator in _SEPARATORS:
        split = [[part.strip() for part in cell.split(separator)] for cell in unlabelled]
        uses = Counter(part for parts in split for part in set(parts))
        recur = all if separator == "," else any
        if any(len(parts) > 1 and recur(uses[part] > 1 for part in parts) for parts in split):
            return separator
    return None
