"""`labels`: a label for each text."""

from pathlib import Path
from typing import Annotated

import typer

from perspectivist.cli.console import say
from perspectivist.cli.datasets import DataDir
from perspectivist.cli.files import print_receipt, with_reading_options
from perspectivist.errors import InputError, counted
from perspectivist.io.paths import locate
from perspectivist.readers.options import ReadOptions


@with_reading_options
def labels(
    files: Annotated[list[str], typer.Argument(help="The ratings, or a catalogue slug.")],
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .csv or .parquet file to write.")],
    target: Annotated[
        str,
        typer.Option(
            metavar="panel|truth", help="What the whole panel would say, or the one right answer."
        ),
    ] = "panel",
    without: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave this annotator out. Repeatable.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Equal seeds give equal labels.")] = 0,
    data_dir: DataDir = None,
    reading: ReadOptions,
) -> None:
    """Write a label for each text, with its distribution and its uncertainty."""
    from perspectivist.experiments.labels.table import label_texts
    from perspectivist.io.files import write_frame, write_text
    from perspectivist.io.spreadsheets import as_csv
    from perspectivist.study.config import Settings, Source
    from perspectivist.study.sources import gather_datasets

    place, kind = locate(out), out.suffix.lower()
    if kind not in (".csv", ".parquet") or place.is_dir():
        raise InputError(f"Labels go into a .csv or a .parquet file, not {out}: --out labels.csv.")
    if place in map(locate, [*map(Path, files), *reading.files.values()]):
        raise InputError(f"{out} holds the ratings that are read. Give --out another name.")
    settings = Settings(sources=(Source(paths=tuple(files), reading=reading),), data_dir=data_dir)
    datasets = gather_datasets(settings, on_read=print_receipt).found
    found = label_texts([*datasets.values()], target, without or (), seed)
    if kind == ".csv":
        write_text(place, as_csv(found.table))
    else:
        write_frame(place, found.table)
    for note in found.notes:
        say(note, "yellow")
    say(f"Wrote {counted(len(found.table), 'label')} to {place}.")
