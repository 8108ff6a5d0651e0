"""Reading ratings from Python."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError, listing
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.reading import read_source


class Options(TypedDict, total=False):
    """The keyword arguments of `read` and `read_all`."""

    text: str | Sequence[str]
    annotator: str | Sequence[str]
    rating: str | Sequence[str]
    labels: str | Sequence[str] | Mapping[Any, float | None]
    scale: str | tuple[float, float]
    format: str
    sheet: str | int
    where: str | Sequence[str] | Mapping[str, Any]
    time: str
    attributes: str | os.PathLike[str]
    attribute: str | Sequence[str]
    item: str
    texts: str | os.PathLike[str]
    question: str
    sides: Sequence[str]
    encoding: str
    dates: Literal["day-first", "month-first"]


def read(source: Any, **options: Unpack[Options]) -> Ratings:
    """Read the ratings of one question from a table or an annotation platform's export.

    Columns are found by their usual names unless the options name them; `*` in a name stands
    for any characters. The result's `origin` says what was dropped and what was chosen. Of
    repeated ratings the latest is kept; without times they all stay, until the ratings are cleaned.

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


def read_all(source: Any, **options: Unpack[Options]) -> list[Ratings]:
    """Read one dataset for each question in a source. The arguments are those of `read`.

    Raises:
        InputError: If the source cannot be read, or is ambiguous.
    """
    return list(read_source(source, ReadOptions.checked(**options)).datasets)
