"""From what a user asks about to the texts and annotators that a model knows."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Pairs
from perspectivist.errors import InputError, listing, quote, suggestion
from perspectivist.prediction.storage import Fitted
from perspectivist.readers.cells import column, tidy_ids, tidy_texts
from perspectivist.readers.queries import Queries

_PAIRS_AT_ONCE = 200_000


def text_keys(fitted: Fitted, asked: Queries) -> tuple[Keys, Keys | None]:
    """Return the keys by which the model knows each row's text, and its wording if that differs."""
    # Queries are tidied, but a model may have been fitted on texts that were not.
    known = fitted.texts
    spelling = pd.Series(known["text"].array, tidy_texts(known["text"]))
    texts = (
        asked.texts.map(spelling[~spelling.index.duplicated()]).astype("str").fillna(asked.texts)
    )
    wording = Keys.encode(texts)
    if "item" not in known:
        return wording, None
    if asked.items is not None:
        return Keys.encode(asked.items), wording
    known = known[known["text"].isin(wording.names)]
    if (shared := known["text"].duplicated()).any():
        raise InputError(
            f"Several items have the wording {quote(known['text'][shared].iloc[0])}. Add a "
            "column `item`, or name it with --item."
        )
    # No tidied id starts with a space, so a new wording cannot pass for a known item.
    items = texts.map(known.set_index("text")["item"]).astype("str")
    return Keys.encode(items.fillna(" " + texts)), wording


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
    texts: Keys, wording: Keys | None, people: "pd.Index[str]"
) -> Iterator[tuple[Any, Pairs]]:
    """Yield batches that pair every text with every annotator, with each pair's row of `texts`."""
    step, count = max(1, _PAIRS_AT_ONCE // len(people)), len(texts.codes)
    for start in range(0, max(count, 1), step):
        rows = np.repeat(np.arange(start, min(start + step, count)), len(people))
        annotators = Keys(people, np.arange(len(rows)) % len(people))
        yield rows, Pairs(texts.take(rows), annotators, wording and wording.take(rows))
