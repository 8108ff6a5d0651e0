"""The command `rank`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

import perspectivist
from perspectivist.cli.analyses import MinGroup
from perspectivist.cli.console import AsJson, print_json
from perspectivist.cli.files import with_reading_options
from perspectivist.cli.flags import Overwrite
from perspectivist.cli.results import Pseudonyms, RealNames
from perspectivist.readers.options import Keywords


@with_reading_options
def rank(
    humans: Annotated[Path, typer.Argument(metavar="FILE", help="The humans' ratings.")],
    answers: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[JUDGES]...", help="Any judges' answers, in one file or several."),
    ] = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    system: Annotated[
        list[str],
        typer.Option(
            metavar="COLUMN", help="Whose output it is. For pairs, twice: the first side's first."
        ),
    ],
    cluster: Annotated[
        str | None,
        typer.Option(metavar="COLUMN|none", help="What texts share. By default it is looked for."),
    ] = None,
    length: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="For each --system, its output or that one's length."),
    ] = None,
    high_wins: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="For pairs: the --system that 1, yes or win favours."),
    ] = None,
    lowest_first: Annotated[
        bool | None,
        typer.Option(
            "--lowest-first/--highest-first",
            help="Which rating is best. By default the highest, except in a column such as rank.",
        ),
    ] = None,
    judges: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="The judges' columns or ids in FILE. Repeatable; * is allowed."
        ),
    ] = None,
    judge_labels: Annotated[
        str | None,
        typer.Option(
            metavar="1=A,2=B,0=tie", help="The humans' answer for each of the judges' own."
        ),
    ] = None,
    as_json: AsJson = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Print every answer and note.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Decides the factions, and repeats.")] = 0,
    min_group: MinGroup = None,
    pseudonyms: Pseudonyms = None,
    real_names: RealNames = False,
    overwrite: Overwrite = False,
    reading: Keywords,
) -> None:
    """Rank systems by the humans, by each judge and by each faction, with intervals."""
    from perspectivist.cli.terminal import Terminal

    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        table = perspectivist.rank(
            humans,
            answers or None,
            out=out,
            system=system,
            cluster=cluster,
            length=length or (),
            high_wins=high_wins,
            lowest_first=lowest_first,
            names=judges or (),
            judge_labels=judge_labels,
            seed=seed,
            min_group=min_group,
            pseudonyms=pseudonyms,
            real_names=real_names,
            overwrite=overwrite,
            caller=Terminal(is_verbose=verbose),
            **reading,
        )
    if as_json:
        print_json(json.loads(table.to_json(orient="records", double_precision=15)))
