"""`fit` and `predict`: a model to keep."""

import warnings
from pathlib import Path
from typing import Annotated

import typer

import perspectivist
from perspectivist.cli.console import say
from perspectivist.cli.datasets import DataDir
from perspectivist.cli.files import TableOut, with_reading_options
from perspectivist.cli.flags import Features, Overwrite
from perspectivist.errors import InputError, counted
from perspectivist.io.paths import locate
from perspectivist.readers.options import Keywords

Column = Annotated[str | None, typer.Option(metavar="COLUMN", help="If its name is unusual.")]


@with_reading_options
def fit(
    files: Annotated[list[str], typer.Argument(help="The ratings, or a catalogue slug.")],
    *,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The folder to write.")],
    seed: Annotated[int, typer.Option(min=0, help="Equal seeds give equal models.")] = 0,
    encoder: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A pretrained sentence encoder, by name or folder."),
    ] = None,
    features: Features = None,
    data_dir: DataDir = None,
    reading: Keywords,
) -> None:
    """Fit chorus on the ratings of one question, and save it."""
    from perspectivist.cli.terminal import Terminal

    perspectivist.fit(
        files,
        out=out,
        seed=seed,
        encoder=encoder,
        features=features,
        data_dir=data_dir,
        caller=Terminal(),
        **reading,
    )
    say(f"Saved the model to {locate(out)}. It holds the texts and the annotators' ids.")


def predict(
    model: Annotated[Path, typer.Argument(help="The folder that fit wrote.")],
    pairs: Annotated[
        Path | None, typer.Argument(help="A table of text and annotator, or any file of ratings.")
    ] = None,
    *,
    out: TableOut,
    panel: Annotated[
        bool, typer.Option("--panel", help="Every known text and annotator, in place of PAIRS.")
    ] = False,
    distribution: Annotated[
        bool, typer.Option("--distribution", help="The shares of the ratings of each text.")
    ] = False,
    by: Annotated[
        str | None, typer.Option(metavar="ATTRIBUTE", help="A distribution for each group.")
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="If its name is unusual. Repeatable.")
    ] = None,
    annotator: Column = None,
    item: Column = None,
    features: Features = None,
    overwrite: Overwrite = False,
) -> None:
    """Predict each pair's rating with a 90% interval, or its category."""
    from perspectivist.io.overwriting import Guard, ResultFile
    from perspectivist.prediction.features import FeaturesWarning
    from perspectivist.prediction.model import load_model

    if panel == bool(pairs) or (panel and (distribution or by)):
        raise InputError("Name a table of pairs or of texts, or else pass --panel alone.")
    if panel and features:
        raise InputError("--panel is about known texts, whose features the model has. Drop these.")
    guard = Guard.of([model, pairs, features], overwrite=overwrite)
    result = ResultFile.claim(out, "predictions", guard, (".csv", ".parquet"))
    fitted = load_model(model)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", FeaturesWarning)
        if panel:
            table = fitted.complete()
        elif distribution or by:
            table = fitted.distribution(pairs, by=by, text=text, item=item, features=features)
        else:
            table = fitted.predict(
                pairs, text=text, annotator=annotator, item=item, features=features
            )
    for warning in warned:
        say(str(warning.message), "yellow")
    for why, count in table.attrs.pop("dropped", {}).items():
        say(f"Left out {counted(count, 'row')}: {why}.", "yellow")
    result.write(table)
    if note := result.note_on(table):
        say(note, "yellow")
    say(f"Wrote {counted(len(table), 'row')} to {locate(out)}.")
    guesses = {
        "text": "its wording and features are read" if features else "its wording alone is read",
        "annotator": "a typical one is assumed",
    }
    for role, guess in guesses.items():
        if f"unseen_{role}" in table and (rows := int(table[f"unseen_{role}"].sum())):
            say(f"The {role} is unseen in {counted(rows, 'row')}: {guess}.", "yellow")
