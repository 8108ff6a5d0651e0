"""What an outside model predicts: a number, a label's word, or a probability for each answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perspectivist.analyses.scoring.columns import AnswerColumns
from perspectivist.analyses.scoring.gold import are_the_majorities, are_the_ratings
from perspectivist.arrays import FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, listing, quote
from perspectivist.evaluation.dev import REFIT_ON_DEV
from perspectivist.readers.cells import Cells, column, folded
from perspectivist.readers.table import Table
from perspectivist.readers.values.numbers import plain_numbers

# Probabilities that were rounded may miss a total of 1 by this much.
ROUNDING = 0.03
_YES_OR_NO = {"yes": "yes", "true": "yes", "1": "yes", "no": "no", "false": "no", "0": "no"}
_ONLY_LABELS = (
    "It gives only labels, which count as certain, so its NMSE and cross-entropy are high beside "
    "those of models with probabilities. Compare error rates, or add a column p_VALUE for each."
)
_CARRIED = (
    "The file's column {} holds the run's own ratings, and was not scored. If the model was shown "
    "it, the results mean nothing."
)


@dataclass(frozen=True, eq=False)
class Values:
    """An outside model's answers, with a row for each test rating.

    Attributes:
        numbers: What the squared error is taken of: the prediction, or else the mean of the
            probabilities, or else the label. Without an order, the error is that of `shares`.
        labels: The label, or else the prediction, whose nearest point is its label. None if the
            probabilities decide.
        shares: A column of probabilities for each value. Without an order, a lone label is certain.
        columns: The file's columns that these come from.
        refit_on_dev: Whether the model learnt from a dev part: `yes`, `no` or `unknown`.
        notes: What the user should know of the columns.
    """

    numbers: FloatArray
    labels: FloatArray | None
    shares: pd.DataFrame | None
    columns: list[str]
    refit_on_dev: str
    notes: list[str]


def values_of(table: Table, test: Ratings) -> Values:
    """Read a row for each test rating.

    Raises:
        InputError: If a cell is no prediction on this scale, or the numbers are on another.
    """
    scale = test.scale
    columns, notes = _models_own(table, test)
    shares = _shares(table, columns.probabilities, scale) if columns.probabilities else None
    predictions = _numbers(table, columns.prediction, test) if columns.prediction else None
    labels = _numbers(table, columns.label, test) if columns.label else predictions
    if predictions is not None:
        numbers = predictions
    elif shares is not None and scale.has_order:
        numbers = shares.to_numpy() @ shares.columns.to_numpy()
    elif labels is not None:
        numbers = labels
    else:
        numbers = np.asarray(pd.DataFrame(shares).idxmax(axis=1), np.float64)
    if shares is None and isinstance(scale, Categories) and not scale.has_order:
        notes.append(_ONLY_LABELS)
        certain = scale.one_hot(numbers).astype(np.float64)
        shares = pd.DataFrame(certain, columns=scale.levels(numbers))
    return Values(numbers, labels, shares, columns.names, _refit_on_dev(table), notes)


def _models_own(table: Table, test: Ratings) -> tuple[AnswerColumns, list[str]]:
    """The columns that hold the model's answers, and notes on those that only seem to."""
    columns, scale, notes = AnswerColumns.of(table), test.scale, []
    rating = table.find("rating")
    if rating and are_the_ratings(plain_numbers(table[rating]), test):
        notes.append(_CARRIED.format(quote(rating)))
    named = _on_scale(column(name[2:] for name in columns.probabilities), scale)
    if (columns.prediction or columns.label) and not scale.holds(named).any():
        columns = replace(columns, probabilities=())  # Such as p_value.
    if not columns.label:
        return columns, notes

    name, labels = quote(columns.label), _on_scale(table[columns.label], scale)
    others = replace(columns, label=None)
    # Only `label` is ambiguous: it is also what a run, and many datasets, call the right answer.
    if columns.label == table.find("predicted_label"):
        return columns, notes
    if are_the_ratings(labels, test) or are_the_majorities(labels, test):
        if not others.names:
            raise InputError(
                f"Nothing was scored. In {table.title}, the column {name} holds the run's own "
                "ratings. Put the model's answers in a column 'prediction'."
            )
        return others, [*notes, _CARRIED.format(name)]
    if others.names and not scale.holds(labels).any():
        return others, [*notes, f"The file's column {name} holds no answers, and was not scored."]
    if columns.prediction and _contradict(
        _on_scale(table[columns.prediction], scale), labels, scale
    ):
        note = (
            f"The file's column {name} differs from the labels in 'prediction', and was not scored."
        )
        return others, [*notes, note]
    return columns, notes


