"""From a source to its datasets: the one path that every format takes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, listing
from perspectivist.readers.answers import answers_of
from perspectivist.readers.filters import filtered
from perspectivist.readers.formats.load import load
from perspectivist.readers.layouts.reshape import LAYOUTS, made_long
from perspectivist.readers.log import Log
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.platforms.registry import PLATFORMS, format_named, platform_of
from perspectivist.readers.questions import questions_of
from perspectivist.readers.repeats import Question
from perspectivist.readers.sheet import Sheet, merge
from perspectivist.readers.stamp import Stamp
from perspectivist.readers.table import PATH, Table, stack


@dataclass(frozen=True, eq=False)
class Reading:
    """What a source holds, and how it was read.

    Attributes:
        name: The source's name.
        format: Its platform or layout.
        questions: Every rating of each question.
        log: The columns that were taken, the choices made, and the rows dropped from them all.
    """

    name: str
    format: str
    questions: Sequence[Question]
    log: Log

    @cached_property
    def datasets(self) -> tuple[Ratings, ...]:
        """The ratings of each question. Of repeats with times, only the latest are left."""
        return tuple(self._counting_all(question.latest()) for question in self.questions)

    def _counting_all(self, ratings: Ratings) -> Ratings:
        dropped = dict(self.log.dropped + Counter(ratings.origin.dropped))
        return replace(ratings, origin=ratings.origin.model_copy(update={"dropped": dropped}))


def read_source(source: Any, options: ReadOptions) -> Reading:
    """Read a path, a table in memory, or several of either."""
    log = Log()
    loaded = load(source, options, log)
    stamp = Stamp.of(loaded.metadata)
    options = stamp.completing(options.model_copy(update={"format": format_named(options.format)}))
    formats, parts = [], []
    for name, sheet in _sheets(loaded.tables, options, log):
        _require_rows(sheet := filtered(sheet, is_last=False))
        layout, sheet = made_long(sheet)
        _require_rows(sheet := filtered(sheet, is_last=True))
        formats.append(name or layout)
        parts.append(answers_of(sheet))
    answers = merge([part.sheet for part in parts])
    questions = list(questions_of(answers))
    if not questions:
        raise _nothing_left(answers)
    known = [part.attributes for part in parts if part.attributes is not None]
    attributes = pd.concat(known).groupby(level=0).first() if known else None
    named = [_named(each, loaded.name, stamp, log, attributes) for each in questions]
    return Reading(loaded.name, ", ".join(dict.fromkeys(formats)), named, log)


def _sheets(tables: Sequence[Table], options: ReadOptions, log: Log) -> Iterator[tuple[str, Sheet]]:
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
        yield from (("", Sheet(stack(some), options, log)) for some in alike.values())
        return
    unread = [t for t, p in zip(tables, platforms, strict=True) if p not in first_forms.values()]
    if unread:
        # Only their last names: a folder may be named after an annotator.
        files = sorted({table.cells[PATH].iloc[0].rpartition("/")[2] for table in unread})
        log.note(f"Beside the platform's export, these were not read: {listing(files)}.")
    for name, form in sorted(first_forms.items()):
        own = (table for table, platform in zip(tables, platforms, strict=True) if platform is form)
        yield name, merge([form.prepare(Sheet(table, options, log)) for table in own])


def _require_rows(sheet: Sheet) -> None:
    if not len(sheet.table):
        raise _nothing_left(sheet)


def _nothing_left(sheet: Sheet) -> InputError:
    dropped = ", ".join(f"{reason}: {rows:,}" for reason, rows in sheet.log.dropped.items())
    return InputError(
        f"No rating is left{f' ({dropped})' if dropped else ''}. Check that the export holds "
        "finished work, and that --text, --annotator and --rating name the right columns."
    )


def _named(
    question: Question, source: str, stamp: Stamp, log: Log, attributes: pd.DataFrame | None
) -> Question:
    origin = Origin(
        name=f"{source}/{question.name}" if question.name else source,
        family=source,
        partial=stamp.partial,
        simulated=stamp.simulated,
        dropped=question.every.origin.dropped,
        notes=tuple(log.notes),
    )
    scale = stamp.scale_of(question.name, question.every.scale)
    every = replace(question.every, origin=origin, scale=scale, attributes=attributes)
    return replace(question, every=every)
