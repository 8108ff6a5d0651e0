"""Finding the columns of the annotator, the text and the item. A doubt is refused."""

import re
from collections.abc import Collection, Sequence
from statistics import fmean

from perspectivist.errors import InputError, listing
from perspectivist.readers.cells import Mask
from perspectivist.readers.columns import names
from perspectivist.readers.columns.names import called, is_called, is_id, is_metadata, matching
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import KEY, Table

_MOST_CATEGORIES, _LONGEST_CATEGORY = 12, 40
_WORDED = re.compile(r"(?!https?://|\{|\d{4}-\d\d-).*?[^\d\s.,:/+-]", re.DOTALL)
_CODE = re.compile(r"(?=\D*\d)[\w.:/#-]+", re.ASCII)


def find_annotator(sheet: Sheet) -> str | None:
    """The one column of annotators, if there is one."""
    table = sheet.table
    if sheet.options.annotator:
        found = table.select(sheet.options.annotator, "--annotator")
    elif sheet.annotator:
        return sheet.annotator
    else:
        exact, strong, weak, affixed = names.ANNOTATOR
        found = called(table.names, exact, f"{strong}|{weak}", affixed)
        found = [name for name in found if sheet.ratings or not _counts_people(table, name)]
    if len(found) > 1 and not _are_aliases(table, found):
        raise table.ambiguous("several columns may name the annotator", "--annotator", found)
    return found[0] if found else None


def _counts_people(table: Table, name: str) -> bool:
    """Whether a column such as `raters` holds their number, in a table with a row for each text."""
    is_plural = names.key(name).endswith("s") and not names.key(name).endswith("ids")
    if not is_plural or not all(re.fullmatch(r"\d{1,3}", cell) for cell in table.sample(name)):
        return False
    is_usual = 2 * table[name].value_counts().max() > len(table)
    texts = called(table.names, *names.TEXT, *names.ITEM)
    return bool(is_usual) and any(table[text].is_unique for text in texts)


def is_by(sheet: Sheet, patterns: Sequence[str]) -> Mask:
    """Which rows of a long sheet are by an annotator whose name fits one of the patterns."""
    people = sheet.table[name] if (name := find_annotator(sheet)) else sheet.table.get()
    distinct = people.unique()
    return people.isin([who for each in patterns for who in matching(each, distinct, {})])


def platform_annotator(sheet: Sheet, *usual: str) -> str:
    """The column in which a platform names the annotator, under this or any usual name."""
    # The option is applied later, and may name a column that is still to come.
    if found := sheet.table.find(*usual) or next(iter(sheet.options.annotator), None):
        return found
    if found := find_annotator(sheet):
        return found
    raise InputError(
        f"{sheet.table.title} lacks the column {usual[0]}, which says who gave each rating. Export "
        "the work again with it. If it was renamed, give its new name to --annotator."
    )


def _are_aliases(table: Table, columns: Sequence[str]) -> bool:
    """Whether the columns divide the rows alike, as a person's id and name do."""
    cells = table.frame(columns)
    return bool((cells.nunique() == len(cells.drop_duplicates())).all())


def stated_columns(sheet: Sheet, patterns: Sequence[str]) -> set[str]:
    """The columns that patterns name in full, without `*`."""
    whole = [each for each in patterns if each in sheet.table.columns or not {*each} & {*"*!"}]
    return {
        *sheet.table.named(each.strip() for pattern in whole for each in pattern.split(",")),
        *whole,
    }


def find_texts(sheet: Sheet, taken: Collection[str], *, or_ids: bool = False) -> list[str]:
    """The columns of the text. A table with only ids has none, unless `or_ids`."""
    table = sheet.table
    if sheet.options.text:
        found = table.select(sheet.options.text, "--text", sheet.texts)
        stated = stated_columns(sheet, sheet.options.text)
        return [name for name in found if name in stated or name not in taken] or found
    free = [name for name in sheet.texts if name not in taken] or free_columns(sheet, taken)
    found = called(free, *names.TEXT)
    note_others(sheet, free, found, names.TEXT, "--text")
    found = found or [
        name for name in _worded_texts(sheet, free) if or_ids or not holds_codes(table, name)
    ]
    if len(found) > 1:
        doubt = "several columns may hold the text (name each that belongs to it)"
        raise table.ambiguous(doubt, "--text", found)
    return found


