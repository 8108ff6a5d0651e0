"""The outside features of the texts that a model is asked about."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from perspectivist.algorithms.chorus.algorithm import Chorus
from perspectivist.algorithms.chorus.outside.design import (
    Feature,
    as_numbers,
    columns_read,
    first_columns,
)
from perspectivist.algorithms.chorus.outside.use import LEAST_IMPORTANCE, FeatureUse
from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.keys import UNSEEN, Keys
from perspectivist.data.ratings import Pairs
from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.prediction.chorus import ChorusPredictor
from perspectivist.prediction.general import GeneralPredictor
from perspectivist.prediction.predictor import Predictor
from perspectivist.prediction.queries import Matches
from perspectivist.prediction.storage import Fitted
from perspectivist.readers.features import KnownTexts, features_of
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.queries import Queries

_ROUNDING = 1e-3
_FEWEST_TELLING = 5


class FeaturesWarning(UserWarning):
    """Some features of the texts to predict are missing, or were not used."""


def with_features_of_new(fitted: Fitted, asked: Queries, matches: Matches, source: Any) -> Matches:
    """The matches, with the features of the new texts. A known text keeps those of the fit.

    Raises:
        InputError: If the model needs features that are not given, or takes none.
    """
    predictor = fitted.predictor
    kinds, had_features = _columns_needed(predictor)
    if not kinds:
        if source is not None and not had_features:
            raise InputError(
                "The model was fitted without features. Drop --features, or fit it again with them."
            )
        return matches
    is_new = matches.pairs.texts.positions_in(predictor.texts) == UNSEEN
    if source is None:
        if is_new.any():
            new = matches.pairs.texts.take(is_new).count
            raise InputError(
                f"The model was fitted with features, and needs them for {counted(new, 'new text')}"
                f". Pass --features FILE, with {listing(kinds)}."
            )
        return matches
    ledger = Ledger()
    pairs = _apart(matches.pairs, asked, matches, is_new)
    texts = _texts(fitted, asked, matches, pairs)
    features = features_of(texts, source, {*predictor.annotators}, kinds, ledger)
    known, table = (
        predictor.texts.get_indexer(pairs.texts.names),
        features.reindex(pairs.texts.names),
    )
    _note_gaps(table[known == UNSEEN], ledger)
    if isinstance(predictor, ChorusPredictor):
        by_ids_alone = bool((asked.texts == "").all() or (fitted.texts["text"] == "").all())
        _check_for_chorus(predictor.chorus, table, known, ledger, by_ids_alone=by_ids_alone)
    for note in ledger.notes:
        warnings.warn(note, FeaturesWarning, stacklevel=6)
    return replace(matches, pairs=replace(pairs, features=features))


def _columns_needed(predictor: Predictor) -> tuple[dict[str, bool], bool]:
    """Whether each feature that a model reads holds words, and whether it was given any."""
    if isinstance(predictor, ChorusPredictor):
        inputs, use = predictor.chorus.inputs, predictor.chorus.parameters.feature_use
        return {} if use is None else columns_read(inputs.features), inputs.had_features
    if not isinstance(predictor, GeneralPredictor) or predictor.descriptions.features is None:
        return {}, False
    table = predictor.descriptions.features
    return {name: not is_numeric_dtype(table[name]) for name in table.columns}, True


def _check_for_chorus(
    chorus: Chorus, table: pd.DataFrame, known: IntArray, ledger: Ledger, *, by_ids_alone: bool
) -> None:
    """Compare the features of the texts that are asked about with those of the fit."""
    use, features = cast(FeatureUse, chorus.parameters.feature_use), chorus.inputs.features
    is_known = known != UNSEEN
    _note_unknown_words(features, table[~is_known], ledger)
    _check_ranges(use, features, table[~is_known], ledger)
    _check_known(use, features, table[is_known], known[is_known], ledger, may_differ=by_ids_alone)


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
    about, fields = fitted.about, fitted.predictor.fields
    texts = rows.astype("str").drop_duplicates(ignore_index=True)
    return KnownTexts(texts, about.item_column, fields, about.sides)


def _note_gaps(of_new: pd.DataFrame, ledger: Ledger) -> None:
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


def _note_unknown_words(features: Sequence[Feature], of_new: pd.DataFrame, ledger: Ledger) -> None:
    for feature in (each for each in features if each.words):
        words = of_new[feature.name].dropna()
        unknown = words[~words.isin(feature.words)]
        if len(unknown):
            ledger.note(
                f"The feature {listing([feature.name])} has an answer that the model never saw for "
                f"{counted(len(unknown), 'text')}, which counts as a gap: "
                f"{listing(unknown.unique())}."
            )


def _check_ranges(
    use: FeatureUse, features: Sequence[Feature], of_new: pd.DataFrame, ledger: Ledger
) -> None:
    """Count the values that the model holds to its range, and refuse a feature in other units."""
    numbers, first, scaling = as_numbers(of_new, features), first_columns(features), use.scaling
    matters, texts = use.importances(features) > LEAST_IMPORTANCE, counted(len(of_new), "new text")

    def of_most(is_so: BoolArray) -> BoolArray:
        counts = is_so[:, first].sum(axis=0)
        return np.asarray(matters & (counts >= _FEWEST_TELLING) & (2 * counts > len(of_new)))

    is_rescaled = of_most(scaling.is_in_other_units(numbers))
    if is_rescaled.any():
        at = int(is_rescaled.argmax())
        raise InputError(
            f"The feature {quote(features[at].name)} ran from {scaling.low[first[at]]:.3g} to "
            f"{scaling.high[first[at]]:.3g} in the fit, and is many times that for most of the "
            f"{texts}. Give it on the same scale, or fit again on texts like these."
        )
    is_outside = scaling.is_outside(numbers)
    is_far = scaling.is_far(numbers)[:, first] & matters
    is_far |= is_outside[:, first] & of_most(is_outside)
    if is_far.any():
        names = listing(features[at].name for at in np.flatnonzero(is_far.any(axis=0)).tolist())
        ledger.note(
            f"For {is_far.any(axis=1).sum():,} of {texts}, a feature lies outside its range in the "
            f"fit, and counts as the nearer end: {names}."
        )


def _check_known(
    use: FeatureUse,
    features: Sequence[Feature],
    table: pd.DataFrame,
    known: IntArray,
    ledger: Ledger,
    *,
    may_differ: bool,
) -> None:
    """Count the known texts whose features have changed, or refuse other texts with their ids."""
    design, is_covered = use.of_texts(np.full(len(table), UNSEEN), table, features)
    is_compared = is_covered & use.is_covered[known]
    differences = (design - use.design[known])[is_compared]
    changed = int(np.sum(np.abs(differences).max(axis=1, initial=0) > _ROUNDING))
    changed += int(np.sum(is_covered & ~is_compared))
    if not changed:
        return
    # Two unrelated texts differ by twice the variance, and two calls on one text by far less.
    spread = use.design[use.is_covered].var(axis=0).sum()
    are_unrelated = np.sum(differences**2) > spread * len(differences)
    if are_unrelated and may_differ and changed >= _FEWEST_TELLING:
        raise InputError(
            f"The model knows the ids of {counted(changed, 'text')}, with quite other features. If "
            "they are new texts, give them new ids. If the judge has changed, fit again."
        )
    ledger.note(
        f"The model knows {counted(changed, 'text')} with other features than these, and keeps "
        "those. If they are new texts, give them new ids."
    )
