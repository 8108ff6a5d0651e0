"""Showing a stored table of `groups` as it is."""

from collections.abc import Mapping

import pandas as pd

from perspectivist.reporting.blocks import Table
from perspectivist.runs.schema import Schema

GROUP_COLUMNS = {"attribute": ("Attribute", ""), "level": ("Level", "")}
COMPARED_COLUMNS = {"first": ("First", ""), "second": ("Second", "")}


def as_stored(
    schema: Schema,
    rows: pd.DataFrame,
    caption: str,
    columns: Mapping[str, tuple[str, str]],
    *,
    folded: bool = False,
) -> Table:
    """These columns of a table, after any question and algorithm that tell its rows apart."""
    rows = rows.dropna(axis=1, how="all")
    name = schema.name.replace("_", "-")
    return Table.picked(
        name, caption, rows, {**varying(rows), **columns}, caption if folded else ""
    )


def varying(rows: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """The columns `question` and `algorithm`, of those that have several values."""
    names = [
        name for name in ("question", "algorithm") if name in rows and rows[name].nunique() > 1
    ]
    return {name: (name.capitalize(), "") for name in names}
