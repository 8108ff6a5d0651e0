"""The command `judge`."""

import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import perspectivist
from perspectivist.cli.analyses import MinGroup
from perspectivist.cli.console import AsJson, err, print_json, say
from perspectivist.cli.files import with_reading_options
from perspectivist.cli.flags import Overwrite
from perspectivist.cli.results import Pseudonyms, RealNames
from perspectivist.errors import InputError, listing, quote, suggestion
from perspectivist.readers.options import Keywords

if TYPE_CHECKING:
    import pandas as pd

NOT_APPROVED = 3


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
    min_recall: Annotated[
        float | None,
        typer.Option(help="The least recall of each answer for a yes. Beside one human: 0.8."),
    ] = None,
    min_precision: Annotated[
        float | None, typer.Option(help="The least precision. Beside one human: 0.5.")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Give the corrected rate for each value.")
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="COLUMN|none", help="What texts share. By default it is looked for."),
    ] = None,
    require: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Exit with 3 unless this judge gets a yes. Repeatable."),
    ] = None,
    as_json: AsJson = False,
    seed: Annotated[int, typer.Option(min=0, help="Decides the resamples, and repeats.")] = 0,
    min_group: MinGroup = None,
    pseudonyms: Pseudonyms = None,
    real_names: RealNames = False,
    overwrite: Overwrite = False,
    reading: Keywords,
) -> None:
    """Find out whether a model judge may replace a rater, and whom it serves."""
    from perspectivist.cli.terminal import Terminal
    from perspectivist.study.result import manifest_of, open_run

    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        table = perspectivist.judge(
            humans,
            answers or None,
            out=out,
            names=judges or (),
            judge_labels=judge_labels,
            epsilon=epsilon,
            scoring=scoring,
            min_recall=min_recall,
            min_precision=min_precision,
            by=by,
            cluster=cluster,
            seed=seed,
            min_group=min_group,
            pseudonyms=pseudonyms,
            real_names=real_names,
            overwrite=overwrite,
            caller=Terminal(is_verbose=True),
            **reading,
        )
    left_out = manifest_of(open_run(out)).left_out
    refusals = _refusals(table, left_out, require or ())
    if as_json:
        print_json(json.loads(table.to_json(orient="records", double_precision=15)))
    for refusal in refusals:
        say(refusal, "red", console=err)
    if refusals:
        raise typer.Exit(NOT_APPROVED)


def _refusals(table: "pd.DataFrame", left_out: Iterable[str], required: Sequence[str]) -> list[str]:
    """A sentence for each question on which a required judge lacks a yes."""
    names, refusals = [*table["judge"].unique()], []
    for name in required:
        if name not in names:
            raise InputError(
                f"--require names {quote(name)}, but the judges are {listing(names)}."
                f"{suggestion(name, names)}"
            )
        own = {row["question"]: row for row in table.to_dict("records") if row["judge"] == name}
        questions = [*table["question"].unique(), *left_out]
        for question in questions:
            refused = f"{name} is not approved"
            if len(questions) > 1:
                refused += f" on {quote(question)}"
            if question not in own:
                refusals.append(f"{refused}: it was not tested there.")
            elif not own[question]["passes"]:
                refusals.append(f"{refused}: {own[question]['reason']}.")
    return refusals
