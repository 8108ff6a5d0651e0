"""Writing a cleaned and split dataset into the run folder, and reading it back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.data.cleaning import clean
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings, fingerprint, from_arrow, from_columns
from perspectivist.data.splits import FOR_TUNING, Split, Splitter
from perspectivist.errors import PerspectivistError
from perspectivist.io.paths import Location
from perspectivist.runs.descriptions import described, descriptions_of, store_descriptions
from perspectivist.runs.folder import DESCRIPTIONS, RATINGS, RunFolder
from perspectivist.runs.manifest import DatasetRecord, this_worker
from perspectivist.runs.parts import constant, key_of, read_record, read_table, write_part

_NO_NAMES = pa.array([], pa.string())


@dataclass(eq=False)
class Dataset:
    """A dataset that was read. Its ratings may lie on other machines until they are asked for.

    Attributes:
        outline: Its scale, its origin and the distinct `parts` of any split, without any rows.
        fingerprint: A hash of its rows.
        fetch: Returns the ratings as they were read.
        is_given: Whether the caller of the study holds its ratings.
        as_given: A hash of what it has besides those rows, such as times and the order of sides.
        features: The key of its outside features among the descriptions, if it has any.
    """

    outline: Ratings
    fingerprint: str
    fetch: Callable[[], Ratings]
    is_given: bool = False
    as_given: str = ""
    features: tuple[str, ...] = ()

    @classmethod
    def of(cls, ratings: Ratings, *, is_given: bool = False) -> Self:
        """Hold ratings in this process."""
        nothing = from_columns(_NO_NAMES, _NO_NAMES, [], ratings.scale, ratings.origin)
        parts = None if ratings.parts is None else np.unique(ratings.parts)
        outline = replace(nothing, source_digest=ratings.source_digest, parts=parts)
        annotations = ratings.annotations.digest() if ratings.annotations else ""
        as_given = key_of(annotations, ratings.as_written.sides)
        fetch, features = partial(replace, ratings), tuple(_features_of(ratings))
        return cls(outline, fingerprint(ratings), fetch, is_given, as_given, features)

    @property
    def origin(self) -> Origin:
        return self.outline.origin

    def ratings(self) -> Ratings:
        """Bring the uncleaned ratings into this process."""
        return replace(self.fetch(), origin=self.origin)

    def release(self) -> None:
        """Let go of the ratings once every shard is written: a node that holds any must stay."""
        if not self.is_given:
            self.fetch = _released

    def with_origin(self, origin: Origin) -> Self:
        return replace(self, outline=replace(self.outline, origin=origin))

    def is_same(self, other: Self) -> bool:
        """Whether both hold the same ratings, on the same scale."""
        return (self.outline.scale, self.fingerprint) == (other.outline.scale, other.fingerprint)


@dataclass(frozen=True, eq=False)
class Shard:
    """One dataset, to be cleaned and split under one seed."""

    key: str
    data_key: str
    dataset: Dataset
    splitter: Splitter
    seed: int
    descriptions: tuple[str, ...]

    def write(self, folder: RunFolder) -> None:
        # How a file was read may change while its ratings do not, so a shard does not record it.
        unread = {"dropped": {}, "notes": (), "order_is_assumed": False}
        origin = self.dataset.origin.model_copy(update=unread)
        ratings = self.dataset.with_origin(origin).ratings()
        made = self.splitter.split(clean(ratings, self.seed), self.seed)
        store_descriptions(folder, descriptions_of(ratings) | _features_of(ratings))
        write_part(folder.part(RATINGS, self.key), _rows(made, self.seed), _record(made, self.seed))


def _features_of(ratings: Ratings) -> dict[str, pd.DataFrame]:
    """The features as a description. Like fields, they are stored with a row for each text."""
    found = descriptions_of(replace(ratings, attributes=None, fields=ratings.features))
    return {key.replace("fields", "features"): rows for key, rows in found.items()}


def _released() -> Ratings:
    raise RuntimeError("A plan is carried out once. Its ratings are now in the run folder.")


def describe_shard(shard: Shard, folder: RunFolder) -> DatasetRecord | None:
    """A stored shard's record, with what reading dropped and noted; None if it is not stored."""
    record = read_record(folder.part(RATINGS, shard.key), DatasetRecord)
    if record is None or not all(folder.part(DESCRIPTIONS, k).exists() for k in shard.descriptions):
        return None
    outline = shard.dataset.outline
    digest, origin = outline.source_digest or shard.data_key, outline.origin
    read: dict[str, object] = {
        "source_digest": digest,
        "notes": origin.notes,
        "label_set": origin.label_set,
        "words": outline.scale.words,
    }
    read |= {"descriptions": shard.descriptions, "order_is_assumed": origin.order_is_assumed}
    record = record.model_copy(update={"key": shard.key, "question": origin.question, **read})
    for reason, rows in origin.dropped.items():
        record = record.dropping(reason, rows)
    return record


