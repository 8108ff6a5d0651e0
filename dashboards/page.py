"""A report as one HTML file that needs no network, with its figures and tables beside it."""

import json
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dashboards.exports import as_csv, as_latex
from dashboards.figures import rendered
from perspectivist.reporting.blocks import Plot, Quotes, Roster, Section, Table
from perspectivist.runs.folder import PSEUDONYMS, REPORT

# With the figures, this keeps a report under 10 MB.
_BYTES_OF_ROWS, _BYTES_OF_EXAMPLES = 5_500_000, 2_000_000
PAGE = 25
_MOST_WITH_EXAMPLES = 8000
_LONGEST_EXAMPLE = 240
_MOST_ROWS_SHOWN = 300

_TEMPLATES = Environment(
    loader=PackageLoader("dashboards"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page_files(
    name: str, title: str, sections: Sequence[Section], *, keyed: bool = False
) -> dict[str, bytes]:
    """Render `report.html`, `figures/` and `tables/`, by their paths in the folder `name`.

    The page of a `keyed` report says that its names are pseudonyms, and where their key is.
    """
    exports: dict[str, bytes] = {}
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Plot):
            exports |= {f"figures/{block.name}.{k}": v for k, v in rendered(block.chart).items()}
        elif isinstance(block, Table | Roster | Quotes):
            exports |= {f"tables/{file}": text.encode() for file, text in _tables(block).items()}
    script = files("dashboards").joinpath("templates/roster.js").read_text(encoding="utf-8")
    page = _TEMPLATES.get_template("report.html").render(
        title=title,
        name=name,
        key=PSEUDONYMS * keyed,
        sections=sections,
        kind=lambda block: type(block).__name__,
        image=lambda plot: b64encode(exports[f"figures/{plot.name}.svg"]).decode(),
        embedded=embedded,
        page=PAGE,
        most_rows=_MOST_ROWS_SHOWN,
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
    return exports | {REPORT: page.encode(errors="backslashreplace")}


def _tables(block: Table | Roster | Quotes) -> dict[str, str]:
    table = block if isinstance(block, Table) else block.table
    tables = {f"{table.name}.csv": as_csv(table.frame)}
    if len(table.frame) <= _MOST_ROWS_SHOWN:
        tables[f"{table.name}.tex"] = as_latex(table)
    if isinstance(block, Roster) and block.examples is not None:
        who = table.frame.select_dtypes(exclude="number").iloc[block.examples["row"]]
        texts = block.examples.drop(columns="row").set_axis(who.index)
        tables[f"{table.name}-texts.csv"] = as_csv(pd.concat([who, texts], axis=1))
    return tables


PAGE = 25

# With the figures, this keeps a report under 10 MB.
_BYTES_OF_ROWS, _BYTES_OF_EXAMPLES = 5_500_000, 2_000_000
_MOST_WITH_EXAMPLES = 8000
_LONGEST_EXAMPLE = 240


def embedded(roster: Roster) -> tuple[Markup, str]:
    """Return a roster as JSON that is safe in a script element, and a note on what was cut."""
    table, total = roster.table, len(roster.table.frame)
    rows = total
    while len((columns := _json(_columns(roster, rows))).encode()) > _BYTES_OF_ROWS:
        rows = rows * 4 // 5
    with_examples = rows if roster.examples is None else min(rows, _MOST_WITH_EXAMPLES)
    while len((examples := _json(_examples(roster, with_examples))).encode()) > _BYTES_OF_EXAMPLES:
        with_examples //= 2
    lacks = [f"This page holds the first {rows:,} of {total:,} rows."] * (rows < total)
    lacks += [f"It shows texts for the first {with_examples:,}."] * (with_examples < rows)
    note = " ".join([*lacks, f"All are in tables/{table.name}.csv."]) if lacks else ""
    return Markup(f'{{"page":{PAGE},"columns":{columns},"examples":{examples}}}'), note


def _columns(roster: Roster, rows: int) -> list[dict[str, Any]]:
    columns: list[dict[str, Any]] = []
    for name, values in roster.table.frame.iloc[:rows].items():
        if spec := roster.table.formats.get(str(name)):
            digits, is_share = int(spec[-2]), spec.endswith("%")
            # Whole numbers are the shortest to write.
            whole = (values.astype(float) * 10 ** (digits + 2 * is_share)).round().astype("Int64")
            numbers = [None if each is pd.NA else each for each in whole.tolist()]
            columns.append({"digits": digits, "unit": "%" * is_share, "values": numbers})
            continue
        codes, words = pd.factorize(values.fillna("").astype("str"))
        is_distinct = len(words) == len(codes)
        columns.append(
            {"words": words.tolist()} | ({} if is_distinct else {"codes": codes.tolist()})
        )
    return columns


def _examples(roster: Roster, rows: int) -> dict[int, list[list[Any]]]:
    found: dict[int, list[list[Any]]] = {}
    if roster.examples is not None:
        shown = roster.examples[roster.examples["row"] < rows]
        for row, text, rating, others in shown[["row", "text", "rating", "others"]].itertuples(
            False
        ):
            short = text if len(text) <= _LONGEST_EXAMPLE else text[:_LONGEST_EXAMPLE] + "…"
            found.setdefault(row, []).append([short, *map(_brief, (rating, others))])
    return found


def _brief(value: float | str) -> float | str:
    return value if isinstance(value, str) else round(value, 2) + 0


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
