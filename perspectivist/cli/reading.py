"""The options that every command shares if it reads a user's file."""

from pathlib import Path

from perspectivist.cli.flags import Flags, sharing
from perspectivist.readers.options import ReadOptions

_SEVERAL, _ONE, _FILE = list[str] | None, str | None, Path | None

_FLAGS: Flags = {
    "text": (_SEVERAL, "COLUMN", "The text that was rated. Repeatable; * is allowed."),
    "annotator": (_SEVERAL, "COLUMN", "Who rated. Several columns: one for each annotator."),
    "rating": (_SEVERAL, "COLUMN", "The rating. Several columns: several questions."),
    "labels": (_SEVERAL, "WORD=N,…", "Numbers for worded answers: no=0,yes=1,unsure=skip."),
    "scale": (_ONE, "LOW:HIGH", "The lowest and the highest possible rating."),
    "format": (_ONE, "NAME", "The platform or layout, if it is not recognised."),
    "sheet": (_ONE, "NAME", "A workbook's sheet, by name or number."),
    "where": (_SEVERAL, "COLUMN=VALUE", "Keep only these rows. Repeatable; != is allowed."),
    "time": (_ONE, "COLUMN", "When the rating was given. The latest of repeats counts."),
    "attributes": (_FILE, "FILE", "A table with a row for each annotator."),
    "attribute": (_SEVERAL, "COLUMN", "A column that describes the annotator. Repeatable."),
    "item": (_ONE, "COLUMN", "What identifies a text. By default its wording does."),
    "texts": (_FILE, "FILE", "A table with the wording of each item."),
    "question": (_ONE, "COLUMN", "The names of the questions. Each is a dataset."),
    "sides": (_SEVERAL, "COLUMN", "Twice: the two texts that a preference compares."),
    "encoding": (_ONE, "NAME", "The encoding of text files, if it is not recognised."),
    "dates": (_ONE, "ORDER", "How to read 01/02/2024: day-first or month-first."),
}

with_reading_options = sharing("reading", ReadOptions.checked, {"Reading files": _FLAGS})
