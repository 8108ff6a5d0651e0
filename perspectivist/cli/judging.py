"""The command `judge`."""

from pathlib import Path
from typing import Annotated

import typer

import perspectivist
from perspectivist.cli.analyses import MinGroup
from perspectivist.cli.files import with_reading_options
from perspectivist.cli.flags import Overwrite
from perspectivist.cli.results import Pseudonyms, RealNames
from perspectivist.readers.options import Keywords


@with_reading_options
def judge(
    humans: Annotated[Path, typer.Argument(help="The humans' ratings.")],
    answers: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[JUDGES]...", help="The judges' answers, in one file or several."),
    ] = None,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    judges: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="The judges' columns or ids in HUMANS. Repeatable; * is allowed."
        ),
    ] = None,
    judge_labels: Annotated[
        str | None,
        typer.Option(
            metavar="1=A,2=B,0=tie", help="The humans' answer for each of the judges' own."
        ),
    ] = None,
    epsilon: Annotated[
        float,
        typer.Option(help="The judge's allowance: 0.1 against a crowd, 0.2 against experts."),
    ] = 0.15,
    scoring: Annotated[
        str | None,
        typer.Option(metavar="accuracy|neg_rmse", help="By default, what suits the scale."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides the resamples, and repeats.")] = 0,
    min_group: MinGroup = None,
    pseudonyms: Pseudonyms = None,
    real_names: RealNames = False,
    overwrite: Overwrite = False,
    reading: Keywords,
) -> None:
    """Find out whether a model judge may replace a rater, and whom it serves."""
    from perspectivist.cli.terminal import Terminal

    perspectivist.judge(
        humans,
        answers or None,
        out=out,
        names=judges or (),
        judge_labels=judge_labels,
        epsilon=epsilon,
        scoring=scoring,
        seed=seed,
        min_group=min_group,
        pseudonyms=pseudonyms,
        real_names=real_names,
        overwrite=overwrite,
        caller=Terminal(),
        **reading,
    )
