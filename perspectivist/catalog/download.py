"""Downloading one file: with retries, resumed where that is safe, and verified."""

import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import requests

from perspectivist.catalog.copies import sha256_of
from perspectivist.errors import PerspectivistError

MOST_BYTES = 1 << 30
PAUSES_SECONDS: tuple[float, ...] = (1, 2, 4)
TIMEOUT_SECONDS: tuple[float, float] = (10, 60)

_CHUNK_BYTES = 1 << 16
_WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)

OnProgress = Callable[[int, int | None], None]
"""Takes the bytes so far, and the total if the server gave one."""


class DownloadError(PerspectivistError):
    """A download failed. The message is a clause that says why."""


class _PassingError(DownloadError):
    """A failure that another attempt may not meet."""


def download(url: str, target: Path, sha256: str | None, on_progress: OnProgress) -> None:
    """Download to `target`, which appears only once it is whole and matches the checksum.

    Without a checksum every attempt starts afresh, since nothing could reveal a file that had
    been pieced together from two versions.
    """
    draft = target.with_name(f".{target.name}.part")
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        _retrying(lambda: _attempt(url, draft, sha256, on_progress))
        draft.replace(target)
    except _PassingError:
        raise
    except DownloadError:
        draft.unlink(missing_ok=True)
        raise
    finally:
        if sha256 is None:
            draft.unlink(missing_ok=True)


def _retrying(attempt: Callable[[], None]) -> None:
    for pause in PAUSES_SECONDS:
        try:
            return attempt()
        except _PassingError:
            time.sleep(pause)
    return attempt()


def _attempt(url: str, draft: Path, sha256: str | None, on_progress: OnProgress) -> None:
    held = draft.stat().st_size if sha256 and draft.exists() else 0
    try:
        _transfer(url, draft, held, on_progress)
    except requests.RequestException as error:
        raise _PassingError(_in_words(error)) from error
    if sha256 and (found := sha256_of(draft)) != sha256:
        draft.unlink()
        if held:
            return _attempt(url, draft, sha256, on_progress)
        raise DownloadError(f"its SHA-256 checksum is {found}, not {sha256}")
    return None


def _transfer(url: str, draft: Path, held: int, on_progress: OnProgress) -> None:
    # Ranges and lengths count the bytes as sent, so they must not be compressed on the way.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        if held and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        resumed = held > 0 and response.status_code == HTTPStatus.PARTIAL_CONTENT
        if not resumed:
            _require_file(response)
        _save(response, draft, held if resumed else 0, on_progress)


def _require_file(response: requests.Response) -> None:
    status = response.status_code
    if status != HTTPStatus.OK:
        passing = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _WORTH_RETRYING
        raise (_PassingError if passing else DownloadError)(f"the server answered {status}")
    if response.headers.get("Content-Type", "").lower().startswith("text/html"):
        raise DownloadError("the server sent a web page instead of the file")


def _save(response: requests.Response, draft: Path, done: int, on_progress: OnProgress) -> None:
    length = response.headers.get("Content-Length", "")
    total = done + int(length) if length.isdecimal() else None
    with draft.open("ab" if done else "wb") as file:
        for chunk in response.iter_content(_CHUNK_BYTES):
            done += file.write(chunk)
            if max(done, total or 0) > MOST_BYTES:
                raise DownloadError(f"it is larger than the limit of {MOST_BYTES:,} bytes")
            on_progress(done, total)
    if not done:
        raise DownloadError("the server sent an empty file")


def _in_words(error: requests.RequestException) -> str:
    if isinstance(error, requests.exceptions.SSLError):
        return "no secure connection could be made"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the server could not be reached, or stopped answering"
    return "the transfer broke off"
