"""`labels`: a label for each text."""

from typing import Annotated

import typer

import perspectivist
from perspectivist.cli.console import say
from perspectivist.cli.datasets import DataDir
from perspectivist.cli.files import TableOut, with_reading_options
from perspectivist.cli.flags import Overwrite
from perspectivist.cli.results import RealNames
from perspectivist.errors import counted
from perspectivist.io.paths import locate
from perspectivist.readers.options import Keywords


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
    reading: Keywords,
) -> None:
    """Write a label for each text, with its distribution and its uncertainty."""
    from perspectivist.cli.terminal import Terminal

    table = perspectivist.labels(
        files,
        out=out,
        target=target,
        without=without or (),
        seed=seed,
        data_dir=data_dir,
        real_names=real_names,
        overwrite=overwrite,
        caller=Terminal(),
        **reading,
    )
    say(f"Wrote {counted(len(table), 'label')} to {locate(out)}.")
