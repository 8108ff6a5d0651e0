"""Numbers as people and spreadsheets write them."""

import re
import unicodedata

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.readers.cells import Cells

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
_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"


def plain_numbers(cells: Cells) -> FloatArray:
    """Each cell's number, with a decimal point or a decimal comma; NaN if it holds none."""
    pointed = cells.str.strip().str.replace(",", ".", regex=False)
    numbers = pointed.where(pointed.str.fullmatch(_PLAIN)).astype("float64[pyarrow]")
    values = numbers.to_numpy(np.float64, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def rating_numbers(cells: Cells) -> FloatArray:
    """Like `plain_numbers`, but also the number in `4 - Agree`, `Agree (4)` or `4/5`."""
    values = plain_numbers(cells)
    others = np.flatnonzero(np.isnan(values))
    undressed = pd.Series([_undressed(cell) for cell in cells.iloc[others]], dtype="str")
    values[others] = plain_numbers(undressed)
    return values


def may_be_thousands(cells: Cells) -> bool:
    """Whether every comma could also separate thousands, as in `1,234`."""
    commas = cells[cells.str.contains(",", regex=False)].str.strip()
    return bool(len(commas) and commas.str.fullmatch(_THOUSANDS).all())


def _undressed(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).strip().removeprefix("'")
    cell = re.sub(r"^[−–](?=\d)", "-", cell)
    match = next(filter(None, (pattern.fullmatch(cell) for pattern in _DRESSED)), None)
    return "".join(str(unicodedata.decimal(c, c)) for c in match[1]) if match else ""
