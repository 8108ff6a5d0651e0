"""A roster's rows as the data that a page's script sorts and searches."""

import json
from typing import Any

import pandas as pd
from markupsafe import Markup

from perspectivist.reporting.blocks import Roster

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
            found.setdefault(row, []).append([short, round(rating, 2), round(others, 2)])
    return found


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
