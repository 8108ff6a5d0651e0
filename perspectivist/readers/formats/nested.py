"""JSON of the form `{annotator: {item: label}}`, which becomes a long table at once."""

from typing import Any

import numpy as np

from perspectivist.readers import limits
from perspectivist.readers.cells import arrow_column
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, key
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.table import Table

NESTED = "nested"
# The column that marks such a table, and numbers its outer keys.
OUTER = "@outer"
# With this many times more outer keys than inner ones, the outer ones are likely the items.
_MOST_ANNOTATORS_PER_ITEM = 10
_JUDGED_KEYS = 1_000


def is_nested(value: Any, options: ReadOptions) -> bool:
    """Whether parsed JSON maps annotators to their labels, and not ids to records."""
    if not isinstance(value, dict) or not all(isinstance(each, dict) for each in value.values()):
        return False
    if options.format and key(options.format) != "json":
        return key(options.format) == NESTED
    inner = [*dict.fromkeys(item for labels in value.values() for item in labels)]
    if len(value) > _MOST_ANNOTATORS_PER_ITEM * len(inner):
        return False
    if any(isinstance(each, dict) for labels in value.values() for each in labels.values()):
        return False
    if (
        all(map(str.isdigit, inner))
        and len(value) > 1
        and called(value, *names.TEXT, "annotator", "rating")
    ):
        return False  # pandas writes a table column by column.
    fields = inner[:_JUDGED_KEYS]
    asked = [*options.text, *options.annotator, *options.rating]
    is_asked = any(names.matching(each.lstrip("!"), fields, {}) for each in asked)
    is_wide = len(value) > len(inner) and called(fields, names.NUMBERED_ANNOTATOR)
    is_record = len(inner) < _JUDGED_KEYS and any(
        sum(name in each for each in value.values()) == len(value)
        for name in called(fields, "|".join((*names.TEXT, *names.ANNOTATOR, *names.RATING)))
    )
    return not (is_asked or is_wide or is_record)


def from_nested(value: dict[str, dict[str, Any]], path: str) -> Table:
    """A row for each label, with its `annotator`, `item` and `rating`."""
    outer = np.repeat(np.arange(len(value)), [len(labels) for labels in value.values()])
    limits.CELLS.check(3 * len(outer), path)
    columns = {
        "annotator": arrow_column(value).take(outer),
        "item": arrow_column(item for labels in value.values() for item in labels),
        "rating": arrow_column(each for labels in value.values() for each in labels.values()),
        OUTER: arrow_column(range(len(value))).take(outer),
    }
    return Table.of(path, columns, np.arange(len(outer)) + 1)
