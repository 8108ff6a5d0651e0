"""Long tables as the compact JSON that the page's script reads."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from markupsafe import Markup

from perspectivist.reporting.blocks import ANNOTATOR, Answers, Roster, Table
from perspectivist.reporting.numbers import NOTHING

PAGE = 25
# With the figures, this keeps a report under 10 MB.
_BYTES_OF_ROWS = 5_500_000


def embedded(roster: Roster) -> tuple[Markup, str]:
    """Return a roster as JSON that is safe in a script element, and a note on what is left out."""
    table, total = roster.table, len(roster.table.frame)
    rows, note = total, ""
    while len((columns := as_json(_columns(table, rows))).encode()) > _BYTES_OF_ROWS:
        rows = rows * 4 // 5
    if rows < total:
        note = f"This page holds the first {rows:,} of the {total:,} in tables/{table.name}.csv."
    return Markup(f'{{"order":{as_json(sorted_by(table))},"columns":{columns}}}'), note


def embedded_answers(answers: Answers) -> Markup:
    """The same for people's answers. Each person has findings, and parts that are runs of rows."""
    frame, findings = answers.table.frame, answers.findings.frame
    people: defaultdict[object, dict[str, list[object]]]
    people = defaultdict(lambda: {"findings": [], "parts": []})
    for name, finding in findings.itertuples(index=False):
        people[name]["findings"].append(finding)
    runs = frame.groupby([ANNOTATOR, "Part"], sort=False).size().reset_index(name="rows")
    for (name, part, rows), end in zip(runs.to_numpy(), runs["rows"].cumsum(), strict=True):
        people[name]["parts"].append((part, end - rows, rows))
    table = replace(answers.table, frame=frame.drop(columns=[ANNOTATOR, "Part"]))
    content = {"headings": [*table.frame], "columns": _columns(table, len(frame))}
    return Markup(as_json(content | {"people": [*people.items()]}))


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


def as_json(value: Any) -> str:
    """Compact JSON that is safe in a script element."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
