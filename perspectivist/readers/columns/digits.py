"""Long ids that were taken for numbers, and so lost their last digits."""

import numpy as np
import pandas as pd

from perspectivist.errors import InputError, quote
from perspectivist.readers.cells import Cells
from perspectivist.readers.sheet import Sheet

_SCIENTIFIC = r"^(\d[.,]\d+|\d)[eE]\+(\d\d)$"
# A spreadsheet keeps 15 digits of a number, and shows 6 in a narrow cell.
_KEPT_DIGITS, _SHOWN_DIGITS = 15, 6
_MOST_CHANCE = 1e-6


def lost_digits(ids: Cells) -> list[str]:
    """The distinct ids that were rounded: `1.54266E+18`, or long ones that are all too round."""
    distinct = pd.Series(ids.unique(), dtype="str").str.strip()
    parts = distinct[distinct.str.contains("+", regex=False)].str.extract(_SCIENTIFIC).dropna()
    cut = parts.index[parts[0].str.count(r"\d") <= parts[1].astype(int)]
    if len(cut):
        return [*distinct[cut]]
    long = [*distinct[distinct.str.fullmatch(rf"[1-9]\d{{{_KEPT_DIGITS},29}}")]]
    if all(not each[_KEPT_DIGITS:].strip("0") for each in long):
        chances = [10.0 ** (_KEPT_DIGITS - len(each)) for each in long]
    elif all(int(float(each)) == int(each) for each in long):
        chances = [min(1.0, 1 / float(np.spacing(float(each)))) for each in long]
    else:
        return []
    return long if np.log(chances).sum() < np.log(_MOST_CHANCE) else []


def require_whole_ids(sheet: Sheet, annotator: str, item: str, answers: pd.DataFrame) -> None:
    """Refuse ids that rounding may have merged. If they merely lost digits, say so.

    Args:
        sheet: A long sheet.
        annotator: Its column of annotators.
        item: Its column of items, if they identify the texts.
        answers: For each row, whatever says who answered which question about what.
    """
    for name, things in ((item, "texts"), (annotator, "people")):
        if not name or not (rounded := lost_digits(sheet.table[name])):
            continue
        problem = f"The ids in {quote(name)} have lost digits, as in {quote(rounded[0])}"
        remedy = "Export the file again, and open or save that column as text, not as numbers."
        is_rounded = sheet.table[name].str.strip().isin(rounded).to_numpy()
        is_coarse = name == item and all(_digits(each) <= _SHOWN_DIGITS for each in rounded)
        if is_coarse or answers[is_rounded].duplicated().any():
            raise InputError(
                f"{problem}: a spreadsheet rounds long numbers. Different {things} of "
                f"{sheet.table.title} may now share an id. {remedy}"
            )
        sheet.ledger.note(f"{problem}, though none seems to have merged with another. {remedy}")


def _digits(rounded: str) -> int:
    """The number of significant digits."""
    return sum(map(str.isdigit, rounded.lower().partition("e")[0].rstrip("0")))
