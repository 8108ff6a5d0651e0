"""Tables as LaTeX, in which users' text stays text."""

import re

from perspectivist.reporting.blocks import Table
from perspectivist.reporting.numbers import NOTHING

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


def as_latex(table: Table) -> str:
    """Write a LaTeX `tabular` for the package booktabs."""
    sides = "".join("r" if name in table.formats else "l" for name in table.frame)
    header, *rows = (
        " & ".join(map(_escaped, cells)) + r" \\" for cells in [[*table.frame], *table.cells()]
    )
    lines = [f"% {_escaped(table.caption)}", f"\\begin{{tabular}}{{{sides}}}", r"\toprule", header]
    return "\n".join([*lines, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _LATEX[found[0]], " ".join(text.split()))
