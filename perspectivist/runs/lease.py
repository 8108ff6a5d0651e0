"""Locking a run folder: a file lock on a disk, and a renewed lease in a bucket."""

from __future__ import annotations

import json
import logging
import os
import platform
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING

import psutil
from filelock import FileLock, Timeout

from perspectivist.errors import InputError, PerspectivistError, printable
from perspectivist.io.files import fenced
from perspectivist.io.paths import Location, is_remote

if TYPE_CHECKING:
    from upath import UPath

LOCK = ".perspectivist.lock"

_SECONDS_BETWEEN_RENEWALS = 5
_SECONDS_OF_A_LEASE = 45
# S3 refuses a client whose clock is further out than this, in seconds.
_MOST_CLOCK_SKEW = 900


class LostFolderError(PerspectivistError):
    """The folder has passed to another run."""


@contextmanager
def locked(folder: Location) -> Iterator[None]:
    """Hold the folder, or refuse if another run does. Once it is lost, every write raises."""
    with _leased(folder) if is_remote(folder) else _file_locked(Path(str(folder))) as is_ours:

        def check() -> None:
            if not is_ours():
                raise LostFolderError(
                    f"This run no longer holds {folder}, so it has stopped writing there. Another "
                    "run took the folder over, or it was deleted."
                )

        with fenced(folder, check):
            yield


@contextmanager
def _file_locked(folder: Path) -> Iterator[Callable[[], bool]]:
    """Hold a file lock, which ends with the process however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / LOCK
    lock = FileLock(file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise _taken(folder) from None
    try:
        ours = file.stat()
        yield lambda: file.exists() and os.path.samestat(file.stat(), ours)
    finally:
        lock.release()


@contextmanager
def _leased(folder: UPath) -> Iterator[Callable[[], bool]]:
    """Hold a lease in a bucket, by creating the next numbered object: only one writer can."""
    leases = _leases(folder)
    number = max(leases, default=0) + 1
    lease, stop = folder / f"{LOCK}.{number}", Event()

    def is_ours() -> bool:
        return max(_leases(folder), default=0) == number

    def renew(seconds: float) -> None:
        # A lasting fault of the bucket stops the run at its next result.
        with suppress(Exception):
            if is_ours():
                lease.write_bytes(_holder(seconds))

    def keep_renewing() -> None:
        while not stop.wait(_SECONDS_BETWEEN_RENEWALS):
            renew(_SECONDS_OF_A_LEASE)

    try:
        if leases and _is_held(leases[number - 1]):
            raise _taken(folder)
        folder.fs.pipe_file(lease.path, _holder(_SECONDS_OF_A_LEASE), mode="create")
    except (FileExistsError, FileNotFoundError):
        raise _taken(folder) from None
    renewer = Thread(target=keep_renewing, daemon=True)
    renewer.start()
    try:
        (folder / LOCK).write_bytes(b"")
        for earlier in leases.values():
            earlier.unlink(missing_ok=True)
        yield is_ours
    finally:
        stop.set()
        renewer.join()
        renew(0)


def _leases(folder: UPath) -> dict[int, UPath]:
    """The leases by number, from one request however much the folder holds."""
    bucket, _, prefix = (folder / f"{LOCK}.").path.partition("/")
    listed = folder.fs.call_s3("list_objects_v2", Bucket=bucket, Prefix=prefix)
    numbers = (int(each["Key"].removeprefix(prefix)) for each in listed.get("Contents", ()))
    return {number: folder / f"{LOCK}.{number}" for number in numbers}


def _holder(seconds: float) -> bytes:
    until = time.time() + seconds if seconds else 0
    return json.dumps({"machine": _machine(), "pid": os.getpid(), "until": until}).encode()


def _is_held(lease: UPath) -> bool:
    """Whether its holder lives. One on another machine shows that by renewing it.

    A job that is retried has another id, host and cluster, so nothing else tells it that the
    holder was its own earlier attempt. Watching also needs no two clocks to agree.
    """
    seen = _read(lease)
    holder = json.loads(seen)
    overdue = time.time() - holder["until"]
    if holder["machine"] == _machine():
        return bool(overdue < 0) and psutil.pid_exists(holder["pid"])
    if overdue > _MOST_CLOCK_SKEW:
        return False
    logging.getLogger("perspectivist").warning(
        f"A run on {printable(holder['machine'].rpartition('@')[0])} holds {lease.parent}. It is "
        f"taken over if that run shows no sign of life within {_SECONDS_OF_A_LEASE} seconds."
    )
    deadline = time.monotonic() + _SECONDS_OF_A_LEASE
    while time.monotonic() < deadline:
        time.sleep(1)
        latest = _read(lease)
        if latest != seen:
            return bool(json.loads(latest)["until"])
    return False


def _read(lease: UPath) -> bytes:
    """Read a lease as it is now. An opened file would fail if it were renewed during the read."""
    content: bytes = lease.fs.cat_file(lease.path)
    return content


def _machine() -> str:
    """Identify this machine. Containers may share a name, but not their first process."""
    return f"{platform.node()}@{psutil.Process(min(psutil.pids())).create_time():.0f}"


def _taken(folder: Location) -> InputError:
    return InputError(f"Another run is writing to {folder}. Wait for it, or choose another --out.")
