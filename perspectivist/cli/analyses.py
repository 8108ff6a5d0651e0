"""The commands that run an analysis: `run`, `withhold`, `annotators` and `groups`."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

import perspectivist
from perspectivist.cli.datasets import DataDir
from perspectivist.cli.files import Files, with_reading_options
from perspectivist.cli.flags import Command, Features, Overwrite
from perspectivist.cli.results import Focus, Pseudonyms, RealNames, Verbose
from perspectivist.cli.studies import with_study_options, with_trial_options
from perspectivist.errors import InputError, quote
from perspectivist.readers.options import Keywords, ReadOptions
from perspectivist.registry import SPLITTERS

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
        typer.Option(metavar="NAME", help=f"One of {', '.join(SPLITTERS)}."),
    ] = None,
    known: Annotated[
        str | None,
        typer.Option(metavar="K,…", help="Ratings known of each new annotator. Several: a curve."),
    ] = None,
    refit_on_dev: Annotated[
        bool | None, typer.Option("--refit-on-dev", help="Every model learns from dev too.")
    ] = None,
    score_on: Annotated[
        str | None, typer.Option(metavar="test|dev", help="The part of a given split to score.")
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="For the table and tuning: each task's own.")
    ] = None,
    min_group: MinGroup = None,
    encoder: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A sentence encoder or pair classifier for chorus."),
    ] = None,
    features: Features = None,
    focus: Focus = None,
    pseudonyms: Pseudonyms = None,
    given: Any,
    reading: Keywords,
) -> None:
    """Find out whom the models predict well. Repeat the command to resume."""
    perspectivist.run(
        sources or None,
        split=split,
        known=known,
        refit_on_dev=refit_on_dev,
        score_on=score_on,
        metric=metric,
        min_group=min_group,
        encoder=encoder or None,
        features=features,
        focus=focus,
        pseudonyms=pseudonyms,
        **given,
        **reading,
    )


@with_reading_options
@with_study_options
def withhold(
    sources: Sources = None,
    *,
    kept: Annotated[
        str | None, typer.Option(metavar="K,…", help="Ratings that a person keeps: 0,1,5,10,20.")
    ] = None,
    given: Any,
    reading: Keywords,
) -> None:
    """Find out what sharing fewer ratings costs a person, and how many are worth buying."""
    perspectivist.withhold(sources or None, kept=kept, **given, **reading)


Threshold = Annotated[
    float | None, typer.Option(metavar="R", help="Ratings above R are positive: an even cut.")
]


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COLUMN", help=meaning)


@with_reading_options
def annotators(
    files: Files,
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    budget: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Texts to choose for annotation: a tenth."),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(metavar="panel|truth", help="Rank raters as if people may differ, or err."),
    ] = None,
    threshold: Threshold = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides the bootstrap, and ties.")] = 0,
    data_dir: DataDir = None,
    pseudonyms: Pseudonyms = None,
    real_names: RealNames = False,
    verbose: Verbose = False,
    overwrite: Overwrite = False,
    reading: Keywords,
) -> None:
    """Find out how good the labels are, who is careless, and who sees things differently."""
    from perspectivist.cli.terminal import Terminal

    perspectivist.annotators(
        files,
        out=out,
        threshold=threshold,
        budget=budget,
        target=target,
        seed=seed,
        data_dir=data_dir,
        pseudonyms=pseudonyms,
        real_names=real_names,
        overwrite=overwrite,
        caller=Terminal(is_verbose=verbose),
        **reading,
    )


@with_reading_options
@with_trial_options
def groups(
    files: Files,
    *,
    threshold: Threshold = None,
    reference: Annotated[
        list[str] | None,
        typer.Option(metavar="ATTRIBUTE=LEVEL", help="What odds are compared with: the largest."),
    ] = None,
    category: Annotated[str | None, _column("Compare kinds of text.")] = None,
    min_group: MinGroup = None,
    data_dir: DataDir = None,
    given: Any,
    reading: Keywords,
) -> None:
    """Compare groups of annotators, and classifiers trained on each. The default is 20 seeds."""
    references = {}
    for each in reference or ():
        attribute, equals, level = each.partition("=")
        if not equals:
            raise InputError(f"Write --reference {quote(each)} as ATTRIBUTE=LEVEL.")
        references[attribute] = level
    perspectivist.groups(
        files,
        threshold=threshold,
        references=references,
        category=category,
        min_group=min_group,
        data_dir=data_dir,
        **given,
        **reading,
    )


def command_for(analysis: str) -> Command:
    """Make the command of an analysis that has no options of its own, from its class's path."""

    @with_reading_options
    @with_study_options
    def command(sources: Sources = None, *, given: Any, reading: Keywords) -> None:
        """Run this analysis. Repeat the command to resume."""
        from perspectivist.api.inputs import settings_of
        from perspectivist.api.studying import analyse

        caller, given["set"] = given.pop("caller"), given.pop("options")
        settings, _ = settings_of(sources or None, ReadOptions.checked(**reading), **given)
        analyse(resolve_name(analysis)(), settings, [], None, caller)

    return command
