"""From what a user asks about to the texts and annotators that a model knows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Pairs
from perspectivist.errors import InputError, listing, quote, suggestion
from perspectivist.prediction.storage import Fitted
from perspectivist.readers.cells import Cells, column, tidy_ids, tidy_texts
from perspectivist.readers.queries import Queries

_PAIRS_AT_ONCE = 200_000


def texts_of(fitted: Fitted, asked: Queries) -> Pairs:
    """Each row's text as the model knows it, with its fields. The annotators are still to come."""
    # Queries are tidied, but a model may have been fitted on texts that were not.
    known, nobody = fitted.texts, Keys.encode([""]).take(np.zeros(len(asked.texts), np.intp))
    spelling = pd.Series(known["text"].array, tidy_texts(known["text"]))
    texts = (
        asked.texts.map(spelling[~spelling.index.duplicated()]).astype("str").fillna(asked.texts)
    )
    if "item" not in known:
        keys, wording = texts, None
    else:
        if asked.items is not None and known["text"].equals(known["item"]):
            # A model of format 1 read an id as the wording of a text that had none.
            texts = texts.where(texts != "", asked.items)
        keys, wording = _items(known, texts, asked.items), Keys.encode(texts)
    fields = _fields(fitted, asked)
    if fields is not None:
        fields = fields.set_axis(keys)[~keys.duplicated().to_numpy()]
    return Pairs(Keys.encode(keys), nobody, wording, fields)


def _items(known: pd.DataFrame, texts: Cells, items: Cells | None) -> Cells:
    """Find each text by its id, or by its wording if it has no id or that of another text."""
    # No tidied id starts with a space, so a new text cannot pass for a known item.
    keys, by_wording = " " + texts, pd.Series(True, texts.index)
    if items is not None:
        stored = items.map(known.set_index("item")["text"]).astype("str")
        by_wording = stored.notna() & (stored != "") & (texts != "") & (stored != texts)
        keys = keys.where(by_wording, items.where(stored.notna(), " " + items + keys))
    known = known[known["text"].isin(texts[by_wording])]
    if items is None and (shared := known["text"].duplicated()).any():
        raise InputError(
            f"Several items have the wording {quote(known['text'][shared].iloc[0])}. Add a "
            "column `item`, or name it with --item."
        )
    unique = known.drop_duplicates("text", keep=False).set_index("text")["item"]
    return texts[by_wording].map(unique).astype("str").reindex(texts.index).fillna(keys)


def _fields(fitted: Fitted, asked: Queries) -> pd.DataFrame | None:
    """The fields under their names in training. Columns of other names are taken in order."""
    names, found = [*fitted.chorus.inputs.fields], asked.fields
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
    known = fitted.attributes.reset_index(drop=True).reindex(range(len(fitted.chorus.annotators)))
    known = known.set_axis(fitted.chorus.annotators)
    if asked is None or asked.annotators is None:
        return known
    told = asked.rows.filter([*known]).set_axis(asked.annotators)
    told = told[~told.index.isin(known.index)].groupby(level=0).first().astype("str")
    return pd.concat([known, told.apply(tidy_ids)]) if told.size else known


def groups(
    fitted: Fitted, by: str | None, chosen: Iterable[Any] | None
) -> "dict[str, pd.Index[str]]":
    """Group the chosen annotators, or all, by an attribute's levels, or into one group."""
    people, attributes = fitted.chorus.annotators, fitted.attributes
    wanted = people
    if chosen is not None:
        wanted = pd.Index(tidy_ids(column([chosen] if isinstance(chosen, str) else chosen)))
        if len(unknown := wanted.difference(people)) or not len(wanted):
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
