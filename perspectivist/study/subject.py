"""One dataset, as the topics that need no trial measure it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perspectivist.data.annotations import details_of
from perspectivist.data.cleaning import clean
from perspectivist.data.details import Details
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators import reliability
from perspectivist.measures.annotators.gold import Gold
from perspectivist.measures.annotators.profiles import Assessment, assess
from perspectivist.measures.attributes import Groups
from perspectivist.measures.batches.changes import STEADY
from perspectivist.measures.batches.people import work_by_batch
from perspectivist.measures.labels.truth import RightAnswers
from perspectivist.measures.responses import Responses
from perspectivist.measures.screening import Silence, screen


@dataclass(frozen=True, eq=False)
class Subject:
    """A dataset, and what several topics need of it. Each part is computed on first use.

    Attributes:
        given: The ratings as they were read, or as a run folder holds them.
        seed: The study's first.
        min_group: Groups of fewer annotators are hidden.
        datasets: How many the study has.
        is_as_given: False if the ratings come from a run folder, which holds no repeats or times.
    """

    given: Ratings
    seed: int = 0
    min_group: int = 5
    datasets: int = 1
    is_as_given: bool = True

    @property
    def name(self) -> str:
        return self.given.origin.name

    @cached_property
    def ratings(self) -> Ratings:
        """One rating for each text and annotator, as the first seed's trials get them."""
        return clean(self.given, self.seed) if self.is_as_given else self.given

    @cached_property
    def assessment(self) -> Assessment:
        return assess(self.ratings, self.seed, self.gold.failing if self.gold else ())

    @cached_property
    def details(self) -> Details:
        """The batch, the time spent and the right answer of each of `ratings`."""
        return details_of(self.given, self.ratings)

    @cached_property
    def gold(self) -> Gold | None:
        return Gold.of(self.ratings, self.details) if self.details else None

    @cached_property
    def work(self) -> pd.DataFrame | None:
        """Each person's work in each batch, if there are batches and the annotators are people."""
        if self.details.batches is None or self.ratings.origin.positional:
            return None
        flags = self.assessment.profiles["flag"]
        return work_by_batch(self.ratings, self.details.batches, flags, self.datasets)

    def profiles(self, target: str | None = None) -> pd.DataFrame:
        """All that is known of each annotator. `target` decides what their reliability means."""
        if target not in self._profiles:
            self._profiles[target] = self._profiled(target)
        return self._profiles[target]

    @cached_property
    def _profiles(self) -> dict[str | None, pd.DataFrame]:
        return {}

    def _profiled(self, target: str | None) -> pd.DataFrame:
        assessment, people = self.assessment, self.ratings.annotators
        parts = [assessment.profiles, self._reliability(target).iloc[assessment.voices]]
        if self.gold:
            parts.append(self.gold.scores)
        if self.details.seconds is not None:
            seconds = pd.Series(self.details.seconds).groupby(people.codes).median()
            parts.append(seconds.to_frame("median_seconds"))
        if self.work is not None:
            changed = self.work[self.work["change"] != STEADY].groupby("annotator")["batch"].first()
            parts.append(changed.reindex(people.names).to_frame("changed"))
        return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)

    def _reliability(self, target: str | None) -> pd.DataFrame:
        merged, factions = self.assessment.merged, self.assessment.factions
        if reliability.is_accuracy(merged, factions, self.gold, target) and self.truth:
            accuracies = reliability.accuracies(self.truth, self.gold)
            if accuracies is not None:
                return accuracies.assign(reliability_of=reliability.ACCURACY)
        return self.assessment.following.assign(reliability_of=reliability.FOLLOWING)

    @cached_property
    def truth(self) -> RightAnswers | None:
        """Each text's right answer, as far as the gold and the ratings show. Copies count once."""
        merged = self.assessment.merged
        unknown = np.full(merged.texts.count, np.nan)
        return RightAnswers.of(merged, self.gold.for_texts(merged) if self.gold else unknown)

    @cached_property
    def silence(self) -> Silence | None:
        """Why the ratings alone say nothing about their annotators; None if they may."""
        silence = screen(self.ratings)
        if silence is Silence.AT_RANDOM and self.assessment.factions.count:
            return None
        return silence

    @cached_property
    def groups(self) -> Groups:
        """The groups that the annotators' attributes make. Without attributes there are none."""
        attributes = pd.DataFrame(self.ratings.attributes)
        return Groups.of(attributes, self.ratings.annotators.names, self.min_group)

    def responses(self, threshold: float | None) -> Responses:
        """Every answer, with its time and any abstentions."""
        if threshold not in self._responses:
            self._responses[threshold] = Responses.of(self.given, self.seed, threshold)
        return self._responses[threshold]

    @cached_property
    def _responses(self) -> dict[float | None, Responses]:
        return {}
