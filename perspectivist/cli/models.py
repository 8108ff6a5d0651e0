"""`fit` and `predict`: a model to keep, or to ask at once."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import perspectivist
from perspectivist.cli.console import say
from perspectivist.cli.datasets import DataDir
from perspectivist.cli.files import with_reading_options
from perspectivist.cli.flags import Features, Overwrite
from perspectivist.errors import InputError, counted
from perspectivist.io.paths import locate
from perspectivist.readers.options import Keywords, ReadOptions

if TYPE_CHECKING:
    import pandas as pd

    from perspectivist.io.overwriting import ResultFile
    from perspectivist.prediction.model import Model

_TABLES = (".csv", ".parquet")

Options = Annotated[
    list[str] | None,
    typer.Option(metavar="ALGORITHM.OPTION=VALUE", help="An option of the algorithm."),
]
Encoders = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="A sentence encoder or pair classifier for chorus. Repeatable."
    ),
]
RefitOnDev = Annotated[
    bool | None,
    typer.Option(
        "--refit-on-dev/--no-refit-on-dev",
        help="Learn from --dev, or only tune on it. By default chorus alone learns.",
    ),
]


@with_reading_options
def fit(
    files: Annotated[list[str], typer.Argument(help="The ratings, or a catalogue slug.")],
    *,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The folder to write.")],
    algorithm: Annotated[
        str, typer.Option(metavar="NAME", help="A slug, or FILE.py:CLASS.")
    ] = "chorus",
    set: Options = None,
    refit_on_dev: RefitOnDev = None,
    seed: Annotated[int, typer.Option(min=0, help="Equal seeds give equal models.")] = 0,
    encoder: Encoders = None,
    features: Features = None,
    data_dir: DataDir = None,
    reading: Keywords,
) -> None:
    """Fit an algorithm on the ratings of one question, and save it."""
    from perspectivist.algorithms.registry import BUILT_IN
    from perspectivist.cli.terminal import Terminal

    model = perspectivist.fit(
        files,
        out=out,
        algorithm=algorithm,
        options=set,
        refit_on_dev=refit_on_dev,
        seed=seed,
        encoder=encoder,
        features=features,
        data_dir=data_dir,
        caller=Terminal(),
        **reading,
    )
    say(f"Saved the model to {locate(out)}. It holds the texts and the annotators' ids.")
    if model.algorithm not in BUILT_IN:
        say(f"It holds no code, so `predict` needs --algorithm {algorithm} too.")


@with_reading_options
def predict(
    model: Annotated[
        str,
        typer.Argument(help="The folder that fit wrote or, with --algorithm, ratings to fit on."),
    ],
    pairs: Annotated[
        Path | None, typer.Argument(help="A table of text and annotator, or any file of ratings.")
    ] = None,
    *,
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE|DIR",
            help="The .csv or .parquet file to write; with --format lewidi, a submission's folder.",
        ),
    ],
    panel: Annotated[
        bool, typer.Option("--panel", help="Every known text and annotator, in place of PAIRS.")
    ] = False,
    distribution: Annotated[
        bool, typer.Option("--distribution", help="The shares of the ratings of each text.")
    ] = False,
    by: Annotated[
        str | None, typer.Option(metavar="ATTRIBUTE", help="A distribution for each group.")
    ] = None,
    algorithm: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A slug or FILE.py:CLASS: to fit now, or to open a model of your own with.",
        ),
    ] = None,
    set: Options = None,
    refit_on_dev: RefitOnDev = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Of the fit: 0 unless given.")] = None,
    encoder: Encoders = None,
    features: Features = None,
    data_dir: DataDir = None,
    overwrite: Overwrite = False,
    reading: Keywords,
) -> None:
    """Predict each pair's rating, with a saved model or with any algorithm fitted on the spot."""
    from perspectivist.io.overwriting import Guard, ResultFile
    from perspectivist.prediction.storage import is_model
    from perspectivist.prediction.submission import SubmissionFiles, name_of
    from perspectivist.readers.queries import QUERY_OPTIONS

    wants_shares = bool(distribution or by)
    _require_one_request(pairs, reading, panel=panel, wants_shares=wants_shares)
    is_saved = is_model(locate(model))
    if panel and features and is_saved:
        raise InputError("--panel is about known texts, whose features the model has. Drop these.")
    inputs = [model, pairs, features, *ReadOptions.checked(**reading).files.values()]
    guard, result = Guard.of(inputs, overwrite=overwrite), None
    if reading.get("format", "").lower() == "lewidi" and out.suffix.lower() not in _TABLES:
        if panel or wants_shares:
            raise InputError(
                "A submission answers a test file. Drop --panel, --distribution, --by."
            )
        # It now names what is written. LeWiDi's own files are recognised without it.
        del reading["format"]
        SubmissionFiles.claim(out, name_of(pairs), guard)
    else:
        result = ResultFile.claim(out, "predictions", guard, _TABLES)

    fitting = {"set": set, "refit_on_dev": refit_on_dev, "seed": seed, "encoder": encoder}
    fitting = {name: value for name, value in fitting.items() if value is not None}
    asking: dict[str, Any] = {
        name: value for name, value in reading.items() if name in QUERY_OPTIONS
    }
    if is_saved:
        fitted = _opened(model, algorithm, fitting | dict(reading))
    elif algorithm is None:
        raise InputError(
            f"{locate(model)} is not a saved model. Give the folder that `fit` wrote or, to fit "
            "on these ratings now, add --algorithm chorus or another."
        )
    else:
        if pairs is not None:
            _require_answerable(
                pairs, asking, wants_shares=wants_shares, is_submission=result is None
            )
        others = {"algorithm": algorithm, "features": features, "data_dir": data_dir}
        fitted = _fitted_now(model, fitting | others | dict(reading))
    with _showing_warnings():
        if result is None:
            files = fitted.write_submission(
                pairs, out, features=features, overwrite=overwrite, **asking
            )
            say(f"Wrote {files[0]} and {files[1]}.")
            return
        if panel:
            table = fitted.complete()
        elif wants_shares:
            table = fitted.distribution(pairs, by=by, features=features, **asking)
        else:
            table = fitted.predict(pairs, features=features, match_wording=is_saved, **asking)
    _write(table, result)
    _say_unseen(table, fitted.algorithm, has_features=bool(features))


