"""`labels`: a label for each text."""

from typing import Annotated

import typer

from perspectivist.cli.console import say
from perspectivist.cli.datasets import DataDir
from perspectivist.cli.files import TableOut, print_receipt, with_reading_options
from perspectivist.cli.flags import Overwrite
from perspectivist.cli.results import RealNames
from perspectivist.errors import counted
from perspectivist.readers.options import ReadOptions


@with_reading_options
def labels(
    files: Annotated[list[str], typer.Argument(help="The ratings, or a catalogue slug.")],
    *,
    out: TableOut,
    target: Annotated[
        str,
        typer.Option(
            metavar="panel|truth", help="What the whole panel would say, or the one right answer."
        ),
    ] = "panel",
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Leave out this id or pseudonym. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Equal seeds give equal labels.")] = 0,
    data_dir: DataDir = None,
    real_names: RealNames = False,
    overwrite: Overwrite = False,
    reading: ReadOptions,
) -> None:
    """Write a label for each text, with its distribution and its uncertainty."""
    from perspectivist.experiments.labels.table import label_texts
    from perspectivist.io.overwriting import Guard, ResultFile
    from perspectivist.study.config import Settings, Source
    from perspectivist.study.sources import gather_datasets, inputs_of

    settings = Settings(sources=(Source(paths=tuple(files), reading=reading),), data_dir=data_dir)
    guard = Guard.of(inputs_of(settings), overwrite=overwrite)
    result = ResultFile.claim(out, "labels", guard, (".csv", ".parquet"))
    datasets = gather_datasets(settings, on_read=print_receipt).found
    found = label_texts([*datasets.values()], target, without or (), seed, real_names=real_names)
    result.write(found.table)
    for note in filter(None, [*found.notes, result.note_on(found.table)]):
        say(note, "yellow")
    say(f"Wrote {counted(len(found.table), 'label')} to {result.place}.")
