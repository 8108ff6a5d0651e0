"""Tables as CSV, in which users' text stays text."""

import pandas as pd

# What makes a spreadsheet run a cell as a formula.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"


def as_csv(frame: pd.DataFrame) -> str:
    """Write CSV that Excel reads as UTF-8. A cell that looks like a formula gets an apostrophe."""
    words = {
        str(name): _inert(frame[name]) for name in frame.select_dtypes(exclude=["number", "bool"])
    }
    safe = frame.assign(**words).set_axis(_inert(frame.columns.to_series()).tolist(), axis=1)
    text = safe.to_csv(index=False, lineterminator="\r\n")
    return text if text.isascii() else "\ufeff" + text


def as_written(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Cells that `as_csv` wrote, without the apostrophes that it added."""
    bare = cells.str.removeprefix("'")
    return cells.mask(bare.str.match(_FORMULA), bare)


def formulas_in(frame: pd.DataFrame) -> int:
    """The number of cells to which `as_csv` gives an apostrophe."""
    words = frame.select_dtypes(exclude=["number", "bool"])
    return sum(int(words[name].astype("str").str.match(_FORMULA).sum()) for name in words)


def _inert(cells: pd.Series) -> "pd.Series[str]":
    return cells.astype("str").str.replace(_FORMULA, r"'\1", regex=True)