def _require_one_request(
    pairs: Path | None, reading: Keywords, *, panel: bool, wants_shares: bool
) -> None:
    if panel == bool(pairs) or (panel and wants_shares):
        raise InputError("Name a table of pairs or of texts, or else pass --panel alone.")
    if wants_shares and "texts" in reading:
        raise InputError("A distribution is of the texts in PAIRS itself. Drop --texts.")


def _opened(model: str, algorithm: str | None, options: Mapping[str, Any]) -> "Model":
    from perspectivist.readers.queries import QUERY_OPTIONS

    if for_fitting := [name for name in options if name not in QUERY_OPTIONS]:
        flags = ", ".join(f"--{name.replace('_', '-')}" for name in for_fitting)
        raise InputError(f"{locate(model)} is fitted already. Drop {flags}, or fit it again.")
    return perspectivist.load_model(model, algorithm=algorithm)


def _require_answerable(
    pairs: Path, asking: Mapping[str, Any], *, wants_shares: bool, is_submission: bool
) -> None:
    """Refuse a faulty file before a fit that may be long, and that nothing keeps."""
    from perspectivist.prediction.submission import listed_rows
    from perspectivist.readers.queries import read_queries

    asked = read_queries(
        pairs, ReadOptions.checked(**asking), pairs=not wants_shares, has_items=True
    )
    if is_submission:
        listed_rows(asked)


def _fitted_now(ratings: str, arguments: dict[str, Any]) -> "Model":
    from perspectivist.cli.terminal import Terminal

    options = arguments.pop("set", None)
    return perspectivist.fit(ratings, options=options, caller=Terminal(), **arguments)


@contextmanager
def _showing_warnings() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", UserWarning)
        yield
    for message in dict.fromkeys(str(warning.message) for warning in warned):
        say(message, "yellow")


def _write(table: "pd.DataFrame", result: "ResultFile") -> None:
    for why, count in table.attrs.pop("dropped", {}).items():
        say(f"Left out {counted(count, 'row')}: {why}.", "yellow")
    result.write(table)
    if note := result.note_on(table):
        say(note, "yellow")
    say(f"Wrote {counted(len(table), 'row')} to {result.place}.")


def _say_unseen(table: "pd.DataFrame", algorithm: str, *, has_features: bool) -> None:
    guesses = {
        "text": "its wording and features are read"
        if has_features
        else "its wording alone is read",
        "annotator": "a typical one is assumed",
    }
    for role, guess in guesses.items():
        if f"unseen_{role}" in table and (rows := int(table[f"unseen_{role}"].sum())):
            consequence = f": {guess}" if algorithm == "chorus" else ""
            say(f"The {role} is unseen in {counted(rows, 'row')}{consequence}.", "yellow")
