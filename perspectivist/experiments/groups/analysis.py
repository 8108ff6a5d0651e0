"""Training on one group's ratings, and testing on everyone's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
import pandas as pd

from perspectivist.algorithms.protocol import AlgorithmUnavailableError
from perspectivist.annotators.attributes import Groups
from perspectivist.annotators.responses import Responses
from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale
from perspectivist.data.splits import NEW_TEXTS, Fold, Scheme, Split
from perspectivist.errors import InputError
from perspectivist.evaluation.trial import Condition
from perspectivist.experiments.groups import differences
from perspectivist.experiments.groups import over_seeds as group_rounds
from perspectivist.io.files import write_frame
from perspectivist.readers.reading import Reading
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import Manifest
from perspectivist.study.analysis import Experiment
from perspectivist.study.config import Settings
from perspectivist.tasks import Gather


@dataclass(frozen=True)
class OneGroup:
    """The annotators who have one level of an attribute."""

    attribute: str
    level: str
    members: tuple[str, ...]

    @property
    def labels(self) -> dict[str, int | str]:
        return {"attribute": self.attribute, "level": self.level}

    @property
    def identity(self) -> object:
        return self.attribute, self.level, self.members

    @property
    def fits(self) -> int:
        return 1

    def folds(self, split: Split, seed: int) -> Iterator[Fold]:
        people = split.ratings.annotators
        own = people.names.isin(self.members)[people.codes] & ~split.is_test
        if not own.any():
            raise AlgorithmUnavailableError("A group rated none of the training texts.")
        yield Fold(split.ratings.take(own), np.flatnonzero(split.is_test))


SEEDS = 20

_FEWEST_TEXTS = 50


class CompareGroups(Experiment):
    """A classifier for each seed and group, and a control that is trained on everyone.

    Attributes:
        datasets: The ratings of each question, as yes or no.
    """

    name: ClassVar[str] = "groups"
    outputs: ClassVar[tuple[str, ...]] = ("odds_ratios.parquet",)
    conclusions: ClassVar[tuple[str, ...]] = tuple(
        f"{each}.parquet" for each in group_rounds.TABLES
    )
    fact_files: ClassVar[tuple[str, ...]] = tuple(f"{each}.parquet" for each in differences.TABLES)

    def __init__(
        self,
        reading: Reading,
        settings: Settings,
        threshold: float | None,
        references: Mapping[str, str],
    ) -> None:
        self.options = {"threshold": threshold, "references": dict(references)}
        self.datasets: list[Ratings] = []
        self._questions: dict[str, tuple[Responses, Groups]] = {}
        self._references, self._smallest = references, settings.min_group
        for question, ratings in zip(reading.questions, reading.datasets, strict=True):
            if ratings.attributes is None:
                raise InputError(
                    "Nothing is known of the annotators. Give --attributes a table with a row for "
                    "each, or name the file's own columns with --attribute."
                )
            answers = Responses.of(question, settings.seed, threshold)
            groups = Groups.of(ratings.attributes, ratings.annotators.names, self._smallest)
            self._questions[ratings.origin.name] = answers, groups
            positive = (ratings.values > answers.threshold).astype(float)
            self.datasets.append(replace(ratings, values=positive, scale=Scale(0, 1)))
        if not any(groups.members() for _, groups in self._questions.values()):
            raise InputError(
                f"There are no groups to compare. {' '.join(groups.notes)} See --min-group."
            )

    def algorithms(self, settings: Settings) -> tuple[str, ...]:
        return ("text-logistic",)

    def scheme(self, settings: Settings, datasets: Sequence[Ratings]) -> Scheme:
        return Scheme(NEW_TEXTS)

    def conditions(self, ratings: Ratings) -> Sequence[Condition | None]:
        members = self._questions[ratings.origin.name][1].members()
        if not members or not _has_texts(ratings):
            return []
        return [None, *(OneGroup(*group, tuple(people)) for group, people in members.items())]

    def facts(self, settings: Settings, datasets: Sequence[Ratings]) -> dict[str, pd.DataFrame]:
        groups = {answers.name: each for answers, each in self._questions.values()}
        questions = [answers for answers, _ in self._questions.values()]
        tables = differences.differences(questions, groups, self._references)
        for ratings, answers in zip(datasets, questions, strict=True):
            if not _has_texts(ratings):
                tables.note(
                    f"The classifiers were left out. They need {_FEWEST_TEXTS} texts.", answers.name
                )
        return tables.files()

    def conclude(self, folder: RunFolder, manifest: Manifest, gather: Gather) -> None:
        calls, about, done = [], [], manifest.with_status("done")
        for dataset, (answers, groups) in self._questions.items():
            scoring = group_rounds.Scoring.of(answers, groups, self._smallest)
            for algorithm in manifest.algorithms():
                if trials := [t for t in done if (t.dataset, t.algorithm) == (dataset, algorithm)]:
                    calls.append(partial(scoring.tables, folder, trials))
                    about.append({"question": answers.name, "algorithm": algorithm})
        found = gather(calls)
        for name in group_rounds.TABLES:
            parts = [
                tables[name].assign(**labels)[[*labels, *tables[name]]]
                for tables, labels in zip(found, about, strict=True)
                if len(tables.get(name, ()))
            ]
            if parts:
                write_frame(folder.file(f"{name}.parquet"), pd.concat(parts))


def _has_texts(ratings: Ratings) -> bool:
    return (ratings.wording or ratings.texts).count >= _FEWEST_TEXTS
