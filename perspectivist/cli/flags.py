"""Options that several commands share, declared once."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

Command = Callable[..., None]
# The type, the placeholder and the help of each flag, by its name.
Flags = Mapping[str, tuple[Any, str | None, str]]

OVERWRITE = (
    "Also replace files that this command did not write, or that were edited. Never an input."
)
Overwrite = Annotated[bool, typer.Option("--overwrite", help=OVERWRITE)]
Features = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Numbers or answers for each text, such as a judge's."),
]


def sharing(
    argument: str, build: Callable[..., Any], panels: Mapping[str | None, Flags]
) -> Callable[[Command], Command]:
    """A decorator that gives a command these flags, and passes it `argument=build(**flags)`."""
    added = [
        _parameter(name, *flag, panel)
        for panel, some in panels.items()
        for name, flag in some.items()
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(*arguments: Any, **named: Any) -> None:
            given = {each.name: named.pop(each.name) for each in added}
            command(*arguments, **named, **{argument: build(**given)})

        signature = inspect.signature(command, eval_str=True)
        parameters = [*(p for p in signature.parameters.values() if p.name != argument), *added]
        with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_flags

    return decorate


def _parameter(
    name: str, kind: Any, metavar: str | None, meaning: str, panel: str | None
) -> inspect.Parameter:
    spelt = f"--{name.replace('_', '-')}"
    flag = typer.Option(spelt, metavar=metavar, help=meaning, rich_help_panel=panel)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, flag]
    )
