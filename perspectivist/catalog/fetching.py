"""Fetching the files that a corpus lacks, with progress on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from time import monotonic

from filelock import FileLock
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

from perspectivist.catalog.copies import Copy, UnavailableError, find_copy
from perspectivist.catalog.declarations import Corpus
from perspectivist.catalog.download import DownloadError, download
from perspectivist.catalog.sources import Archive
from perspectivist.catalog.unpacking import ArchiveError, unpack

REST_SECONDS = 30

_failures: dict[tuple[Corpus, Path], tuple[float, str]] = {}
_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def fetch(corpus: Corpus, root: Path) -> Copy:
    """Download the files that are missing under `root`. No file that is there is touched.

    Raises:
        UnavailableError: If a file must be obtained by hand, or its download fails.
    """
    copy = find_copy(corpus, root)
    if not copy.missing:
        return copy
    if corpus.by_hand:
        raise copy.unavailable()
    copy.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(copy.folder / ".lock"):
        # Another process may have fetched them while this one waited.
        if (copy := find_copy(corpus, root)).missing:
            _fetch_missing(copy)
    return find_copy(corpus, root)


def fetch_unless_just_failed(corpus: Corpus, root: Path) -> None:
    """Fetch, but spare a corpus's ten datasets from each waiting for the same dead server."""
    rest_until, reason = _failures.get((corpus, root), (0.0, ""))
    if monotonic() < rest_until and find_copy(corpus, root).missing:
        raise UnavailableError(reason)
    try:
        fetch(corpus, root)
    except UnavailableError as error:
        _failures[corpus, root] = monotonic() + REST_SECONDS, str(error)
        raise


def _fetch_missing(copy: Copy) -> None:
    credit = copy.corpus.credit
    _console.print(f"Fetching {copy.corpus.family}. Licence: {credit.licence}.")
    if copy.corpus.archive:
        _fetch_archive(copy, copy.corpus.archive)
    for file in copy.missing:
        if file.url:
            with _or_by_hand(file.url, f"save it as {copy.folder / file.name}"):
                _download(file.url, copy.folder / file.name, file.sha256, file.name)


def _fetch_archive(copy: Copy, archive: Archive) -> None:
    name = PurePosixPath(archive.url).name
    packed = copy.folder / f".{name}"
    targets = {PurePosixPath(file.name).name: copy.folder / file.name for file in copy.missing}
    with _or_by_hand(archive.url, f"unpack it into {copy.folder}"):
        try:
            _download(archive.url, packed, archive.sha256, name)
            unpack(packed, targets)
        finally:
            packed.unlink(missing_ok=True)


def _download(url: str, target: Path, sha256: str | None, name: str) -> None:
    columns = TextColumn(name, markup=False), BarColumn(), DownloadColumn(), TransferSpeedColumn()
    shown = _console.is_terminal
    with Progress(*columns, console=_console, transient=True, disable=not shown) as bar:
        task = bar.add_task(name, total=None)
        download(url, target, sha256, lambda n, total: bar.update(task, completed=n, total=total))
    verified = "checksum verified" if sha256 else "not verified, as no checksum is known"
    _console.print(f"  {name}: {target.stat().st_size:,} bytes, {verified}")


@contextmanager
def _or_by_hand(url: str, then: str) -> Iterator[None]:
    try:
        yield
    except (DownloadError, ArchiveError) as error:
        cause = f"it {error.problem}" if isinstance(error, ArchiveError) else error
        raise UnavailableError(
            f"{url} could not be fetched: {cause}. Try again in a minute, or download it "
            f"yourself and {then}."
        ) from error
