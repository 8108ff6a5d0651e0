"""What an outside model predicts: a number, a label's word, or a probability for each answer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, listing, quote
from perspectivist.experiments.outside.matching import prediction_columns
from perspectivist.readers.cells import Cells, column, folded
from perspectivist.readers.table import Table
from perspectivist.readers.values.numbers import plain_numbers

# Probabilities that were rounded may miss a total of 1 by this much.
_ROUNDING = 0.03


@dataclass(frozen=True, eq=False)
class Values:
    """For each row, a number on the scale, and perhaps a column of probabilities for each value."""

    numbers: FloatArray
    shares: pd.DataFrame | None


def values_of(table: Table, test: Ratings) -> Values:
    """Read a row for each test rating. Without an order, a label is taken as certain.

    Raises:
        InputError: If a cell is no prediction on this scale, or the numbers are on another.
    """
    scale, columns = test.scale, prediction_columns(table)
    probabilities = table.starting("p_")
    is_stated = columns[0] not in probabilities and (table[columns[0]] != "").any()
    shares = _shares(table, [n for n in probabilities if (table[n] != "").any()], scale)
    if shares is not None and (isinstance(scale, Categories) or not is_stated):
        return Values(shares.to_numpy() @ shares.columns.to_numpy(), shares)
    numbers = _on_scale(table[columns[0]], scale)
    if np.isnan(numbers).any():
        row = int(np.isnan(numbers).argmax())
        words = [word for _, word in scale.words]
        kinds = ["finite number"] * scale.has_order + [f"label ({listing(words)})"] * bool(words)
        text, who = (
            keys.names[keys.codes[row]] for keys in (test.pairs.text_ids(), test.annotators)
        )
        raise InputError(
            f"The prediction {quote(table[columns[0]][row])} in {table.place(row)} is no "
            f"{' or '.join(kinds)}: text {quote(text)} by {quote(who)}. Correct it. `judge` takes "
            "answers that are missing or unreadable."
        )
    if isinstance(scale, Categories) and not scale.has_order:
        certain = scale.one_hot(numbers).astype(np.float64)
        return Values(numbers, pd.DataFrame(certain, columns=scale.levels(numbers)))
    if _on_another_scale(numbers, test):
        raise InputError(
            f"Nothing was scored. The predictions for {quote(test.origin.name)} seem to be on "
            f"another scale: they run from {numbers.min():g} to {numbers.max():g}, and the "
            f"ratings' scale is {scale.low:g}:{scale.high:g}. Convert them to that scale."
        )
    return Values(numbers, shares)


def _on_scale(cells: Cells, scale: Scale) -> FloatArray:
    """Each cell's value by its word, in any case, or else by its number; NaN if it has none."""
    values, words = [value for value, _ in scale.words], column(word for _, word in scale.words)
    numbers, named = plain_numbers(cells), plain_numbers(words)
    if isinstance(scale, Categories) and not (np.isnan(named) | (named == values)).all():
        # Categories that are called by numbers cannot also be given by their codes.
        by_number = {
            name: code for name, code in zip(named, values, strict=True) if np.isfinite(name)
        }
        numbers = pd.Series(numbers).map(by_number).to_numpy(np.float64)
    elif not scale.has_order:
        numbers = np.where(np.isin(numbers, values), numbers, np.nan)
    for given, known in ((folded(cells), folded(words)), (cells.str.strip(), words)):
        worded = given.map(dict(zip(known, values, strict=True))).to_numpy(np.float64)
        numbers = np.where(np.isnan(worded), numbers, worded)
    return numbers


def _shares(table: Table, columns: list[str], scale: Scale) -> pd.DataFrame | None:
    """The probabilities, headed by their values. A blank cell or a lacking column is zero."""
    levels = _on_scale(column(name[2:] for name in columns), scale)
    is_known = scale.holds(levels)
    if not columns or (not is_known.any() and table.find("prediction", "predicted_label")):
        return None
    if not is_known.all() or len(set(levels)) < len(levels):
        answers = listing(word for _, word in scale.words) or f"the numbers of {scale}"
        raise InputError(
            f"In {table.title}, {listing(columns)} do not each name one answer. After p_, write "
            f"one of {answers}."
        )
    cells = {
        v: plain_numbers(table[n].replace("", "0")) for v, n in zip(levels, columns, strict=True)
    }
    shares = pd.DataFrame(cells)
    if len(levels) == 1 and scale.width == 1 and levels[0] in (scale.low, scale.high):
        shares[scale.low + scale.high - levels[0]] = 1 - shares[levels[0]]
    totals = shares.sum(axis=1, skipna=False)
    if (bad := ~((shares >= 0).all(axis=1) & ((totals - 1).abs() <= _ROUNDING))).any():
        raise InputError(
            f"The probabilities in {table.place(int(bad.argmax()))} are not numbers from 0 to 1 "
            f"that add up to 1. Correct {listing(columns)}, or add the other answers."
        )
    return shares.div(totals, axis=0).sort_index(axis=1)


def _on_another_scale(predicted: FloatArray, test: Ratings) -> bool:
    """Tell another scale from a model that merely overshoots this one."""
    scale, lowest, highest = test.scale, predicted.min(), predicted.max()
    beyond = np.abs(predicted - scale.nearest(predicted)) / scale.width
    wider = np.mean(beyond > 0.05) > 0.5 or np.mean(beyond > 0.2) > 0.2
    # Whole steps from 0 to 4, say, for ratings from 1 to 5.
    is_as_wide = highest - lowest == scale.width and not (predicted % 1).any()
    shifted = is_as_wide and np.mean(beyond > 0) > 0.02
    # Shares from 0 to 1, say, for ratings from 0 to 100.
    narrower = (
        lowest < highest <= min(scale.low + scale.width / 4, test.values.mean() - scale.width / 20)
    )
    return bool(wider or shifted or narrower)
