"""What a blank means among check boxes: nothing ticked, or not rated."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray
from perspectivist.data.keys import Keys
from perspectivist.errors import InputError, counted, listing
from perspectivist.readers.cells import Cells, Mask
from perspectivist.readers.sheet import WHO, Sheet
from perspectivist.readers.values.choices import (
    NOTHING,
    are_points,
    could_be_boxes,
    says_nothing,
    ticks_several,
)
from perspectivist.readers.values.numbers import plain_numbers

# Fewer blanks than these are slips, whatever they mean.
_FEWEST_BLANKS, _LEAST_SHARE_OF_ANSWERS, _LEAST_SHARE_OF_TEXTS = 20, 0.2, 0.02
_MOST_BOXES = 30


def with_blanks_read(sheet: Sheet, answers: Cells, *, is_lone: bool) -> Cells:
    """One question's answers in a long sheet, with `NOTHING` for blanks that tick no box.

    A row says that this person answered about this text, so among check boxes a blank is an
    answer, unless the file has another way to say "none".

    Raises:
        InputError: If nobody ticked two options, but so many are blank that they may be boxes.
    """
    is_blank, stated = answers.str.strip() == "", sheet.options.blank
    if stated == "missing" or not is_blank.any() or is_blank.all():
        return answers
    distinct = pd.Series(answers[~is_blank].unique(), dtype="str")
    if stated:
        are_boxes = could_be_boxes(distinct, sheet.options.labels)
    elif says_nothing(distinct):
        are_boxes = False
    else:
        are_boxes = ticks_several(distinct, sheet.options.labels) or _is_one_box(distinct, sheet)
        if not are_boxes and is_lone and _may_be_boxes(sheet, distinct, is_blank):
            raise _unclear(sheet, int(is_blank.sum()), distinct)
    if not are_boxes:
        return answers
    sheet.ledger.note(
        "Blank answers were read as nothing ticked, which is a no to every option. If they were "
        "not rated, pass --blank missing"
    )
    return answers.mask(is_blank, NOTHING)


def _is_one_box(distinct: Cells, sheet: Sheet) -> bool:
    """Whether the only answer is one word, such as `spam` or `x`."""
    is_stated = sheet.options.labels or sheet.options.scale
    return len(distinct) == 1 and not is_stated and not are_points(distinct, ())


def _may_be_boxes(sheet: Sheet, distinct: Cells, is_blank: Mask) -> bool:
    """Whether most people left many answers blank, beside a few words without an order."""
    if sheet.options.labels or sheet.options.scale or sheet.sides or len(distinct) > _MOST_BOXES:
        return False
    if is_blank.sum() < max(_FEWEST_BLANKS, _LEAST_SHARE_OF_ANSWERS * len(is_blank)):
        return False
    people = Keys.encode(sheet.table[WHO])
    blanks = people.sums(is_blank.to_numpy())
    does_both = (blanks > 0) & (blanks < people.sizes())
    has_numbers = np.isfinite(plain_numbers(distinct)).any()
    is_everyones = does_both[people.codes].mean() > 0.5
    return bool(is_everyones and not has_numbers and could_be_boxes(distinct, ()))


def with_blank_cells_read(
    sheet: Sheet, columns: Sequence[str], seen: Mapping[str, Mask] | None = None
) -> Sheet:
    """A wide sheet or a survey, with `NOTHING` in the blank cells that tick no box.

    Args:
        sheet: Its cells are blank where a person did not get a text, and perhaps also where they
            ticked nothing.
        columns: The columns of answers.
        seen: For each column, the rows in which the platform says that the question was shown.

    Raises:
        InputError: If the answers are check boxes, and who got which text does not explain the
            blanks.
    """
    table, cells = sheet.table, sheet.table.stacked(columns)
    is_blank = (cells.str.strip() == "").to_numpy().reshape(len(columns), len(table))
    if sheet.options.blank == "missing" or not is_blank.any():
        return sheet
    distinct = pd.Series(cells.unique(), dtype="str")
    if sheet.options.blank and could_be_boxes(distinct, sheet.options.labels):
        unticked = is_blank
    elif says_nothing(distinct) or not ticks_several(distinct, sheet.options.labels):
        return sheet
    elif seen:
        unticked = is_blank & np.array([seen[name] for name in columns])
    else:
        require_explained(sheet, is_blank.T, distinct, rows_are_texts=seen is None)
        return sheet
    sheet.ledger.note("Blank cells were read as nothing ticked, which is a no to every option.")
    filled = {name: table[name].mask(unticked[at], NOTHING) for at, name in enumerate(columns)}
    return sheet.with_columns(filled)


def require_explained(
    sheet: Sheet, is_blank: BoolArray, distinct: Cells, *, rows_are_texts: bool
) -> None:
    """Refuse blanks among check boxes that may be answers.

    Nothing is ticked by chance for some texts, by all their raters. A survey that shows each
    person some of its texts shows each the same number.

    Args:
        sheet: For the message and the note.
        is_blank: A row for each text and a column for each person, or the other way round.
        distinct: The answers that were given.
        rows_are_texts: Which way round it is.
    """
    if rows_are_texts:
        is_explained = is_blank.all(axis=1).mean() < _LEAST_SHARE_OF_TEXTS
    else:
        is_explained = np.bincount((~is_blank).sum(axis=1)).max() >= 0.9 * len(is_blank)
    if not is_explained:
        raise _unclear(sheet, int(is_blank.sum()), distinct)
    sheet.ledger.note(
        "A blank was read as not rated. If it means that nothing was ticked, pass --blank nothing"
    )


def _unclear(sheet: Sheet, blanks: int, distinct: Cells) -> InputError:
    examples = sorted(each for each in distinct if each.strip())[:4]
    return InputError(
        f"{sheet.table.title} has {counted(blanks, 'blank answer')}, beside answers such as "
        f"{listing(examples)}. What a blank means decides how common each label is.\n"
        "If the person ticked nothing, pass --blank nothing\n"
        "If they did not rate that text, pass --blank missing"
    )
