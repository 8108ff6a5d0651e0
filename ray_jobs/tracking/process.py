"""The process that talks to MLflow, so that the driver neither imports it nor waits for it."""

import gc
import os
import pickle
import subprocess
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass
from io import TextIOBase
from typing import IO, Any, cast

from perspectivist.runs.folder import RunFolder
from ray_jobs.tracking.address import PRIVATE, masked

# MLflow's own default waits four minutes for a server that is down.
_PATIENCE = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
# The collector would take a fifth of the time of the imports, and find nothing.
_PROGRAM = f"import gc; gc.disable(); from {__name__} import serve; serve()"


@dataclass(frozen=True)
class Reply:
    """How a step went: why it failed, if it did, and all that the user is to be told so far."""

    failure: str = ""
    notes: tuple[str, ...] = ()


class MlflowProcess:
    """A `Store` in a process of its own, which starts at once and ends when this one does."""

    def __init__(self, folder: RunFolder, uri: str | None) -> None:
        variables = _PATIENCE | os.environ | PRIVATE | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with folder.log.open("ab") as log:
            # In its own session, so that Ctrl-C reaches the driver alone.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _PROGRAM],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=variables,
                start_new_session=True,
            )
        self._requests = cast("IO[bytes]", self._process.stdin)
        self._replies = cast("IO[bytes]", self._process.stdout)
        # Through the pipe, since every user of the machine can read a command line.
        _send(self._requests, (folder, uri))

    def take(self, step: str, argument: object) -> Reply:
        """Call a method of the store, and wait for it."""
        try:
            _send(self._requests, (step, argument))
            return cast("Reply", pickle.load(self._replies))
        except (EOFError, BrokenPipeError):
            return Reply(f"its process ended with status {self._process.wait()}")

    def close(self) -> None:
        """End the process. It must be between steps."""
        self._process.kill()
        with suppress(BrokenPipeError), self._process:
            pass


def serve() -> None:
    """Take each step that the driver sends, until it is gone."""
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    folder, uri = pickle.load(requests)
    sys.stdout = sys.stderr = _Masking(uri)
    from ray_jobs.tracking.store import Store

    gc.freeze()
    gc.enable()
    store = Store(folder, uri)
    with suppress(EOFError, BrokenPipeError):
        while True:
            step, argument = pickle.load(requests)
            try:
                getattr(store, step)(argument)
                failure = ""
                # A job's working directory can vanish. Relative addresses are resolved by now.
                os.chdir(folder.on_disk)
            except Exception as error:
                traceback.print_exc()
                failure = masked(f"{type(error).__name__}: {error}", uri)
            _send(replies, Reply(failure, tuple(masked(each, uri) for each in store.notes)))


class _Masking(TextIOBase):
    """Standard error without the password. MLflow prints its address after every run."""

    def __init__(self, uri: str | None) -> None:
        self._uri = uri

    def write(self, text: str) -> int:
        os.write(2, masked(text, self._uri).encode(errors="backslashreplace"))
        return len(text)


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()
