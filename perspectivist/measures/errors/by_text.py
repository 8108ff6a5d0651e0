"""A model's metrics on one test set, with each text's part in them, for paired tests."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.evaluation.scores import Labelling, macro_f1, scores_by_text
from perspectivist.stats.grouping import cross_counts
from perspectivist.stats.paired import Jackknifed

# More texts than this are dealt into as many bundles, so that a test costs the same at any size.
MOST_BUNDLES = 2000


class Numbering:
    """Numbers names as they come, so that each has one number under all seeds and labels."""

    def __init__(self) -> None:
        self.names: pd.Index[str] = pd.Index([], dtype="str")

    def codes(self, keys: Keys) -> IntArray:
        """The number of each row's name."""
        self.names = self.names.append(keys.names[self.names.get_indexer(keys.names) < 0])
        return self.names.get_indexer(keys.names)[keys.codes]


@dataclass(frozen=True, eq=False)
class ModelOutput:
    """What a model said of the test ratings.

    Attributes:
        losses: Each rating's normalised squared error.
        labelling: Its labels and shares, as far as they were stored.
        recorded: The metrics of its trial. One that the rest cannot give is shown, but not tested.
    """

    losses: FloatArray
    labelling: Labelling | None = None
    recorded: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class ScoredRatings:
    """The test ratings of one dataset and seed.

    Attributes:
        units: The number of each one's text or document.
    """

    ratings: Ratings
    units: IntArray

    def scores(self, output: ModelOutput) -> dict[str, Jackknifed]:
        """Each metric that a model's output allows, and each that its trial recorded."""
        unknown = np.full(MOST_BUNDLES, np.nan)
        scores = {
            metric: Jackknifed(value, unknown, unknown, self._sizes)
            for metric, value in output.recorded.items()
        }
        scores["nmse"] = Jackknifed.ratio(_sums(self._bundle, output.losses), self._sizes)
        if output.labelling:
            scores.update(self._of_labelling(output.labelling))
        return scores

    def errors(self, output: ModelOutput, metric: str) -> FloatArray | None:
        """Each rating's error under one of `RATING_METRICS`; None without the labels for it."""
        if metric == "nmse":
            return output.losses
        if output.labelling is None:
            return None
        rated, said = self._positions(output.labelling)
        if metric == "error_rate":
            return np.not_equal(rated, said).astype(np.float64)
        return np.asarray(np.abs(rated - said) / len(output.labelling.levels))

    def score_of(self, rows: BoolArray, errors: FloatArray, metric: str) -> Jackknifed:
        """One of `RATING_METRICS`, as if only these rows had been tested."""
        weights, texts = rows.astype(np.float64), self.ratings.texts
        if metric != "nmse":
            weights /= texts.sums(rows).clip(1)[texts.codes]
        return Jackknifed.ratio(_sums(self._bundle, errors * weights), _sums(self._bundle, weights))

    def _of_labelling(self, labelling: Labelling) -> Iterator[tuple[str, Jackknifed]]:
        rated, said = self._positions(labelling)
        hits = _sums(self._bundle, rated == said)
        yield "accuracy", Jackknifed.ratio(hits, self._sizes)
        yield "macro_f1", self._macro_f1(rated, said, len(labelling.levels))
        bundle_of_text = np.empty(self.ratings.texts.count, np.intp)
        bundle_of_text[self.ratings.texts.codes] = self._bundle
        texts = _sums(bundle_of_text, np.ones(len(bundle_of_text)))
        for metric, of_text in scores_by_text(self.ratings, rated, said, labelling):
            yield metric, Jackknifed.ratio(_sums(bundle_of_text, of_text), texts)

    def _macro_f1(self, rated: IntArray, said: IntArray, points: int) -> Jackknifed:
        bundle, shape = self._bundle, (MOST_BUNDLES, points)
        hits = cross_counts(bundle, rated, shape, np.equal(rated, said).astype(np.float64))
        uses = cross_counts(bundle, rated, shape) + cross_counts(bundle, said, shape)
        all_hits, all_uses = hits.sum(axis=0, keepdims=True), uses.sum(axis=0, keepdims=True)
        value = float(macro_f1(all_hits, all_uses)[0])
        moves = macro_f1(all_hits - hits, all_uses - uses) - value
        # A label that is changed counts, although it was wrong before and after.
        fingerprints = _sums(bundle, np.sqrt(said + 2) * (rated + 1))
        return Jackknifed(value, moves, fingerprints, self._sizes)

    def _positions(self, labelling: Labelling) -> tuple[IntArray, IntArray]:
        levels = labelling.levels
        return levels.searchsorted(self.ratings.values), levels.searchsorted(labelling.labels)

    @cached_property
    def _bundle(self) -> IntArray:
        return self.units % MOST_BUNDLES

    @cached_property
    def _sizes(self) -> FloatArray:
        return _sums(self._bundle, np.ones(len(self.ratings)))


def _sums(bundle: IntArray, values: FloatArray | BoolArray) -> FloatArray:
    return np.asarray(np.bincount(bundle, values, MOST_BUNDLES), np.float64)
