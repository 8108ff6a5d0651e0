"""Reading ratings that features may go with. Those may be one person's, as for `judge`."""

from dataclasses import replace
from typing import Any

from perspectivist.readers.cells import column, folded
from perspectivist.readers.columns.names import ANNOTATOR, ITEM, TEXT, called, is_called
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
    """Beside `human`, a column such as `judge` may hold a model's answers, or who rated."""
    humans = human_columns(table.headings)
    if not humans:
        return table
    stated = table.named([*options.annotator, *options.rating, *options.text])
    has_one_row_each = any(table[name].is_unique for name in called(table.names, *ITEM, *TEXT))

    def holds_a_models_answers(name: str) -> bool:
        if name in stated or not (names_a_model(name) and holds_answers(table, name)):
            return False
        if not is_called(name, *ANNOTATOR):
            return True
        is_like_theirs = folded(column(table.sample(name))).isin(folded(table[humans[0]]))
        return has_one_row_each and bool(is_like_theirs.mean() > 0.5)

    return table.with_columns({}, [*filter(holds_a_models_answers, table.headings)])