def _contradict(predictions: FloatArray, labels: FloatArray, scale: Scale) -> bool:
    """Whether the predictions are categories, or yes and no, and other ones than the labels."""
    is_yes_or_no = scale.width == 1 and np.isin(predictions, [scale.low, scale.high]).all()
    return bool((is_yes_or_no or not scale.has_order) and (predictions != labels).any())


def _numbers(table: Table, name: str, test: Ratings) -> FloatArray:
    """A column's values on the scale."""
    scale = test.scale
    numbers = _on_scale(table[name], scale)
    if np.isnan(numbers).any():
        row = int(np.isnan(numbers).argmax())
        kinds = ["finite number"] if scale.has_order else []
        if scale.words:
            kinds.append(f"label ({listing(word for _, word in scale.words)})")
        text, who = (
            keys.names[keys.codes[row]] for keys in (test.pairs.text_ids(), test.annotators)
        )
        raise InputError(
            f"The {name} {quote(table[name][row])} in {table.place(row)} is no "
            f"{' or '.join(kinds)}: text {quote(text)} by {quote(who)}. That is so for "
            f"{np.isnan(numbers).sum():,} of {len(numbers):,} answers. Correct them, or put in a "
            "fallback such as the commonest label: leaving them out would flatter the model."
        )
    if scale.has_order and _on_another_scale(numbers, test):
        raise InputError(
            f"Nothing was scored. The column {quote(name)} for {quote(test.origin.name)} seems to "
            f"be on another scale: it runs from {numbers.min():g} to {numbers.max():g}, and the "
            f"ratings' scale is {scale.low:g}:{scale.high:g}. Convert it to that scale."
        )
    return numbers


def _refit_on_dev(table: Table) -> str:
    said = set(folded(table.get(REFIT_ON_DEV))) - {""}
    if unreadable := sorted(said - _YES_OR_NO.keys()):
        raise InputError(
            f"The column {REFIT_ON_DEV} of {table.title} has {listing(unreadable)}. Write yes if "
            "the model learnt from the dev ratings, and no if it only tuned on them."
        )
    answers = {_YES_OR_NO[word] for word in said}
    return answers.pop() if len(answers) == 1 else "unknown"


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
    # A language model may end its answer with a full stop. A later spelling overrides an earlier.
    spellings = (
        (folded(cells).str.rstrip(".!"), folded(words)),
        (folded(cells), folded(words)),
        (cells.str.strip(), words),
    )
    for given, known in spellings:
        worded = given.map(dict(zip(known, values, strict=True))).to_numpy(np.float64)
        numbers = np.where(np.isnan(worded), numbers, worded)
    return numbers


def _shares(table: Table, columns: Sequence[str], scale: Scale) -> pd.DataFrame:
    """The probabilities, headed by their values. A blank cell or a lacking column is zero."""
    levels = _on_scale(column(name[2:] for name in columns), scale)
    if not scale.holds(levels).all() or len(set(levels)) < len(levels):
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
    bad = ~((shares >= 0).all(axis=1) & ((totals - 1).abs() <= ROUNDING))
    if bad.any():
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
