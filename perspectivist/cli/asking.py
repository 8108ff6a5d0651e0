"""`tasks`: a run's questions for an outside model."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import perspectivist
from perspectivist.cli.console import print_table, say
from perspectivist.cli.flags import Overwrite
from perspectivist.cli.results import RunPath
from perspectivist.errors import counted
from perspectivist.io.paths import locate


def tasks(
    run: RunPath,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets a folder for each dataset, seed and fold.")
    ],
    examples: Annotated[
        int,
        typer.Option(
            metavar="K", min=0, help="Add the annotator's K known ratings of the nearest texts."
        ),
    ] = 0,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A sentence encoder that says which texts are near."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write what an outside model may see of a run, and what it is asked."""
    from perspectivist.cli.terminal import Terminal

    written = perspectivist.tasks(
        run, out=out, examples=examples, encoder=encoder, overwrite=overwrite, caller=Terminal()
    )
    rows = [
        (str(name), f"{len(own):,}", f"{own['known'].sum():,}", f"{own['asked'].sum():,}")
        for name, own in written.groupby("dataset", sort=False)
    ]
    print_table(("Dataset", ">Tasks", ">Known rows", ">Asked rows"), rows)
    say(f"Wrote {counted(len(written), 'task')} to {locate(out)}.")
    say(
        "Add a `prediction` or a `label` to each row of every asked.jsonl, and then: "
        f"perspectivist score {shlex.quote(str(locate(run)))} ANSWERS.jsonl --name NAME"
    )
