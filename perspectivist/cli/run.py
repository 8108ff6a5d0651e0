"""The commands that run trials."""

from typing import Annotated, Any

import typer

from perspectivist.cli.reading import with_reading_options
from perspectivist.cli.studies import carry_out, settings_of, with_study_options
from perspectivist.readers.options import ReadOptions

Sources = Annotated[
    list[str] | None,
    typer.Argument(help="Ratings files or catalogue slugs. With none, a simulated panel."),
]

MinGroup = Annotated[
    int | None, typer.Option(metavar="N", help="Groups of fewer annotators are hidden: 5.")
]


@with_reading_options
@with_study_options
def run(
    sources: Sources = None,
    *,
    split: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="crossfit, paper, new-texts or new-annotators."),
    ] = None,
    known: Annotated[
        int | None, typer.Option(metavar="K", help="Ratings known of each new annotator: 0.")
    ] = None,
    min_group: MinGroup = None,
    given: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Find out whom the models predict well. Repeat the command to resume."""
    from perspectivist.study.experiment import Experiment

    own = {"split": split, "known": known, "min_group": min_group}
    carry_out(Experiment(), settings_of(sources, reading, given | own))


@with_reading_options
@with_study_options
def withhold(
    sources: Sources = None,
    *,
    kept: Annotated[
        str | None, typer.Option(metavar="K,…", help="Ratings that a person keeps: 0,1,5,10,20.")
    ] = None,
    given: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Find out what sharing fewer ratings costs a person, and how many are worth buying."""
    from perspectivist.study.withholding import Withhold

    carry_out(Withhold(kept), settings_of(sources, reading, given))
