"""A roster as the compact JSON that the page's script reads."""

import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from markupsafe import Markup

from perspectivist.reporting.blocks import Roster, Table
from perspectivist.reporting.numbers import NOTHING

PAGE = 25
# With the figures, this keeps a report under 10 MB.
_BYTES_OF_ROWS, _BYTES_OF_EXAMPLES = 5_500_000, 2_000_000
_MOST_WITH_EXAMPLES = 8000


def embedded(roster: Roster) -> tuple[Markup, str]:
    """Return a roster as JSON that is safe in a script element, and a note on what is left out."""
    table, total = roster.table, len(roster.table.frame)
    rows = total
    while len((columns := _json(_columns(table, rows))).encode()) > _BYTES_OF_ROWS:
        rows = rows * 4 // 5
    with_examples = rows if roster.examples is None else min(rows, _MOST_WITH_EXAMPLES)
    while len((examples := _json(_examples(roster, with_examples))).encode()) > _BYTES_OF_EXAMPLES:
        with_examples //= 2
    notes = (
        [] if roster.examples is None else ["Open a row for the texts on which they differ most."]
    )
    if rows < total:
        notes += [
            f"This page holds the first {rows:,} of the {total:,} in tables/{table.name}.csv."
        ]
    if with_examples < rows:
        file = f"tables/{table.name}-texts.csv"
        notes += [f"It shows texts for the first {with_examples:,}; all are in {file}."]
    content = (
        f'{{"page":{PAGE},"order":{_json(sorted_by(table))},"columns":{columns},{examples[1:]}'
    )
    return Markup(content), " ".join(notes)


def sorted_by(table: Table) -> tuple[int, int] | None:
    """The first column of numbers by which the rows are sorted already, and its direction."""
    for position, (name, values) in enumerate(table.frame.items()):
        known = values.iloc[: values.count()]
        if name in table.formats and known.nunique() > 1:
            if known.is_monotonic_decreasing:
                return position, -1
            if known.is_monotonic_increasing:
                return position, 1
    return None


def _columns(table: Table, rows: int) -> list[dict[str, Any]]:
    columns: list[dict[str, Any]] = []
    for name, values in table.frame.iloc[:rows].items():
        if spec := table.formats.get(str(name)):
            columns.append(_numbers(values.astype(float), spec))
            continue
        codes, words = pd.factorize(values.astype("str").fillna(NOTHING))
        is_distinct = len(words) == len(codes)
        columns.append(
            {"words": words.tolist()} | ({} if is_distinct else {"codes": codes.tolist()})
        )
    return columns


def _numbers(values: "pd.Series[float]", spec: str) -> dict[str, Any]:
    """A column's values, with its format as options of JavaScript's `Intl.NumberFormat`."""
    digits, is_share, finite = int(spec[-2]), spec.endswith("%"), values.where(np.isfinite(values))
    style: dict[str, Any] = {"signDisplay": "exceptZero"} if "+" in spec else {}
    if spec.endswith("g"):
        scale, style["maximumSignificantDigits"] = 1, digits
        written = finite.map(lambda each: float(f"{each:.{digits}g}")).astype("Float64")
    else:
        # Whole numbers are the shortest to write.
        scale = 10**digits
        style |= {"minimumFractionDigits": digits, "maximumFractionDigits": digits}
        written = (finite * scale * (100 if is_share else 1)).round().astype("Int64")
    numbers = pa.array(written).to_pylist()
    return {"values": numbers, "scale": scale, "format": style, "unit": "%" if is_share else ""}


def _examples(roster: Roster, rows: int) -> dict[str, Any]:
    """Each text once and in full, and by row, the text's number, the rating and the others'."""
    texts, found = dict[str, int](), dict[int, list[list[Any]]]()
    if roster.examples is not None:
        shown = roster.examples[roster.examples["row"] < rows][["row", "text", "rating", "others"]]
        for row, text, *ratings in shown.itertuples(index=False):
            brief = [each if isinstance(each, str) else round(each, 2) for each in ratings]
            found.setdefault(row, []).append([texts.setdefault(text, len(texts)), *brief])
    return {"texts": [*texts], "examples": found}


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
