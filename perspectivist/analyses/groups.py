"""`groups`: a classifier for each seed and group of annotators, and a control on everyone."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Splitter
from perspectivist.errors import InputError
from perspectivist.evaluation.one_group import OneGroup
from perspectivist.evaluation.trial import Condition
from perspectivist.measures.groups.binary import as_yes_or_no
from perspectivist.measures.groups.logistic import even_cut
from perspectivist.measures.groups.requirements import allows_classifiers, require_references
from perspectivist.measures.responses import require_threshold
from perspectivist.measures.screening import Silence
from perspectivist.reporting.silences import nothing_to_tell
from perspectivist.runs.shards import Dataset
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import Settings
from perspectivist.study.subject import Subject
from perspectivist.topics.attributes import Attributes
from perspectivist.topics.classifiers import Classifiers
from perspectivist.topics.differences import Differences
from perspectivist.topics.odds import Odds
from perspectivist.topics.screening import Screening

SEEDS = 20


class CompareGroups(Analysis):
    """Whether groups rate differently. The options are those of `Odds`."""

    name = "groups"
    title = "Do groups of annotators rate differently?"

    def __init__(
        self, threshold: float | None = None, references: Mapping[str, str] | None = None
    ) -> None:
        self._threshold, self._references = threshold, dict(references or {})
        self.options = {"threshold": threshold, "references": self._references}
        odds = Odds(threshold, self._references, is_main=True)
        differences = Differences(threshold, self._references)
        self.topics = (Screening(), Attributes(), odds, differences, Classifiers())

    @classmethod
    def of_stored(cls, config: Mapping[str, Any]) -> Self:
        # The folder holds the ratings as yes or no, so no threshold applies to them.
        return cls(references=config["references"])

    def check(self, datasets: Sequence[Dataset], settings: Settings) -> None:
        subjects = [Subject(each.ratings(), settings.seed, settings.min_group) for each in datasets]
        for subject in subjects:
            if subject.given.attributes is None:
                raise InputError(
                    "Nothing is known of the annotators. Give --attributes a table with a row for "
                    "each, or name the file's own columns with --attribute."
                )
            require_threshold(subject.given.scale, self._threshold)
        groups, last = [subject.groups for subject in subjects], subjects[-1]
        if not any(each.members() for each in groups):
            if last.silence is Silence.ONE_ANNOTATOR:
                raise InputError(nothing_to_tell({last.name: last.silence}))
            notes = " ".join(last.groups.notes)
            raise InputError(f"There are no groups to compare. {notes} See --min-group.")
        require_references(self._references, groups, (subject.given for subject in subjects))

    def algorithms(self, settings: Settings) -> tuple[str, ...]:
        return ("text-logistic",)

    def splitter(self, settings: Settings, datasets: Sequence[Ratings]) -> Splitter:
        return Splitter.named("new-texts")

    def for_trials(self, dataset: Dataset, settings: Settings) -> Dataset:
        if not dataset.outline.scale.has_order:
            return dataset
        ratings, threshold = dataset.ratings(), self._threshold
        if threshold is None:
            threshold = even_cut(clean(ratings, settings.seed).values)
        return Dataset.of(as_yes_or_no(ratings, threshold), is_given=True)

    def conditions(self, ratings: Ratings, settings: Settings) -> Sequence[Condition | None]:
        members = Subject(ratings, settings.seed, settings.min_group).groups.members()
        if not members or not allows_classifiers(ratings):
            return []
        return [None, *(OneGroup(*group, tuple(people)) for group, people in members.items())]
