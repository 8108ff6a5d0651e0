"""From what a function was given to a study's settings, and the ratings that are at hand."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perspectivist.api.caller import Caller
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError
from perspectivist.readers.features.rated import read_rated
from perspectivist.readers.options import ReadOptions
from perspectivist.study.config import GIVEN, PUBLISHED, Settings, Source, read_study
from perspectivist.study.sources import gather_datasets, is_slug

PathLike = str | os.PathLike[str]
# `Ratings`, a path, a catalogue slug, or any table that `read` takes; or a list of them.
Sources = Any


def settings_of(
    sources: Sources,
    reading: ReadOptions,
    *,
    as_one: bool = False,
    defaults: Settings | None = None,
    **chosen: Any,
) -> tuple[Settings, list[Ratings]]:
    """The settings, which name the files and slugs; and the ratings that are in memory.

    Args:
        sources: None for none.
        reading: How to read the files and tables among them.
        as_one: Whether several files, or several tables, are the parts of one.
        defaults: The settings where there is no study.
        **chosen: Settings by name. They override those of the `study`, unless they are None.
    """
    each_source = listed(sources)
    given = [each for each in each_source if isinstance(each, Ratings)]
    paths = [os.fspath(each) for each in each_source if isinstance(each, str | os.PathLike)]
    tables = [each for each in each_source if not isinstance(each, Ratings | str | os.PathLike)]
    if not reading.are_defaults and not paths and not tables:
        raise InputError(
            "Options for reading were given, but no file. Name it after the command or, for "
            "ratings that were read already, pass the options to read()."
        )
    named = [Source(paths=(path,), reading=reading) for path in paths]
    if as_one and not all(map(is_slug, named)):
        named = [Source(paths=tuple(paths), reading=reading)]

    study = chosen.get("study")
    base = defaults or Settings()
    if study in PUBLISHED:
        base = Settings.of({"study": study})
    elif study:
        base = read_study(Path(study))
    settings = base.overridden({**chosen, "study": None, "sources": named})

    if as_one and tables:
        tables = [tables]
    for table in tables:
        how = settings.with_split(reading) if settings.spelt_out().split == GIVEN else reading
        given += read_rated(table, how).datasets
    return settings.model_copy(update={"other_inputs": (*reading.files.values(),)}), given


def ratings_in(settings: Settings, given: list[Ratings], caller: Caller) -> dict[str, Ratings]:
    """All the ratings, read in this process, by the name of their dataset."""
    return gather_datasets(settings, given, caller.read if caller.wants_receipts else None).found


def require_some(sources: Sources, job: str) -> None:
    """Refuse to do a job on no ratings at all."""
    if not listed(sources):
        raise InputError(f"{job} needs ratings: a file, a table, or what read() returned.")


def listed(sources: Sources) -> list[Any]:
    """The sources as a list."""
    if sources is None:
        return []
    if not isinstance(sources, list | tuple):
        return [sources]
    if not sources:
        raise InputError("The list of ratings is empty. Give at least one file, table or slug.")
    return [*sources]


def paths_in(*sources: Any) -> Iterator[Path]:
    """The files among some sources, or lists of them."""
    for source in sources:
        if isinstance(source, list | tuple):
            yield from paths_in(*source)
        elif isinstance(source, str | os.PathLike):
            yield Path(source)
