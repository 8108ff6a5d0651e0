"""From a source to its datasets: `read`, `read_all`, and the one path that every format takes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Unpack

import pandas as pd

from perspectivist.data.origin import Origin
from perspectivist.data.ratings import DEV, PARTS, Ratings
from perspectivist.errors import InputError, listing, quote
from perspectivist.readers.columns.names import RATING, is_called, tail
from perspectivist.readers.columns.parts import note_on_shown, require_parts
from perspectivist.readers.converting import FileMetadata
from perspectivist.readers.formats.load import Loaded, joined
from perspectivist.readers.gathering import answers_in, load_parts, nothing_left
from perspectivist.readers.ledger import ASSUMED_ORDER, Ledger
from perspectivist.readers.options import Keywords, ReadOptions
from perspectivist.readers.platforms import format_named
from perspectivist.readers.platforms.lewidi import attributes_beside
from perspectivist.readers.values.entries import (
    listings_of,
    note_on_unrated,
    with_listings,
)
from perspectivist.readers.values.questions import questions_of
from perspectivist.readers.values.repeats import Question

_WHY_IGNORED = {
    "labels": "no answer is one of the labels",
    "sheet": "no file has such a sheet",
    "encoding": "the file states its own",
    "dates": "no time is written like 01/02/2024",
    "sides": "with --texts, the ratings are not read as preferences",
    "ignore": "there is no such column",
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

    def in_own_order(self) -> "Reading":
        """This reading, with the sides of each id's pair as they were shown under that id."""
        return replace(
            self, questions=[each.in_own_order().as_each_saw_it() for each in self.questions]
        )

    def _with_shared_drops(self, ratings: Ratings) -> Ratings:
        dropped = dict(self.ledger.dropped + Counter(ratings.origin.dropped))
        return replace(ratings, origin=ratings.origin.model_copy(update={"dropped": dropped}))


def read_source(source: Any, options: ReadOptions) -> Reading:
    """Read a path, a table in memory, or several of either."""
    ledger = Ledger()
    return reading_of(load_parts(source, options, ledger), options, ledger).in_own_order()


def reading_of(parts: Mapping[str, Loaded], given: ReadOptions, ledger: Ledger) -> Reading:
    """Read the ratings in what `load_parts` loaded.

    A pair that was shown both ways round has one order here, even under different ids, so that
    other answers about it can be compared. `Reading.in_own_order` gives each id its own.
    """
    loaded = joined(list(parts.values()))
    rows = sum(map(len, loaded.tables)) + ledger.dropped.total()
    stored = reduce(FileMetadata.widened, (FileMetadata.of(p.metadata) for p in parts.values()))
    options = given.model_copy(update={"format": format_named(given.format)})
    if not options.attributes and (beside := attributes_beside(loaded.paths, loaded.tables)):
        ledger.note(
            f"The attributes are those of {quote(beside.name)}, which lies beside the ratings."
        )
        options = options.model_copy(update={"attributes": beside})
    formats, answers, attributes = answers_in(parts, stored, options, ledger)
    questions = list(questions_of(answers))
    if not questions:
        raise nothing_left(answers)
    _note_ignored(given, formats, ledger)
    # Rows that --where leaves out are not wanted back.
    absent, untidy = listings_of([] if options.where else loaded.tables, answers)
    questions = [
        replace(each, every=with_listings(each.every, absent, untidy)) for each in questions
    ]
    datasets = [each.every for each in questions]
    on_unrated = note_on_unrated(datasets, has_features=options.beside_features)
    for note in filter(None, [on_unrated, *map(note_on_shown, datasets)]):
        ledger.note(note)
    named = [_with_origin(each, loaded, stored, ledger, attributes) for each in questions]
    wanted = set(parts) if given.gives_split else set()
    if given.split_column and not any(_has_dev(question.every) for question in named):
        wanted.add("test")
    for question in named:
        require_parts(question.every, [part for part in PARTS if part in wanted])
    return Reading(
        loaded.name, ", ".join(dict.fromkeys(formats)), named, ledger, rows, loaded.digest
    )


def _has_dev(ratings: Ratings) -> bool:
    return ratings.parts is not None and DEV in ratings.parts


def _note_ignored(options: ReadOptions, formats: Sequence[str], ledger: Ledger) -> None:
    used = ledger.used | ({"format"} if format_named(options.format) in formats else set())
    if options.beside_features:
        used.add("ignore")
    for name, reason in _WHY_IGNORED.items():
        if getattr(options, name) and name not in used:
            ledger.note(f"--{name} had no effect: {reason}.")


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
        question=question.name or _asked(ledger.columns.get("rating", [])),
        label_set=source.name if question.name in ledger.label_set else "",
        partial=stored.partial,
        positional=stored.positional or question.every.origin.positional,
        simulated=stored.simulated,
        order_is_assumed=ASSUMED_ORDER in ledger.used,
        dropped=question.every.origin.dropped,
        notes=tuple(ledger.notes),
    )
    scale = stored.scale_of(question.name, question.every.scale)
    written = stored.as_written(question.name, question.every)
    every = replace(
        question.every,
        origin=origin,
        scale=scale,
        as_written=written,
        attributes=attributes,
        source_digest=source.digest,
    )
    return replace(question, every=every)


def _asked(columns: Sequence[str]) -> str:
    """The heading of the one column of ratings, unless it is a mere `rating` or `label`."""
    if len(columns) != 1 or is_called(columns[0], *RATING):
        return ""
    return columns[0] if " " in columns[0] else tail(columns[0])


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
        scale: The lowest and the highest possible rating: `(1, 5)` or `"1:5"`. Or
            `"categories"`, for codes without an order.
        format: A platform or a layout, if it is not recognised.
        sheet: A workbook's sheet, by name or by number from 1.
        where: Which rows to keep: `{"aspect": "fluency"}` or `"aspect=fluency"`.
        time: The column that says when, or in which round, a rating was given.
        batch: The column of batches, or `"day"`, `"week"` or `"month"` of the times, or `"@file"`,
            or `"none"`. By default a column called `batch` is read, or else any times are cut.
        gold: The column of right answers, or a file that has them for some texts.
        seconds: The column with the time spent on each rating.
        attributes: A file with a row for each annotator.
        attribute: The columns that describe the annotator.
        item: The column that identifies a text. By default the file's own ids do, or else the
            wording.
        texts: A file with the wording of each item.
        question: The column of question names.
        sides: The two columns between which a rating states a preference.
        ignore: Columns to read as if they were absent.
        blank: What a blank among check boxes means: `"nothing"` ticked, or a `"missing"` rating.
        encoding: The encoding of text files, if it is not recognised.
        dates: How to read a date such as 01/02/2024.
        split_column: The column that says whether a rating is in train, dev or test.
        test: A file of test ratings. The source then holds those for training.
        dev: A file of ratings for tuning.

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
