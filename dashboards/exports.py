"""Tables as CSV and LaTeX, in which users' text stays text."""

import re

import pandas as pd

from perspectivist.reporting.blocks import NOTHING, Table

# What makes a spreadsheet run a cell as a formula.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"
_LATEX = {
    **{each: f"\\{each}" for each in "&%$#_{}"},
    **{each: f"{{{each}}}" for each in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "β_D": r"$\beta_D$",
    "β_S": r"$\beta_S$",
    **{letter: f"$\\{name}$" for letter, name in {"α": "alpha", "κ": "kappa", "τ": "tau"}.items()},
    "−": "$-$",
    "≥": r"$\geq$",
    NOTHING: "--",
}
_SPECIAL = re.compile("|".join(map(re.escape, _LATEX)))


def as_csv(frame: pd.DataFrame) -> str:
    """Write CSV that Excel reads as UTF-8. A cell that looks like a formula gets an apostrophe."""
    words = {
        str(name): _inert(frame[name]) for name in frame.select_dtypes(exclude=["number", "bool"])
    }
    safe = frame.assign(**words).set_axis(_inert(frame.columns.to_series()).tolist(), axis=1)
    return "\ufeff" + safe.to_csv(index=False, lineterminator="\r\n")


def as_latex(table: Table) -> str:
    """Write a LaTeX `tabular` for the package booktabs."""
    sides = "".join("r" if name in table.formats else "l" for name in table.frame)
    header, *rows = (
        " & ".join(map(_escaped, cells)) + r" \\" for cells in [[*table.frame], *table.cells()]
    )
    lines = [f"% {_escaped(table.caption)}", f"\\begin{{tabular}}{{{sides}}}", r"\toprule", header]
    return "\n".join([*lines, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])


def _inert(cells: pd.Series) -> "pd.Series[str]":
    return cells.astype("str").str.replace(_FORMULA, r"'\1", regex=True)


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _LATEX[found[0]], " ".join(text.split()))
