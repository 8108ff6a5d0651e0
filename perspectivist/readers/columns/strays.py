"""Columns that a pattern catches beside the ratings of one scale, told by what they hold."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import MISSING, folded
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import is_called, is_metadata
from perspectivist.readers.columns.roles import stated_columns
from perspectivist.readers.columns.tallies import only_counts, vote_counts
from perspectivist.readers.options import option
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.values.numbers import rating_numbers, with_anchors

_FEWEST_COLUMNS, _FEWEST_ANSWERS, _MOST_STRAYS = 3, 12, 5
# A careful annotator, too, sides with the majority in a few disputes.
_DISPUTES_FOR_A_MEAN, _DISPUTES_FOR_A_MAJORITY = 4, 20
_ROUNDING = 0.051


def refuse_strays(sheet: Sheet, columns: Sequence[str], patterns: Sequence[str], flag: str) -> None:
    """Refuse the strays among an option's columns, unless the user named them in full."""
    stated = stated_columns(sheet, patterns)
    found = strays(sheet, columns, are_people=flag == "--annotator")
    if flag == "--annotator":
        counts = [name for name in vote_counts(sheet.table) if name in columns]
        if counts and not stated.intersection(counts):
            raise only_counts(sheet.table, counts)
    if found := {name: why for name, why in found.items() if name not in stated}:
        causes = "; ".join(f"{quote(name)} {why}" for name, why in [*found.items()][:5])
        raise InputError(
            f"In {sheet.table.title}, {flag} fits a column that seems to hold no ratings: "
            f"{causes}. If it does hold ratings, name it in full as well. If not, leave it out: "
            f"{option(flag, *patterns, *(f'!{name}' for name in found))}"
        )


def strays(sheet: Sheet, columns: Sequence[str], *, are_people: bool) -> dict[str, str]:
    """The columns that are unlike the others or, among annotators, sum them up; and why."""
    about = [name for name in columns if is_metadata(name) or is_called(name, names.ATTRIBUTE)]
    found = (
        {}
        if are_people or about == columns
        else dict.fromkeys(about, "is named like a fact about the response")
    )
    flat, distinct = pd.factorize(folded(sheet.table.stacked(columns)))
    # A row for each column, and a column for each of the table's rows.
    codes = flat.reshape(len(columns), len(sheet.table))
    filled = ~distinct.isin(MISSING)[codes]
    if len(columns) < _FEWEST_COLUMNS or filled.sum() < _FEWEST_ANSWERS:
        return found
    answers = pd.Series(distinct)
    numbers = pd.DataFrame(with_anchors(answers, rating_numbers(answers))[codes])
    numeric = numbers.count(axis=1) / pd.Series(filled.sum(axis=1))
    checks = {"holds answers of another kind": (numeric - numeric.median()).abs() > 0.9}
    if not sheet.options.scale:
        checks["goes far beyond the others' range"] = _is_out_of_range(numbers)
    if are_people:
        checks |= _summaries(pd.DataFrame(codes).where(filled), numbers)
    return {
        columns[int(at)]: why for why, odd in checks.items() for at in np.flatnonzero(odd)
    } | found


def _is_out_of_range(numbers: pd.DataFrame) -> pd.Series:
    """Whether much of a column is outside the others' range. One value alone may be a code."""
    lows, highs = numbers.min(axis=1), numbers.max(axis=1)
    extremes = min(_MOST_STRAYS, len(numbers) // 3) + 1
    low, high = lows.nsmallest(extremes).max(), highs.nlargest(extremes).min()
    is_far = (lows < low - (high - low) / 2) | (highs > high + (high - low) / 2)
    outside = numbers.where((numbers < low) | (numbers > high))
    varies = outside.max(axis=1) > outside.min(axis=1)
    is_out: pd.Series = is_far & varies & (3 * outside.count(axis=1) >= numbers.count(axis=1))
    return is_out & bool(low < high)


def _summaries(answers: pd.DataFrame, numbers: pd.DataFrame) -> dict[str, pd.Series]:
    """Which columns hold the mean, and which the commonest answer, wherever people differ."""
    disputed = answers.columns[answers.max() > answers.min()]
    answers, numbers = answers[disputed], numbers[disputed]
    # A mean of the others is also the mean of all.
    is_mean = ((numbers - numbers.mean()).abs() < _ROUNDING).all(axis=1)
    is_mean &= (numbers % 1 > 0).any(axis=1) & (len(disputed) >= _DISPUTES_FOR_A_MEAN)
    votes = answers.rank(method="max") - answers.rank(method="min")
    is_top = votes == votes.max()
    wins = (is_top & (is_top.sum() == votes.max() + 1)).all(axis=1)
    return {
        "is the mean of the others": is_mean,
        "is the majority of the others": wins & (len(disputed) >= _DISPUTES_FOR_A_MAJORITY),
    }
