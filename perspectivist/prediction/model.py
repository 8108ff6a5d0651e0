"""Fitting a model on all ratings, and asking it."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.algorithms.chorus.algorithm import Chorus, ChorusConfig
from perspectivist.algorithms.protocol import Context
from perspectivist.data.cleaning import clean
from perspectivist.data.keys import UNSEEN, Keys
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.data.splits import FEWEST_RATINGS
from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.evaluation.fitting import one_order_of_sums
from perspectivist.io.paths import locate
from perspectivist.prediction import storage
from perspectivist.prediction.queries import crossed, groups, text_keys
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.queries import read_queries
from perspectivist.seeds import generator

_MOST_PAIRS = 50_000_000
_MOST_ASKED_OF_A_GROUP = 1000

Columns = str | Sequence[str] | None


class Model:
    """`chorus`, fitted on one dataset. `fit` and `load_model` return one."""

    def __init__(self, fitted: storage.Fitted) -> None:
        self._fitted, self._chorus = fitted, fitted.chorus

    def __repr__(self) -> str:
        about, people = self._fitted.about, counted(len(self._chorus.annotators), "annotator")
        return f"<Model of {about.origin.label}: {counted(about.ratings, 'rating')} by {people}>"

    def predict(
        self,
        pairs: Any,
        *,
        text: Columns = None,
        annotator: str | None = None,
        item: str | None = None,
    ) -> pd.DataFrame:
        """Predict how each annotator would rate each text.

        Args:
            pairs: A DataFrame or a file with `text` and `annotator`, or a list of such pairs.
            text: The column, or columns, of the wording, if its name is unusual.
            annotator: The column of annotator ids, if its name is unusual.
            item: The column of text ids, for a model that has them, if its name is unusual.

        Returns:
            The same rows in the same order, with `prediction`, the 90% interval from `lower` to
            `upper`, and the flags `unseen_text`, `unseen_annotator` and `unseen`. On a scale of
            two points, `probability` is that of the higher one.
        """
        options = ReadOptions.checked(text=text, annotator=annotator, item=item)
        asked = read_queries(pairs, options, pairs=True, has_items="item" in self._fitted.texts)
        texts, wording = text_keys(self._fitted, asked)
        found = self._predicted(Pairs(texts, Keys.encode(asked.annotators), wording))
        if taken := [name for name in found if name in asked.rows]:
            raise InputError(f"The pairs have a column {listing(taken)} already. Rename it.")
        return asked.rows.assign(**found)

    def complete(self) -> pd.DataFrame:
        """Fill in the panel: what `predict` gives for every known text and annotator."""
        texts, people = self._fitted.texts, self._chorus.annotators
        if (size := len(texts) * len(people)) > _MOST_PAIRS:
            raise InputError(
                f"The whole panel has {size:,} pairs, and the limit is {_MOST_PAIRS:,}. Ask for "
                "the pairs that you need, in parts."
            )
        parts = []
        for _, pairs in crossed(Keys.encode(self._chorus.texts), None, people):
            rows = texts.iloc[pairs.texts.positions_in(self._chorus.texts)]
            who = pairs.annotators.names[pairs.annotators.codes]
            parts.append(rows.assign(annotator=who, **self._predicted(pairs)))
        return pd.concat(parts, ignore_index=True)

    def distribution(
        self,
        texts: Any,
        *,
        by: str | None = None,
        annotators: Iterable[Any] | None = None,
        text: Columns = None,
        item: str | None = None,
    ) -> pd.DataFrame:
        """Predict the share of the annotators who would give each rating.

        Each annotator counts once. A group of more than 1,000 is represented by a seeded sample.

        Args:
            texts: A list of texts, or a DataFrame or a file with `text`.
            by: An attribute of the annotators. Each of its levels is a group.
            annotators: Only these, in place of all whom the model knows.
            text: The column, or columns, of the wording, if its name is unusual.
            item: The column of text ids, for a model that has them, if its name is unusual.

        Returns:
            A row for each text, `group` and `rating`, with its `probability`, the number of
            `annotators` in the group, and `unseen_text`.
        """
        options = ReadOptions.checked(text=text, item=item)
        asked = read_queries(texts, options, pairs=False, has_items="item" in self._fitted.texts)
        keys, wording = text_keys(self._fitted, asked)
        named = {"item": asked.items, "text": asked.texts}
        rows = pd.DataFrame({name: each for name, each in named.items() if each is not None})
        rows["unseen_text"] = keys.positions_in(self._chorus.texts) == UNSEEN
        parts = [
            rows.assign(group=group, annotators=len(people)).join(
                self._shares(keys, wording, people)
            )
            for group, people in groups(self._fitted, by, annotators).items()
        ]
        return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model into a folder that is new or empty, or that holds an earlier model."""
        storage.save(self._fitted, locate(path))

    def _predicted(self, pairs: Pairs) -> dict[str, Any]:
        chorus, rungs = self._chorus, self._chorus.levels
        with one_order_of_sums():
            prediction, (lower, upper) = chorus.predict(pairs), chorus.predict_interval(pairs)
        found: dict[str, Any] = {"prediction": prediction, "lower": lower, "upper": upper}
        if len(rungs) == 2:
            found["probability"] = (prediction - rungs[0]) / (rungs[1] - rungs[0])
        text = pairs.texts.positions_in(chorus.texts) == UNSEEN
        annotator = pairs.annotators.positions_in(chorus.annotators) == UNSEEN
        return found | {
            "unseen_text": text,
            "unseen_annotator": annotator,
            "unseen": text | annotator,
        }

    def _shares(self, texts: Keys, wording: Keys | None, people: "pd.Index[str]") -> pd.DataFrame:
        """A row for each text and rating, indexed by the text's row."""
        sample = generator(self._fitted.about.seed, "group").permutation(len(people))
        asked = people[np.sort(sample[:_MOST_ASKED_OF_A_GROUP])]
        with one_order_of_sums():
            means = [
                self._chorus.distribution(pairs).groupby(rows).mean()
                for rows, pairs in crossed(texts, wording, asked)
            ]
        return (
            pd.concat(means)
            .melt(var_name="rating", value_name="probability", ignore_index=False)
            .astype(float)
        )


