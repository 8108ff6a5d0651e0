"""A judge's mistakes as the compact JSON that the page's script reads, and as one sheet."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from dashboards.roster import as_json
from perspectivist.reporting.blocks import Cases

# Shared by all the questions. With the rosters and the figures, a report stays near 10 MB.
BYTES_OF_CASES = 2_500_000
_LONGEST_FIELD = 6_000
# No row is shorter, so no more than this allows need be looked at.
_LEAST_BYTES_OF_A_ROW = 16
_MOST_EXAMPLES = 6
# Beyond this many characters, a sheet that repeats each wording for each judge is of no use.
_LONGEST_WORDINGS = 50_000_000


@dataclass(frozen=True)
class Example:
    """One case. `fields` has each one's name and words, and whether it is a side of a pair."""

    kind: str
    item: str
    votes: str
    answer: str
    written: str
    is_united: bool
    fields: list[tuple[str, str, bool]]


@dataclass(frozen=True)
class Embedded:
    """What a page holds of some cases.

    Attributes:
        data: JSON that is safe in a script element.
        examples: The starkest of the first judge's commonest kinds, for a page without scripts.
        note: What is left out, and where all of it is.
    """

    data: Markup
    examples: list[Example]
    note: str


def embedded_cases(cases: Cases, room: int) -> Embedded:
    """As many cases as fit in `room` bytes: each judge's and kind's starkest, in turn."""
    frame = cases.table.frame
    groups = frame.groupby(["Judge", "Kind"], sort=False)
    sizes, group = groups.size().reset_index(name="size"), groups.ngroup().to_numpy()
    # Within a turn the commonest kinds come first, for there may be too many kinds for one.
    turns = np.lexsort((-sizes["size"].to_numpy()[group], groups.cumcount().to_numpy()))
    turns = turns[: room // _LEAST_BYTES_OF_A_ROW + 1]
    cells = pd.concat([frame.iloc[turns, :-1], cases.fields.iloc[turns]], axis=1)
    is_united = frame.iloc[turns, -1].astype(int).tolist()

    # Each distinct cell is written once: a prompt or an output is in many pairs.
    words: dict[str, int] = {}
    rows: dict[int, list[int]] = {}
    for position, united, row in zip(turns, is_united, cells.itertuples(index=False), strict=True):
        texts = [*map(_cut, row)]
        room -= sum(len(as_json(each).encode()) + 1 for each in {*texts} if each not in words)
        room -= (len(texts) + 1) * (len(str(len(words))) + 1)
        if room < 0 and rows:
            break
        rows[position] = [united, *(words.setdefault(each, len(words)) for each in texts)]

    content: dict[str, Any] = {
        "words": [*words],
        "rows": [rows[position] for position in sorted(rows)],
        "fields": [(name, name in cases.sides) for name in cases.fields],
        "totals": _totals(sizes, {*group[[*rows]]}),
        "examples": _MOST_EXAMPLES,
    }
    examples = _examples(cases, content)
    return Embedded(Markup(as_json(content)), examples, _note(cases, len(rows)))


def sheet_of(cases: Cases) -> pd.DataFrame:
    """Every case, with its wording unless that is too much for one file."""
    frame = cases.table.frame
    if not _has_wordings_in_sheet(cases):
        return frame
    headings = {name: f"{name} (text)" for name in cases.fields if name in frame}
    return frame.join(cases.fields.rename(columns=headings))


def _has_wordings_in_sheet(cases: Cases) -> bool:
    length = sum(int(words.str.len().sum()) for _, words in cases.fields.items())
    return length <= _LONGEST_WORDINGS


def _totals(sizes: pd.DataFrame, shown: set[int]) -> list[tuple[str, int, list[list[Any]]]]:
    """Each judge, the number of its cases, and its kinds on the page, the commonest first."""
    totals = []
    for judge, own in sizes.groupby("Judge", sort=False):
        kinds = own[own.index.isin(shown)].sort_values("size", ascending=False, kind="stable")
        if len(kinds):
            listed = kinds[["Kind", "size"]].to_numpy().tolist()
            totals.append((str(judge), int(own["size"].sum()), listed))
    return totals


def _examples(cases: Cases, content: dict[str, Any]) -> list[Example]:
    judge, _, kinds = content["totals"][0]
    starkest: dict[str, Example] = {}
    wanted = [kind for kind, _ in kinds[:_MOST_EXAMPLES]]
    for united, *codes in content["rows"]:
        whose, kind, item, votes, answer, written, *texts = (content["words"][c] for c in codes)
        if whose == judge and kind in wanted and kind not in starkest:
            fields = [
                (str(name), words, name in cases.sides)
                for name, words in zip(cases.fields, texts, strict=True)
            ]
            starkest[kind] = Example(kind, item, votes, answer, written, bool(united), fields)
    return [starkest[kind] for kind in wanted]


def _cut(words: str) -> str:
    rest = len(words) - _LONGEST_FIELD
    return f"{words[:_LONGEST_FIELD]}\n[and {rest:,} more characters]" if rest > 0 else words


def _note(cases: Cases, shown: int) -> str:
    total, sheet = len(cases.table.frame), f"tables/{cases.table.name}.csv"
    note = f"{sheet} has them all."
    if shown < total:
        note = f"This page holds {shown:,} of the {total:,}: the starkest of each kind. {note}"
    if cases.fields.columns.empty:
        return f"{note} The texts have no wording: `--texts FILE` joins it in."
    if not _has_wordings_in_sheet(cases):
        return f"{note} Their wording is too long for it, and is in the run's Parquet files."
    return note
