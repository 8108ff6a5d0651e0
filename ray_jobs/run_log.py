"""A run's log, which outlives the job and the machine that wrote it."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from perspectivist.io.files import require_allowed, write_bytes
from perspectivist.io.paths import is_remote
from perspectivist.runs.folder import RunFolder

_SECONDS_BETWEEN_UPLOADS = 30


@contextmanager
def keeping_log(folder: RunFolder, so_far: Path) -> Iterator[None]:
    """Continue a claimed folder's log with `so_far`, and end it with any error of the block.

    A bucket's copy is brought up to date now and then, since a lost head gives no warning.
    """
    stored, stop = folder.file(folder.log.name), Event()
    folder.on_disk.mkdir(parents=True, exist_ok=True)
    _append(folder.log, b"")
    if is_remote(stored) and stored.exists():
        earlier = stored.read_bytes()
        if not folder.log.read_bytes().startswith(earlier):
            folder.log.write_bytes(earlier)
    _append(folder.log, so_far.read_bytes())

    def upload() -> None:
        # A fault of the bucket must not hide the error that the log was to explain.
        with suppress(Exception):
            if is_remote(stored):
                write_bytes(stored, folder.log.read_bytes())

    def keep_uploading() -> None:
        while not stop.wait(_SECONDS_BETWEEN_UPLOADS):
            upload()

    uploader = Thread(target=keep_uploading, daemon=True)
    uploader.start()
    try:
        yield
    except BaseException:
        with suppress(Exception):
            require_allowed(stored)
            _append(folder.log, traceback.format_exc().encode(errors="backslashreplace"))
        raise
    finally:
        stop.set()
        uploader.join()
        upload()


def _append(log: Path, content: bytes) -> None:
    with log.open("ab") as file:
        file.write(content)
