"""Downloading the files that a corpus lacks, with progress on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from time import monotonic

import pooch
import requests
from filelock import FileLock

from perspectivist.catalog.copies import Copy, UnavailableError, own_copy
from perspectivist.catalog.declarations import Corpus
from perspectivist.catalog.raw_files import read_members
from perspectivist.errors import InputError
from perspectivist.io.files import write_bytes
from perspectivist.io.paths import Location, is_remote

RETRIES = 3
REST_SECONDS = 30

_failures: dict[tuple[Corpus, Path], tuple[float, str]] = {}

pooch.get_logger().setLevel("WARNING")


def fetch(corpus: Corpus, root: Location) -> Copy:
    """Download the files that a corpus's own folder lacks. No file that is there is touched.

    Raises:
        UnavailableError: If a file must be obtained by hand, or its download fails.
    """
    copy = own_copy(corpus, root)
    if not copy.missing:
        return copy
    if corpus.by_hand:
        raise copy.unavailable()
    with nullcontext() if is_remote(root) else FileLock(f"{copy.folder}/.lock"):
        # Another process may have fetched them while this one waited.
        if (copy := own_copy(corpus, root)).missing:
            _fetch_missing(copy)
    return own_copy(corpus, root)


def fetch_unless_just_failed(corpus: Corpus, root: Path) -> None:
    """Fetch, or repeat a recent failure, so that ten datasets do not wait for one dead server."""
    rest_until, reason = _failures.get((corpus, root), (0.0, ""))
    if monotonic() < rest_until and own_copy(corpus, root).missing:
        raise UnavailableError(reason)
    try:
        fetch(corpus, root)
    except UnavailableError as error:
        _failures[corpus, root] = monotonic() + REST_SECONDS, str(error)
        raise


def _fetch_missing(copy: Copy) -> None:
    corpus, folder = copy.corpus, copy.folder
    print(f"Fetching {corpus.family}. Licence: {corpus.credit.licence}.", file=sys.stderr)
    if archive := corpus.archive:
        name = PurePosixPath(archive.url).name
        with _downloaded(archive.url, archive.sha256, name, f"unpack it into {folder}") as packed:
            contents = read_members(packed, [file.name for file in copy.missing])
        for name, content in contents.items():
            write_bytes(folder / name, content)
    for file in copy.missing:
        if file.url:
            target = folder / file.name
            with _downloaded(file.url, file.sha256, file.name, f"save it as {target}") as path:
                content = path.read_bytes()
            write_bytes(target, content)


@contextmanager
def _downloaded(url: str, sha256: str | None, name: str, by_hand: str) -> Iterator[Path]:
    """Yield a whole download that matches its checksum, in a temporary folder."""
    downloader = pooch.HTTPDownloader(sys.stderr.isatty(), 1 << 16, hooks={"response": _no_page})
    try:
        with TemporaryDirectory() as scratch:
            store = pooch.Pooch(scratch, "", {name: sha256}, {name: url}, retry_if_failed=RETRIES)
            path = Path(store.fetch(name, downloader=downloader))
            verified = "checksum verified" if sha256 else "not verified, as no checksum is known"
            print(f"  {name}: {path.stat().st_size:,} bytes, {verified}", file=sys.stderr)
            yield path
    except (requests.RequestException, ValueError) as error:
        raise UnavailableError(
            f"{url} could not be fetched: {_cause(error)}. Try again in a minute, or download it "
            f"yourself and {by_hand}."
        ) from error


def _no_page(response: requests.Response, **_: object) -> None:
    """Refuse a sign-in page, which without a checksum would be kept as the file."""
    if response.status_code == 200 and "text/html" in response.headers.get("Content-Type", ""):
        raise requests.HTTPError("with a web page instead of the file")
    if not response.ok:
        raise requests.HTTPError(response.status_code)


def _cause(error: Exception) -> str:
    match error:
        case requests.HTTPError():
            return f"the server answered {error}"
        case requests.exceptions.SSLError():
            return "no secure connection could be made"
        case requests.RequestException():
            return "the server could not be reached, or stopped answering"
        case InputError():
            return "it is damaged, or lacks one of the dataset's files"
    return "it does not match its known SHA-256 checksum"
