"""The commands that run an analysis: `run`, `withhold`, `annotators` and `groups`."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from perspectivist.cli.files import Files, print_receipt, with_reading_options
from perspectivist.cli.flags import Command, Overwrite
from perspectivist.cli.results import Focus, RealNames
from perspectivist.cli.studies import carry_out, settings_of, with_study_options, with_trial_options
from perspectivist.errors import InputError, quote
from perspectivist.readers.options import ReadOptions
from perspectivist.registry import SPLITTERS
from perspectivist.study.config import Settings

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
        int | None, typer.Option(metavar="K", help="Ratings known of each new annotator: 0.")
    ] = None,
    refit_on_dev: Annotated[
        bool | None, typer.Option("--refit-on-dev", help="Every model learns from dev too.")
    ] = None,
    min_group: MinGroup = None,
    encoder: Annotated[
        str | None, typer.Option(metavar="NAME", help="A pretrained sentence encoder for chorus.")
    ] = None,
    focus: Focus = None,
    given: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Find out whom the models predict well. Repeat the command to resume."""
    from perspectivist.experiments.errors.analysis import Errors

    own = {"split": split, "known": known, "min_group": min_group}
    own |= {"encoder": encoder, "focus": focus, "refit_on_dev": refit_on_dev}
    carry_out(Errors(), settings_of(sources, reading, given | own))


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
    from perspectivist.experiments.withholding.analysis import Withhold

    carry_out(Withhold(kept), settings_of(sources, reading, given))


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
    threshold: Threshold = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides the bootstrap, and ties.")] = 0,
    real_names: RealNames = False,
    overwrite: Overwrite = False,
    reading: ReadOptions,
) -> None:
    """Find out how good the labels are, who is careless, and who sees things differently."""
    from perspectivist.experiments.annotators.analysis import MeasureAnnotators
    from perspectivist.readers.reading import read_source

    settings = Settings(out=out, seed=seed, real_names=real_names, overwrite=overwrite, serial=True)
    read = read_source(files, reading)
    print_receipt(read, real_names=real_names)
    inputs = [*files, *reading.files.values()]
    carry_out(MeasureAnnotators(read, threshold, budget), settings, read.datasets, inputs)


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
    batch: Annotated[str | None, _column("Compare batches of collection.")] = None,
    min_group: MinGroup = None,
    given: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Compare groups of annotators, and classifiers trained on each. The default is 20 seeds."""
    from perspectivist.experiments.groups.analysis import SEEDS, CompareGroups
    from perspectivist.readers.reading import read_source

    if malformed := [each for each in reference or () if "=" not in each]:
        raise InputError(f"Write --reference {quote(malformed[0])} as ATTRIBUTE=LEVEL.")
    references = dict(each.split("=", 1) for each in reference or ())
    settings = Settings(seeds=SEEDS).overridden(given | {"min_group": min_group})
    carried = {role: name for role, name in {"category": category, "batch": batch}.items() if name}
    read = read_source(files, reading.model_copy(update={"carried": carried}))
    print_receipt(read)
    analysis = CompareGroups(read, settings, threshold, references)
    carry_out(analysis, settings, analysis.datasets, [*files, *reading.files.values()])


def command_for(analysis: str) -> Command:
    """Make the command of an analysis that has no options of its own, from its class's path."""

    @with_reading_options
    @with_study_options
    def command(sources: Sources = None, *, given: dict[str, Any], reading: ReadOptions) -> None:
        """Run this analysis. Repeat the command to resume."""
        carry_out(resolve_name(analysis)(), settings_of(sources, reading, given))

    return command
