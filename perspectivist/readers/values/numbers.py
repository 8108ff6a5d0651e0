"""Numbers as people and spreadsheets write them."""

import re
import unicodedata

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.readers.cells import Cells, Mask

_PLAIN = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NUMBER = r"[-+]?\d+(?:[.,]\d+)?"
_WORDS = r"[^\W\d_]\D*"
_DRESSED = tuple(
    map(
        re.compile,
        (
            rf"({_NUMBER}(?:[eE][-+]?\d+)?)\s*%?",
            rf"({_NUMBER})\s*(?:/|out of)\s*(?:5|7|10|100)",
            rf"[(\[]?({_NUMBER})[-–—:=.,)(\[\]\s_]+{_WORDS}",
            rf"({_NUMBER})\s*[-–—:=]\s+[^\W\d_].*",
            rf"{_WORDS}[(\[]({_NUMBER})[)\]]",
            r"(?i:option|scale|score|rating|level|likert)[-_ ]?(\d+)",
        ),
    )
)
_ANCHOR = re.compile(r"([^\W\d_]\D*?)(?:\s*[:=]\s*|\s+[-–—]\s+|\s*)([-+]?\d+)\s*")
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:[{0}]\d{{3}})+(?:[{1}]\d+)?"
_SPACES = " \u00a0\u202f'’"
_EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


def plain_numbers(cells: Cells) -> FloatArray:
    """Each cell's number; NaN if it holds none.

    Decimals follow a point or a comma, and thousands may be grouped. The column's other numbers
    settle `1,234` and `1.234`. If they do not, the mark is read as decimal: see `unsettled`.
    """
    cells = cells.str.strip().str.replace("−", "-", regex=False)
    if cells.str.fullmatch(_GROUPED.format(f".,{_SPACES}", ".,")).any():
        cells = _ungrouped(cells)[0]
    pointed = cells.str.replace(",", ".", regex=False)
    numbers = pointed.where(pointed.str.fullmatch(_PLAIN)).astype("float64[pyarrow]")
    values = numbers.to_numpy(np.float64, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def unsettled(cells: Cells) -> Cells:
    """The cells, such as `45,000`, whose mark may be for decimals or for thousands."""
    return cells[_ungrouped(cells.str.strip())[1]]


def _ungrouped(cells: Cells) -> tuple[Cells, Mask]:
    """The cells without the marks that group thousands, and which of them remain in doubt."""
    doubtful, plain = cells.str.fullmatch(_EITHER_WAY), cells
    clear = cells[~doubtful & cells.str.fullmatch(rf"[-+]?[\d.,{_SPACES}]*\d")]
    # A program that writes 700 without decimals would not pad 45.000 with zeros.
    has_hundreds = clear.str.fullmatch(r"[-+]?\d{3,}").any()
    is_decimal = {}
    for mark, other in (",.", ".,"):
        shows = rf"[^{mark}]*[{mark}]\d+|[^{mark}]*[{other}]\d{{3}}[{other}]\d{{3}}"
        is_decimal[mark] = clear.str.fullmatch(shows).any()
    for mark, other in (",.", ".,"):
        own = doubtful & cells.str.contains(mark, regex=False)
        is_padded = has_hundreds and cells[own].str.endswith("0").any()
        groups = bool(not is_decimal[mark] and (is_decimal[other] or is_padded))
        grouped = cells.str.fullmatch(_GROUPED.format(mark + _SPACES, other)) & (~own | groups)
        plain = plain.mask(grouped, cells.str.replace(f"[{mark}{_SPACES}]", "", regex=True))
        # A point is the usual decimal mark, so it is doubted only in large, round numbers.
        is_round = cells[own].str.endswith("00").all() and cells[own].str.match(r"\d\d").any()
        if groups or (is_decimal[mark] and not is_decimal[other]) or (mark == "." and not is_round):
            doubtful &= ~own
    return plain, doubtful


def rating_numbers(cells: Cells) -> FloatArray:
    """Like `plain_numbers`, but also the number in `4 - Agree`, `Agree (4)` or `4/5`."""
    values = plain_numbers(cells)
    others = np.flatnonzero(np.isnan(values))
    if len(others):
        undressed = pd.Series([_undressed(cell) for cell in cells.iloc[others]], dtype="str")
        values[others] = plain_numbers(undressed)
    return values


def with_anchors(cells: Cells, numbers: FloatArray) -> FloatArray:
    """The `numbers` of distinct cells, and those of a scale's points such as `Not at all 1`.

    Each such point has words of its own, and with the bare numbers they make one run. That tells
    them from categories such as `type 1` and `type 2`.
    """
    unread = np.flatnonzero(np.isnan(numbers))
    matches = {at: m for at in unread if (m := _ANCHOR.fullmatch(cells.iloc[at].strip()))}
    anchors = {(" ".join(m[1].lower().split()), int(m[2])) for m in matches.values()}
    words, points = {word for word, _ in anchors}, {point for _, point in anchors}
    run = np.unique([*numbers[np.isfinite(numbers)], *points])
    if not len(anchors) == len(words) == len(points) or len(run) < 3 or np.ptp(run) >= 2 * len(run):
        return numbers
    found = numbers.copy()
    found[[*matches]] = [int(match[2]) for match in matches.values()]
    return found


def without_anchor(answer: str, value: float) -> str:
    """`Not at all` for `Not at all 1`, if 1 is its value."""
    match = _ANCHOR.fullmatch(answer.strip())
    return match[1] if match and int(match[2]) == value else answer


def _undressed(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).strip().removeprefix("'")
    cell = re.sub(r"^[−–](?=\d)", "-", cell)
    match = next(filter(None, (pattern.fullmatch(cell) for pattern in _DRESSED)), None)
    return "".join(str(unicodedata.decimal(c, c)) for c in match[1]) if match else ""
