"""Every estimate of one question: for each judge, slice and quantity."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings
from perspectivist.measures.estimates.answers import JudgeAnswers
from perspectivist.measures.estimates.checks import JUDGE, checks_of
from perspectivist.measures.estimates.estimator import corrected, fitted, humans_alone, worth_of
from perspectivist.measures.estimates.intervals import Intervals
from perspectivist.measures.estimates.quantities import Quantity, leading_quantity, quantities_of
from perspectivist.measures.estimates.randomness import RANDOMNESS_LEVEL
from perspectivist.measures.estimates.raters import raters_effects
from perspectivist.measures.estimates.regression import FEWEST_TO_FIT, features_of
from perspectivist.measures.estimates.sample import Sample
from perspectivist.readers.judges.clusters import FEWEST_CLUSTERS
from perspectivist.stats.seeds import generator

ALL = "all"
COLUMN, FACTION, GROUP = "column", "faction", "group"


class Status(StrEnum):
    """Whether an estimate can be relied on. The first that applies is given."""

    ALL_RATED = "all rated"
    FEW_TEXTS = "few texts"
    FEW_CLUSTERS = "few clusters"
    OTHER_SIDES = "sides unknown"
    REPEATS = "repeated texts"
    NOT_RANDOM = "not random"
    UNCHECKED = "unchecked"
    SOUND = "sound"


@dataclass(frozen=True, eq=False)
class Voice:
    """Some of the annotators, whose view of all the texts is wanted.

    Attributes:
        columns: Those that name it in the table.
        members: A mask of the annotators.
    """

    columns: Mapping[str, Any]
    members: BoolArray


@dataclass(frozen=True, eq=False)
class _Target:
    """Some ratings, as a sample of the texts in their slices. Slices with enough have `status`."""

    columns: Mapping[str, Any]
    ratings: Ratings
    sample: Sample
    status: Status
    is_whole_panel: bool = True

    @cached_property
    def statuses(self) -> list[str]:
        sample = self.sample
        cases = {
            Status.ALL_RATED.value: sample.counts == sample.sizes,
            Status.FEW_TEXTS.value: sample.counts < FEWEST_TO_FIT,
            Status.FEW_CLUSTERS.value: sample.unit_counts < FEWEST_CLUSTERS,
        }
        return [*map(str, np.select([*cases.values()], [*cases], self.status.value))]


@dataclass(frozen=True, eq=False)
class Question:
    """The humans' ratings of some texts, and the judges' answers about all.

    Attributes:
        ratings: Cleaned.
        keys: Of all the texts, which include the ratings'.
        clusters: Each text's cluster, if they have any.
        slices: Each text's value of `by`, the column that the user asked for.
        voices: The factions and groups.
        obstacle: What keeps the judges' rows from standing for all the texts, if anything.
    """

    ratings: Ratings
    answers: JudgeAnswers
    keys: pd.Index
    clusters: IntArray | None = None
    slices: Keys | None = None
    by: str | None = None
    voices: Sequence[Voice] = ()
    seed: int = 0
    obstacle: Status | None = None

    @cached_property
    def quantities(self) -> list[Quantity]:
        return quantities_of(self.ratings)

    @cached_property
    def sample(self) -> Sample:
        """The texts that anyone rated."""
        return self._sample_of(self.ratings)

    @cached_property
    def checks(self) -> pd.DataFrame:
        """The rows of `estimate_checks`."""
        # Of equal findings, the one on the leading quantity comes first.
        leading = leading_quantity(self.ratings)
        quantities = sorted(self.quantities, key=lambda quantity: quantity != leading)
        return checks_of(self.sample, self._evened, quantities, self.slices, self.answers)

    @property
    def status(self) -> Status:
        """That of an estimate with enough rated texts."""
        return self._status(self.checks)

    def estimates(self) -> pd.DataFrame:
        """The rows of `estimates`. A judge that is called `all` becomes `all (judge)`."""
        targets = [*self._targets()]
        parts = [rows for quantity in self.quantities for rows in self._rows(quantity, targets)]
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def _evened(self) -> JudgeAnswers:
        return self.answers.evened(self._sliced, generator(self.seed, "estimates", "gaps"))

    @cached_property
    def _sliced(self) -> Sample:
        if self.slices is None:
            return self.sample
        return Sample(self.sample.rated, self.slices.codes, self.clusters)

    def _sample_of(self, ratings: Ratings) -> Sample:
        rated = self.keys.get_indexer(ratings.texts.names)
        return Sample(rated, np.zeros(len(self.keys), np.intp), self.clusters)

    def _targets(self) -> Iterator[_Target]:
        status = self.status
        yield _Target({"slice": None}, self.ratings, self.sample, status)
        if self.slices is not None:
            names = self.slices.names
            columns = {"slice": names, "slice_of": COLUMN, "attribute": self.by, "level": names}
            yield _Target(columns, self.ratings, self._sliced, status)
        for voice in self.voices:
            ratings = self.ratings.take(voice.members[self.ratings.annotators.codes])
            sample = self._sample_of(ratings)
            own = self._status(checks_of(sample, self._evened, self.quantities, self.slices))
            columns = {**voice.columns, "annotators": int(voice.members.sum())}
            own = own if status is Status.SOUND else status
            yield _Target(columns, ratings, sample, own, is_whole_panel=False)

    def _status(self, checks: pd.DataFrame) -> Status:
        if self.obstacle:
            return self.obstacle
        if (checks["p"] < RANDOMNESS_LEVEL).any():
            return Status.NOT_RANDOM
        return Status.SOUND if (checks["check"] == JUDGE).any() else Status.UNCHECKED

    def _rows(self, quantity: Quantity, targets: Sequence[_Target]) -> Iterator[pd.DataFrame]:
        """One quantity's rows, for all the judges together and then for each."""
        as_given, evened = self.answers.scores(quantity), self._evened.scores(quantity)
        of_humans = [_text_scores(target.ratings, quantity) for target in targets]
        alone = [
            humans_alone(scores, target.sample, quantity.step)
            for scores, target in zip(of_humans, targets, strict=True)
        ]
        effects = self._raters_effects(quantity, of_humans[0], features_of(evened))
        for judge, columns in _benches(self.answers.judges).items():
            features = features_of(evened[:, columns])
            own = pd.DataFrame(as_given[:, columns]).mean(axis=1).to_numpy()
            for target, scores, humans in zip(targets, of_humans, alone, strict=True):
                sample = target.sample
                helped = corrected(scores, features, sample, quantity.step)
                rows = {"judge": judge, "quantity": quantity.name, **target.columns}
                rows |= _figures(quantity, sample.means_of_all(own), humans, helped)
                rows |= {"worth": worth_of(humans, helped, sample), "status": target.statuses}
                rows |= {"rated": sample.counts, "texts": sample.sizes}
                if target.is_whole_panel:
                    rows["raters_effect"] = quantity.width * sample.means(effects)
                yield pd.DataFrame(rows)

    def _raters_effects(
        self, quantity: Quantity, of_humans: FloatArray, features: FloatArray
    ) -> FloatArray:
        predictions = features[self.sample.rated] @ fitted(of_humans, features, self.sample).slopes
        return raters_effects(self.ratings, quantity.scores(self.ratings.values), predictions)


def _text_scores(ratings: Ratings, quantity: Quantity) -> FloatArray:
    """The mean score of each text's ratings, so that a text with many does not count for more."""
    means: FloatArray = ratings.texts.sums(quantity.scores(ratings.values)) / ratings.texts.sizes()
    return means


def _benches(judges: Sequence[str]) -> dict[str, list[int]]:
    """By its name in the table, the positions of all the judges and of each."""
    benches = {ALL: [*range(len(judges))]}
    for position, judge in enumerate(judges):
        name = judge
        while name == ALL or (name != judge and name in judges):
            name = f"{name} (judge)"
        benches[name] = [position]
    return benches


def _figures(
    quantity: Quantity, judge_only: FloatArray, humans: Intervals, helped: Intervals
) -> dict[str, FloatArray]:
    """Scores, in the quantity's own units."""
    scores = {
        "judge_only": judge_only,
        "humans_only": humans.estimate,
        "humans_low": humans.low,
        "humans_high": humans.high,
        "estimate": helped.estimate,
        "low": helped.low,
        "high": helped.high,
    }
    return {name: quantity.low + quantity.width * each.clip(0, 1) for name, each in scores.items()}
