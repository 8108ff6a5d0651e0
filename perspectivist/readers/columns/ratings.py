"""Finding the columns of ratings, and telling them from gold labels and bookkeeping."""

from collections.abc import Collection, Sequence

import numpy as np

from perspectivist.errors import InputError, listing
from perspectivist.readers.cells import column
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import (
    called,
    is_called,
    is_derived,
    is_metadata,
    is_metric,
)
from perspectivist.readers.columns.roles import (
    are_categories,
    free_columns,
    longest_first,
    note_others,
    stated_columns,
)
from perspectivist.readers.options import option
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import Table
from perspectivist.readers.values.numbers import rating_numbers

# What is looked at to tell whether annotators differ, and the least that tells.
_JUDGED_ROWS, _JUDGED_COLUMNS, _FEWEST_SHARED_TEXTS = 20_000, 200, 3


def find_ratings(sheet: Sheet, taken: Collection[str]) -> list[str]:
    """The columns of ratings: one for each question."""
    table = sheet.table
    if sheet.options.rating:
        return select_ratings(sheet, sheet.options.rating, "--rating", taken)
    # A platform's reader names the columns of texts and of answers, even if it finds no answers.
    if sheet.ratings or sheet.texts:
        filled = [name for name in sheet.ratings if table.sample(name)] or [*sheet.ratings]
        found = [name for name in filled if may_be_rated(table, name)]
        found = found or [name for name in filled if not is_metadata(name)]
    else:
        found = _likely_ratings(sheet, free_columns(sheet, taken))
    if not found:
        raise _no_ratings(table)
    if len(found) > 1:
        doubt = "several columns may hold ratings (each that you name is a question of its own)"
        raise table.ambiguous(doubt, "--rating", found)
    return found


def _no_ratings(table: Table) -> InputError:
    return InputError(
        f"{table.title} has no column of ratings: the export may hold no answers. Its columns are "
        f"{listing(table.headings)}. If one of them is the rating, name it with --rating."
    )


def _likely_ratings(sheet: Sheet, free: Sequence[str]) -> list[str]:
    """The columns that are named like ratings, or else hold answers on which people differ."""
    table, named = sheet.table, called(free, *names.RATING)
    if named and (called(named, "rating") or not _same_for_all(sheet, named)):
        note_others(sheet, free, named, names.RATING, "--rating")
        return named
    if not (sheet.options.text or sheet.options.texts or called(free, *names.TEXT)):
        # In a small file the texts, too, are a few short words.
        text = longest_first(table, free)[:1]
        free = [name for name in free if name not in text] or free
    found = [name for name in free if name not in named and may_be_rated(table, name)]
    found = [name for name in found if not _holds_long_ids(table, name)]
    found = [name for name in found if not is_computed(table, name)] or found
    same = _same_for_all(sheet, found)
    differing = [name for name in found if name not in same]
    if same and not differing and not named:
        raise InputError(
            f"In {table.title}, every annotator of a text has the same {listing(same)}, so that "
            "seems to describe the text, and no column holds ratings. Export the answers too. "
            f"If everyone did agree, pass {option('--rating', same[0])}"
        )
    if same and differing:
        sheet.ledger.note(f"Not read, since no two annotators differ on it: {listing(same)}.")
    return [*differing, *named]


def _same_for_all(sheet: Sheet, columns: Sequence[str]) -> list[str]:
    """The columns that describe a text, as a gold label does: its rows never differ in them."""
    table, options = sheet.table, sheet.options
    if not 0 < len(columns) <= _JUDGED_COLUMNS:
        return []
    others = [name for name in table.names if name not in columns]
    texts = table.named(options.text) or called(others, *names.TEXT, names.ITEM[0])
    texts = texts or longest_first(table, free_columns(sheet, columns))[:1]
    # Texts with one wording may have different ids, and so different facts.
    ids = [name for name in others if is_called(name, names.ITEM[0], names.OTHER_ITEM)]
    texts = [*dict.fromkeys([*texts, *(name for name in ids if not table[name].is_unique)])]
    if not texts:
        return []
    by_text = table.frame([*texts, *columns]).head(_JUDGED_ROWS).groupby(texts)
    if (by_text.size() > 1).sum() < _FEWEST_SHARED_TEXTS:
        return []
    return [name for name in columns if by_text[name].nunique().max() == 1]


def select_ratings(
    sheet: Sheet, patterns: Sequence[str], flag: str, taken: Collection[str] = ()
) -> list[str]:
    """The columns of ratings that an option names. A `*` catches no column that holds none."""
    table = sheet.table
    found, stated = table.select(patterns, flag, sheet.ratings), stated_columns(sheet, patterns)
    free = {*free_columns(sheet, taken), *stated}
    found = [name for name in found if name in free] or found
    others = [name for name in found if name not in stated and is_no_rating(name)]
    if others == found and "*" in patterns:
        raise _no_ratings(table)
    if 0 < len(others) < len(found):
        sheet.ledger.note(
            f"{flag} also fits {listing(others)}, left out as no person's ratings. A column that "
            "is named in full is always read."
        )
        return [name for name in found if name not in others]
    return found


def is_no_rating(name: str) -> bool:
    """Whether a column's name says that it holds something other than a person's ratings."""
    is_about = is_called(name, *names.TEXT, names.ATTRIBUTE)
    return is_metadata(name) or is_derived(name) or is_metric(name) or is_about


def is_computed(table: Table, name: str) -> bool:
    """Whether a column's numbers are too long for a person's answers: ids, or a metric's values."""
    return _mostly(table, name, r"[1-9]\d{4,}|-?\d*[.,]\d{4,}")


def _holds_long_ids(table: Table, name: str) -> bool:
    """Whether a column's numbers are long and not round, as no estimate of a price would be."""
    return _mostly(table, name, r"[1-9]\d{3,}([1-9]\d|\d[1-9])")


def _mostly(table: Table, name: str, pattern: str) -> bool:
    cells = column(table.sample(name))
    return len(cells) > 2 and cells.str.fullmatch(pattern).mean() > 0.8


def holds_answers(table: Table, name: str) -> bool:
    """Whether a column holds numbers or a few short words, and is no metadata or text."""
    if is_metadata(name) or is_called(name, *names.TEXT) or not (cells := table.sample(name)):
        return False
    is_nested = all(cell[0] in "[{" for cell in cells)
    is_worded = are_categories(cells)
    return bool(is_worded or is_nested or np.isfinite(rating_numbers(column(cells))).mean() > 0.5)


def may_be_rated(table: Table, name: str) -> bool:
    """Whether a column holds answers, and neither describes the annotator nor names questions."""
    is_about = is_called(name, names.ATTRIBUTE, names.QUESTION, names.TURN) or is_metric(name)
    return holds_answers(table, name) and not is_about
