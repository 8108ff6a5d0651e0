"""The long table of ratings that every stage works on."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.as_written import AsWritten
from perspectivist.data.categories import Categories
from perspectivist.data.keys import Keys
from perspectivist.data.origin import Origin
from perspectivist.data.scale import Scale
from perspectivist.errors import counted

if TYPE_CHECKING:
    from perspectivist.data.annotations import Annotations

# The parts of a split that came with the ratings, by their codes in `Ratings.parts`.
PARTS = ("train", "dev", "test")
TRAIN, DEV, TEST = range(len(PARTS))


@dataclass(frozen=True, eq=False)
class Pairs:
    """Rows of a text and an annotator, without ratings: what an algorithm is asked about.

    Its attributes are those of `Ratings`.
    """

    texts: Keys
    annotators: Keys
    wording: Keys | None = None
    fields: pd.DataFrame | None = None
    attributes: pd.DataFrame | None = None
    features: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.texts.codes)

    def to_pandas(self) -> pd.DataFrame:
        """The columns `text` and `annotator`, and `item` if there are items."""
        return pd.DataFrame({name: keys.names[keys.codes] for name, keys in _columns(self).items()})

    def wordings(self) -> list[str]:
        """The wording of each distinct text, in the order of `texts.names`."""
        if self.wording is None:
            return list(self.texts.names)
        of_text = np.zeros(self.texts.count, np.intp)
        of_text[self.texts.codes] = self.wording.codes
        return list(self.wording.names[of_text])

    def alike(self) -> Keys:
        """Keys that are equal for rows with one wording. Texts without a wording stay apart."""
        if self.wording is None or self.wording.names[0]:
            return self.wording or self.texts
        wordings = pd.Series(self.wordings(), dtype="str")
        # No tidied text starts with a space.
        keys = Keys.encode(wordings.where(wordings != "", " " + pd.Series(self.texts.names)))
        return keys.take(self.texts.codes)

    def text_fields(self) -> pd.DataFrame:
        """A row for each of `texts.names`, and a column for each field; `text` if there is one."""
        if self.fields is None:
            return pd.DataFrame({"text": self.wordings()}, index=self.texts.names, dtype="str")
        return self.fields.reindex(self.texts.names).fillna("")

    def text_features(self) -> pd.DataFrame:
        """A row for each of `texts.names`, and a column for each feature, with NaN for a gap."""
        features = pd.DataFrame() if self.features is None else self.features
        return features.reindex(self.texts.names)

    def take(self, rows: IntArray | BoolArray) -> Pairs:
        """Select rows."""
        texts, annotators = self.texts.take(rows), self.annotators.take(rows)
        wording = self.wording and self.wording.take(rows)
        return replace(self, texts=texts, annotators=annotators, wording=wording)

    def codes(self) -> IntArray:
        """One number per row, equal for equal pairs and ordered by text, then annotator."""
        return self.texts.codes * self.annotators.count + self.annotators.codes

    def text_ids(self) -> Keys:
        """Each row's item, or else a hash of its wording: the same in every sample and seed."""
        if self.wording is not None:
            return self.texts
        ids = Keys.encode([hash_of_wording(text) for text in self.texts.names])
        return Keys(ids.names, ids.codes[self.texts.codes])


def hash_of_wording(text: str) -> str:
    """The id of a text that has none of its own."""
    return blake2b(text.encode(), digest_size=8).hexdigest()


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """One dataset: a row for each rating that an annotator gave a text.

    `read` and `load` make one. Rows are sorted by text, annotator and rating, so nothing
    computed from them depends on the order of the input. Until the ratings are cleaned, an
    annotator may have several ratings of one text.

    Attributes:
        texts: What identifies the text of each row: its wording, or its item if there are items.
        annotators: The annotator of each row.
        values: The rating of each row. A category is the position of its word in `scale.words`.
        scale: The range that the ratings could take.
        origin: The dataset's name, and what was dropped from it.
        wording: The wording of each row's text, if `texts` holds items.
        attributes: What is known of the annotators, as text, indexed by their names.
        annotations: The rows as they were given, if they had times, repeats or abstentions.
        source_digest: A hash of the files that the ratings were read from, whatever the options.
        fields: The separate parts of texts that have several, such as a context and a response,
            indexed by `texts.names`. `pairs.text_fields()` gives just those of these rows.
        parts: For each row, its place in `PARTS`, if the ratings came with a split.
        as_written: The file's own ids, words and order of sides, for what is written back.
        features: Outside numbers or words for each text, such as a model judge's answers, indexed
            as `fields` is. It may lack some texts, and have others that nobody rated.
    """

    texts: Keys
    annotators: Keys
    values: FloatArray
    scale: Scale
    origin: Origin
    wording: Keys | None = None
    attributes: pd.DataFrame | None = None
    annotations: Annotations | None = None
    source_digest: str = ""
    fields: pd.DataFrame | None = None
    parts: IntArray | None = None
    as_written: AsWritten = field(default_factory=AsWritten)
    features: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return (
            f"<Ratings {self.origin.label}: {counted(len(self), 'rating')} of "
            f"{counted(self.texts.count, 'text')} by {counted(self.annotators.count, 'annotator')}"
            f", scale {self.scale}>"
        )

    @property
    def pairs(self) -> Pairs:
        """The rows without their ratings."""
        return Pairs(
            self.texts, self.annotators, self.wording, self.fields, self.attributes, self.features
        )

    def take(self, rows: IntArray | BoolArray) -> Ratings:
        """Select rows. Texts and annotators left without a rating are forgotten."""
        return Ratings(
            self.texts.take(rows),
            self.annotators.take(rows),
            self.values[rows],
            self.scale,
            self.origin,
            self.wording and self.wording.take(rows),
            self.attributes,
            fields=self.fields,
            parts=None if self.parts is None else self.parts[rows],
            as_written=self.as_written,
            features=self.features,
        )

    def to_pandas(self) -> pd.DataFrame:
        """The columns `text`, `annotator` and `rating`; `item`, `label` and `split` if any."""
        rows = self.pairs.to_pandas().assign(rating=self.values)
        return rows.assign(**{name: each.astype("str") for name, each in _worded(self).items()})


