"""How ratings are laid out in a table, and making each layout long."""

from collections import Counter

from perspectivist.errors import InputError, listing
from perspectivist.readers.columns.names import RATING, TEXT, called
from perspectivist.readers.columns.tallies import only_counts, vote_counts
from perspectivist.readers.layouts.lists import from_lists
from perspectivist.readers.layouts.survey import from_survey
from perspectivist.readers.layouts.wide import (
    annotator_columns,
    from_annotator_slots,
    from_wide,
    likely_annotators,
    numbered,
)
from perspectivist.readers.options import option
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import FILE, KEY

LAYOUTS = ("long", "wide", "lists", "survey")
_MOST_NAMED = 12


def to_long(sheet: Sheet) -> tuple[str, Sheet]:
    """The name of the sheet's layout, and the sheet with a row per annotator and text."""
    stated = sheet.options.format
    if stated == "survey":
        return "survey", from_survey(sheet)
    if stated == "long" or not len(sheet.table):
        return "long", sheet
    if stated != "lists":
        if slots := from_annotator_slots(sheet):
            return "wide", slots
        if columns := annotator_columns(sheet):
            return "wide", from_wide(sheet, columns)
    if lists := from_lists(sheet):
        return "lists", lists
    return "long", sheet


def no_annotator(sheet: Sheet) -> InputError:
    """The error for a table that does not say who rated, with the remedies that fit it."""
    if counts := vote_counts(sheet.table):
        return only_counts(sheet.table, counts)
    table, columns = sheet.table, [] if sheet.ratings else likely_annotators(sheet)
    # Annotators who answer in words have some in common.
    uses = Counter(cell for name in columns for cell in table.sample(name))
    columns = [n for n in columns if any(uses[c] > 1 or c[-1].isdigit() for c in table.sample(n))]
    remedies = [f"Its columns are {listing(table.headings)}: if one does, pass it as --annotator."]
    if KEY in table.columns and len(columns) > 1 and not called(table.names, *TEXT, *RATING):
        remedies.append("If each outer key is an annotator, pass --format nested to read them.")
    if len(columns) > 1:
        slots = max(numbered(columns).values(), key=len, default={})
        columns = [*slots.values()] if len(columns) <= _MOST_NAMED and slots else columns
        wide = option("--annotator", *columns) if len(columns) <= _MOST_NAMED else "--format wide"
        remedies.append(f"If each annotator has a column, pass {wide} to read them.")
    if "/" in table.paths[0]:
        remedies.append(f"If each file is one person's work, pass --annotator {FILE} to read them.")
        remedies.append("If only some files hold ratings, name those alone.")
    return InputError(
        f"{table.title} does not say who gave each rating, and errors per annotator need that. "
        f"{' '.join(remedies)} Otherwise export the ratings again, with the annotators' ids."
    )
