"""From a source to its datasets: `read`, `read_all`, and the one path that every format takes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import pandas as pd

from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, listing
from perspectivist.readers.columns.answers import answers_of
from perspectivist.readers.converting import FileMetadata
from perspectivist.readers.formats.load import Loaded, load
from perspectivist.readers.layouts import LAYOUTS, to_long
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import Keywords, ReadOptions
from perspectivist.readers.platforms import PLATFORMS, format_named, platform_of
from perspectivist.readers.sheet import Sheet, filtered, merge
from perspectivist.readers.table import Table, stack
from perspectivist.readers.values.questions import questions_of
from perspectivist.readers.values.repeats import Question

_WHY_IGNORED = {
    "labels": "no answer is one of the labels",
    "sheet": "no file has such a sheet",
    "encoding": "the file states its own",
    "dates": "no time is written like 01/02/2024",
    "sides": "with --texts, the ratings are not read as preferences",
    "format": "the content decided how the source was read",
}


@dataclass(frozen=True, eq=False)
class Reading:
    """What a source holds, and how it was read.

    Attributes:
        name: The source's name.
        format: Its platform or layout.
        questions: Every rating of each question.
        ledger: The columns that were taken, the choices made, and the rows dropped from them all.
        rows: The number of rows or records in its files, below their headers.
        digest: A hash of the files' content, whatever their names and the options.
    """

    name: str
    format: str
    questions: Sequence[Question]
    ledger: Ledger
    rows: int
    digest: str

    @cached_property
    def datasets(self) -> tuple[Ratings, ...]:
        """The ratings of each question. Of repeats with times, only the latest are left."""
        return tuple(self._with_shared_drops(question.latest()) for question in self.questions)

    def _with_shared_drops(self, ratings: Ratings) -> Ratings:
        dropped = dict(self.ledger.dropped + Counter(ratings.origin.dropped))
        return replace(ratings, origin=ratings.origin.model_copy(update={"dropped": dropped}))


def read_source(source: Any, options: ReadOptions) -> Reading:
    """Read a path, a table in memory, or several of either."""
    ledger = Ledger()
    loaded, given = load(source, options, ledger), options
    rows = sum(map(len, loaded.tables)) + ledger.dropped.total()
    stored = FileMetadata.of(loaded.metadata)
    options = stored.filling(options.model_copy(update={"format": format_named(options.format)}))
    formats, parts = [], []
    for name, sheet in _sheets(loaded.tables, options, ledger):
        _require_rows(sheet := filtered(sheet, is_last=False))
        layout, sheet = to_long(sheet)
        _require_rows(sheet := filtered(sheet, is_last=True))
        formats.append(name or layout)
        parts.append(answers_of(sheet))
    answers = merge([sheet for sheet, _ in parts])
    questions = list(questions_of(answers))
    if not questions:
        raise _nothing_left(answers)
    _note_ignored(given, formats, ledger)
    known = [attributes for _, attributes in parts if attributes is not None]
    attributes = pd.concat(known).groupby(level=0).first() if known else None
    named = [_with_origin(each, loaded, stored, ledger, attributes) for each in questions]
    return Reading(
        loaded.name, ", ".join(dict.fromkeys(formats)), named, ledger, rows, loaded.digest
    )


def _sheets(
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


def _note_ignored(options: ReadOptions, formats: Sequence[str], ledger: Ledger) -> None:
    used = ledger.used | ({"format"} if format_named(options.format) in formats else set())
    for name, reason in _WHY_IGNORED.items():
        if getattr(options, name) and name not in used:
            ledger.note(f"--{name} had no effect: {reason}.")


def _require_rows(sheet: Sheet) -> None:
    if not len(sheet.table):
        raise _nothing_left(sheet)


def _nothing_left(sheet: Sheet) -> InputError:
    dropped = ", ".join(f"{reason}: {rows:,}" for reason, rows in sheet.ledger.dropped.items())
    return InputError(
        f"No rating is left{f' ({dropped})' if dropped else ''}. Check that the export holds "
        "finished work, and that --text, --annotator and --rating name the right columns."
    )


def _with_origin(
    question: Question,
    source: Loaded,
    stored: FileMetadata,
    ledger: Ledger,
    attributes: pd.DataFrame | None,
) -> Question:
    origin = Origin(
        name=f"{source.name}/{question.name}" if question.name else source.name,
        family=source.name,
        partial=stored.partial,
        simulated=stored.simulated,
        dropped=question.every.origin.dropped,
        notes=tuple(ledger.notes),
    )
    scale = stored.scale_of(question.name, question.every.scale)
    every = replace(
        question.every,
        origin=origin,
        scale=scale,
        attributes=attributes,
        source_digest=source.digest,
    )
    return replace(question, every=every)


def read(source: Any, **options: Unpack[Keywords]) -> Ratings:
    """Read the ratings of one question from a table or an annotation platform's export.

    Columns are found by their usual names unless the options name them; `*` in a name stands
    for any characters, and `!name` leaves columns out. The result's `origin` says what was
    dropped and what was chosen. Of repeated ratings the latest is kept; without times they all
    stay, until the ratings are cleaned.

    Args:
        source: The path of a file, a folder or a ZIP archive, a list of such paths, a DataFrame,
            an Arrow table or a Hugging Face dataset.
        **options: Any of those below.

    Keyword Args:
        text: The column, or columns, with the text that was rated.
        annotator: The column of annotator ids. Several columns mean a column per annotator.
        rating: The column of ratings. Several columns are several questions.
        labels: The number for each worded answer: `{"no": 0, "yes": 1, "unsure": None}`.
        scale: The lowest and the highest possible rating: `(1, 5)` or `"1:5"`.
        format: A platform or a layout, if it is not recognised.
        sheet: A workbook's sheet, by name or by number from 1.
        where: Which rows to keep: `{"aspect": "fluency"}` or `"aspect=fluency"`.
        time: The column that says when, or in which round, a rating was given.
        attributes: A file with a row for each annotator.
        attribute: The columns that describe the annotator.
        item: The column that identifies a text. By default its wording does.
        texts: A file with the wording of each item.
        question: The column of question names.
        sides: The two columns between which a rating states a preference.
        encoding: The encoding of text files, if it is not recognised.
        dates: How to read a date such as 01/02/2024.

    Raises:
        InputError: If the source cannot be read, is ambiguous, or holds several questions.
    """
    first, *others = datasets = read_all(source, **options)
    if others:
        raise InputError(
            f"The source holds {len(datasets)} questions: "
            f"{listing(ratings.origin.name for ratings in datasets)}. Choose one with rating= or "
            "where=, or get them all from read_all()."
        )
    return first


def read_all(source: Any, **options: Unpack[Keywords]) -> list[Ratings]:
    """Read one dataset for each question in a source. The arguments are those of `read`.

    Raises:
        InputError: If the source cannot be read, or is ambiguous.
    """
    return list(read_source(source, ReadOptions.checked(**options)).datasets)
