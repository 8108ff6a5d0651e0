"""From a source's tables, through their platforms and layouts, to one sheet of answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from perspectivist.errors import InputError, listing
from perspectivist.readers.columns.answers import Answers, answers_of, by_question
from perspectivist.readers.columns.gold import with_gold_apart
from perspectivist.readers.columns.items import row_ids, with_own_ids
from perspectivist.readers.columns.joins import of_annotators
from perspectivist.readers.columns.mixed import require_one_question
from perspectivist.readers.columns.parts import items_apart
from perspectivist.readers.columns.roles import is_by
from perspectivist.readers.columns.unread import require_true_repeats
from perspectivist.readers.converting import FileMetadata
from perspectivist.readers.formats.load import Loaded, load
from perspectivist.readers.layouts import LAYOUTS, to_long
from perspectivist.readers.layouts.pairwise import aligned
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.platforms import PLATFORMS, platform_of
from perspectivist.readers.platforms.lewidi import NAME as LEWIDI
from perspectivist.readers.sheet import OTHER, PART, Sheet, filtered, merge
from perspectivist.readers.table import FILE, Table, stack

# The part or the file within which ids tell texts apart.
_SOURCE = "@source"


def load_parts(source: Any, options: ReadOptions, ledger: Ledger) -> dict[str, Loaded]:
    """The source as `train`, and the files of `--dev` and `--test`."""
    sources = {"train": source, "dev": options.dev, "test": options.test}
    return {
        part: load(at, options, ledger)
        for part, at in sources.items()
        if at is not None or part == "train"
    }


def answers_in(
    parts: Mapping[str, Loaded], stored: FileMetadata, options: ReadOptions, ledger: Ledger
) -> tuple[Sequence[str], Sheet, pd.DataFrame | None]:
    """The formats of all the parts, their answers, and the annotators' attributes."""
    read = (each for part in parts for each in _answers(part, parts[part], stored, options, ledger))
    formats, found = zip(*read, strict=True)
    answers = _as_one_sheet(found)
    if not (known := [each.attributes for each in found if each.attributes is not None]):
        return formats, answers, None
    attributes = pd.concat(known).groupby(level=0).first()
    return (
        formats,
        answers,
        of_annotators(attributes, answers) if options.attributes else attributes,
    )


def _as_one_sheet(found: Sequence[Answers]) -> Sheet:
    """Tell the texts apart, which takes all the files at once, and stack the questions."""
    whole = merge([each.sheet for each in found])
    if _SOURCE in whole.table.columns:
        whole = items_apart(whole, whole.table[_SOURCE])
    whole = with_own_ids(whole)
    ratings = [*dict.fromkeys(name for each in found for name in each.ratings)]
    require_true_repeats(whole, ratings)
    if len(ratings) == 1:
        require_one_question(whole, ratings[0])
    whole = aligned(whole.with_columns({}, whole.table.starting(OTHER)))
    if len({tuple(each.ratings) for each in found}) == 1:
        return by_question(whole, found[0].ratings)
    file_of_row = np.repeat(range(len(found)), [len(each.sheet.table) for each in found])
    return merge(
        [
            by_question(whole.updated(table=whole.table.take(file_of_row == at)), each.ratings)
            for at, each in enumerate(found)
        ]
    )


def _answers(
    part: str, loaded: Loaded, whole: FileMetadata, options: ReadOptions, ledger: Ledger
) -> Iterator[tuple[str, Answers]]:
    stored = FileMetadata.of(loaded.metadata).widened(whole)
    tables = [stored.worded(table, options) for table in loaded.tables]
    options = stored.filling(options)
    if part != "train":
        options = options.model_copy(update={"split_column": None})
    for name, sheet in long_sheets(tables, options, ledger):
        if options.judges:
            sheet = sheet.dropping(is_by(sheet, options.judges), "a judge's answer")
            _require_rows(sheet)
        found = answers_of(sheet)
        answers = found.sheet
        if options.dev or options.test:
            roles = [_SOURCE] if options.split_column else [_SOURCE, PART]
            answers = answers.with_columns(
                dict.fromkeys(roles, pa.repeat(part, len(answers.table)))
            )
        elif name == LEWIDI:
            answers = answers.with_columns({_SOURCE: answers.table[FILE]})
        yield name, replace(found, sheet=answers)


def long_sheets(
    tables: Sequence[Table], options: ReadOptions, ledger: Ledger
) -> Iterator[tuple[str, Sheet]]:
    """Each format's name and its sheet, with a row for each text and annotator."""
    for name, sheet in sheets_of(tables, options, ledger):
        sheet = filtered(sheet, is_last=False)
        _require_rows(sheet)
        given = with_gold_apart(_without_ignored(sheet), is_last=False)
        layout, sheet = to_long(given)
        if layout in ("wide", "lists") and not name:
            sheet = sheet.updated(row_ids=row_ids(given.table, sheet.table.headings))
        sheet = filtered(sheet, is_last=True)
        _require_rows(sheet)
        yield name or layout, with_gold_apart(_without_ignored(sheet), is_last=True)


def _without_ignored(sheet: Sheet) -> Sheet:
    ignored = sheet.table.named(sheet.options.ignore)
    if not ignored:
        return sheet
    sheet.ledger.used.add("ignore")
    texts, ratings = (
        [n for n in some if n not in ignored] for some in (sheet.texts, sheet.ratings)
    )
    item = None if sheet.item in ignored else sheet.item
    return sheet.with_columns({}, ignored).updated(texts=texts, ratings=ratings, item=item)


def sheets_of(
    tables: Sequence[Table], options: ReadOptions, ledger: Ledger
) -> Iterator[tuple[str, Sheet]]:
    """A sheet for each platform's files or, without any, for each set of columns."""
    platforms = [platform_of(table, options) for table in tables]
    first_forms = {each.name: each for each in reversed(PLATFORMS) if each in platforms}
    if not first_forms:
        if options.format not in (None, *LAYOUTS):
            raise InputError(
                f"{tables[0].title} is no {options.format} export that is known here. Its columns "
                f"are {listing(tables[0].names)}. Drop --format, and name them with --text, "
                "--annotator and --rating."
            )
        alike: dict[frozenset[str], list[Table]] = {}
        for table in tables:
            alike.setdefault(frozenset(table.names), []).append(table)
        yield from (("", Sheet(stack(some), options, ledger)) for some in alike.values())
        return
    unread = [t for t, p in zip(tables, platforms, strict=True) if p not in first_forms.values()]
    if unread:
        # Only their last names: a folder may be named after an annotator.
        files = sorted({table.paths[0].rpartition("/")[2] for table in unread})
        ledger.note(f"Beside the platform's export, these were not read: {listing(files)}.")
    for name, form in sorted(first_forms.items()):
        own = [table for table, platform in zip(tables, platforms, strict=True) if platform is form]
        own = [stack(own)] if form.has_many_files else own
        yield name, merge([form.prepare(Sheet(table, options, ledger)) for table in own])


def _require_rows(sheet: Sheet) -> None:
    if not len(sheet.table):
        raise nothing_left(sheet)


def nothing_left(sheet: Sheet) -> InputError:
    """The error for a source whose rows were all dropped."""
    dropped = ", ".join(f"{reason}: {rows:,}" for reason, rows in sheet.ledger.dropped.items())
    return InputError(
        f"No rating is left{f' ({dropped})' if dropped else ''}. Check that the export holds "
        "finished work, and that --text, --annotator and --rating name the right columns."
    )
