"""Reading what model judges answered, beside the humans' ratings. No answer is ever refused."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import pandas as pd

from perspectivist.errors import InputError, listing
from perspectivist.readers.columns.names import ITEM, called
from perspectivist.readers.formats.load import Loaded, load
from perspectivist.readers.gathering import load_parts, long_sheets
from perspectivist.readers.judges.finding import answers_of_judges, judge_columns
from perspectivist.readers.judges.matching import matched
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import Reading, reading_of
from perspectivist.readers.sheet import Sheet
from perspectivist.readers.table import KEY, Table


def read_judged(
    humans: Any, judges: Any, options: ReadOptions, patterns: Sequence[str] = ()
) -> tuple[Reading, dict[str, pd.DataFrame]]:
    """Read the humans' ratings, and put the judges' answers on their texts and their scale.

    Args:
        humans: Any source that `read` takes.
        judges: Likewise; None if the judges are in the humans' source.
        options: How to read the humans. The judges' columns are looked for under the same names.
        patterns: The judges' columns, or their names among the annotators.

    Returns:
        The humans' reading and, for each of its questions, a row for each answer: `judge`; `text`,
        one of the ratings' `texts.names` or else empty; `answer`, as it was written; `status`,
        which is `answered`, `missing`, `unparseable` or `off scale`; and `value`, if answered.
        For preferences, `pair` is the wording in the humans' order, to which `value` refers, and
        `swapped` says that the judge saw the other.

    Raises:
        InputError: If there is no judge, or none answered about any text that the humans rated.
    """
    is_one_sheet = judges is None or (isinstance(judges, list | tuple) and not judges)
    if is_one_sheet and not patterns:
        raise InputError("Name the judges' file, or their columns with --judges, as in 'gpt*'.")
    ledger = Ledger()
    parts = load_parts(humans, options, ledger)
    tables = [table for part in parts.values() for table in part.tables]
    if is_one_sheet:
        parts = _without_columns(parts, patterns)
        sheets = list(_own_sheets(tables, options, patterns))
        options = options.model_copy(update={"judges": tuple(patterns)})
    else:
        plain = ReadOptions(encoding=options.encoding)
        sheets = [Sheet(each, plain, Ledger()) for each in load(judges, plain, Ledger()).tables]
    headings = [name for part in parts.values() for table in part.tables for name in table.names]
    # Judges may know a text by an id that the humans' ratings had no need of.
    ids = [] if options.item else (called(headings, *ITEM) or [KEY] * (KEY in headings))[:1]
    for item in (options.item, *ids):
        own = options.model_copy(update={"item": item})
        reading = reading_of(parts, own, deepcopy(ledger))
        answers = answers_of_judges(sheets, reading, own, patterns, headings)
        if is_one_sheet:
            answers = _once_each(answers)
        found = {each.name: matched(answers, each, own) for each in reading.questions}
        if any((each["text"] != "").any() for each in found.values()):
            return reading, found
    raise InputError(
        f"No answer of {listing(answers['judge'].unique())} is about a text that the humans rated. "
        "Give both files the same wording, or the same ids in a column that --item names."
    )


def _without_columns(parts: Mapping[str, Loaded], patterns: Sequence[str]) -> dict[str, Loaded]:
    return {
        name: replace(part, tables=[t.with_columns({}, t.named(patterns)) for t in part.tables])
        for name, part in parts.items()
    }


def _own_sheets(
    tables: Sequence[Table], options: ReadOptions, patterns: Sequence[str]
) -> Iterator[Sheet]:
    """The sheets in which the judges are columns or, failing that, annotators."""
    if wide := [table for table in tables if judge_columns(table, patterns)]:
        return (Sheet(table, ReadOptions(format="wide"), Ledger()) for table in wide)
    sheets = long_sheets(tables, options, Ledger())
    return (sheet.with_options(format="long") for _, sheet in sheets)


def _once_each(answers: pd.DataFrame) -> pd.DataFrame:
    """A long sheet repeats a judge's answer beside each human's, or leaves it blank there."""
    answers = answers.drop_duplicates()
    is_filled = answers["answer"].str.strip() != ""
    by_text = is_filled.groupby([answers[name] for name in answers.columns.drop("answer")])
    return answers[is_filled | ~by_text.transform("any")]
