"""Writing a cleaned and split dataset into the run folder, and reading it back."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.data.cleaning import clean
from perspectivist.data.origin import Origin
from perspectivist.data.ratings import Ratings, from_arrow
from perspectivist.data.scale import Scale
from perspectivist.data.splits import FOR_TUNING, Split, Splitter
from perspectivist.errors import PerspectivistError
from perspectivist.io.paths import Location
from perspectivist.runs.descriptions import store_descriptions
from perspectivist.runs.folder import DESCRIPTIONS, RATINGS, RunFolder
from perspectivist.runs.manifest import DatasetRecord, this_worker
from perspectivist.runs.parts import constant, read_record, read_table, write_part


@dataclass(frozen=True, eq=False)
class Shard:
    """One dataset, to be cleaned and split under one seed."""

    key: str
    data_key: str
    ratings: Ratings
    splitter: Splitter
    seed: int
    descriptions: dict[str, pd.DataFrame]


@dataclass(frozen=True)
class ShardJob:
    """Cleaning and splitting one dataset. The ratings travel apart, as an Arrow table."""

    folder: RunFolder
    key: str
    scale: Scale
    origin: Origin
    splitter: Splitter
    seed: int
    descriptions: dict[str, pd.DataFrame]

    @classmethod
    def of(cls, shard: Shard, folder: RunFolder) -> Self:
        # How a file was read may change while its ratings do not, so a shard does not record it.
        origin = shard.ratings.origin.model_copy(update={"dropped": {}, "notes": ()})
        how = shard.splitter, shard.seed, shard.descriptions
        return cls(folder, shard.key, shard.ratings.scale, origin, *how)

    @property
    def path(self) -> Location:
        return self.folder.part(RATINGS, self.key)

    def run(self, table: pa.Table) -> None:
        ratings = clean(from_arrow(table, self.scale, self.origin), self.seed)
        made = self.splitter.split(ratings, self.seed)
        store_descriptions(self.folder, self.descriptions)
        write_part(self.path, _rows(made, self.seed), _record(made, self.seed))


def describe_shard(shard: Shard, folder: RunFolder) -> DatasetRecord | None:
    """A stored shard's record, with what reading dropped and noted; None if it is not stored."""
    record = read_record(folder.part(RATINGS, shard.key), DatasetRecord)
    if record is None or not all(folder.part(DESCRIPTIONS, k).exists() for k in shard.descriptions):
        return None
    digest, origin = shard.ratings.source_digest or shard.data_key, shard.ratings.origin
    read = {"source_digest": digest, "notes": origin.notes, "words": shard.ratings.scale.words}
    read["descriptions"] = tuple(shard.descriptions)
    record = record.model_copy(update={"key": shard.key, "question": origin.question, **read})
    for reason, rows in shard.ratings.origin.dropped.items():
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
