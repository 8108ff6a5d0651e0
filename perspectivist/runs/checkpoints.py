"""A running trial's checkpoints and progress, kept in the run folder."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from perspectivist.io.files import UNFINISHED, write_text
from perspectivist.io.paths import Location, download, is_remote
from perspectivist.runs.folder import RunFolder

_PROGRESS = "progress"
_SECONDS_BETWEEN_REPORTS = 5
_SECONDS_BETWEEN_UPLOADS = 120


class Workspace:
    """One trial's checkpoints. With a bucket, they are uploaded now and then, and fetched back."""

    def __init__(self, stored: Location, checkpoints: Path) -> None:
        self.checkpoints, self._stored = checkpoints, stored
        self._reported = self._uploaded = time.monotonic()
        self._versions: dict[Path, int] = {}
        if is_remote(stored):
            download(stored, checkpoints)
            self._versions = self._local_versions()

    def report(self, share: float) -> None:
        """Write the share that is done into the run folder, and upload new checkpoints."""
        if time.monotonic() - self._reported > _SECONDS_BETWEEN_REPORTS:
            write_text(self._stored / _PROGRESS, f"{share:.4f}")
            self._reported = time.monotonic()
        stored = self._stored
        if is_remote(stored) and time.monotonic() - self._uploaded > _SECONDS_BETWEEN_UPLOADS:
            versions = self._local_versions()
            for path, _ in versions.items() - self._versions.items():
                stored.fs.put_file(str(path), f"{stored.path}/{path.relative_to(self.checkpoints)}")
                # Only now, so that a rare checkpoint goes at once and its writer can time that.
                self._uploaded = time.monotonic()
            self._versions = versions

    def discard(self) -> None:
        """Remove the checkpoints of a trial that is done."""
        shutil.rmtree(self.checkpoints, ignore_errors=True)
        stored = self._stored
        if is_remote(stored) and (objects := stored.fs.find(stored.path)):
            stored.fs.rm(objects)

    def _local_versions(self) -> dict[Path, int]:
        files = (each for each in self.checkpoints.rglob("*") if each.is_file())
        return {each: each.stat().st_mtime_ns for each in files if not each.match(UNFINISHED)}


@contextmanager
def workspace(folder: RunFolder, trial_id: str) -> Iterator[Workspace]:
    """Open a trial's workspace, with the checkpoints that an interrupted attempt left."""
    stored = folder.checkpoints(trial_id)
    if isinstance(stored, Path):
        yield Workspace(stored, stored)
        return
    with TemporaryDirectory(prefix="perspectivist-") as scratch:
        yield Workspace(stored, Path(scratch, trial_id))


def progress_of(folder: RunFolder) -> dict[str, float]:
    """Read the share that is done of each long-running trial, by its id."""
    try:
        reports = folder.checkpoints("").glob(f"*/{_PROGRESS}")
        return {each.parent.name: float(each.read_text()) for each in reports}
    except (OSError, ValueError):
        return {}
