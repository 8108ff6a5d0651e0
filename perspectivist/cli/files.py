"""The options for reading a user's file, its receipt, and the commands `inspect` and `convert`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from perspectivist.cli.console import AsJson, print_json, print_table, say
from perspectivist.cli.flags import Flags, Overwrite, sharing
from perspectivist.errors import counted, listing, quote
from perspectivist.io.paths import is_address, locate
from perspectivist.readers.options import Keywords, ReadOptions

if TYPE_CHECKING:
    from perspectivist.readers.reading import Reading
    from perspectivist.readers.receipt import Counts, Receipt

Files = Annotated[
    list[Path], typer.Argument(help="A file, a folder or an archive; several are read as one.")
]
ParquetOut = Annotated[Path, typer.Option(help="The Parquet file to write.")]
TableOut = Annotated[Path, typer.Option(metavar="FILE", help="The .csv or .parquet file to write.")]


_MOST_SHOWN = 20
_FILE_IN_A_FOLDER = re.compile(r"(?<!\w)'[^'/]+/[^']+(\.[a-z]{3,7}|…)'")
# The receipt's keys are released, and say little to someone who has not read the paper.
_IN_PLAIN_WORDS = {
    "disagreement (H1)": "testing whether those who disagree are predicted worse",
    "sparsity (H2)": "testing whether those who rate little are predicted worse",
}
_SEVERAL, _ONE, _FILE = list[str] | None, str | None, Path | None

_FLAGS: Flags = {
    "text": (_SEVERAL, "COLUMN", "The text. Repeatable; * is allowed, !NAME leaves out."),
    "annotator": (_SEVERAL, "COLUMN", "Who rated. Several columns: one for each annotator."),
    "rating": (_SEVERAL, "COLUMN", "The rating. Several columns: several questions."),
    "labels": (_SEVERAL, "WORD=N,…", "Numbers for worded answers: no=0,yes=1,unsure=skip."),
    "scale": (_ONE, "LOW:HIGH", "The lowest and the highest possible rating; or categories."),
    "format": (_ONE, "NAME", "The platform or layout, if it is not recognised."),
    "sheet": (_ONE, "NAME", "A workbook's sheet, by name or number."),
    "where": (_SEVERAL, "COLUMN=VALUE", "Keep only these rows. Repeatable; != is allowed."),
    "time": (_ONE, "COLUMN", "When the rating was given. The latest of repeats counts."),
    "batch": (_ONE, "COLUMN", "The batches of work; or day, week, month, @file or none."),
    "gold": (_ONE, "COLUMN|FILE", "The right answers to some texts. They are never a rater."),
    "seconds": (_ONE, "COLUMN", "The time spent on each rating."),
    "attributes": (_FILE, "FILE", "A table with a row for each annotator."),
    "attribute": (_SEVERAL, "COLUMN", "A column that describes the annotator. Repeatable."),
    "item": (_ONE, "COLUMN", "What identifies a text. By default the file's ids or wording do."),
    "texts": (_FILE, "FILE", "A table with the wording of each item."),
    "question": (_ONE, "COLUMN", "The names of the questions. Each is a dataset."),
    "sides": (_SEVERAL, "COLUMN", "Twice: the two texts that a preference compares."),
    "ignore": (_SEVERAL, "COLUMN", "Read the file as if it lacked this column. Repeatable."),
    "blank": (_ONE, "MEANING", "A blank among check boxes: nothing (ticked) or missing."),
    "encoding": (_ONE, "NAME", "The encoding of text files, if it is not recognised."),
    "dates": (_ONE, "ORDER", "How to read 01/02/2024: day-first or month-first."),
    "split_column": (_ONE, "COLUMN", "Says whether a rating is in train, dev or test."),
    "test": (_FILE, "FILE", "The test ratings of a given split."),
    "dev": (_FILE, "FILE", "The ratings of a given split that are for tuning."),
}


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


with_reading_options = sharing("reading", _given, {"Reading files": _FLAGS})


@with_reading_options
def inspect(files: Files, *, as_json: AsJson = False, reading: Keywords) -> None:
    """Show what is read from a file, what is dropped and why, and what it allows."""
    from perspectivist.readers.reading import read_source
    from perspectivist.readers.receipt import receipt_of

    read = read_source(files, ReadOptions.checked(**reading))
    if as_json:
        print_json(receipt_of(read).model_dump(mode="json"))
    else:
        print_receipt(read, real_names=True)


@with_reading_options
def convert(
    files: Files,
    *,
    out: ParquetOut,
    keep_repeats: Annotated[
        bool, typer.Option("--keep-repeats", help="Keep every rating of a repeated text.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Decides among repeats without times.")] = 0,
    overwrite: Overwrite = False,
    reading: Keywords,
) -> None:
    """Write a file's ratings as a clean table of text, annotator and rating."""
    from perspectivist.io.overwriting import Guard, ResultFile
    from perspectivist.readers.converting import write_questions
    from perspectivist.readers.reading import read_source

    options = ReadOptions.checked(**reading)
    guard = Guard.of([*files, *options.files.values()], overwrite=overwrite)
    ResultFile.claim(out, "ratings", guard)
    read = read_source(files, options)
    print_receipt(read, real_names=True)
    described = bool(options.attributes or options.attribute)
    rows = write_questions(
        read.questions, out, seed=seed, keep_repeats=keep_repeats, with_attributes=described
    )
    place = locate(out) if is_address(out) else out
    repeats = ", repeats included," if keep_repeats else ""
    say(f"Wrote {counted(rows, 'rating')}{repeats} to {place}.")
    if any(each.details.controls is not None for each in read.questions):
        say("It lacks the control tasks. To check raters against those, use the export.", "yellow")


