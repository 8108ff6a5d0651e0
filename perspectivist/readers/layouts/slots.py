"""Numbered columns that belong together: `Worker1`, `Score1`, `Worker2`, `Score2`, …."""

import re
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from perspectivist.readers import names
from perspectivist.readers.cells import Cells
from perspectivist.readers.names import called
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import stack

_NUMBERED = re.compile(r"(.*?[^\W\d_])[\W_]*(\d+)(\D*)")


def numbered(columns: Iterable[str]) -> dict[str, dict[int, str]]:
    """The columns that differ only in a number, by their name without it and by the number."""
    stems: dict[str, dict[int, str]] = {}
    for name in columns:
        if match := _NUMBERED.fullmatch(name):
            stems.setdefault(match[1] + match[3], {})[int(match[2])] = name
    return {stem: dict(sorted(slots.items())) for stem, slots in stems.items() if len(slots) > 1}


def from_annotator_slots(sheet: Sheet) -> Sheet | None:
    """Unroll pairs of a column of annotators and a column of their ratings, if there are such."""
    table, options = sheet.table, sheet.options
    people = table.select(options.annotator, "--annotator")
    people = people or called(table.names, names.NUMBERED_ANNOTATOR)
    if len(stems := numbered(people)) != 1 or (sheet.annotator and not options.annotator):
        return None
    ((annotator, slots),) = stems.items()
    chosen = table.select(options.rating, "--rating") or called(table.names, names.NUMBERED_RATING)
    ratings = {stem: each for stem, each in numbered(chosen).items() if each.keys() == slots.keys()}
    if not ratings or annotator in ratings:
        return None
    columns = {
        stem: [table[name] for name in each.values()] for stem, each in (stems | ratings).items()
    }
    long = unrolled(sheet, columns, [*people, *chosen], [annotator, *ratings])
    asked = tuple(ratings) if options.rating else ()
    return long.asking(annotator=(), rating=asked).knowing(annotator=annotator, ratings=[*ratings])


def unrolled(
    sheet: Sheet,
    slots: Mapping[str, Sequence[Cells]],
    without: Sequence[str],
    needed: Sequence[str],
) -> Sheet:
    """A row for each slot of each row, unless all its `needed` cells are blank."""
    parts = []
    for cells in zip(*slots.values(), strict=True):
        part = sheet.table.having(dict(zip(slots, cells, strict=True)), without)
        used = pd.concat([part[name].str.strip() != "" for name in needed], axis=1).any(axis=1)
        parts.append(part.take(used))
    sheet.log.note(f"Each row holds up to {len(parts)} ratings, in numbered columns.")
    return sheet.knowing(table=stack(parts))
