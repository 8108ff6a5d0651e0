"""The records that declare a dataset: its files, their sources, its credit and its scale."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Self

import pandas as pd
from pydantic import Field, model_validator

from perspectivist.data.scale import Scale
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
    """A zip or tgz download that holds a corpus's files, in any folder."""

    url: Url
    sha256: Sha256 | None = None


def on_github(repository: str, commit: str, folder: str, *files: File) -> tuple[File, ...]:
    """The files, each with its URL in a folder of a pinned commit on GitHub."""
    base = "/".join(filter(None, (GITHUB_FILES, repository, commit, folder)))
    return tuple(File(name=it.name, url=f"{base}/{it.name}", sha256=it.sha256) for it in files)


NONE_STATED = "none stated"
BINARY = Scale(0, 1)

Slug = Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")]
Phrase = Annotated[str, Field(min_length=1)]

Layout = Callable[[Path, tuple[str, ...]], pd.DataFrame]
"""Reads a file, given the label columns, as strings: `text`, `annotator` and each label.

A column that starts with `FIELD` is a part of the text; one with `TRAIT` describes the annotator.
"""
FIELD, TRAIT = "field:", "trait:"


class Credit(Record):
    """Who made a corpus, who labelled it, and on what terms it may be used."""

    citation: Phrase
    labellers: Phrase
    licence: Phrase
    homepage: Url


class Counts(Record):
    """The size of a cleaned dataset, as Table 3 of the paper gives it."""

    texts: int
    annotators: int
    per_text: float

    def __str__(self) -> str:
        return (
            f"{self.texts:,} texts, {self.annotators:,} annotators and "
            f"{self.per_text:.1f} ratings per text"
        )


class OfficialSplit(Record):
    """The files of each part of the split that a corpus's makers published.

    Attributes:
        train: The files to learn from.
        dev: Those to tune on, if there are any.
        test: Those to score.
        is_shared_task: Whether they are LeWiDi's, with one file for each part. They are then read
            as a user's would be, and keep their own ids and values.
        notes: Said in place of the corpus's notes.
    """

    train: Annotated[tuple[File, ...], Field(min_length=1)]
    dev: tuple[File, ...] = ()
    test: Annotated[tuple[File, ...], Field(min_length=1)]
    is_shared_task: bool = False
    notes: tuple[str, ...] = ()

    @property
    def files(self) -> tuple[File, ...]:
        """The files of all the parts."""
        return (*self.train, *self.dev, *self.test)


class Corpus(Record):
    """Files that are read together, and that hold the ratings of one or more datasets.

    Attributes:
        family: Datasets of one family share texts or annotators.
        folder: The folder of its files, in the cache or the data folder.
        credit: Its makers, labellers and terms.
        parts: The files of ratings. A copy that lacks some of them is partial.
        official: Its makers' split, whose files need not all be among `parts`.
        layout: Reads one file of ratings.
        labels: The columns that its datasets take their ratings from.
        texts: A file of texts. If there is one, the files of ratings name texts by id.
        texts_layout: Reads that file as `id` and `text`.
        people: A file that describes the annotators. It is read if it is there.
        people_layout: Reads that file as `annotator` and columns that start with `TRAIT`.
        archive: The download that holds all the files.
        by_hand: What to do to obtain the files, if no program can.
        platform_ids: Whether the annotators' ids come from a platform, and must be replaced.
        checked: Whether the layout has been checked against real files.
        partial: Why even all of these files are not the whole dataset.
        notes: Choices made in reading that a user should know of.
    """

    family: Slug
    folder: Slug
    credit: Credit
    parts: Annotated[tuple[File, ...], Field(min_length=1)]
    official: OfficialSplit | None = None
    layout: Layout
    labels: tuple[str, ...]
    texts: File | None = None
    texts_layout: Callable[[Path], pd.DataFrame] | None = None
    people: File | None = None
    people_layout: Callable[[Path], pd.DataFrame] | None = None
    archive: Archive | None = None
    by_hand: Phrase | None = None
    platform_ids: bool = False
    checked: bool = True
    partial: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def files(self) -> tuple[File, ...]:
        """The files of ratings, and the file of texts if there is one."""
        return (*self.parts, self.texts) if self.texts else self.parts

    @property
    def is_shared_task(self) -> bool:
        """Whether it is one of LeWiDi's."""
        return self.official is not None and self.official.is_shared_task

    def with_parts(self, *files: File) -> Self:
        """This corpus, with other files to find or fetch."""
        return self.model_copy(update={"parts": tuple(dict.fromkeys(files))})

    def with_every_file(self) -> Self:
        """This corpus, with its official split's files and any people that can be fetched."""
        files = [*self.parts, *(self.official.files if self.official else ())]
        if self.people and self.people.url:
            files.append(self.people)
        return self.with_parts(*files)

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        files = self.with_every_file().files
        if any(sum(map(bool, (f.url, self.archive, self.by_hand))) != 1 for f in files):
            raise ValueError("each file needs exactly one of a url, an archive and by_hand")
        if (self.texts is None) != (self.texts_layout is None):
            raise ValueError("texts and texts_layout go together")
        if (self.people is None) != (self.people_layout is None):
            raise ValueError("people and people_layout go together")
        return self


class Dataset(Record):
    """One question put to the annotators of a corpus.

    A rating is the label times `factor` plus `shift`, or its position among `words`.

    Attributes:
        slug: Its name on the command line and in every table.
        corpus: The files that hold it.
        scale: The range of its ratings, after mapping. Every rating is a whole number.
        label: The column of its labels.
        label_set: The name of the whole, if its `label` is one of several that an answer may hold.
        shift: Added to a numeric label.
        factor: Multiplies a numeric label.
        words: Worded labels, from the lowest up.
        unordered: Worded labels that have no place on the scale. They are dropped and counted.
        splits: The values of the column `split` that belong to it, if not all do.
        paper: The paper's counts, if it is one of the paper's datasets.
    """

    slug: Slug
    corpus: Corpus
    scale: Scale
    label: str
    label_set: str = ""
    shift: int = 0
    factor: int = 1
    words: tuple[str, ...] = ()
    unordered: tuple[str, ...] = ()
    splits: tuple[str, ...] = ()
    paper: Counts | None = None

    @property
    def family(self) -> str:
        """The family of its corpus."""
        return self.corpus.family

    @property
    def in_paper(self) -> bool:
        """Whether it is one of the paper's 46."""
        return self.paper is not None

    @model_validator(mode="after")
    def _check_mapping(self) -> Self:
        if self.label not in self.corpus.labels:
            raise ValueError(f"{self.label} is not among the corpus's labels")
        if self.words and self.scale != Scale(0, len(self.words) - 1):
            raise ValueError("the scale must count the words from 0")
        return self