def print_receipt(read: "Reading | Receipt", *, real_names: bool = False) -> None:
    """Say what a source held. Of one that a worker read, only the receipt is at hand."""
    from perspectivist.readers.receipt import Receipt, receipt_of

    receipt = read if isinstance(read, Receipt) else receipt_of(read)
    if not real_names:
        receipt = _without_ids(receipt)
    scale = f"{'in' if receipt.categories else 'scale'} {_scale(receipt)}"
    if len({_scale(question) for question in receipt.questions}) > 1:
        scale = "on several scales"
    say(
        f"Read {receipt.name} ({receipt.format}): {counted(receipt.ratings, 'rating')} of "
        f"{counted(receipt.texts, 'text')} by {counted(receipt.annotators, 'annotator')}, "
        f"{scale}.",
        "bold",
    )
    for heading, line in _lines(receipt):
        say(f"  {heading + ':':<12}{line}")
    for note in receipt.notes:
        say(f"  {'Note:':<12}{note}", "yellow")
    if len(receipt.questions) > 1:
        print_table(
            ["Question", ">Ratings", ">Texts", ">Annotators", ">Scale"],
            [
                (q.name, f"{q.ratings:,}", f"{q.texts:,}", f"{q.annotators:,}", _scale(q))
                for q in receipt.questions
            ],
        )


def _without_ids(receipt: "Receipt") -> "Receipt":
    """A wide sheet's columns are named after annotators, and so may be files in a folder."""
    from dashboards.redaction import without_ids

    columns, ids = dict(receipt.columns), receipt.columns.get("annotator", [])
    notes = [_FILE_IN_A_FOLDER.sub("one of the files", note) for note in receipt.notes]
    if len(ids) > 1:
        columns["annotator"] = [f"({len(ids):,} columns)"]
        notes = [without_ids(note, ids) for note in notes]
    return receipt.model_copy(update={"columns": columns, "notes": notes})


def _scale(counts: "Counts") -> str:
    if counts.categories:
        return f"{len(counts.categories)} categories"
    return "{:g}:{:g}".format(*counts.scale)


def _lines(receipt: "Receipt") -> list[tuple[str, str]]:
    overlap = receipt.overlap
    analyses = [(_IN_PLAIN_WORDS.get(name, name), each) for name, each in receipt.analyses.items()]
    categories = [*receipt.categories.items()]
    largest = "in the largest question, " if len(receipt.questions) > 1 else ""
    lines = {
        "Columns": "; ".join(f"{role} {listing(some)}" for role, some in receipt.columns.items()),
        "Fields": listing(receipt.fields),
        "Categories": _counts_of(categories),
        "Split": ", ".join(f"{part} {n:,}" for part, n in receipt.split.items()),
        "Attributes": listing(receipt.attributes),
        "Not read": listing(receipt.unread_columns),
        "Rows": f"{receipt.rows:,}",
        "Dropped": ", ".join(f"{n:,} ({why})" for why, n in receipt.dropped.items()) or "nothing",
        "Overlap": f"{largest}{overlap.ratings_per_text:.1f} ratings per text; "
        f"{counted(overlap.texts_with_several_annotators, 'text')} with several; a typical "
        f"annotator gave {overlap.median_ratings_per_annotator:,g}, and "
        f"{overlap.annotators_with_one_rating:,} gave only one",
        "Allows": "; ".join(
            name + (f", {each.reason}" if each.reason else "")
            for name, each in analyses
            if each.possible and name != "errors per annotator"
        ),
        "Rules out": "; ".join(
            f"{name}, which {each.reason}" for name, each in analyses if not each.possible
        ),
    }
    return [(heading, line) for heading, line in lines.items() if line]


def _counts_of(categories: list[tuple[str, int]]) -> str:
    shown = ", ".join(f"{quote(name)} {count:,}" for name, count in categories[:_MOST_SHOWN])
    if len(categories) > _MOST_SHOWN:
        return f"{shown} and {len(categories) - _MOST_SHOWN} more"
    return shown