def _worded_texts(sheet: Sheet, free: Sequence[str]) -> list[str]:
    """The columns of words, without the short categories that go with a longer text."""
    table = sheet.table
    worded = longest_first(table, free)
    found = [name for name in worded if not is_metadata(name)]
    found = found or [name for name in worded if is_called(name, names.REMARK, "source")]
    spaced = [name for name in found if any(" " in cell for cell in table.sample(name))]
    found = spaced or (called(found, names.ITEM[0]) if len(found) > 1 else []) or found
    if len(found) > 1:
        most = table[found[0]].nunique()
        categories = [
            name
            for name in found[1:]
            if _mean_length(table, name) < _LONGEST_CATEGORY < _mean_length(table, found[0])
            and 2 * table[name].nunique() < most
            and len(table.frame([found[0], name]).drop_duplicates()) < 1.01 * most
        ]
        if categories:
            sheet.ledger.note(f"Not read as part of the text: {listing(categories)}. See --text.")
        found = [name for name in found if name not in categories]
    return [name for name in free if name in found]


def holds_codes(table: Table, name: str) -> bool:
    """Whether a column's cells are codes such as `img_01.jpg`, which are no wording."""
    cells = table.sample(name)
    return 2 * len([*filter(_CODE.fullmatch, cells)]) > len(cells)


def find_item(sheet: Sheet, taken: Collection[str]) -> str:
    """The column that identifies a text, where its wording cannot."""
    table = sheet.table
    if sheet.options.item:
        return table.select_one(sheet.options.item, "--item")
    found = [sheet.item] if sheet.item else called(free_columns(sheet, taken), *names.ITEM)
    found = found or [name for name in (KEY, *sheet.texts) if name in table.columns]
    found = found or _worded_texts(sheet, free_columns(sheet, taken))
    if not found:
        is_survey = len(table.named(sheet.options.rating)) > 1
        survey = " If each column of ratings is a text, pass --format survey"
        raise InputError(
            f"{table.title} has no column of texts. Its columns are {listing(table.headings)}. "
            f"Name the wording with --text, or an id with --item.{survey if is_survey else ''}"
        )
    if len(found) > 1:
        raise table.ambiguous("several columns may identify the text", "--item", found)
    return found[0]


def free_columns(sheet: Sheet, taken: Collection[str]) -> list[str]:
    """The columns that have no role yet."""
    options, table = sheet.options, sheet.table
    single = [options.item, options.question, options.time, options.split_column]
    single += [options.batch, options.seconds]
    single += [*options.carried.values(), *options.fields.values()]
    by_option = (options.text, options.attribute, options.sides, [*filter(None, single)])
    used = {
        *taken,
        sheet.time,
        sheet.question,
        *(n for each in by_option for n in table.named(each)),
    }
    return [name for name in table.headings if name not in used]


def note_others(
    sheet: Sheet, free: Sequence[str], taken: Sequence[str], usual: Sequence[str], flag: str
) -> None:
    """Note the columns that were passed over though they, too, have a role's usual name."""
    parts = tuple(f"{name}." for name in taken)
    others = [name for name in free if name not in taken and is_called(name, *usual)]
    if others := [name for name in others if not name.startswith(parts)]:
        sheet.ledger.note(f"{listing(taken)} was read, and not {listing(others)}. See {flag}.")


def longest_first(table: Table, columns: Sequence[str]) -> list[str]:
    """The columns of words, longest first. Where an id shows many texts, categories are none."""
    items = (table[name].nunique() for name in called(table.names, *names.ITEM))
    has_many = any(2 * _MOST_CATEGORIES < count < len(table) for count in items)
    samples = {name: table.sample(name) for name in columns if not is_id(name)}
    worded = [
        name
        for name, cells in samples.items()
        if 2 * len([*filter(_WORDED.match, cells)]) > len(cells)
        and not (has_many and are_categories(cells))
    ]
    return sorted(worded, key=lambda name: -fmean(map(len, samples[name])))


def are_categories(distinct: Sequence[str]) -> bool:
    """Whether a column's distinct cells are few and short."""
    return len(distinct) <= _MOST_CATEGORIES and max(map(len, distinct)) <= _LONGEST_CATEGORY


def _mean_length(table: Table, name: str) -> float:
    return fmean(map(len, table.sample(name)))
