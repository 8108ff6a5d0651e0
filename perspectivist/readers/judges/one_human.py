"""A sheet with one column of a person's answers, which does not say who that was."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.readers.cells import column, folded, tidy_ids
from perspectivist.readers.columns.names import ITEM, RATING, called
from perspectivist.readers.columns.ratings import holds_answers
from perspectivist.readers.columns.roles import find_annotator
from perspectivist.readers.formats.load import Loaded
from perspectivist.readers.judges.headings import is_aside, is_reference
from perspectivist.readers.layouts import to_long
from perspectivist.readers.layouts.wide import annotator_columns, likely_annotators
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions, option
from perspectivist.readers.platforms import platform_of
from perspectivist.readers.reading import Reading
from perspectivist.readers.sheet import WHO, Sheet
from perspectivist.readers.table import Table

_HUMAN = "human"
_HUMANS = (
    "humans?(rating|label|score|annotation|answer|judge?ment|grade|verdict|eval|preference)?s?"
)
# With more texts than this share rated again, the rows are likely those of several people.
_MOST_REPEATED = 0.1


def with_one_human(
    parts: Mapping[str, Loaded], options: ReadOptions, ledger: Ledger
) -> tuple[dict[str, Loaded], ReadOptions] | None:
    """The tables with their one annotator added, and the options that read them; or else None."""
    tables = [table for part in parts.values() for table in part.tables]
    found = {_own_columns(table, options) for table in tables}
    columns = found.pop()
    if found or not columns:
        return None
    ledger.note(
        f"Nothing says who rated, so {listing(columns)} is read as the work of one human, and as "
        "the right answer. --rating names another column."
    )
    named = {
        name: replace(part, tables=[*map(_with_annotator, part.tables)])
        for name, part in parts.items()
    }
    update: dict[str, object] = {"annotator": (WHO,), "rating": columns}
    # Beside two answers or more, a blank is a text that only the judges answered.
    if not options.blank and all(len(tables[0].sample(name)) > 1 for name in columns):
        update["blank"] = "missing"
        if any((table[name].str.strip() == "").any() for table in tables for name in columns):
            ledger.note(
                "A blank answer is a text that the human did not rate. If it means that nothing "
                "was wrong, write that in, as the judges do."
            )
    if not options.item:
        update["item"] = _id_of_rows(tables)
    return named, options.model_copy(update=update)


def human_columns(names: Sequence[str]) -> list[str]:
    """Those such as `human` and `human_label`."""
    return called(names, _HUMANS)


def _id_of_rows(tables: Sequence[Table]) -> str | None:
    """The column of ids that tells all rows apart. With one rating a text, it names the texts."""
    for tier in ITEM:
        for name in called(tables[0].names, tier):
            ids = pd.concat([tidy_ids(table.get(name)) for table in tables])
            if ids.is_unique and (ids != "").all():
                return name
    return None


def _with_annotator(table: Table) -> Table:
    return table.with_columns({WHO: pa.repeat(_HUMAN, len(table))})


def _own_columns(table: Table, options: ReadOptions) -> tuple[str, ...]:
    """The columns of the one human's answers. A table of any other kind has none."""
    if options.format not in (None, "long") or not len(table) or platform_of(table, options):
        return ()
    table = table.with_columns({}, table.named(options.ignore))
    sheet = Sheet(table, options, Ledger())
    if annotator_columns(sheet):
        return ()
    if options.annotator:
        # Where several columns of `--annotator` each hold a person's answers, so may one.
        stated = table.named(options.annotator)
        has_ratings = options.rating or called(table.names, *RATING)
        return tuple(stated) if not has_ratings and likely_annotators(sheet) == stated else ()
    if find_annotator(sheet) or to_long(sheet)[0] != "long":
        return ()
    if options.rating:
        return tuple(table.select(options.rating, "--rating"))
    return _likeliest(sheet)


def _likeliest(sheet: Sheet) -> tuple[str, ...]:
    """The one column that is named for a human or, if no other is like it, for an answer."""
    table, answers = sheet.table, likely_annotators(sheet)
    free = [name for name in table.headings if not is_aside(name)]
    humans = human_columns(free)
    if len(humans) == 1:
        return tuple(humans)
    references = [name for name in free if is_reference(name) and holds_answers(table, name)]
    named = humans or references or called(free, *RATING)
    if not named:
        return tuple(answers) if len(answers) == 1 else ()
    theirs = folded(table[named[0]])
    alike = [n for n in answers if folded(column(table.sample(n))).isin(theirs).mean() > 0.5]
    rivals = [*dict.fromkeys([*named, *alike])]
    if len(rivals) > 1:
        raise InputError(
            f"In {table.title}, any of {listing(rivals)} may hold a human's answers. If one does, "
            f"name it, as in {option('--rating', rivals[0])}\nIf each is a person who answered the "
            f"same question, pass {option('--annotator', *rivals)}"
        )
    return tuple(named)


def require_one_human(reading: Reading) -> None:
    """Refuse rows without an annotator if many texts have several, as a panel's would."""
    for question in reading.questions:
        texts = question.every.texts
        is_repeated = texts.sizes() > 1
        if is_repeated.mean() > _MOST_REPEATED:
            raise InputError(
                f"{quote(reading.name)} does not say who gave each rating, and has several for "
                f"{counted(int(is_repeated.sum()), 'text')}, such as "
                f"{quote(texts.names[is_repeated][0])}. If several people rated, name their "
                "column with --annotator. If those are different texts, name their ids with --item."
            )
