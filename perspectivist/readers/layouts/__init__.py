"""How ratings are laid out in a table, and making each layout long."""

from perspectivist.readers.layouts.lists import from_lists
from perspectivist.readers.layouts.survey import from_survey
from perspectivist.readers.layouts.wide import annotator_columns, from_annotator_slots, from_wide
from perspectivist.readers.sheet import Sheet

LAYOUTS = ("long", "wide", "lists", "survey")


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
