"""The run folder: where each thing lies, and who may write there."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from perspectivist.errors import InputError, listing, quote
from perspectivist.files import UNFINISHED, write_text
from perspectivist.study.manifest import FORMAT, FORMAT_VERSION, Manifest

RATINGS, PREDICTIONS, TRIALS = "ratings", "predictions", "trials"
FIGURES = ("algorithms", "disagreement")

_LOCK = ".perspectivist.lock"
_SUPERSEDED = "superseded"
_LEFT_BY_FILE_MANAGERS = {".DS_Store", "Thumbs.db", ".gitkeep"}


@dataclass(frozen=True)
class RunFolder:
    """The record of what is done. Its path is absolute, since workers change directory."""

    path: Path

    def __post_init__(self) -> None:
        if "://" in str(self.path) or self.path.parts[:1] in (("s3:",), ("gs:",)):
            raise InputError("A run folder must be on a disk or a shared mount. Give its path.")
        object.__setattr__(self, "path", self.path.expanduser().resolve())

    @property
    def manifest(self) -> Path:
        return self.path / "manifest.json"

    @property
    def annotator_errors(self) -> Path:
        return self.path / "annotator_errors.parquet"

    @property
    def summary(self) -> Path:
        return self.path / "summary.json"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def figures(self) -> Path:
        return self.path / "figures"

    @property
    def log(self) -> Path:
        return self.path / "run.log"

    @property
    def cache(self) -> Path:
        """What trials share, and can make again."""
        return self.path / "cache"

    def checkpoints(self, trial_id: str) -> Path:
        """Where an unfinished trial keeps its state."""
        return self.path / "checkpoints" / trial_id

    def part(self, kind: str, key: str) -> Path:
        """A shard's file among the ratings, or a trial's among the predictions or trials."""
        return self.path / kind / f"{key}.parquet"

    def read_manifest(self) -> Manifest | None:
        """The manifest, or None if there is none of ours."""
        try:
            content = json.loads(self.manifest.read_bytes())
            if not isinstance(content, dict) or content.get("format") != FORMAT:
                return None
            if content.get("format_version") != FORMAT_VERSION:
                raise InputError(
                    f"{quote(self.path)} has format version {quote(content.get('format_version'))}"
                    f", and this release reads up to {FORMAT_VERSION}. Upgrade perspectivist."
                )
            return Manifest.model_validate(content)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None
        except (json.JSONDecodeError, UnicodeDecodeError, ValidationError):
            if not (self.path / _LOCK).exists():
                return None
            raise InputError(
                f"{self.manifest} is damaged. Delete it and repeat the command that made the run: "
                "finished trials are kept."
            ) from None

    def write_manifest(self, manifest: Manifest) -> None:
        write_text(self.manifest, manifest.model_dump_json(indent=1) + "\n")

    def require_ours(self) -> None:
        """Refuse a place that holds anything but a run that this release can read."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Give --out a new or empty folder.")
        if self.read_manifest() or not self.path.exists() or (self.path / _LOCK).exists():
            return
        if names := sorted({each.name for each in self.path.iterdir()} - _LEFT_BY_FILE_MANAGERS):
            raise InputError(
                f"{self.path} is not a run, and holds {listing(names)}. Nothing was changed. "
                "Give --out a new or empty folder."
            )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the only writer. The lock ends with the process, however that ends."""
        self.require_ours()
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / _LOCK, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run is writing to {self.path}. Wait for it, or choose another --out."
            ) from None
        try:
            for pattern in (UNFINISHED, f"*/{UNFINISHED}", f"checkpoints/*/{UNFINISHED}"):
                for draft in self.path.glob(pattern):
                    draft.unlink()
            yield
        finally:
            lock.release()

    def keep_only(self, kind: str, keys: Collection[str]) -> int:
        """Move other parts aside, bring these back if they were, and count those moved aside."""
        current, aside = self.path / kind, self.path / _SUPERSEDED / kind
        current.mkdir(exist_ok=True)
        superseded = [part for part in current.glob("*.parquet") if part.stem not in keys]
        for part in superseded:
            aside.mkdir(parents=True, exist_ok=True)
            part.replace(aside / part.name)
        for part in list(aside.glob("*.parquet")):
            if part.stem in keys:
                part.replace(current / part.name)
        return len(superseded)

    def discard_conclusions(self) -> None:
        """Remove what is derived from all trials together, before the trials change."""
        figures = (self.figures / f"{name}.svg" for name in FIGURES)
        for path in (self.annotator_errors, self.summary, self.report, *figures):
            path.unlink(missing_ok=True)
