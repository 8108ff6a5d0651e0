"""Reading ratings that features may go with. Those may be one person's, as for `judge`."""

from dataclasses import replace
from typing import Any

from perspectivist.readers.columns.ratings import holds_answers
from perspectivist.readers.gathering import load_parts
from perspectivist.readers.judges.headings import names_a_model
from perspectivist.readers.judges.one_human import human_columns, require_one_human, with_one_human
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import Reading, read_source, reading_of
from perspectivist.readers.table import Table


def read_rated(source: Any, options: ReadOptions) -> Reading:
    """As `read_source`. Beside features, it also takes a sheet such as `item, human, judge`."""
    if not options.beside_features:
        return read_source(source, options)
    ledger = Ledger()
    parts = load_parts(source, options, ledger)
    of_humans = {
        name: replace(part, tables=[_without_models(table, options) for table in part.tables])
        for name, part in parts.items()
    }
    alone = with_one_human(of_humans, options, ledger)
    if alone is None:
        return reading_of(parts, options, ledger).in_own_order()
    reading = reading_of(*alone, ledger)
    require_one_human(reading)
    return reading.in_own_order()


def _without_models(table: Table, options: ReadOptions) -> Table:
    """Beside a column such as `human`, one such as `judge` is a model's, and names no annotator."""
    if not human_columns(table.headings):
        return table
    stated = table.named([*options.annotator, *options.rating, *options.text])
    models = [name for name in table.headings if names_a_model(name) and name not in stated]
    return table.with_columns({}, [name for name in models if holds_answers(table, name)])