def read_shard(path: Location) -> Split:
    """Read a shard's ratings and their folds."""
    record = read_record(path, DatasetRecord)
    if record is None:
        raise PerspectivistError(f"{path} is missing or damaged. Repeat the command to rebuild it.")
    names, splitter = (
        ["text_id", "text", "annotator", "split"],
        Splitter.named(record.split, record.known),
    )
    table = read_table(path, names, [*names, "rating"])
    side = pc.index_in(table["split"], pa.array(_sides(splitter))).to_numpy()
    if record.has_items:
        table = table.rename_columns({"text_id": "item"})
    origin = Origin(**{name: getattr(record, name) for name in Origin.model_fields})
    ratings = from_arrow(table.drop_columns("split"), record.rating_scale(), origin)
    return Split(ratings, side.astype(np.intp) + FOR_TUNING, splitter)


def read_split(folder: RunFolder, dataset: DatasetRecord) -> Split:
    """Read a dataset's shard, with the words and descriptions that the manifest gives it."""
    split = read_shard(folder.part(RATINGS, dataset.key))
    asked = {"question": dataset.question, "label_set": dataset.label_set}
    origin = split.ratings.origin.model_copy(update=asked)
    ratings = replace(split.ratings, scale=dataset.rating_scale(), origin=origin)
    return replace(split, ratings=described(ratings, folder, dataset.descriptions))


def _sides(splitter: Splitter) -> list[str]:
    """The values of the column `split`: for the rows that no fold tests, then for each fold."""
    return ["dev", "train", *(map(str, range(splitter.folds)) if splitter.folds > 1 else ["test"])]


def _rows(split: Split, seed: int) -> pa.Table:
    ratings, labels = split.ratings, split.ratings.scale.labels(split.ratings.values)
    return pa.table(
        {
            "dataset": constant(ratings.origin.name, len(ratings)),
            "seed": np.full(len(ratings), seed),
            "text_id": ratings.pairs.text_ids().to_arrow(),
            "text": (ratings.wording or ratings.texts).to_arrow(),
            "annotator": ratings.annotators.to_arrow(),
            "rating": ratings.values,
            "split": pa.DictionaryArray.from_arrays(
                (split.fold - FOR_TUNING).astype(np.int32), _sides(split.splitter)
            ),
            "label": pa.nulls(len(ratings), pa.string()) if labels is None else pa.array(labels),
        }
    )


def _record(split: Split, seed: int) -> DatasetRecord:
    ratings = split.ratings
    return DatasetRecord(
        **ratings.origin.model_dump(),
        seed=seed,
        split=split.splitter.name,
        known=split.splitter.known,
        scale=(ratings.scale.low, ratings.scale.high),
        scale_kind=ratings.scale.kind,
        words=ratings.scale.words,
        texts=ratings.texts.count,
        annotators=ratings.annotators.count,
        ratings=len(ratings),
        test_ratings=int(split.is_test.sum()),
        has_items=ratings.wording is not None,
        warnings=split.splitter.warnings(split),
        worker=this_worker(),
    )
