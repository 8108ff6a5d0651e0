"""Declaring where files come from."""

from typing import Annotated

from pydantic import Field

from perspectivist.records import Record

GITHUB_FILES = "https://raw.githubusercontent.com"

Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Url = Annotated[str, Field(pattern=r"^https?://\S+$")]


class File(Record):
    """One file of a corpus.

    Attributes:
        name: Its path in the corpus's folder.
        url: Where it is downloaded from, unless it comes in an archive or by hand.
        sha256: The checksum of the known copy, if there is one.
    """

    name: Annotated[str, Field(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*$")]
    url: Url | None = None
    sha256: Sha256 | None = None


class Archive(Record):
    """A zip or tar download that holds a corpus's files, each under its own last name."""

    url: Url
    sha256: Sha256 | None = None


def on_github(repository: str, commit: str, folder: str, *files: File) -> tuple[File, ...]:
    """Give files their addresses in one folder of a pinned commit."""
    base = "/".join(filter(None, (GITHUB_FILES, repository, commit, folder)))
    return tuple(File(name=it.name, url=f"{base}/{it.name}", sha256=it.sha256) for it in files)
