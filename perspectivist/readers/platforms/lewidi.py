"""The files of the shared tasks on Learning With Disagreements, of 2023 and 2025."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from perspectivist.io.paths import locate
from perspectivist.readers.cells import column, nested
from perspectivist.readers.formats.records import value_columns
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import KEY, Table, stem
from perspectivist.readers.values.numbers import plain_numbers

NAME = "lewidi"


def recognises(table: Table) -> bool:
    """Whether the table has the tasks' records, with or without their ratings."""
    return {KEY, "text", "annotators", "annotation task"} <= table.columns.keys()


def prepare(sheet: Sheet) -> Sheet:
    """Name the text, its fields, the item and the scale. The lists are left to their layout."""
    sheet, table = _with_texts(sheet), sheet.table
    if not table.get("annotations").str.strip(" ,{}").any():
        blanks = column(dict.fromkeys(_people(cell), "") for cell in table["annotators"])
        return sheet.with_columns({"annotations": blanks})
    shares = [name.removeprefix("soft_label.") for name in table.starting("soft_label.")]
    if labels := sorted({name[:-2] for name in shares if name.endswith(".1")} & {*shares}):
        return _by_label(sheet, labels)
    # In 2023 the soft labels are over two classes, whatever the scale of the ratings.
    points = plain_numbers(column(shares))
    is_free = not (sheet.options.scale or sheet.options.labels or sheet.options.rating)
    if (
        is_free
        and len(points) > 1
        and np.isfinite(points).all()
        and nested(table["annotations"][0])
    ):
        sheet.ledger.note("The scale is that of the soft labels. --scale states another.")
        return sheet.with_options(scale=(points.min(), points.max()))
    return sheet


def _people(cell: str) -> list[str]:
    """An item's annotators, from a JSON list or from ids between commas."""
    people = nested(cell)
    names = (str(who).strip() for who in (people if isinstance(people, list) else cell.split(",")))
    return [name for name in names if name] or [""]


def _with_texts(sheet: Sheet) -> Sheet:
    table, options = sheet.table, sheet.options
    if options.text:
        return sheet.with_options(item=options.item or KEY) if options.gives_split else sheet
    if fields := table.starting("text."):
        return sheet.with_options(text=tuple(fields), item=options.item or KEY)
    # The keys of 2023 only number a file's rows, which matters once there are several parts.
    sheet = sheet.with_options(item=options.item or (KEY if options.gives_split else None))
    turns = [nested(cell) for cell in table["text"]]
    if not all(isinstance(each, dict) for each in turns):
        return sheet
    columns = {n: cells for n, cells in value_columns("text", turns).items() if n != "text"}
    named = {name.removeprefix("text."): name for name in columns}
    return sheet.with_columns(columns).with_options(fields=named, text=("text",))


def _by_label(sheet: Sheet, labels: list[str]) -> Sheet:
    """Where an annotator may choose several labels, each label is a yes/no question."""
    chosen = [
        {
            who: {each.strip() for each in str(answer or "").split(",")} - {""}
            for who, answer in votes.items()
        }
        for votes in (nested(cell) or {} for cell in sheet.table["annotations"])
    ]
    columns = {
        label: column(
            {who: int(label in some) if some else "" for who, some in votes.items()}
            for votes in chosen
        )
        for label in labels
    }
    sheet.ledger.note("Several labels could be chosen, so each is a yes/no question. See --rating.")
    sheet.ledger.label_set.update(labels)
    without = ["annotations", *sheet.table.starting("annotations.")]
    return sheet.with_columns(columns, without).with_options(
        rating=sheet.options.rating or tuple(labels)
    )


def attributes_beside(files: Iterable[Path], tables: Iterable[Table]) -> Path | None:
    """The one `X_annotators_meta.json` that lies with the files `X_train.json` and so on."""
    sets = {stem(table.paths[0]).rpartition("_")[0] for table in tables if recognises(table)}
    if len(sets) != 1:
        return None
    name = f"{sets.pop()}_annotators_meta.json"
    folders = {place if (place := locate(file)).is_dir() else place.parent for file in files}
    found = [folder / name for folder in folders if (folder / name).is_file()]
    is_one = len({each.read_bytes() for each in found}) == 1
    return Path(min(map(str, found))) if is_one else None
