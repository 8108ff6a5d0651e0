"""Writing ratings as one clean Parquet table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import ConfigDict, Field, ValidationError

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.as_written import AsWritten, with_sides_exchanged, wording_of
from perspectivist.data.cleaning import one_per_pair
from perspectivist.data.keys import Keys
from perspectivist.data.preferences import Preferences
from perspectivist.data.ratings import Ratings, to_arrow
from perspectivist.data.scale import Scale, Words
from perspectivist.errors import InputError
from perspectivist.io.files import write_parquet
from perspectivist.io.paths import locate, require_reachable, translate_storage_errors
from perspectivist.readers.options import CATEGORIES, ReadOptions
from perspectivist.readers.table import Table
from perspectivist.readers.values.repeats import Question
from perspectivist.records import Record

_FIRST = ("text", "annotator", "rating")
# Ids that the texts are listed under, but that do not identify them.
_OWN_ID = "item_id"
_ROLES = ("item", "question", "split", "gold")
_METADATA_KEY = "perspectivist-ratings"


class FileMetadata(Record):
    """What `convert` stores in a Parquet file, so that it reads back without options.

    Attributes:
        roles: Which of the columns `item`, `question`, `split` and `gold` the file has.
        batches: The names in its column `batch`, from the first to the last.
        scales: The scale of each question.
        words: The words for the values of each question's scale.
        categories: The questions whose ratings are codes for their words, without an order.
        fields: The column of each of the text's fields.
        sides: The two fields between which the ratings state a preference.
        preferences: The questions whose scale is one of preferences.
        spellings: How the first file wrote the values of each question.
        item_column: What the first file called its ids.
        positional: Whether the annotators are only positions in a row.
        partial: Why it is not the whole dataset.
        simulated: Whether a program made the ratings up.
    """

    model_config = ConfigDict(extra="ignore")

    roles: tuple[str, ...] = ()
    batches: tuple[str, ...] = ()
    scales: dict[str, tuple[float, float]] = Field(default_factory=dict)
    words: dict[str, Words] = Field(default_factory=dict)
    categories: tuple[str, ...] = ()
    fields: dict[str, str] = Field(default_factory=dict)
    sides: tuple[str, ...] = ()
    preferences: tuple[str, ...] = ()
    spellings: dict[str, Words] = Field(default_factory=dict)
    item_column: str = ""
    positional: bool = False
    partial: str | None = None
    simulated: bool = False

    @classmethod
    def of(cls, metadata: Mapping[bytes, bytes]) -> Self:
        """Read it from Parquet's metadata. It is empty for a file that another program wrote."""
        try:
            return cls.model_validate_json(metadata.get(_METADATA_KEY.encode(), b"{}"))
        except ValidationError:
            return cls()

    def widened(self, other: Self) -> Self:
        """This, with scales that also cover another part of the same dataset."""
        scales = dict(other.scales)
        for question, ends in self.scales.items():
            both = (*ends, *scales.get(question, ()))
            scales[question] = min(both), max(both)
        return self.model_copy(update={"scales": scales})

    def filling(self, options: ReadOptions) -> ReadOptions:
        """The options, with the stored roles and widest scale where the user gave none."""
        known: dict[str, object] = {role: role for role in {"item", "question"} & {*self.roles}}
        known["batch_order"] = self.batches
        if "gold" in self.roles and not (options.labels or options.rating or options.scale):
            known |= {"gold": "gold", "is_gold_converted": not options.gold}
        if "split" in self.roles and not options.gives_split:
            known["split_column"] = "split"
        if self.sides and not options.text:
            known["text"] = tuple(self.fields.values())
            known["sides"] = tuple(self.fields[name] for name in self.sides)
        elif self.fields and not options.text:
            known["fields"] = self.fields
        if self.scales and not (options.labels or options.rating):
            lows, highs = zip(*self.scales.values(), strict=True)
            known["scale"] = min(lows), max(highs)
        if not (
            options.scale or options.rating or any(to is not None for to in options.labels.values())
        ):
            known["categories"] = {
                question: tuple(word for _, word in self.words.get(question, ()))
                for question in self.categories
            }
        return options.model_copy(update={k: getattr(options, k) or v for k, v in known.items()})

    def worded(self, table: Table, options: ReadOptions) -> Table:
        """The table with words in place of codes, which mean other categories in another file."""
        wants_codes = options.rating or options.scale not in (None, CATEGORIES)
        if wants_codes or not (self.categories and table.has("label", "rating")):
            return table
        words = table.get("label")
        return table.with_columns(
            {"rating": words.mask(words == "", table.get("rating"))}, ["label"]
        )

    def scale_of(self, question: str, found: Scale) -> Scale:
        """A question's stored scale, unless the user stated another."""
        widest = self.filling(ReadOptions()).scale
        if question not in self.scales or widest != (found.low, found.high) or found.words:
            return found
        kind = Preferences.kind if question in self.preferences else found.kind
        return Scale.of_kind(kind, *self.scales[question], self.words.get(question, ()))

    def as_written(self, question: str, found: Ratings) -> AsWritten:
        """What the first file called its ids and answers, unless options have changed those."""
        written = found.as_written
        if self.item_column and written.item_column in ("item", _OWN_ID):
            written = replace(written, item_column=self.item_column)
        if self.scale_of(question, found.scale) is not found.scale and not written.spellings:
            written = replace(written, spellings=self.spellings.get(question, ()))
        return written


