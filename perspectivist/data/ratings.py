"""The long table of ratings that every stage works on."""

from __future__ import annotations

from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.origin import Origin
from perspectivist.data.scale import Scale
from perspectivist.errors import counted


@dataclass(frozen=True, eq=False)
class Pairs:
    """Rows of a text and an annotator, without ratings: what an algorithm is asked about."""

    texts: Keys
    annotators: Keys
    wording: Keys | None = None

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

    def take(self, rows: IntArray | BoolArray) -> Pairs:
        """Select rows."""
        wording = self.wording and self.wording.take(rows)
        return Pairs(self.texts.take(rows), self.annotators.take(rows), wording)

    def codes(self) -> IntArray:
        """One number per row, equal for equal pairs and ordered by text, then annotator."""
        return self.texts.codes * self.annotators.count + self.annotators.codes

    def text_ids(self) -> Keys:
        """Each row's item, or else a hash of its wording: the same in every sample and seed."""
        if self.wording is not None:
            return self.texts
        ids = Keys.encode(
            [blake2b(text.encode(), digest_size=8).hexdigest() for text in self.texts.names]
        )
        return Keys(ids.names, ids.codes[self.texts.codes])


@dataclass(frozen=True, eq=False, repr=False)
class Ratings:
    """One dataset: a row for each rating that an annotator gave a text.

    `read` and `load` make one. Rows are sorted by text, annotator and rating, so nothing
    computed from them depends on the order of the input. Until the ratings are cleaned, an
    annotator may have several ratings of one text.

    Attributes:
        texts: What identifies the text of each row: its wording, or its item if there are items.
        annotators: The annotator of each row.
        values: The rating of each row.
        scale: The range that the ratings could take.
        origin: The dataset's name, and what was dropped from it.
        wording: The wording of each row's text, if `texts` holds items.
        attributes: What is known of the annotators, as text, indexed by their names.
        with_repeats: These ratings and the earlier ones that they replaced, if there were any.
        source_digest: A hash of the files that the ratings were read from, whatever the options.
    """

    texts: Keys
    annotators: Keys
    values: FloatArray
    scale: Scale
    origin: Origin
    wording: Keys | None = None
    attributes: pd.DataFrame | None = None
    with_repeats: Ratings | None = None
    source_digest: str = ""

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
        return Pairs(self.texts, self.annotators, self.wording)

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
        )

    def to_pandas(self) -> pd.DataFrame:
        """The columns `text`, `annotator` and `rating`, and `item` if there are items."""
        return self.pairs.to_pandas().assign(rating=self.values)


def from_columns(
    texts: Any, annotators: Any, values: Any, scale: Scale, origin: Origin, *, items: Any = None
) -> Ratings:
    """Build ratings from valid columns in any row order. An item must have one wording."""
    # Adding zero turns -0.0 into 0.0, which would otherwise sort either way.
    numbers = np.asarray(values, dtype=np.float64) + 0.0
    return in_order(_assemble(texts, annotators, numbers, items, scale, origin))


def in_order(ratings: Ratings) -> Ratings:
    """The rows sorted by text, annotator and rating."""
    return ratings.take(np.lexsort((ratings.values, ratings.pairs.codes())))


def to_arrow(ratings: Ratings) -> pa.Table:
    """The columns of `to_pandas`, without repeating any name in memory."""
    named = {name: keys.to_arrow() for name, keys in _columns(ratings.pairs).items()}
    return pa.table({**named, "rating": ratings.values})


def from_arrow(table: pa.Table, scale: Scale, origin: Origin) -> Ratings:
    """The inverse of `to_arrow`: the rows keep their order."""
    items = table["item"] if "item" in table.column_names else None
    values = table["rating"].to_numpy()
    return _assemble(table["text"], table["annotator"], values, items, scale, origin)


def fingerprint(ratings: Ratings) -> str:
    """A hash of the texts, annotators and ratings."""
    digest = blake2b(digest_size=16)
    for keys in _columns(ratings.pairs).values():
        for name in keys.names:
            encoded = name.encode()
            digest.update(b"%d:%b" % (len(encoded), encoded))
        digest.update(keys.codes.astype("<i8").tobytes())
    digest.update(ratings.values.astype("<f8").tobytes())
    return digest.hexdigest()


def _assemble(
    texts: Any, annotators: Any, values: FloatArray, items: Any, scale: Scale, origin: Origin
) -> Ratings:
    wording, people = Keys.encode(texts), Keys.encode(annotators)
    if items is None:
        return Ratings(wording, people, values, scale, origin)
    return Ratings(Keys.encode(items), people, values, scale, origin, wording)


def _columns(pairs: Pairs) -> dict[str, Keys]:
    if pairs.wording is None:
        return {"text": pairs.texts, "annotator": pairs.annotators}
    return {"item": pairs.texts, "text": pairs.wording, "annotator": pairs.annotators}
