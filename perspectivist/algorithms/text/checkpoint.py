"""A fit's checkpoint: written when enough time has passed to pay for it, and if there is room."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from tempfile import gettempdir
from time import monotonic
from typing import Any

import torch
from filelock import FileLock, Timeout

from perspectivist.algorithms.protocol import Context
from perspectivist.io.files import replacing

State = dict[str, Any]

# The last checkpoint is a quarter of a whole one, and may add that much to this share.
_SHARE_OF_TIME = 0.015
_LEAST_SECONDS_APART = 300
# Until one is timed: a cloud disk's 125 MB/s, and then an upload.
_BYTES_PER_SECOND = 50e6
_SPARE_BYTES, _SPARE_SHARE = 20e9, 0.1
_NO_ROOM = "The disk is nearly full, so a checkpoint was left out."


class Checkpoint:
    """Keeps a fit's latest state in one file of `folder`.

    A machine's trials write one at a time. They then do not slow each other, the disk holds one
    unfinished file at most, and the room that a trial saw is still there when it writes.
    """

    def __init__(self, folder: Path, context: Context) -> None:
        self._path, self._context = folder / "training.pt", context
        self._turn = FileLock(Path(gettempdir(), f"perspectivist-checkpoint-{os.getuid()}.lock"))
        self._started = self._last = monotonic()
        self._spent, self._speed = 0.0, _BYTES_PER_SECOND

    def load(self) -> State | None:
        """The state that an interrupted attempt left, if any."""
        if self._path.exists():
            try:
                return dict(torch.load(self._path, "cpu", weights_only=True))
            except (RuntimeError, EOFError, UnpicklingError, OSError):
                self._context.warnings.append(
                    "The checkpoint was damaged, so training began again."
                )
        return None

    def offer(self, state: Callable[[], State], size: int, done: float) -> None:
        """Save a state of up to `size` bytes, if one is due. `done` is the fit's progress."""
        if self._is_due(size):
            self._save(state, size, done)

    def finish(self, state: Callable[[], State], size: int) -> None:
        """Save a finished fit's small state, which waits on disk for the trial's other folds."""
        if self._path.exists() or self._is_due(size):
            self._save(state, size, 1.0)

    def _is_due(self, size: int) -> bool:
        now = monotonic()
        is_paid_for = self._spent + size / self._speed <= _SHARE_OF_TIME * (now - self._started)
        return is_paid_for and now - self._last >= _LEAST_SECONDS_APART

    def _save(self, state: Callable[[], State], size: int, done: float) -> None:
        with suppress(Timeout), self._turn.acquire(blocking=False):
            self._write(state, size, done)

    def _write(self, state: Callable[[], State], size: int, done: float) -> None:
        began, context = monotonic(), self._context
        self._path.parent.mkdir(parents=True, exist_ok=True)
        disk = shutil.disk_usage(self._path.parent)
        if disk.free - size >= min(_SPARE_BYTES, _SPARE_SHARE * disk.total):
            with replacing(self._path) as draft, draft.open("wb") as file:
                torch.save(state(), file)
            context.progress(done)  # This uploads it, if the run is in a bucket.
            seconds = monotonic() - began
            self._spent += seconds
            self._speed = size / seconds
            context.details["checkpoint_seconds"] = round(self._spent, 1)
        elif _NO_ROOM not in context.warnings:
            context.warnings.append(_NO_ROOM)
        self._last = monotonic()
