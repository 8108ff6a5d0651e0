"""One dataset, as the topics that need no trial measure it."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators.profiles import Assessment, assess
from perspectivist.measures.attributes import Groups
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
        return assess(self.ratings, self.seed)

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
