"""The model of one question, and the tables in which it answers."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.as_written import are_three_words, spelt, typed_ids
from perspectivist.data.keys import UNSEEN, Keys
from perspectivist.data.levels import on_levels
from perspectivist.data.ratings import Pairs
from perspectivist.data.scale import most_probable
from perspectivist.errors import InputError, counted, listing
from perspectivist.prediction.features import with_features_of_new
from perspectivist.prediction.predictor import Answers
from perspectivist.prediction.queries import Matches, attributes_of, crossed, groups, texts_of
from perspectivist.prediction.storage import Fitted
from perspectivist.prediction.submission import Submitted
from perspectivist.readers.queries import Queries
from perspectivist.readers.submissions import listed_ratings
from perspectivist.stats.seeds import generator

_MOST_PAIRS = 50_000_000
_MOST_ASKED_OF_A_GROUP = 1000


class QuestionModel:
    """Answers what a `Model` has read. That class describes the tables."""

    def __init__(self, fitted: Fitted) -> None:
        self.fitted, self._predictor = fitted, fitted.predictor
        self._scale = fitted.about.to_scale()

    def predict(self, asked: Queries, features: Any, *, match_wording: bool) -> pd.DataFrame:
        """The columns that `Model.predict` adds to the rows that were asked."""
        matches = self._matches(asked, features, match_wording=match_wording)
        pooled = self._pooled(self._pairs(asked, matches), matches.rows)
        return self._spelt(self._mirrored(pooled, matches.mirrored))

    def submitted(self, asked: Queries, features: Any) -> Submitted:
        """Each row's label, and its probability of each rating that a submission lists."""
        listed = listed_ratings(self._scale, self._predictor.levels)
        matches = self._matches(asked, features, match_wording=False)
        pairs = self._pairs(asked, matches)
        for caution in self._cautions(asked, pairs):
            warnings.warn(caution, stacklevel=3)
        distributions = self._predictor.distribution(pairs).groupby(matches.rows).mean()
        labels = self._best_guess(distributions.to_numpy())
        shares = on_levels(distributions, listed)
        turned = matches.mirrored
        labels[turned] = self._scale.mirrored(labels[turned])
        others = self._scale.mirrored(distributions.columns.to_numpy(np.float64))
        shares[turned] = on_levels(distributions[turned].set_axis(others, axis=1), listed)
        return Submitted(labels, shares)

    def complete(self) -> pd.DataFrame:
        texts, people = self.fitted.texts, self._predictor.annotators
        if (size := len(texts) * len(people)) > _MOST_PAIRS:
            raise InputError(
                f"The whole panel has {size:,} pairs, and the limit is {_MOST_PAIRS:,}. Ask for "
                "the pairs that you need, in parts."
            )
        parts, keys = [], Keys.encode(self._predictor.texts)
        for _, pairs in crossed(self.fitted, Pairs(keys, keys), people):
            rows = texts.iloc[pairs.texts.positions_in(self._predictor.texts)]
            who = pairs.annotators.names[pairs.annotators.codes]
            columns = {name: rows[name].array for name in rows} | {"annotator": who}
            parts.append(pd.DataFrame(columns).join(self._predicted(pairs)))
        panel, own = (
            self._spelt(pd.concat(parts, ignore_index=True)),
            self.fitted.about.item_column,
        )
        if "item" in panel and own == "item":
            panel["item"] = typed_ids(panel["item"])
        elif "item" in panel and own and own not in panel:
            panel.insert(2, own, typed_ids(panel["item"]))
        return panel

    def distribution(
        self, asked: Queries, by: str | None, annotators: Iterable[Any] | None, features: Any
    ) -> pd.DataFrame:
        """The rows of `Model.distribution`, indexed by the text's row."""
        matches = self._matches(asked, features, match_wording=True)
        named = {"item": asked.items, "text": asked.texts}
        rows = pd.DataFrame({name: each for name, each in named.items() if each is not None})
        is_unseen = matches.pairs.texts.positions_in(self._predictor.texts) == UNSEEN
        rows["unseen_text"] = pd.Series(is_unseen).groupby(matches.rows).all()
        parts = [
            rows.assign(group=group, annotators=len(people)).join(self._shares(matches, people))
            for group, people in groups(self.fitted, by, annotators).items()
        ]
        return pd.concat(parts)

    def _cautions(self, asked: Queries, pairs: Pairs) -> Iterator[str]:
        """Signs of a leak or of the wrong model, which a submission has no columns to show."""
        predictor = self._predictor
        if known := int(pairs.texts.names.isin(predictor.texts).sum()):
            yield f"The model was fitted on ratings of {counted(known, 'text')} that it predicts."
        people = pairs.annotators.names
        if len(strangers := people.difference(predictor.annotators)):
            yield (
                f"The model has no rating by {len(strangers):,} of the "
                f"{counted(len(people), 'annotator')}: {listing(strangers)}."
            )
        if asked.fields is not None and not {*predictor.fields} <= {*asked.fields}:
            yield (
                f"The model was fitted on {listing(predictor.fields)}, and reads "
                f"{listing(asked.fields)} in their place. Check that it is this dataset's model."
            )

    def _matches(self, asked: Queries, features: Any, *, match_wording: bool) -> Matches:
        matches = texts_of(self.fitted, asked, match_wording=match_wording)
        return with_features_of_new(self.fitted, asked, matches, features)

    def _pairs(self, asked: Queries, matches: Matches) -> Pairs:
        people = Keys.encode(asked.annotators).take(matches.rows)
        return replace(
            matches.pairs, annotators=people, attributes=attributes_of(self.fitted, asked)
        )

    def _pooled(self, pairs: Pairs, rows: IntArray) -> pd.DataFrame:
        """A prediction for each row, from those for its pairs. Its interval covers all theirs."""
        found = self._predicted(pairs)
        is_shared = np.bincount(rows)[rows] > 1
        if not is_shared.any():
            return found
        ways = dict.fromkeys(found.select_dtypes("float"), "mean")
        ways |= {"lower": "min", "upper": "max"}
        pooled = found.groupby(rows).agg({name: ways.get(name, "first") for name in found.columns})
        if self._predictor.levels is None:
            return pooled
        shares = self._predictor.distribution(pairs.take(is_shared)).groupby(rows[is_shared]).mean()
        labels = self._best_guess(shares.to_numpy())
        pooled.loc[shares.index, "label"] = labels
        return pooled

    def _mirrored(self, found: pd.DataFrame, rows: BoolArray) -> pd.DataFrame:
        """Predictions of preferences, with the sides of these rows exchanged."""
        if not rows.any():
            return found
        sources = {"label": "label", "prediction": "prediction", "lower": "upper", "upper": "lower"}
        other = {
            name: self._scale.mirrored(found[source].to_numpy())
            for name, source in sources.items()
            if source in found
        }
        if "probability" in found:
            other["probability"] = 1 - found["probability"].to_numpy()
        return found.assign(**{name: found[name].mask(rows, each) for name, each in other.items()})

    def _spelt(self, found: pd.DataFrame) -> pd.DataFrame:
        about, values = self.fitted.about, found["label"].to_numpy(np.float64)
        if about.categories:
            words = pd.Index(about.categories, dtype="str")[values.astype(np.intp)]
            return found.assign(label=words.array)
        found = found.assign(label=spelt(values, about.spellings, self._predictor.levels))
        if about.spellings:
            found.insert([*found].index("label") + 1, "label_value", values)
        return found

    def _predicted(self, pairs: Pairs) -> pd.DataFrame:
        """The columns of `predict`, with each label as a value of the scale."""
        predictor = self._predictor
        batches = [*map(self._columns, predictor.answers(pairs))]
        found = {name: np.concatenate([each[name] for each in batches]) for name in batches[0]}
        text = pairs.texts.positions_in(predictor.texts) == UNSEEN
        annotator = pairs.annotators.positions_in(predictor.annotators) == UNSEEN
        unseen = {"unseen_text": text, "unseen_annotator": annotator, "unseen": text | annotator}
        return pd.DataFrame(found | unseen)

    def _columns(self, answers: Answers) -> dict[str, Any]:
        (mean, shares, interval), levels, found = answers, self._predictor.levels, {}
        if self._scale.has_order:
            found["prediction"] = mean
        if interval is not None:
            found["lower"], found["upper"] = interval
        if levels is None or shares is None:
            return found | {"label": mean}
        if len(levels) == 2:
            found["probability"] = (mean - levels[0]) / (levels[1] - levels[0])
        found["label"] = self._best_guess(shares)
        each = zip(self.fitted.about.categories, shares.T, strict=False)
        return found | {f"p_{name}": share for name, share in sorted(each, key=itemgetter(0))}

    def _best_guess(self, shares: FloatArray) -> FloatArray:
        levels = self._predictor.levels
        if levels is not None and len(levels) == 3 and are_three_words(self.fitted.about.spellings):
            return most_probable(shares, levels)
        return self._predictor.labels(shares)

    def _shares(self, matches: Matches, people: "pd.Index[str]") -> pd.DataFrame:
        """A row for each text and rating, indexed by the text's row."""
        sample = generator(self.fitted.about.seed, "group").permutation(len(people))
        asked = people[np.sort(sample[:_MOST_ASKED_OF_A_GROUP])]
        means = pd.concat(
            self._predictor.distribution(pairs).groupby(rows).mean()
            for rows, pairs in crossed(self.fitted, matches.pairs, asked)
        )
        means = means.groupby(matches.rows).mean()
        means.loc[matches.mirrored] = means.to_numpy()[matches.mirrored, ::-1]
        if names := self.fitted.about.categories:
            means = means.set_axis([*names], axis=1).sort_index(axis=1)
        name, kind = ("label", "str") if names else ("rating", "float")
        long = means.melt(var_name=name, value_name="probability", ignore_index=False)
        return long.astype({name: kind})
