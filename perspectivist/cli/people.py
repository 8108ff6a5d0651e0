"""`annotators` and `groups`: who the annotators are, and how they rate."""

from pathlib import Path
from typing import Annotated, Any

import typer

from perspectivist.cli.console import say
from perspectivist.cli.files import Files
from perspectivist.cli.reading import with_reading_options
from perspectivist.cli.receipt import print_receipt
from perspectivist.cli.results import RealNames
from perspectivist.cli.run import MinGroup
from perspectivist.cli.studies import carry_out, with_trial_options
from perspectivist.errors import InputError, quote
from perspectivist.readers.options import ReadOptions
from perspectivist.study.config import Settings

Threshold = Annotated[
    float | None, typer.Option(metavar="R", help="Ratings above R are positive: the lowest point.")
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
    reading: ReadOptions,
) -> None:
    """Measure each annotator's bias, agreement and consistency, and relate them to traits."""
    from dashboards.annotators.answer import answer
    from dashboards.annotators.view import write_report
    from perspectivist.annotators import folder
    from perspectivist.annotators.answers import Answers
    from perspectivist.annotators.profile import profile
    from perspectivist.cli.findings import print_blocks, print_notes
    from perspectivist.readers.reading import read_source
    from perspectivist.storage import locate, told_plainly

    place = locate(out)
    analysis_id = folder.identity(place)
    print_receipt(read := read_source(files, reading))
    questions = [Answers.of(each, seed, threshold) for each in read.questions]
    tables = profile(questions, read.datasets[0].attributes, seed, budget)
    origins = [each.origin for each in read.datasets]
    with told_plainly(place):
        folder.write_tables(place, analysis_id, tables)
        report = write_report(place, tables, origins, analysis_id, real_names=real_names)
    print_blocks(answer(tables))
    print_notes(tables["notes"]["note"] if "notes" in tables else ())
    say(f"Report: {report}", "bold")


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
    from perspectivist.readers.reading import read_source
    from perspectivist.study.groups import SEEDS, CompareGroups

    if malformed := [each for each in reference or () if "=" not in each]:
        raise InputError(f"Write --reference {quote(malformed[0])} as ATTRIBUTE=LEVEL.")
    references = dict(each.split("=", 1) for each in reference or ())
    settings = Settings(seeds=SEEDS).overridden(given | {"min_group": min_group})
    carried = {role: name for role, name in {"category": category, "batch": batch}.items() if name}
    print_receipt(read := read_source(files, reading.model_copy(update={"carried": carried})))
    experiment = CompareGroups(read, settings, threshold, references)
    carry_out(experiment, settings, experiment.datasets)
