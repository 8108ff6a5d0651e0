"""From what a user asks about to the texts and annotators that a model knows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.as_written import with_sides_exchanged, wording_of
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Pairs
from perspectivist.errors import InputError, listing, quote, suggestion
from perspectivist.prediction.storage import Fitted
from perspectivist.readers.cells import Cells, column, tidy_ids, tidy_texts
from perspectivist.readers.queries import Queries

_PAIRS_AT_ONCE = 200_000
_MOST_ITEMS_OF_A_WORDING = 50


@dataclass(frozen=True, eq=False)
class Matches:
    """The texts that were asked about, as a model knows them.

    Attributes:
        pairs: A text for each row that was asked, or several if items share the row's wording.
            The annotators are still to come.
        rows: For each of those texts, ascending, the row that it answers.
        mirrored: For each row that was asked, whether the model knows it the other way round.
    """

    pairs: Pairs
    rows: IntArray
    mirrored: BoolArray


def texts_of(fitted: Fitted, asked: Queries, *, match_wording: bool) -> Matches:
    """Find each row's text among the known ones; with `match_wording`, even under a new id."""
    known, fields = fitted.texts, _fields(fitted, asked)
    texts, mirrored = _respelt(asked.texts, known), np.zeros(len(asked.texts), dtype=bool)
    if (sides := fitted.about.sides) and fields is not None:
        mirror = _respelt(wording_of(with_sides_exchanged(fields, sides, ~mirrored)), known)
        mirrored = _is_mirrored(known, texts, mirror, asked.items)
        texts, fields = texts.mask(mirrored, mirror), with_sides_exchanged(fields, sides, mirrored)
    if "item" in known:
        if asked.items is not None and known["text"].equals(known["item"]):
            # A model of format 1 read an id as the wording of a text that had none.
            texts = texts.where(texts != "", asked.items)
        keys = _items(known, texts, asked.items, match_wording=match_wording)
    else:
        keys = texts
    rows = keys.index.to_numpy(np.intp)
    wording = Keys.encode(texts.iloc[rows]) if "item" in known else None
    if fields is not None:
        fields = fields.iloc[rows].set_axis(keys)[~keys.duplicated().to_numpy()]
    nobody = Keys.encode([""]).take(np.zeros(len(rows), np.intp))
    return Matches(Pairs(Keys.encode(keys), nobody, wording, fields), rows, mirrored)


def _respelt(texts: Cells, known: pd.DataFrame) -> Cells:
    """Queries are tidied, but a model may have been fitted on texts that were not."""
    spelling = pd.Series(known["text"].array, tidy_texts(known["text"]))
    return texts.map(spelling[~spelling.index.duplicated()]).astype("str").fillna(texts)


def _is_mirrored(
    known: pd.DataFrame, texts: Cells, mirror: Cells, items: Cells | None
) -> BoolArray:
    """Which pairs the model knows, under their id or else at all, only the other way round."""
    wordings = pd.Index(known["text"].unique())
    is_known, mirror_is_known = (wordings.get_indexer(pd.Index(x)) >= 0 for x in (texts, mirror))
    mirrored = pd.Series(~is_known & mirror_is_known)
    if items is not None and "item" in known:
        mirrored |= (_wording_of_items(known, items) == mirror) & (mirror != texts)
    return mirrored.to_numpy()


def _wording_of_items(known: pd.DataFrame, items: Cells) -> Cells:
    return items.map(known.set_index("item")["text"]).astype("str")


def _items(known: pd.DataFrame, texts: Cells, items: Cells | None, *, match_wording: bool) -> Cells:
    """The item of each row, indexed by the row: by its id, or else all that have its wording."""
    # No tidied id starts with a space, so a new text cannot pass for a known item.
    keys, by_wording = " " + texts, texts != ""
    if items is not None:
        stored = _wording_of_items(known, items)
        by_id = stored.notna() & ((stored == "") | (texts == "") | (stored == texts))
        keys = items.where(by_id, keys.where(by_wording, " " + items))
        by_wording &= ~by_id if match_wording else items == ""
    wanted = pd.DataFrame({"text": texts[by_wording]}).reset_index(names="row")
    found = wanted.merge(_some_of_each_wording(known), on="text").set_index("row")["item"]
    matched: Cells = pd.concat([keys.drop(found.index), found])
    return matched.sort_index(kind="stable")


def _some_of_each_wording(known: pd.DataFrame) -> pd.DataFrame:
    """The known items, thinned evenly where very many share a wording."""
    alike = known.groupby("text")["item"]
    step = np.ceil(alike.transform("size") / _MOST_ITEMS_OF_A_WORDING)
    return known.iloc[np.flatnonzero(alike.cumcount() % step == 0)]


def _fields(fitted: Fitted, asked: Queries) -> pd.DataFrame | None:
    """The fields under their names in training. Columns of other names are taken in order."""
    names, found = [*fitted.predictor.fields], asked.fields
    if not names or found is None:
        return None
    if {*names} <= {*found}:
        return found[names]
    if len(found.columns) != len(names):
        raise InputError(
            f"The model reads a text as {listing(names)}, and these have {listing(found)}. Name a "
            "column for each with --text."
        )
    return found.set_axis(names, axis=1)


def attributes_of(fitted: Fitted, asked: Queries | None = None) -> pd.DataFrame:
    """The known annotators' attributes, and what columns of the same names say of new ones."""
    known = fitted.attributes.reset_index(drop=True).reindex(
        range(len(fitted.predictor.annotators))
    )
    known = known.set_axis(fitted.predictor.annotators)
    if asked is None or asked.annotators is None:
        return known
    told = asked.rows.filter([*known]).set_axis(asked.annotators)
    told = told[~told.index.isin(known.index)].groupby(level=0).first().astype("str")
    return pd.concat([known, told.apply(tidy_ids)]) if told.size else known


def groups(
    fitted: Fitted, by: str | None, chosen: Iterable[Any] | None
) -> "dict[str, pd.Index[str]]":
    """Group the chosen annotators, or all, by an attribute's levels, or into one group."""
    people, attributes = fitted.predictor.annotators, fitted.attributes
    wanted = people
    if chosen is not None:
        wanted = pd.Index(tidy_ids(column([chosen] if isinstance(chosen, str) else chosen)))
        unknown = wanted.difference(people)
        if len(unknown) or not len(wanted):
            raise InputError(f"Name annotators whom the model knows, not [{listing(unknown)}].")
    if by is None:
        return {"all": people[people.isin(wanted)]}
    if by not in attributes:
        known = f"There are {listing(attributes)}." if attributes.size else "Fit with --attributes."
        raise InputError(
            f"There is no attribute {quote(by)}.{suggestion(by, attributes.columns)} {known}"
        )
    levels = attributes[by].fillna("(unknown)").set_axis(people)[people.isin(wanted)]
    return {str(level): members.index for level, members in levels.groupby(levels)}


def crossed(
    fitted: Fitted, texts: Pairs, people: "pd.Index[str]"
) -> Iterator[tuple[IntArray, Pairs]]:
    """Yield batches that pair every text with every annotator, with each pair's row of `texts`."""
    step, attributes = max(1, _PAIRS_AT_ONCE // len(people)), attributes_of(fitted)
    for start in range(0, max(len(texts), 1), step):
        rows = np.repeat(np.arange(start, min(start + step, len(texts))), len(people))
        annotators = Keys(people, np.arange(len(rows)) % len(people))
        yield rows, replace(texts.take(rows), annotators=annotators, attributes=attributes)
