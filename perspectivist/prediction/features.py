"""The outside features of the texts that a model is asked about."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.algorithms.chorus.outside.design import columns_read
from perspectivist.arrays import BoolArray
from perspectivist.data.keys import UNSEEN, Keys
from perspectivist.data.ratings import Pairs
from perspectivist.errors import InputError, counted, listing
from perspectivist.prediction.queries import Matches
from perspectivist.prediction.storage import Fitted
from perspectivist.readers.features import KnownTexts, features_of
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.queries import Queries


class FeaturesWarning(UserWarning):
    """Some features of the texts to predict are missing, or were not used."""


def with_features_of_new(fitted: Fitted, asked: Queries, matches: Matches, source: Any) -> Matches:
    """The matches, with the features of the new texts. A known text keeps those of the fit.

    Raises:
        InputError: If the model needs features that are not given, or takes none.
    """
    kinds = columns_read(fitted.chorus.inputs.features)
    is_new = matches.pairs.texts.positions_in(fitted.chorus.texts) == UNSEEN
    if source is None:
        if kinds and is_new.any():
            new = matches.pairs.texts.take(is_new).count
            raise InputError(
                f"The model was fitted with features, and needs them for {counted(new, 'new text')}"
                f". Pass --features FILE, with {listing(kinds)}."
            )
        return matches
    if not kinds and fitted.chorus.inputs.had_features:
        return matches
    if not kinds:
        raise InputError(
            "The model was fitted without features. Drop --features, or fit it again with them."
        )
    ledger = Ledger()
    pairs = _apart(matches.pairs, asked, matches, is_new)
    features = features_of(_texts(fitted, asked, matches, pairs), source, kinds, ledger)
    _note_gaps(fitted, pairs, features, ledger)
    for note in ledger.notes:
        warnings.warn(note, FeaturesWarning, stacklevel=4)
    return replace(matches, pairs=replace(pairs, features=features))


def _apart(pairs: Pairs, asked: Queries, matches: Matches, is_new: BoolArray) -> Pairs:
    """The pairs with a key for each new id: two that share a wording may differ in features."""
    if asked.items is None or pairs.wording is None:
        return pairs
    keys = pd.Series(pairs.texts.names[pairs.texts.codes])
    apart = keys.mask(is_new, keys + "\n" + asked.items.iloc[matches.rows].set_axis(keys.index))
    fields = pairs.fields
    if fields is not None:
        fields = fields.loc[pd.Index(keys)].set_axis(pd.Index(apart))[
            ~apart.duplicated().to_numpy()
        ]
    return replace(pairs, texts=Keys.encode(apart), fields=fields)


def _texts(fitted: Fitted, asked: Queries, matches: Matches, pairs: Pairs) -> KnownTexts:
    rows = pd.DataFrame(
        {"item": "" if asked.items is None else asked.items, "wording": asked.texts}
    )
    rows = rows.iloc[matches.rows].assign(key=pairs.texts.names[pairs.texts.codes])
    about, fields = fitted.about, fitted.chorus.inputs.fields
    texts = rows.astype("str").drop_duplicates(ignore_index=True)
    return KnownTexts(texts, about.item_column, fields, about.sides)


def _note_gaps(fitted: Fitted, pairs: Pairs, features: pd.DataFrame, ledger: Ledger) -> None:
    chorus, names = fitted.chorus, pairs.texts.names
    known = chorus.texts.get_indexer(names)
    table = features.reindex(names)
    of_new = table[known == UNSEEN]
    lacking = int(of_new.isna().all(axis=1).sum())
    if lacking and lacking == len(of_new):
        raise InputError(
            f"The features are about none of the {counted(lacking, 'new text')}. Give the file "
            "that has those, with the same ids or the same wording."
        )
    if lacking:
        ledger.note(
            f"There are no features for {lacking:,} of {counted(len(of_new), 'new text')}, which "
            "are predicted without."
        )
    for feature in (each for each in chorus.inputs.features if each.words):
        words = of_new[feature.name].dropna()
        unknown = words[~words.isin(feature.words)]
        if len(unknown):
            ledger.note(
                f"The feature {listing([feature.name])} has an answer that the model never saw for "
                f"{counted(len(unknown), 'text')}, which counts as a gap: "
                f"{listing(unknown.unique())}."
            )
    use = chorus.parameters.feature_use
    if use is not None:
        design, is_covered = use.of_texts(
            np.full(len(table), UNSEEN), table, chorus.inputs.features
        )
        differ = ~np.isclose(design, use.design[known], atol=1e-3).all(axis=1)
        changed = int(np.sum(differ & is_covered & (known != UNSEEN)))
        if changed:
            ledger.note(
                f"The model knows {counted(changed, 'text')} with other features than these, and "
                "keeps those. If they are new texts, give them new ids."
            )
