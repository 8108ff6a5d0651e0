"""The order in which a test file lists each item's annotators. A run stores its rows sorted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from perspectivist.catalog.loading import copy_of
from perspectivist.catalog.registry import DATASETS
from perspectivist.data.ratings import Ratings
from perspectivist.data.splitters import GivenDev
from perspectivist.errors import InputError
from perspectivist.prediction.submission import listed_rows
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.queries import QUERY_OPTIONS, read_queries
from perspectivist.readers.submissions import dataset_and_part
from perspectivist.readers.table import stem
from perspectivist.runs.manifest import DatasetRecord


@dataclass(frozen=True, eq=False)
class Candidate:
    """A file that may hold a dataset's test pairs.

    Attributes:
        source: Its path, or several.
        options: How the run read it.
        has_other_parts: Whether it holds the training ratings too.
    """

    source: Any
    options: ReadOptions
    has_other_parts: bool = False


def candidates(
    dataset: DatasetRecord, config: Mapping[str, Any], named: Sequence[Any]
) -> Iterator[Candidate]:
    """The files that the user has `named`, and then those that the run read."""
    part = _scored_part(dataset)
    sources = [(source["paths"], source["reading"]) for source in config.get("sources", ())]
    ways = [_options(reading) for _, reading in sources]
    for path in named:
        yield from (Candidate(path, options) for options in ways or [ReadOptions()])
    if dataset.in_catalogue:
        yield from _of_catalogue(dataset.name, config.get("data_dir"), is_dev=part == "dev")
        return
    for (paths, reading), options in zip(sources, ways, strict=True):
        if reading.get(part):
            yield Candidate(reading[part], options)
        else:
            yield Candidate(paths, options, has_other_parts=True)


def part_names(dataset: DatasetRecord, config: Mapping[str, Any]) -> set[str]:
    """What the scored part is called: `dev` after `--test CSC_dev.json`. Empty if unknown."""
    part = _scored_part(dataset)
    names = {part} if dataset.in_catalogue else set()
    for source in config.get("sources", ()):
        path = source["reading"].get(part)
        names.add(dataset_and_part(stem(path))[1] if path else part)
    return set() if "" in names else names


def listed_pairs(file: Candidate, test: Ratings) -> pd.DataFrame | None:
    """Each `item` and `annotator` in the file's order, with the run's `text_id` if it is tested.

    None unless the file has every test pair, with the same wording.
    """
    fields = () if test.fields is None else tuple(test.fields.columns)
    try:
        asked = read_queries(file.source, file.options, pairs=True, has_items=True, fields=fields)
        rows = listed_rows(asked)
    except InputError:
        return None
    rows["text"] = asked.texts.to_numpy()[rows.index]
    tested, key = pairs_of(test), ["text", "annotator"]
    if test.wording is None:
        tested = tested.drop(columns="item")
    else:
        key.append("item")
        tested["item"] = tested["text_id"].where(
            tested["text_id"].isin(rows["item"]), tested["item"]
        )
    rows = rows.merge(tested, "left", on=key)
    if len(rows.dropna().drop_duplicates(["text_id", "annotator"])) < len(tested):
        return None
    return rows.dropna() if file.has_other_parts else rows


def pairs_of(test: Ratings) -> pd.DataFrame:
    """The run's test pairs, each with the `item` that its own file has for `text_id`."""
    rows = test.pairs.to_pandas()
    ids = test.pairs.text_ids()
    rows["text_id"] = ids.names[ids.codes]
    # Where ids start again in each file, the run has put the part before them.
    rows["item"] = rows["text_id"].str.replace(r"^(test|dev)/", "", regex=True)
    return rows


def _scored_part(dataset: DatasetRecord) -> str:
    return "dev" if dataset.split == GivenDev.name else "test"


def _options(reading: Mapping[str, Any]) -> ReadOptions:
    return ReadOptions.checked(**{name: reading[name] for name in QUERY_OPTIONS if name in reading})


def _of_catalogue(slug: str, data_dir: str | None, *, is_dev: bool) -> list[Candidate]:
    dataset = DATASETS.get(slug)
    if dataset is None or dataset.corpus.official is None:
        return []
    files = dataset.corpus.official.dev if is_dev else dataset.corpus.official.test
    try:
        copy = copy_of(dataset, Path(data_dir) if data_dir else None, "dev" if is_dev else "test")
    except InputError:
        return []
    return [Candidate(copy.paths[file], ReadOptions()) for file in files if file in copy.paths]
