"""The run folder: where each thing lies, and who may write there."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from pydantic import ValidationError

from perspectivist.errors import InputError, listing, quote
from perspectivist.io.files import UNFINISHED, contents, write_text
from perspectivist.io.paths import Location, cache_root, locate, move, require_reachable
from perspectivist.runs.lease import LOCK, locked
from perspectivist.runs.manifest import FORMAT, FORMAT_VERSION, MAIN_JOB, Manifest

RATINGS, PREDICTIONS, TRIALS = "ratings", "predictions", "trials"
ERRORS, VERDICTS = "annotator_errors.parquet", "annotator_verdicts.parquet"
SUMMARY, CURVES, REPORT = "summary.json", "withholding.parquet", "report.html"
REPEATS, ATTRIBUTES, NOTES = "repeats.parquet", "attributes.parquet", "notes.parquet"
GROUP_ERRORS = "group_errors.parquet"

_SUPERSEDED = "superseded"


@dataclass(frozen=True)
class RunFolder:
    """The record of what is done. Its path is absolute, since workers change directory."""

    path: Location

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", locate(self.path))

    @property
    def on_disk(self) -> Path:
        """Where the log, the cache and MLflow's database are: for a bucket, on each node."""
        if isinstance(self.path, Path):
            return self.path
        return cache_root() / "runs" / blake2b(str(self.path).encode(), digest_size=8).hexdigest()

    @property
    def manifest(self) -> Location:
        return self.path / "manifest.json"

    @property
    def log(self) -> Path:
        return self.on_disk / "run.log"

    @property
    def cache(self) -> Path:
        """What trials share, and can make again."""
        return self.on_disk / "cache"

    def file(self, name: str) -> Location:
        return self.path / name

    def checkpoints(self, trial_id: str) -> Location:
        """Where an unfinished trial keeps its state."""
        return self.path / "checkpoints" / trial_id

    def part(self, kind: str, key: str) -> Location:
        """A shard's file among the ratings, or a trial's among the predictions or trials."""
        return self.path / kind / f"{key}.parquet"

    def read_manifest(self) -> Manifest | None:
        """The manifest, or None if there is none of ours."""
        try:
            content = json.loads(self.manifest.read_bytes())
            if not isinstance(content, dict) or content.get("format") != FORMAT:
                return None
            if content.get("format_version") not in range(1, FORMAT_VERSION + 1):
                raise InputError(
                    f"{quote(self.path)} has format version {quote(content.get('format_version'))}"
                    f", and this release reads up to {FORMAT_VERSION}. Upgrade perspectivist."
                )
            return Manifest.model_validate(content)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None
        except (json.JSONDecodeError, UnicodeDecodeError, ValidationError):
            if not (self.path / LOCK).exists():
                return None
            raise InputError(
                f"{self.manifest} is damaged. Delete it and repeat the command that made the run: "
                "finished trials are kept."
            ) from None

    def write_manifest(self, manifest: Manifest) -> None:
        current = manifest.model_copy(update={"format_version": FORMAT_VERSION})
        write_text(self.manifest, current.model_dump_json(indent=1) + "\n")

    def require_ours(self, experiment: str = MAIN_JOB) -> None:
        """Refuse a place that holds anything but a readable run of this experiment."""
        require_reachable(self.path)
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file. Give --out a new or empty folder.")
        if (manifest := self.read_manifest()) and manifest.experiment != experiment:
            raise InputError(
                f"{self.path} holds the results of `{manifest.experiment}`, not of `{experiment}`. "
                "Nothing was changed. Give another folder."
            )
        if manifest or not self.path.exists() or (self.path / LOCK).exists():
            return
        if names := contents(self.path):
            raise InputError(
                f"{self.path} is not a run, and holds {listing(names)}. Nothing was changed. "
                "Give --out a new or empty folder."
            )

    @contextmanager
    def claimed(self, experiment: str = MAIN_JOB) -> Iterator[None]:
        """Be the only writer, and clear away the drafts that a killed one left."""
        self.require_ours(experiment)
        with locked(self.path):
            self.on_disk.mkdir(parents=True, exist_ok=True)
            for pattern in (UNFINISHED, f"*/{UNFINISHED}", f"checkpoints/*/**/{UNFINISHED}"):
                for draft in self.on_disk.glob(pattern):
                    draft.unlink()
            yield

    def parts(self, kind: str, *, superseded: bool = False) -> list[Location]:
        """The files of this kind that belong to the current study, or to earlier ones."""
        folder = self.path / _SUPERSEDED / kind if superseded else self.path / kind
        return sorted(folder.glob("*.parquet"), key=str)

    def keep_only(self, kind: str, keys: Collection[str]) -> int:
        """Move other parts aside, bring these back if they were, and count those moved aside."""
        if isinstance(self.path, Path):
            (self.path / kind).mkdir(exist_ok=True)
        unwanted = [part for part in self.parts(kind) if part.stem not in keys]
        for part in unwanted:
            move(part, self.path / _SUPERSEDED / kind / part.name)
        for part in self.parts(kind, superseded=True):
            if part.stem in keys:
                move(part, self.part(kind, part.stem))
        return len(unwanted)

    def discard(self, names: Iterable[str]) -> None:
        """Remove these derived files, and the report on them, before they go out of date."""
        for name in (*names, REPORT):
            self.file(name).unlink(missing_ok=True)
