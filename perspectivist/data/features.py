"""Outside features of the texts: a table with a row for each text, and numbers or words in it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from perspectivist.data.as_written import ID, TIDIED
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Pairs, Ratings, hash_of_wording

_BETWEEN = ": "


def feature_name(criteria: Iterable[str], column: str) -> str:
    """What a column of a long table is called for one criterion, as in `Q0: score`."""
    return _BETWEEN.join([*criteria, column])


def name_parts(name: str) -> list[str]:
    """The criteria in a `feature_name`, and then the column."""
    return name.split(_BETWEEN)


def criterion_of(name: str) -> str:
    """The criterion in a `feature_name`; blank for a column of a wide table."""
    return name.rpartition(_BETWEEN)[0]


def unrated_keys(ratings: Ratings, listing: pd.DataFrame) -> "pd.Series[str]":
    """The name that each text in a listing of `AsWritten` would have in `ratings.texts`."""
    if ratings.wording is None:
        return listing[TIDIED]
    return listing[ID].mask(listing[ID] == "", listing[TIDIED].map(hash_of_wording))


def unrated_texts(every: Ratings, rated: Ratings) -> Pairs:
    """A row for each text that has features and is not among the `rated`. Nobody is asked yet.

    `every` is the dataset as it was read, with its listing of the texts that have no rating.
    """
    wordings = pd.Series(every.pairs.wordings(), every.texts.names, dtype="str")
    fields, listing = every.fields, every.as_written.unrated
    if listing is not None:
        listing = listing.set_axis(pd.Index(unrated_keys(every, listing)))
        listing = listing[~listing.index.duplicated() & ~listing.index.isin(wordings.index)]
        wordings = pd.concat([wordings, listing[TIDIED]])
        if fields is not None:
            unrated = listing.reindex(columns=fields.columns).fillna("").astype("str")
            fields = pd.concat([every.pairs.text_fields(), unrated])
    features = pd.DataFrame() if every.features is None else every.features
    is_covered = features.reindex(wordings.index).notna().any(axis=1).to_numpy()
    wordings = wordings[is_covered & (rated.texts.names.get_indexer(wordings.index) < 0)]
    wordings = wordings.sort_index()
    nobody = Keys.encode([""]).take(np.zeros(len(wordings), np.intp))
    wording = None if every.wording is None else Keys.encode(wordings)
    texts = Keys.encode(wordings.index.to_series())
    return replace(every.pairs, texts=texts, annotators=nobody, wording=wording, fields=fields)
