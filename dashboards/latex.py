"""Tables as LaTeX, in which users' text stays text."""

import re

from perspectivist.measures.errors.standings import BEST, TIED
from perspectivist.reporting.blocks import ScoreTable, Table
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
    "±": r"$\pm$",
    "“": "``",
    "”": "''",
    NOTHING: "--",
}
_SPECIAL = re.compile("|".join(map(re.escape, _LATEX)))
_STYLES = {BEST: r"\textbf", TIED: r"\underline"}
# Columns of scores that fit across a page: without an SD, and with one.
_MOST_COLUMNS, _MOST_WIDE_COLUMNS = 5, 4


def as_latex(table: Table) -> str:
    """Write a LaTeX `tabular` for the package booktabs."""
    sides = "".join("r" if name in table.formats else "l" for name in table.frame)
    header, *rows = (
        " & ".join(map(_escaped, cells)) + r" \\" for cells in [[*table.frame], *table.cells()]
    )
    lines = [f"% {_escaped(table.caption)}", f"\\begin{{tabular}}{{{sides}}}", r"\toprule", header]
    return "\n".join([*lines, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])


def as_floats(table: ScoreTable) -> str:
    """Write a `table*` with its caption and label. Datasets that do not fit go into more."""
    has_sd = any("±" in cell for row in table.cells() for cell in row[1:])
    step, count = _MOST_WIDE_COLUMNS if has_sd else _MOST_COLUMNS, table.frame.shape[1]
    lines = [r"% Needs \usepackage{booktabs}."]
    for number, start in enumerate(range(1, count, step), 1):
        caption, label = _escaped(table.caption), f"tab:{table.name}"
        if number > 1:
            caption, label = rf"As Table~\ref{{{label}}}, for more datasets.", f"{label}-{number}"
        lines += [r"\begin{table*}[tp]", r"\centering", r"\small"]
        lines += _scores(table, [0, *range(start, min(start + step, count))])
        lines += [rf"\caption{{{caption}}}", rf"\label{{{label}}}", r"\end{table*}"]
    return "\n".join([*lines, ""])


def _scores(table: ScoreTable, columns: list[int]) -> list[str]:
    """The `tabular` of some of the columns."""
    headings = [[_escaped(table.headings[column][line]) for column in columns] for line in (0, 1)]
    rows = [
        [_marked(cells[column], marks[column]) for column in columns]
        for cells, marks in zip(table.cells(), table.marks.to_numpy(), strict=True)
    ]
    lines = [" & ".join(cells) + r" \\" for cells in [*headings, *rows]]
    if table.baselines:
        lines.insert(len(headings) + table.baselines, r"\midrule")
    lines.insert(len(headings), r"\midrule")
    opening = rf"\begin{{tabular}}{{l{'c' * (len(columns) - 1)}}}"
    return [opening, r"\toprule", *lines, r"\bottomrule", r"\end{tabular}"]


def _marked(cell: str, mark: str) -> str:
    if mark in _STYLES:
        return f"{_STYLES[mark]}{{{_escaped(cell)}}}"
    return _escaped(cell)


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _LATEX[found[0]], " ".join(text.split()))
