"""MLflow's own server, on loopback, showing one run or the judges of several."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from perspectivist.errors import InputError, PerspectivistError
from perspectivist.io.paths import cache_root
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.lease import locked
from perspectivist.runs.parts import key_of
from perspectivist.study.history import holds_judges, judgings, keep_judging
from perspectivist.study.result import Run, manifest_of
from ray_jobs.process import environment, output_to
from ray_jobs.tracking.address import PRIVATE, own_database
from ray_jobs.tracking.links import JudgeLinks, Links

_HOST = "127.0.0.1"
_SECONDS_TO_START = 180


@dataclass(frozen=True)
class Server:
    """A running server, and the study's pages on it."""

    links: Links | JudgeLinks
    process: "subprocess.Popen[bytes]"


@contextmanager
def serving(runs: Sequence[Run], port: int) -> Iterator[Server]:
    """Bring the runs' database up to date, or build it, and serve it until the block ends.

    Raises:
        InputError: If there are several, and not all are of `judge`.
    """
    folders, port = [*dict.fromkeys(RunFolder(run.path) for run in runs)], _free(port)
    others = [folder for folder in folders if not holds_judges(folder)]
    if others and len(folders) > 1:
        raise InputError(
            f"Only folders of `judge` can be shown together, and {others[0].path} is not one. "
            "Give it alone, or log several studies to one place with --tracking-uri."
        )
    folder = _home_of(folders)
    links = _log_trials(runs[0]) if others else _log_judges(runs, folders, folder)
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--backend-store-uri",
        own_database(folder),
    ]
    command += ["--host", _HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    # The user's settings are for another MLflow, and the server takes its flags from them too.
    inherited = {name: each for name, each in os.environ.items() if not name.startswith("MLFLOW_")}
    variables = inherited | PRIVATE | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with folder.log.open("ab") as log:
        # A group of its own, since the server starts further processes.
        process = subprocess.Popen(
            command, stdout=log, stderr=log, env=variables, cwd=folder.on_disk, process_group=0
        )
    try:
        _await(process, port, folder)
        yield Server(links(f"http://{_HOST}:{port}"), process)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def _home_of(folders: Sequence[RunFolder]) -> RunFolder:
    """Where the database lies. That of several is in the cache: none may get another's ids."""
    if len(folders) == 1:
        return folders[0]
    paths = sorted(str(folder.path) for folder in folders)
    return RunFolder(cache_root() / "comparisons" / key_of(paths))


def _log_trials(run: Run) -> Callable[[str], Links]:
    folder, manifest = RunFolder(run.path), manifest_of(run)
    with folder.claimed(manifest.experiment), environment(PRIVATE), output_to(folder.log):
        from ray_jobs.tracking.store import Store

        store = Store(folder, None)
        store.open(manifest)
        store.finish(run)
    return partial(store.links, manifest=manifest)


def _log_judges(
    runs: Sequence[Run], folders: Sequence[RunFolder], home: RunFolder
) -> Callable[[str], JudgeLinks]:
    for run in runs:
        folder = RunFolder(run.path)
        with folder.claimed(manifest_of(run).experiment):
            keep_judging(folder)  # An earlier release kept no history.
        if not judgings(folder):
            raise InputError(
                f"The judges' tables in {folder.path} were lost or edited. Repeat the command "
                "that made them."
            )
    with locked(home.path), environment(PRIVATE), output_to(home.log):
        from ray_jobs.tracking.judges import JudgeStore

        store = JudgeStore(home)
        store.match(folders)
    return store.links


def _free(port: int) -> int:
    try:
        with socket.create_server((_HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise InputError(
            f"Cannot listen on port {port}: {error.strerror}. Give another --port."
        ) from None


def _await(process: "subprocess.Popen[bytes]", port: int, folder: RunFolder) -> None:
    deadline = time.monotonic() + _SECONDS_TO_START
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((_HOST, port), timeout=1):
            return
        time.sleep(0.2)
    raise PerspectivistError(f"MLflow's server did not start. See {folder.log}.")
