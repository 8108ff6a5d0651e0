"""Locking a run folder: a file lock on a disk, and a renewed lease in a bucket."""

from __future__ import annotations

import json
import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING

import psutil
from filelock import FileLock, Timeout

from perspectivist.errors import InputError
from perspectivist.io.paths import Location, is_remote

if TYPE_CHECKING:
    from upath import UPath

LOCK = ".perspectivist.lock"

_SECONDS_BETWEEN_RENEWALS = 15
_SECONDS_OF_A_LEASE = 120


@contextmanager
def locked(folder: Location) -> Iterator[None]:
    """Hold the folder, or refuse at once if another run does."""
    with _leased(folder) if is_remote(folder) else _file_locked(Path(str(folder))):
        yield


@contextmanager
def _file_locked(folder: Path) -> Iterator[None]:
    """Hold a file lock, which ends with the process however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise _taken(folder, "") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _leased(folder: UPath) -> Iterator[None]:
    """Hold a lease in a bucket, by creating the next numbered object: only one writer can."""
    leases = {int(each.suffix[1:]): each for each in folder.glob(f"{LOCK}.*")}
    last = max(leases, default=0)
    lease, stop = folder / f"{LOCK}.{last + 1}", Event()
    hint = f" If it died, its lease ends after {_SECONDS_OF_A_LEASE} seconds."
    try:
        if leases and _is_held(leases[last]):
            raise _taken(folder, hint)
        folder.fs.pipe_file(lease.path, _holder(_SECONDS_OF_A_LEASE), mode="create")
    except (FileExistsError, FileNotFoundError):
        raise _taken(folder, hint) from None

    def renew() -> None:
        while not stop.wait(_SECONDS_BETWEEN_RENEWALS):
            # A lasting fault of the bucket stops the run at its next result.
            with suppress(Exception):
                lease.write_bytes(_holder(_SECONDS_OF_A_LEASE))

    renewer = Thread(target=renew, daemon=True)
    renewer.start()
    try:
        (folder / LOCK).write_bytes(b"")
        for earlier in leases.values():
            earlier.unlink(missing_ok=True)
        yield
    finally:
        stop.set()
        renewer.join()
        lease.write_bytes(_holder(0))


def _holder(seconds: float) -> bytes:
    until = time.time() + seconds if seconds else 0
    return json.dumps({"machine": _machine(), "pid": os.getpid(), "until": until}).encode()


def _is_held(lease: UPath) -> bool:
    holder = json.loads(lease.read_bytes())
    has_died = holder["machine"] == _machine() and not psutil.pid_exists(holder["pid"])
    return bool(time.time() < holder["until"]) and not has_died


def _machine() -> str:
    """Identify this machine. Containers may share a name, but not their first process."""
    return f"{platform.node()}@{psutil.Process(min(psutil.pids())).create_time():.0f}"


def _taken(folder: Location, hint: str) -> InputError:
    return InputError(
        f"Another run is writing to {folder}. Wait for it, or choose another --out.{hint}"
    )
