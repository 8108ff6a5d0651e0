"""From the right answers as they were written to values on the ratings' scale."""

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.keys import Keys
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.cells import MISSING, Cells, column, folded
from perspectivist.readers.layouts.pairwise import unswapped
from perspectivist.readers.sheet import ANSWER, GOLD, Sheet
from perspectivist.readers.values.categories import spelling
from perspectivist.readers.values.choices import chosen_options
from perspectivist.readers.values.levels import Levels
from perspectivist.readers.values.numbers import rating_numbers
from perspectivist.readers.values.orders import BINARY

RIGHT_ANSWER = GOLD + ANSWER


def gold_values(
    sheet: Sheet, answers: Cells, levels: Levels, scale: Scale, texts: Keys
) -> FloatArray | None:
    """The right answer in each row, or NaN.

    Args:
        sheet: The answers to one question.
        answers: The distinct ones, which `levels` gives their values.
        levels: What each means.
        scale: The question's.
        texts: The text of each row.
    """
    if RIGHT_ANSWER not in sheet.table.columns:
        return None
    cells = sheet.table[RIGHT_ANSWER]
    codes, distinct = pd.factorize(cells)
    words = pd.Series(distinct)
    meanings = _meanings(sheet, answers, levels, scale)
    values = np.array(spelling(words).map(meanings), np.float64)
    if not isinstance(scale, Categories) and (not levels.spellings or sheet.options.labels):
        numbers = rating_numbers(words)
        values = np.where(np.isnan(values) & scale.holds(numbers), numbers, values)
    is_blank = folded(words).isin(MISSING) | spelling(words).isin([*meanings])
    is_unknown = (np.isnan(values) & ~is_blank.to_numpy())[codes]
    if is_unknown.any():
        row = int(is_unknown.argmax())
        problem = (
            f"The right answer {quote(cells.iloc[row])}, for {sheet.table.place(row)}, is none "
            f"that a rater could give: {listing(answers[~np.isnan(levels.values)])}."
        )
        if sheet.options.gold:
            raise InputError(f"{problem} Spell it as they do, or add it with --labels or --scale.")
        sheet.ledger.note(f"{problem} Such answers were not used.")
    if np.isnan(values).all():
        if sheet.options.gold:
            sheet.ledger.note("A question for which --gold has only blanks is read without gold.")
        return None
    gold = unswapped(values[codes], scale, sheet.table)
    # A platform leaves it out of the row that it was taken from, and `convert` keeps that so.
    if sheet.options.gold and not sheet.options.is_gold_converted:
        return _spread_over_texts(gold, texts, sheet)
    return gold


def _meanings(sheet: Sheet, answers: Cells, levels: Levels, scale: Scale) -> dict[str, float]:
    """The value of each word that a rater could write. It is NaN for those that are skipped."""
    known: dict[str, float | None] = {}
    if not isinstance(scale, Categories) and (scale.low, scale.high) == (0, 1):
        known |= {"0": 0, "1": 1, **BINARY}
    known |= {word: value for value, word in scale.words}
    if not isinstance(scale, Categories):
        known |= sheet.options.labels
    known |= dict(zip(answers, levels.values, strict=True))
    values = pd.Series([*known.values()], dtype=np.float64)
    return dict(zip(spelling(column(known)), values, strict=True))


def _spread_over_texts(gold: FloatArray, texts: Keys, sheet: Sheet) -> FloatArray:
    """Give each row its text's right answer, which a column may state only once."""
    by_text = pd.Series(gold).groupby(texts.codes)
    first = by_text.transform("first").to_numpy()
    differs = ~np.isnan(gold) & (gold != first) & (texts.names != "")[texts.codes]
    if differs.any():
        row = int(differs.argmax())
        raise InputError(
            f"{quote(texts.names[texts.codes[row]])} has several right answers, one in "
            f"{sheet.table.place(row)}. Correct them, or tell such texts apart with --item."
        )
    return first


def gold_options(sheet: Sheet, answers: Cells) -> list[list[str] | None] | None:
    """The options that are right in each row, where the answers list the chosen ones."""
    if RIGHT_ANSWER not in sheet.table.columns:
        return None
    codes, distinct = pd.factorize(sheet.table[RIGHT_ANSWER])
    # Only the answers may show what separates two options.
    both = pd.concat([pd.Series(distinct), answers], ignore_index=True)
    chosen = chosen_options(both, [*sheet.options.labels]) or [
        None if cell.strip().lower() in MISSING else [cell] for cell in distinct
    ]
    return [chosen[code] for code in codes]


def spelt_as(
    options: list[str], right: list[list[str] | None] | None, sheet: Sheet
) -> list[list[str] | None] | None:
    """The right options of each row, as the raters spell them."""
    if right is None:
        return None
    words = column(sorted({word for some in right for word in some or ()}))
    theirs = dict(zip(spelling(column(options)), options, strict=True))
    spelt = dict(zip(words, spelling(words).map(theirs), strict=True))
    if unticked := [word for word, option in spelt.items() if pd.isna(option)]:
        sheet.ledger.note(f"The right answers name {listing(unticked)}, which nobody ticked.")
    return [some and [spelt[word] for word in some] for some in right]


def with_gold(sheet: Sheet, right: Cells) -> Sheet:
    """The sheet with other right answers."""
    return sheet.with_columns({RIGHT_ANSWER: right})
