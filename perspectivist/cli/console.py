"""Where commands print. Nothing is read as markup, so users' text stays text."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, TextIO

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from perspectivist.errors import printable

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]


class _Outlasting(Console):
    def on_broken_pipe(self) -> None:
        """Fall silent. A reader that has left, such as `head`, must not end a study."""
        self.quiet = True


def console_on(stream: TextIO) -> Console:
    """A console that keeps to a stream, even if `sys.stdout` or `sys.stderr` is redirected."""
    return _Outlasting(file=stream, markup=False, emoji=False, highlight=False)


def say(message: str = "", style: str | None = None, *, console: Console = out) -> None:
    """Print a message, leaving it to the terminal to wrap, so that commands can be copied."""
    console.print(printable(message), style=style, soft_wrap=True)


def print_json(value: Any) -> None:
    """Print strict JSON on standard output."""
    sys.stdout.write(json.dumps(value, indent=2, allow_nan=False) + "\n")


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, console: Console = out
) -> None:
    """Print rows under a header. A heading that starts with `>` aligns its column right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in header:
        side: Any = "right" if heading.startswith(">") else "left"
        table.add_column(heading.removeprefix(">"), justify=side, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console.print(table)
