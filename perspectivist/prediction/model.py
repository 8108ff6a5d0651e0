"""Fitting a model on all ratings, and asking it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.as_written import are_three_words, spelt, typed_ids
from perspectivist.data.keys import UNSEEN, Keys
from perspectivist.data.ratings import Pairs
from perspectivist.data.scale import most_probable
from perspectivist.errors import InputError, counted, listing
from perspectivist.evaluation.fitting import limit_blas_threads
from perspectivist.io.paths import locate
from perspectivist.prediction import storage
from perspectivist.prediction.features import with_features_of_new
from perspectivist.prediction.queries import Matches, attributes_of, crossed, groups, texts_of
from perspectivist.readers.options import ReadOptions
from perspectivist.readers.queries import Queries, read_queries
from perspectivist.stats.seeds import generator

_MOST_PAIRS = 50_000_000
_MOST_ASKED_OF_A_GROUP = 1000

Columns = str | Sequence[str] | None


class Model:
    """`chorus`, fitted on one dataset. `fit` and `load_model` return one."""

    def __init__(self, fitted: storage.Fitted) -> None:
        self._fitted, self._chorus = fitted, fitted.chorus
        self._scale = fitted.about.to_scale()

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
        features: Any = None,
    ) -> pd.DataFrame:
        """Predict how each annotator would rate each text.

        Args:
            pairs: A DataFrame or a file with `text` and `annotator`, a list of such pairs, or
                anything that `read` takes. Its ratings are ignored.
            text: The column, or columns, of the wording, if its name is unusual.
            annotator: The column of annotator ids, if its name is unusual.
            item: The column of text ids, for a model that has them, if its name is unusual.
            features: A file or a table with those of the new texts, if `fit` was given features.

        Returns:
            The same rows in the same order, with `label` and the flags `unseen_text`,
            `unseen_annotator` and `unseen`. On a scale, also `prediction` and the 90% interval
            from `lower` to `upper`; on two points, the `probability` of the higher; on
            categories, `p_<value>` for each. A `label` that was there becomes `given_label`.
            `label` is spelt as in the ratings; if that is not its number, `label_value` is.
            A wording that several known items share gets their average.
        """
        asked = self._read(pairs, pairs=True, text=text, annotator=annotator, item=item)
        people, attributes = Keys.encode(asked.annotators), attributes_of(self._fitted, asked)
        matches = self._matches(asked, features)
        known = replace(matches.pairs, annotators=people.take(matches.rows), attributes=attributes)
        found = self._spelt(self._mirrored(self._pooled(known, matches.rows), matches.mirrored))
        rows = asked.rows
        if "given_label" not in rows:
            rows = rows.rename(columns={"label": "given_label"})
        if taken := [name for name in found if name in rows]:
            raise InputError(f"The pairs have a column {listing(taken)} already. Rename it.")
        rows = pd.concat([rows, found.set_axis(rows.index)], axis=1)
        rows.attrs = {"dropped": dict(asked.dropped)} if asked.dropped else {}
        return rows

    def complete(self) -> pd.DataFrame:
        """Fill in the panel: what `predict` gives for every known text and annotator."""
        texts, people = self._fitted.texts, self._chorus.annotators
        if (size := len(texts) * len(people)) > _MOST_PAIRS:
            raise InputError(
                f"The whole panel has {size:,} pairs, and the limit is {_MOST_PAIRS:,}. Ask for "
                "the pairs that you need, in parts."
            )
        parts, keys = [], Keys.encode(self._chorus.texts)
        for _, pairs in crossed(self._fitted, Pairs(keys, keys), people):
            rows = texts.iloc[pairs.texts.positions_in(self._chorus.texts)]
            who = pairs.annotators.names[pairs.annotators.codes]
            columns = {name: rows[name].array for name in rows} | {"annotator": who}
            parts.append(pd.DataFrame(columns).join(self._predicted(pairs)))
        panel, own = (
            self._spelt(pd.concat(parts, ignore_index=True)),
            self._fitted.about.item_column,
        )
        if "item" in panel and own == "item":
            panel["item"] = typed_ids(panel["item"])
        elif "item" in panel and own and own not in panel:
            panel.insert(2, own, typed_ids(panel["item"]))
        return panel

    def distribution(
        self,
        texts: Any,
        *,
        by: str | None = None,
        annotators: Iterable[Any] | None = None,
        text: Columns = None,
        item: str | None = None,
        features: Any = None,
    ) -> pd.DataFrame:
        """Predict the share of the annotators who would give each rating.

        Each annotator counts once. A group of more than 1,000 is represented by a seeded sample.

        Args:
            texts: A list of texts, or a DataFrame or a file with `text`.
            by: An attribute of the annotators. Each of its levels is a group.
            annotators: Only these, in place of all whom the model knows.
            text: The column, or columns, of the wording, if its name is unusual.
            item: The column of text ids, for a model that has them, if its name is unusual.
            features: A file or a table with those of the new texts, if `fit` was given features.

        Returns:
            A row for each text, `group` and `rating`, with its `probability`, the number of
            `annotators` in the group, and `unseen_text`. Categories are in `label`, not `rating`.
        """
        asked = self._read(texts, pairs=False, text=text, item=item)
        matches = self._matches(asked, features)
        named = {"item": asked.items, "text": asked.texts}
        rows = pd.DataFrame({name: each for name, each in named.items() if each is not None})
        is_unseen = matches.pairs.texts.positions_in(self._chorus.texts) == UNSEEN
        rows["unseen_text"] = pd.Series(is_unseen).groupby(matches.rows).all()
        parts = [
            rows.assign(group=group, annotators=len(people)).join(self._shares(matches, people))
            for group, people in groups(self._fitted, by, annotators).items()
        ]
        return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model into a folder that is new or empty, or that holds an earlier model."""
        storage.save(self._fitted, locate(path))

    def _read(self, source: Any, *, pairs: bool, **columns: Any) -> Queries:
        options, has_items = ReadOptions.checked(**columns), "item" in self._fitted.texts
        fields, own = self._chorus.inputs.fields, self._fitted.about.item_column
        return read_queries(
            source, options, pairs=pairs, has_items=has_items, fields=fields, item_column=own
        )

    def _matches(self, asked: Queries, features: Any) -> Matches:
        return with_features_of_new(self._fitted, asked, texts_of(self._fitted, asked), features)

    def _pooled(self, pairs: Pairs, rows: IntArray) -> pd.DataFrame:
        """A prediction for each row, from those for its pairs. Its interval covers all theirs."""
        found = self._predicted(pairs)
        is_shared = np.bincount(rows)[rows] > 1
        if not is_shared.any():
            return found
        ways = dict.fromkeys(found.select_dtypes("float"), "mean")
        ways |= {"lower": "min", "upper": "max"}
        pooled = found.groupby(rows).agg({name: ways.get(name, "first") for name in found.columns})
        with limit_blas_threads():
            shares = (
                self._chorus.distribution(pairs.take(is_shared)).groupby(rows[is_shared]).mean()
            )
        labels = self._best_guess(shares.to_numpy())
        pooled.loc[shares.index, "label"] = labels
        return pooled

    def _mirrored(self, found: pd.DataFrame, rows: BoolArray) -> pd.DataFrame:
        """Predictions of preferences, with the sides of these rows exchanged."""
        if not rows.any():
            return found
        sources = {"label": "label", "prediction": "prediction", "lower": "upper", "upper": "lower"}
        other = {name: self._scale.mirrored(found[of].to_numpy()) for name, of in sources.items()}
        if "probability" in found:
            other["probability"] = 1 - found["probability"].to_numpy()
        return found.assign(**{name: found[name].mask(rows, each) for name, each in other.items()})

    def _spelt(self, found: pd.DataFrame) -> pd.DataFrame:
        about, values = self._fitted.about, found["label"].to_numpy(np.float64)
        if about.categories:
            words = pd.Index(about.categories, dtype="str")[values.astype(np.intp)]
            return found.assign(label=words.array)
        found = found.assign(label=spelt(values, about.spellings, self._chorus.levels))
        if about.spellings:
            found.insert([*found].index("label") + 1, "label_value", values)
        return found

    def _predicted(self, pairs: Pairs) -> pd.DataFrame:
        """The columns of `predict`, with each label as a value of the scale."""
        chorus = self._chorus
        with limit_blas_threads():
            batches = [self._columns(*answer) for answer in chorus.answers(pairs)]
        found = {name: np.concatenate([each[name] for each in batches]) for name in batches[0]}
        text = pairs.texts.positions_in(chorus.texts) == UNSEEN
        annotator = pairs.annotators.positions_in(chorus.annotators) == UNSEEN
        unseen = {"unseen_text": text, "unseen_annotator": annotator, "unseen": text | annotator}
        return pd.DataFrame(found | unseen)

    def _columns(self, mean: FloatArray, shares: FloatArray, cases: IntArray) -> dict[str, Any]:
        levels, found = self._chorus.levels, {}
        if self._scale.has_order:
            lower, upper = self._chorus.interval(mean, shares, cases)
            found = {"prediction": mean, "lower": lower, "upper": upper}
        if len(levels) == 2:
            found["probability"] = (mean - levels[0]) / (levels[1] - levels[0])
        found["label"] = self._best_guess(shares)
        each = zip(self._fitted.about.categories, shares.T, strict=False)
        return found | {f"p_{name}": share for name, share in sorted(each, key=itemgetter(0))}

    def _best_guess(self, shares: FloatArray) -> FloatArray:
        levels = self._chorus.levels
        if len(levels) == 3 and are_three_words(self._fitted.about.spellings):
            return most_probable(shares, levels)
        return self._scale.best_guess(shares, levels)

    def _shares(self, matches: Matches, people: "pd.Index[str]") -> pd.DataFrame:
        """A row for each text and rating, indexed by the text's row."""
        sample = generator(self._fitted.about.seed, "group").permutation(len(people))
        asked = people[np.sort(sample[:_MOST_ASKED_OF_A_GROUP])]
        with limit_blas_threads():
            means = pd.concat(
                self._chorus.distribution(pairs).groupby(rows).mean()
                for rows, pairs in crossed(self._fitted, matches.pairs, asked)
            )
        means = means.groupby(matches.rows).mean()
        means.loc[matches.mirrored] = means.to_numpy()[matches.mirrored, ::-1]
        if names := self._fitted.about.categories:
            means = means.set_axis([*names], axis=1).sort_index(axis=1)
        name, kind = ("label", "str") if names else ("rating", "float")
        long = means.melt(var_name=name, value_name="probability", ignore_index=False)
        return long.astype({name: kind})


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open the folder that `Model.save` or the command `fit` wrote.

    Raises:
        InputError: If it is no model, is damaged, or was written by a later release.
    """
    return Model(storage.load(locate(path)))
