"""`inspect` and `convert`: a user's files."""

from pathlib import Path
from typing import Annotated

import typer

from perspectivist.cli.console import AsJson, print_json, say
from perspectivist.cli.reading import with_reading_options
from perspectivist.cli.receipt import print_receipt
from perspectivist.errors import counted
from perspectivist.readers.options import ReadOptions

Files = Annotated[
    list[Path], typer.Argument(help="A file, a folder or an archive; several are read as one.")
]
ParquetOut = Annotated[Path, typer.Option(help="The Parquet file to write.")]


@with_reading_options
def inspect(files: Files, *, as_json: AsJson = False, reading: ReadOptions) -> None:
    """Show what is read from a file, what is dropped and why, and what it allows."""
    from perspectivist.readers.reading import read_source
    from perspectivist.readers.receipt import receipt_of

    read = read_source(files, reading)
    if as_json:
        print_json(receipt_of(read).model_dump(mode="json"))
    else:
        print_receipt(read)


@with_reading_options
def convert(
    files: Files,
    *,
    out: ParquetOut,
    keep_repeats: Annotated[
        bool, typer.Option("--keep-repeats", help="Keep every rating of a repeated text.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Decides among repeats without times.")] = 0,
    reading: ReadOptions,
) -> None:
    """Write a file's ratings as a clean table of text, annotator and rating."""
    from perspectivist.readers.converting import require_parquet, write_questions
    from perspectivist.readers.reading import read_source

    require_parquet(out, [*files, *filter(None, (reading.texts, reading.attributes))])
    read = read_source(files, reading)
    print_receipt(read)
    described = bool(reading.attributes or reading.attribute)
    rows = write_questions(
        read.questions, out, seed=seed, keep_repeats=keep_repeats, with_attributes=described
    )
    say(f"Wrote {counted(rows, 'rating')}{', repeats included,' * keep_repeats} to {out}.")
