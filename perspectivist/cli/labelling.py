"""`labels` and `next`: a label for each text, and the ratings that would improve them most."""

from pathlib import Path
from typing import Annotated

import typer

import perspectivist
from perspectivist.cli.console import say
from perspectivist.cli.datasets import DataDir
from perspectivist.cli.files import TableOut, with_reading_options
from perspectivist.cli.flags import Features, Overwrite
from perspectivist.cli.results import Pseudonyms, RealNames
from perspectivist.errors import counted
from perspectivist.io.paths import locate
from perspectivist.readers.options import Keywords

Sources = Annotated[list[str], typer.Argument(help="The ratings, or a catalogue slug.")]
Target = Annotated[
    str,
    typer.Option(
        metavar="panel|truth", help="What the whole panel would say, or the one right answer."
    ),
]


@with_reading_options
def labels(
    files: Sources,
    *,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .jsonl or .parquet file.")],
    target: Target = "panel",
    layout: Annotated[
        str,
        typer.Option(
            metavar="long|wide|pairs",
            help="A row for each text and question; for each text; or prompt, chosen, rejected.",
        ),
    ] = "long",
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Leave out this id or pseudonym. Repeatable."),
    ] = None,
    features: Features = None,
    seed: Annotated[int, typer.Option(min=0, help="Equal seeds give equal labels.")] = 0,
    data_dir: DataDir = None,
    pseudonyms: Pseudonyms = None,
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
        layout=layout,
        without=without or (),
        features=features,
        seed=seed,
        data_dir=data_dir,
        pseudonyms=pseudonyms,
        real_names=real_names,
        overwrite=overwrite,
        caller=Terminal(),
        **reading,
    )
    say(f"Wrote {counted(len(table), 'label')} to {locate(out)}.")


@with_reading_options
def next_ratings(
    files: Sources,
    *,
    ratings: Annotated[int, typer.Option(min=1, metavar="N", help="How many ratings to buy.")],
    out: TableOut,
    target: Target = "panel",
    features: Features = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides among equally useful texts.")] = 0,
    data_dir: DataDir = None,
    overwrite: Overwrite = False,
    reading: Keywords,
) -> None:
    """Write the ratings to buy next, and who should give each."""
    from perspectivist.cli.terminal import Terminal

    table = perspectivist.next_ratings(
        files,
        ratings,
        out=out,
        target=target,
        features=features,
        seed=seed,
        data_dir=data_dir,
        overwrite=overwrite,
        caller=Terminal(),
        **reading,
    )
    texts, people = table["item"].nunique(), table["annotator"].nunique()
    say(
        f"Wrote {counted(len(table), 'rating')} to buy, of {counted(texts, 'text')} from "
        f"{counted(people, 'annotator')}, to {locate(out)}."
    )
