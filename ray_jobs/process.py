"""Changing this process for the length of a block: its output and its environment."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import TextIO

_LIBRARIES = ("ray", "mlflow", "alembic")


@contextmanager
def output_to(path: Path) -> Iterator[None]:
    """Append all output to a file. Whatever shows progress must hold on to its own stream."""
    errors = sys.stderr
    with (
        path.open("a", buffering=1, encoding="utf-8", errors="backslashreplace") as log,
        redirect_stdout(log),
        redirect_stderr(log),
    ):
        handlers = _handlers()
        before = {handler: handler.stream for handler in handlers}
        for handler in handlers:
            handler.stream = log
        try:
            yield
        finally:
            _release(log, before, errors)


def _handlers() -> list["logging.StreamHandler[TextIO]"]:
    """The libraries' handlers that are bound to one stream. The others follow `sys.stderr`."""
    names = [name for name in list(logging.root.manager.loggerDict) if name.startswith(_LIBRARIES)]
    return [
        handler
        for name in names
        for handler in logging.getLogger(name).handlers
        if isinstance(handler, logging.StreamHandler)
        and not isinstance(handler, logging.FileHandler)
        and "stream" in vars(handler)
    ]


def _release(
    log: TextIO, before: dict["logging.StreamHandler[TextIO]", TextIO], errors: TextIO
) -> None:
    """Leave no handler with the closed log, not even one that was made meanwhile."""
    for handler in _handlers():
        if handler.stream is log:
            handler.stream = before.get(handler, errors)


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set these variables, and afterwards put back what was there."""
    before = {name: os.environ.get(name) for name in variables}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