def from_columns(
    texts: Any, annotators: Any, values: Any, scale: Scale, origin: Origin, *, items: Any = None
) -> Ratings:
    """Build ratings from valid columns in any row order. An item must have one wording."""
    # Adding zero turns -0.0 into 0.0, which would otherwise sort either way.
    numbers = np.asarray(values, dtype=np.float64) + 0.0
    return in_order(_assemble(texts, annotators, numbers, items, scale, origin))


def joined(first: Ratings, second: Ratings) -> Ratings:
    """The rows of two parts of one dataset, such as its training and dev ratings."""
    both = pa.concat_tables(to_arrow(replace(each, parts=None)) for each in (first, second))
    ratings = in_order(from_arrow(both, first.scale, first.origin))
    return replace(
        ratings, attributes=first.attributes, fields=first.fields, features=first.features
    )


def renumbered(ratings: Ratings, scale: Scale, new: IntArray) -> Ratings:
    """The ratings on a scale that gives each old category's code a new one."""
    return replace(ratings, scale=scale, values=new[ratings.values.astype(np.intp)].astype(float))


def by_first_use(ratings: Ratings) -> Ratings:
    """The ratings, with any categories numbered in a way that does not depend on their names."""
    if not isinstance(ratings.scale, Categories):
        return ratings
    return renumbered(ratings, *ratings.scale.by_first_use(ratings.values))


def as_values_of(target: Ratings, values: FloatArray, source: Ratings) -> FloatArray:
    """Values of the source's scale, or NaN, on the target's, which may number them otherwise."""
    if target.scale is source.scale:
        return values
    by_word = {word: value for value, word in target.scale.words}
    renumbered = {value: by_word[word] for value, word in source.scale.words}
    return np.asarray(pd.Series(values).map(renumbered), np.float64)


def in_order(ratings: Ratings) -> Ratings:
    """The rows sorted by text, annotator and rating."""
    return ratings.take(np.lexsort((ratings.values, ratings.pairs.codes())))


def to_arrow(ratings: Ratings) -> pa.Table:
    """The columns of `to_pandas`, without repeating any name in memory."""
    named = {name: keys.to_arrow() for name, keys in _columns(ratings.pairs).items()}
    worded = {name: pa.array(each) for name, each in _worded(ratings).items()}
    return pa.table({**named, "rating": ratings.values, **worded})


def from_arrow(table: pa.Table, scale: Scale, origin: Origin) -> Ratings:
    """The inverse of `to_arrow`: the rows keep their order."""
    items = table["item"] if "item" in table.column_names else None
    values = table["rating"].to_numpy()
    ratings = _assemble(table["text"], table["annotator"], values, items, scale, origin)
    if "split" not in table.column_names:
        return ratings
    return replace(ratings, parts=Keys.encode(table["split"]).positions_in(pd.Index(PARTS)))


def fingerprint(ratings: Ratings) -> str:
    """A hash of the texts, annotators and ratings, and of any split that came with them."""
    digest = blake2b(digest_size=16)
    for keys in _columns(ratings.pairs).values():
        for name in keys.names:
            encoded = name.encode()
            digest.update(b"%d:%b" % (len(encoded), encoded))
        digest.update(keys.codes.astype("<i8").tobytes())
    digest.update(ratings.values.astype("<f8").tobytes())
    if ratings.parts is not None:
        digest.update(ratings.parts.astype("<i8").tobytes())
    return digest.hexdigest()


def _assemble(
    texts: Any, annotators: Any, values: FloatArray, items: Any, scale: Scale, origin: Origin
) -> Ratings:
    wording, people = Keys.encode(texts), Keys.encode(annotators)
    if items is None:
        return Ratings(wording, people, values, scale, origin)
    return Ratings(Keys.encode(items), people, values, scale, origin, wording)


def _worded(ratings: Ratings) -> dict[str, pd.Categorical[str]]:
    labels = ratings.scale.labels(ratings.values)
    columns = {} if labels is None else {"label": labels}
    if ratings.parts is not None:
        columns["split"] = pd.Categorical.from_codes(ratings.parts, pd.Index(PARTS))
    return columns


def _columns(pairs: Pairs) -> dict[str, Keys]:
    if pairs.wording is None:
        return {"text": pairs.texts, "annotator": pairs.annotators}
    return {"item": pairs.texts, "text": pairs.wording, "annotator": pairs.annotators}
