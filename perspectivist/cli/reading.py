"""The options that every command shares if it reads a user's file."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from perspectivist.readers.options import ReadOptions

_SEVERAL, _ONE, _FILE = list[str] | None, str | None, Path | None

_FLAGS: dict[str, tuple[Any, str, str]] = {
    "text": (_SEVERAL, "COLUMN", "The text that was rated. Repeatable; * is allowed."),
    "annotator": (_SEVERAL, "COLUMN", "Who rated. Several columns: one for each annotator."),
    "rating": (_SEVERAL, "COLUMN", "The rating. Several columns: several questions."),
    "labels": (_SEVERAL, "WORD=N,…", "Numbers for worded answers: no=0,yes=1,unsure=skip."),
    "scale": (_ONE, "LOW:HIGH", "The lowest and the highest possible rating."),
    "format": (_ONE, "NAME", "The platform or layout, if it is not recognised."),
    "sheet": (_ONE, "NAME", "A workbook's sheet, by name or number."),
    "where": (_SEVERAL, "COLUMN=VALUE", "Keep only these rows. Repeatable; != is allowed."),
    "time": (_ONE, "COLUMN", "When the rating was given. The latest of repeats counts."),
    "attributes": (_FILE, "FILE", "A table with a row for each annotator."),
    "attribute": (_SEVERAL, "COLUMN", "A column that describes the annotator. Repeatable."),
    "item": (_ONE, "COLUMN", "What identifies a text. By default its wording does."),
    "texts": (_FILE, "FILE", "A table with the wording of each item."),
    "question": (_ONE, "COLUMN", "The names of the questions. Each is a dataset."),
    "sides": (_SEVERAL, "COLUMN", "Twice: the two texts that a preference compares."),
    "encoding": (_ONE, "NAME", "The encoding of text files, if it is not recognised."),
    "dates": (_ONE, "ORDER", "How to read 01/02/2024: day-first or month-first."),
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading flags, and pass them to it as `reading: ReadOptions`."""

    @wraps(command)
    def with_flags(*arguments: Any, **named: Any) -> None:
        flags = {name: named.pop(name, None) for name in _FLAGS}
        command(*arguments, **named, reading=ReadOptions.checked(**flags))

    signature = inspect.signature(command, eval_str=True)
    own = [each for each in signature.parameters.values() if each.name != "reading"]
    parameters = [*own, *map(_parameter, _FLAGS)]
    with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_flags


def _parameter(name: str) -> inspect.Parameter:
    kind, metavar, meaning = _FLAGS[name]
    flag = typer.Option(f"--{name}", metavar=metavar, help=meaning, rich_help_panel="Reading files")
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, flag]
    )