def fit(ratings: Ratings, *, seed: int = 0) -> Model:
    """Fit `chorus` on all ratings of one question.

    Args:
        ratings: What `read` or `load` returned. Repeats are settled as in a run.
        seed: Equal seeds give equal models.

    Raises:
        InputError: If there are too few ratings.
    """
    if not isinstance(ratings, Ratings):
        raise InputError("fit takes ratings. Pass a file or a table through read() first.")
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give one of 0 or more.")
    train, chorus = clean(ratings, seed), Chorus(ChorusConfig())
    if len(train) < FEWEST_RATINGS:
        raise InputError(
            f"{quote(train.origin.name)} has too few ratings to fit a model on: {len(train)}, "
            f"repeats aside. It needs at least {FEWEST_RATINGS}. Add more ratings."
        )
    with one_order_of_sums():
        chorus.fit(train, Context(generator(seed, "algorithm", chorus.slug)))
    items = {} if train.wording is None else {"item": train.texts.names}
    texts = pd.DataFrame(items | {"text": train.pairs.wordings()})
    known = pd.DataFrame() if train.attributes is None else train.attributes
    scale = train.scale.low, train.scale.high
    about = storage.About(origin=train.origin, scale=scale, ratings=len(train), seed=seed)
    return Model(storage.Fitted(about, chorus, texts, known.reindex(train.annotators.names)))


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open the folder that `Model.save` or the command `fit` wrote.

    Raises:
        InputError: If it is no model, is damaged, or was written by a later release.
    """
    return Model(storage.load(locate(path)))
