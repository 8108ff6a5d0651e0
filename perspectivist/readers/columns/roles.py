"""Finding the columns of the annotator, the ratings and the text. A doubt is refused."""

import shlex
from collections.abc import Collection, Sequence

import numpy as np

from perspectivist.errors import InputError, listing
from perspectivist.readers.cells import Cells, sample
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_called, is_id, matching
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import FILE, KEY, Table
from perspectivist.readers.values.numbers import rating_numbers

_MOST_WORDED_ANSWERS = 12
_LONGEST_ANSWER = 40


def find_annotator(sheet: Sheet) -> str | None:
    """The one column of annotators, if there is one."""
    table = sheet.table
    if sheet.options.annotator:
        return table.select(sheet.options.annotator, "--annotator")[0]
    if sheet.annotator:
        return sheet.annotator
    exact, *usual = names.ANNOTATOR
    found = called(table.names, exact, "|".join(usual))
    if len(found) > 1 and not _are_aliases(table, found):
        raise table.ambiguous("several columns may name the annotator", "--annotator", found)
    return found[0] if found else None


def _are_aliases(table: Table, columns: Sequence[str]) -> bool:
    """Whether the columns divide the rows alike, as a person's id and name do."""
    cells = table.cells[[*columns]]
    return bool((cells.nunique() == len(cells.drop_duplicates())).all())


def no_annotator(sheet: Sheet) -> InputError:
    """The error for a table that does not say who rated, with the remedies that may apply."""
    table = sheet.table
    remedies = [f"If one of {listing(table.headings)} names the annotator, pass it as --annotator."]
    columns = [name for name in _free(sheet, ()) if holds_answers(table, name)]
    if len(columns) > 1 and not sheet.ratings:
        flags = " ".join(f"--annotator {shlex.quote(name)}" for name in columns[:8])
        more = " … (* is allowed)" if len(columns) > 8 else ""
        remedies.append(f"If each annotator has a column, name them: {flags}{more}.")
    remedies.append(f"If a folder has a file for each person, pass --annotator {FILE}.")
    return InputError(
        f"{table.title} does not say who gave each rating, and errors per annotator need that: "
        f"labels without annotators' ids cannot be used. {' '.join(remedies)} Otherwise export "
        "the ratings again, with the ids."
    )


def find_ratings(sheet: Sheet, taken: Collection[str]) -> list[str]:
    """The columns of ratings: one for each question."""
    table = sheet.table
    if sheet.options.rating:
        return select_among(sheet, sheet.options.rating, sheet.ratings, "--rating")
    if sheet.ratings:
        filled = [name for name in sheet.ratings if len(sample(table[name]))] or [*sheet.ratings]
        found = [
            name for name in filled if len(filled) == 1 or _may_be_rated(table, name)
        ] or filled
    else:
        free = _free(sheet, taken)
        found = called(free, *names.RATING) or _unnamed_ratings(sheet, free)
        _note_others(sheet, free, found, names.RATING, "--rating")
    if not found:
        raise InputError(
            f"{table.title} has no column of ratings. Its columns are {listing(table.headings)}. "
            "Name the right one with --rating."
        )
    if len(found) > 1:
        doubt = "several columns may hold ratings (each that you name is a question of its own)"
        raise table.ambiguous(doubt, "--rating", found)
    return found


def find_texts(sheet: Sheet, taken: Collection[str]) -> list[str]:
    """The columns of the text; none if the table has only ids."""
    table = sheet.table
    if sheet.options.text:
        return select_among(sheet, sheet.options.text, sheet.texts, "--text")
    free = [name for name in sheet.texts if name not in taken] or _free(sheet, taken)
    found = called(free, *names.TEXT)
    _note_others(sheet, free, found, names.TEXT, "--text")
    if not found:
        worded = [name for name in free if not is_id(name) and _is_worded(table[name])]
        found = [name for name in worded if not is_called(name, names.REMARK)] or worded
        found = [name for name in found if sample(table[name]).str.contains(" ").any()] or found
    if len(found) > 1:
        doubt = "several columns may hold the text (name each that belongs to it)"
        raise table.ambiguous(doubt, "--text", found)
    return found


def find_item(sheet: Sheet, taken: Collection[str]) -> str:
    """The column that identifies a text, where its wording cannot."""
    table = sheet.table
    if sheet.options.item:
        return table.select_one(sheet.options.item, "--item")
    free = _free(sheet, taken)
    found = [sheet.item] if sheet.item else called(free, *names.ITEM)
    found = found or [name for name in (KEY, *sheet.texts) if name in table.names]
    if not found:
        raise InputError(
            f"{table.title} has no column of texts. Its columns are {listing(table.headings)}. "
            "Name the wording with --text, or an id with --item."
        )
    if len(found) > 1:
        raise table.ambiguous("several columns may identify the text", "--item", found)
    return found[0]


def select_among(
    sheet: Sheet, patterns: Sequence[str], likely: Sequence[str], flag: str
) -> list[str]:
    """The columns that an option names. Those that the format offers are tried first."""
    found: list[str] = []
    for pattern in patterns:
        near = (
            [] if pattern in sheet.table.names else matching(pattern, likely, sheet.table.wording)
        )
        fits = near and ("*" in pattern or len(near) == 1)
        found += near if fits else sheet.table.select([pattern], flag)
    return list(dict.fromkeys(found))


def holds_answers(table: Table, name: str) -> bool:
    """Whether a column holds numbers or a few short words, and is no id, time or text."""
    if is_id(name) or is_called(name, *names.TIME, *names.TEXT, names.REMARK):
        return False
    cells = sample(table[name])
    if not len(cells):
        return False
    few = len(cells) <= _MOST_WORDED_ANSWERS and cells.str.len().max() <= _LONGEST_ANSWER
    is_nested = cells.str.match(r"[\[{]").all()
    return bool(few or is_nested or np.isfinite(rating_numbers(cells)).mean() > 0.5)


def _note_others(
    sheet: Sheet, free: Sequence[str], taken: Sequence[str], usual: Sequence[str], flag: str
) -> None:
    if others := [name for name in free if name not in taken and is_called(name, *usual)]:
        sheet.ledger.note(f"{listing(taken)} was read, and not {listing(others)}. See {flag}.")


def _unnamed_ratings(sheet: Sheet, free: Sequence[str]) -> list[str]:
    table = sheet.table
    worded = [name for name in free if _is_worded(table[name])]
    if worded and not (sheet.options.text or sheet.options.texts or called(free, *names.TEXT)):
        # In a small file the texts, too, are a few short words.
        text = max(worded, key=lambda name: sample(table[name]).str.len().mean())
        free = [name for name in free if name != text] or free
    return [name for name in free if _may_be_rated(table, name)]


def _may_be_rated(table: Table, name: str) -> bool:
    return holds_answers(table, name) and not is_called(name, names.ATTRIBUTE, names.QUESTION)


def _is_worded(cells: Cells) -> bool:
    some = sample(cells)
    worded = some.str.contains(r"[^\d\s.,:/+-]") & ~some.str.match(r"https?://|\{|\d{4}-\d\d-")
    return bool(len(some) and worded.mean() > 0.5)


def _free(sheet: Sheet, taken: Collection[str]) -> list[str]:
    """The columns that have no role yet."""
    options, table = sheet.options, sheet.table
    patterns = (*options.text, *options.attribute, *options.sides, *options.carried.values())
    patterns += tuple(filter(None, (options.item, options.question, options.time)))
    used = {*taken, *table.named(patterns), sheet.time, sheet.question}
    return [name for name in table.names if name not in used and not name.startswith("@")]
