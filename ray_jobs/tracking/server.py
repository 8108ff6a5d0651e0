"""MLflow's own server, on loopback, showing one run."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from perspectivist.errors import InputError, PerspectivistError
from perspectivist.runs.folder import RunFolder
from perspectivist.study.result import Run, manifest_of
from ray_jobs.process import environment, output_to
from ray_jobs.tracking.address import PRIVATE, own_database
from ray_jobs.tracking.links import Links

_HOST = "127.0.0.1"
_SECONDS_TO_START = 180


@dataclass(frozen=True)
class Server:
    """A running server, and the study's pages on it."""

    links: Links
    process: "subprocess.Popen[bytes]"


@contextmanager
def serving(run: Run, port: int) -> Iterator[Server]:
    """Bring the run's own database up to date, or build it, and serve it until the block ends."""
    folder, port = RunFolder(run.path), _free(port)
    manifest = manifest_of(run)
    with folder.claimed(manifest.experiment), environment(PRIVATE), output_to(folder.log):
        from ray_jobs.tracking.store import Store

        store = Store(folder, None)
        store.open(manifest)
        store.finish(run)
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
        yield Server(store.links(f"http://{_HOST}:{port}", manifest), process)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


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