def require_parquet(out: Path, sources: Sequence[Path] = ()) -> None:
    """Refuse to write anything but Parquet, or over a file that is being read."""
    place = locate(out)
    require_reachable(place)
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
    origin, fields = questions[0].every.origin, questions[0].every.fields
    written = questions[0].every.as_written
    metadata = FileMetadata(
        roles=tuple(role for role in _ROLES if role in table.column_names),
        batches=_batch_names(questions),
        scales={each.name: (each.every.scale.low, each.every.scale.high) for each in questions},
        words={each.name: each.every.scale.words for each in questions},
        categories=tuple(each.name for each in questions if each.every.scale.kind == CATEGORIES),
        fields={} if fields is None else {name: f"text.{name}" for name in fields.columns},
        sides=written.sides,
        preferences=tuple(q.name for q in questions if isinstance(q.every.scale, Preferences)),
        spellings={each.name: each.every.as_written.spellings for each in questions},
        item_column=written.item_column,
        positional=origin.positional,
        partial=origin.partial,
        simulated=origin.simulated,
    )
    place = locate(out)
    with translate_storage_errors(place):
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
    if ratings.fields is not None:
        for field, cells in ratings.pairs.text_fields().items():
            columns[f"text.{field}"] = Keys.encode(cells).take(ratings.texts.codes).to_arrow()
    if question.turned is not None and question.turned.any():
        columns |= _as_shown(ratings, question.turned[rows])
    if question.ids is not None and ratings.wording is None:
        columns[_OWN_ID] = Keys.encode(question.ids.iloc[rows]).to_arrow()
    if question.name:
        columns["question"] = pa.repeat(question.name, len(rows))
    if question.times is not None:
        times = question.times[rows]
        moments = pd.to_datetime((times * 1e6).round(), unit="us", utc=True)
        columns["time"] = pa.array(moments if question.are_dates else times, from_pandas=True)
    columns |= _details(question, rows)
    if with_attributes and ratings.attributes is not None:
        known = ratings.attributes.reindex(ratings.annotators.names).iloc[ratings.annotators.codes]
        for name in known:
            columns[f"annotator_{name}" if name in columns else name] = pa.array(known[name])
    return pa.table(columns)


def _batch_names(questions: Sequence[Question]) -> tuple[str, ...]:
    """Those of the question with the most. Any others' follow."""
    every = (question.details.batches for question in questions)
    orders = sorted((batches.names for batches in every if batches), key=len, reverse=True)
    return tuple(dict.fromkeys(name for names in orders for name in names))


def _details(question: Question, rows: IntArray) -> dict[str, pa.Array]:
    """`batch`, `seconds` and `gold`. Batches that were cut from the times are cut again."""
    details, scale, columns = question.details.take(rows), question.every.scale, {}
    if details.batches and not details.batches.unit:
        columns["batch"] = pa.array(details.batches.labels(None), pa.string())
    if details.seconds is not None:
        columns["seconds"] = pa.array(details.seconds, from_pandas=True)
    if details.gold is not None:
        gold = details.gold
        if question.turned is not None:
            gold = np.where(question.turned[rows], scale.mirrored(gold), gold)
        words = pd.Series(gold).map(scale.show, na_action="ignore")
        columns["gold"] = pa.array(words, pa.string(), from_pandas=True)
    return columns


def _as_shown(ratings: Ratings, turned: BoolArray) -> dict[str, Any]:
    """The columns of preferences, with each pair in the order that its annotator saw."""
    fields = ratings.pairs.text_fields().iloc[ratings.texts.codes].reset_index(drop=True)
    fields = with_sides_exchanged(fields, ratings.as_written.sides, turned)
    values = np.where(turned, ratings.scale.mirrored(ratings.values), ratings.values)
    texts = {f"text.{name}": fields[name] for name in fields} | {"text": wording_of(fields)}
    columns = {name: Keys.encode(cells).to_arrow() for name, cells in texts.items()}
    if (labels := ratings.scale.labels(values)) is not None:
        columns["label"] = pa.array(labels)
    return columns | {"rating": values}
