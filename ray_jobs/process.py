"""Redirecting this process's output and setting its environment, for the length of a block."""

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
    """Append all output to a file. A progress display must keep its own stream to stay visible."""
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
    """Ray's and MLflow's log handlers that hold a fixed stream, and do not follow `sys.stderr`."""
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
    """Point every handler that writes to the log back at its earlier stream, or at `errors`."""
    # Ray may have taken a handler off its logger since.
    for handler in {*before, *_handlers()}:
        if handler.stream is log:
            handler.stream = before.get(handler, errors)


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables, and restore their earlier values afterwards."""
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
