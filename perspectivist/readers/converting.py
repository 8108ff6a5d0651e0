"""Writing ratings as one clean Parquet table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import ConfigDict, Field, ValidationError

from perspectivist.data.cleaning import one_per_pair
from perspectivist.data.ratings import to_arrow
from perspectivist.data.scale import Scale
from perspectivist.errors import InputError
from perspectivist.io.files import write_parquet
from perspectivist.io.paths import locate, require_reachable, told_plainly
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.values.repeats import Question
from perspectivist.records import Record

_FIRST = ("text", "annotator", "rating")
_METADATA_KEY = "perspectivist-ratings"


class FileMetadata(Record):
    """What `convert` stores in a Parquet file, so that it reads back without options.

    Attributes:
        roles: Which of the columns `item` and `question` the file has.
        scales: The scale of each question.
        partial: Why it is not the whole dataset.
        simulated: Whether a program made the ratings up.
    """

    model_config = ConfigDict(extra="ignore")

    roles: tuple[str, ...] = ()
    scales: dict[str, tuple[float, float]] = Field(default_factory=dict)
    partial: str | None = None
    simulated: bool = False

    @classmethod
    def of(cls, metadata: Mapping[bytes, bytes]) -> Self:
        """Read it from Parquet's metadata. It is empty for a file that another program wrote."""
        try:
            return cls.model_validate_json(metadata.get(_METADATA_KEY.encode(), b"{}"))
        except ValidationError:
            return cls()

    def filling(self, options: ReadOptions) -> ReadOptions:
        """The options, with the stored roles and widest scale where the user gave none."""
        known: dict[str, object] = {role: role for role in {"item", "question"} & {*self.roles}}
        if self.scales and not (options.labels or options.rating):
            lows, highs = zip(*self.scales.values(), strict=True)
            known["scale"] = min(lows), max(highs)
        return options.model_copy(update={k: getattr(options, k) or v for k, v in known.items()})

    def scale_of(self, question: str, found: Scale) -> Scale:
        """A question's stored scale, unless the user stated another."""
        widest = self.filling(ReadOptions()).scale
        is_stored = question in self.scales and widest == (found.low, found.high)
        return Scale.of_kind(found.kind, *self.scales[question]) if is_stored else found


def require_parquet(out: Path, sources: Sequence[Path] = ()) -> None:
    """Refuse to write anything but Parquet, or over a file that is being read."""
    require_reachable(place := locate(out))
    if out.suffix.lower() != ".parquet" or place.is_dir():
        raise InputError(f"--out must name a file that ends in .parquet, which {place} does not.")
    if str(place) in (str(locate(each)) for each in sources):
        raise InputError(f"{place} is one of the files that are read. Give another --out.")


def write_questions(
    questions: Sequence[Question],
    out: Path,
    *,
    seed: int = 0,
    keep_repeats: bool = False,
    with_attributes: bool = False,
) -> int:
    """Write `text`, `annotator`, `rating` and whatever else is known, and count the rows."""
    parts = [_rows(each, seed, keep_repeats, with_attributes) for each in questions]
    table = pa.concat_tables(parts, promote_options="permissive")
    origin = questions[0].every.origin
    metadata = FileMetadata(
        roles=tuple(role for role in ("item", "question") if role in table.column_names),
        scales={each.name: (each.every.scale.low, each.every.scale.high) for each in questions},
        partial=origin.partial,
        simulated=origin.simulated,
    )
    with told_plainly(place := locate(out)):
        write_parquet(place, table, {_METADATA_KEY: metadata.model_dump_json()})
    return len(table)


def _rows(question: Question, seed: int, keep_repeats: bool, with_attributes: bool) -> pa.Table:
    rows = np.arange(len(question.every))
    if not keep_repeats:
        rows = rows[question.is_latest()]
        rows = rows[one_per_pair(question.every.take(rows), seed)]
    ratings = question.every.take(rows)
    plain = to_arrow(ratings)
    columns = {name: plain[name] for name in dict.fromkeys([*_FIRST, *plain.column_names])}
    if question.name:
        columns["question"] = pa.repeat(question.name, len(rows))
    if question.times is not None:
        times = question.times[rows]
        moments = pd.to_datetime((times * 1e6).round(), unit="us", utc=True)
        columns["time"] = pa.array(moments if question.are_dates else times, from_pandas=True)
    if with_attributes and ratings.attributes is not None:
        known = ratings.attributes.reindex(ratings.annotators.names).iloc[ratings.annotators.codes]
        for name in known:
            columns[f"annotator_{name}" if name in columns else name] = pa.array(known[name])
    return pa.table(columns)
