"""The trials of `groups`: a classifier for each group of annotators, and a control."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from perspectivist.algorithms.protocol import AlgorithmUnavailableError
from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale
from perspectivist.data.splits import Fold, Split, Splitter
from perspectivist.errors import InputError
from perspectivist.evaluation.trial import Condition
from perspectivist.experiments.groups import differences, over_seeds, report
from perspectivist.experiments.groups.findings import findings
from perspectivist.experiments.groups.odds import ODDS, Outcomes, by_attribute
from perspectivist.inference.signal import nothing_to_tell, why_nothing_to_tell
from perspectivist.people.attributes import Groups
from perspectivist.people.odds import even_cut
from perspectivist.people.responses import Responses
from perspectivist.readers.ledger import Ledger
from perspectivist.readers.reading import Reading
from perspectivist.readers.values.repeats import Question
from perspectivist.reporting.provenance import OWN_SPLIT
from perspectivist.runs.descriptions import described
from perspectivist.runs.folder import RATINGS, RunFolder
from perspectivist.runs.manifest import Manifest
from perspectivist.runs.shards import read_shard
from perspectivist.study.analysis import Analysis, Outputs, Tables
from perspectivist.study.config import Settings
from perspectivist.study.result import Run, manifest_of, table_of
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


class CompareGroups(Analysis):
    """A classifier for each seed and group, and a control that is trained on everyone.

    Attributes:
        datasets: The ratings of each question, as yes or no if they have an order.
    """

    name = "groups"
    outputs = (*differences.TABLES, *over_seeds.TABLES)
    title = "Do groups of annotators rate differently?"
    findings = staticmethod(findings)
    sections = staticmethod(report.sections)
    methods = staticmethod(report.methods)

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
            if threshold is not None and not ratings.scale.has_order:
                raise InputError(
                    "--threshold needs an order, and these ratings are categories. Drop it for the "
                    "odds of each category, or order them with --labels."
                )
            answers = Responses.of(question, settings.seed, threshold)
            if threshold is None and ratings.scale.has_order:
                answers = replace(answers, threshold=even_cut(answers.ratings.values))
            people = answers.ratings.annotators.names
            groups = Groups.of(ratings.attributes, people, self._smallest)
            self._questions[ratings.origin.name] = answers, groups
            positive = (ratings.values > answers.threshold).astype(float)
            yes_or_no = replace(ratings, values=positive, scale=_yes_or_no(answers))
            self.datasets.append(yes_or_no if ratings.scale.has_order else ratings)
        if not any(groups.members() for _, groups in self._questions.values()):
            raise InputError(
                f"There are no groups to compare. {' '.join(groups.notes)} See --min-group."
                if len(groups.levels) > 1
                else nothing_to_tell({answers.name: why_nothing_to_tell(answers.ratings)})
            )

    @classmethod
    def of(
        cls,
        ratings: Ratings | Sequence[Ratings],
        settings: Settings,
        threshold: float | None,
        references: Mapping[str, str],
    ) -> Self:
        """Compare the groups in ratings that were read already."""
        given = [*ratings] if isinstance(ratings, list | tuple) else [ratings]
        if not given or len(found := [r for r in given if isinstance(r, Ratings)]) < len(given):
            raise InputError("groups takes ratings. Pass a file or a table through read() first.")
        reading = Reading("", "", [Question("", each) for each in found], Ledger(), 0, "")
        return cls(reading, settings, threshold, references)

    def algorithms(self, settings: Settings) -> tuple[str, ...]:
        return ("text-logistic",)

    def splitter(self, settings: Settings, datasets: Sequence[Ratings]) -> Splitter:
        return Splitter.named("new-texts")

    def conditions(self, ratings: Ratings) -> Sequence[Condition | None]:
        members = self._questions[ratings.origin.name][1].members()
        if not members or not _has_texts(ratings) or not ratings.scale.has_order:
            return []
        return [None, *(OneGroup(*group, tuple(people)) for group, people in members.items())]

    def describe(self, settings: Settings, datasets: Sequence[Ratings]) -> Tables:
        groups = {answers.name: each for answers, each in self._questions.values()}
        questions = [answers for answers, _ in self._questions.values()]
        tables = differences.differences(questions, groups, self._references)
        for ratings, answers in zip(datasets, questions, strict=True):
            if ratings.parts is not None:
                tables.note(OWN_SPLIT, answers.name)
            if not _has_texts(ratings):
                tables.note(
                    f"The classifiers were left out. They need {_FEWEST_TEXTS} texts.", answers.name
                )
        tables.hidden_groups += [name for each in groups.values() for name in each.hidden]
        return tables

    def conclude(self, folder: RunFolder, manifest: Manifest, gather: Gather) -> Outputs:
        tasks, labels, done = [], [], manifest.with_status("done")
        for dataset, (answers, groups) in self._questions.items():
            scoring = over_seeds.Scoring.of(answers, groups, self._smallest)
            for algorithm in manifest.algorithms():
                if trials := [t for t in done if (t.dataset, t.algorithm) == (dataset, algorithm)]:
                    tasks.append(partial(scoring.tables, folder, trials))
                    labels.append((answers.name, algorithm))
        tables = Tables(len(self._questions))
        for found, (question, algorithm) in zip(gather(tasks), labels, strict=True):
            for name, table in found.items():
                tables.add(name, table, question, algorithm=algorithm)
        return tables.done()

    @classmethod
    def migrate(cls, run: Run) -> Outputs:
        """Add the test on the same texts to odds that lack it. They keep their threshold."""
        stored, manifest = table_of(run, ODDS), manifest_of(run)
        if "p_jackknife" not in stored or "p_same_texts" in stored:
            return {}
        folder, tables = RunFolder(run.path), Tables(0)
        datasets = {each.name: each for each in manifest.first_datasets()}
        datasets |= {each.question: each for each in datasets.values() if each.question}
        for question, rows in stored.groupby("question", sort=False):
            dataset = datasets[str(question)]
            ratings = read_shard(folder.part(RATINGS, dataset.key)).ratings
            ratings = described(ratings, folder, dataset.descriptions)
            attributes, people = pd.DataFrame(ratings.attributes), ratings.annotators.names
            groups = Groups.of(attributes, people, manifest.config["min_group"])
            outcomes = Outcomes.of(ratings)
            if ratings.scale.has_order:  # The folder holds them as yes or no.
                outcomes = Outcomes({rows["outcome"].iloc[0]: np.ones(1)}, [])
            found, _ = by_attribute(ratings, groups, outcomes, manifest.config["references"])
            tables.add(ODDS, found, str(question))
        return tables.done()


def _has_texts(ratings: Ratings) -> bool:
    return (ratings.wording or ratings.texts).count >= _FEWEST_TEXTS


def _yes_or_no(answers: Responses) -> Scale:
    """The scale that the classifiers learn on, with words for what its two points stand for."""
    scale, cut = answers.scale, answers.scale.word(answers.threshold)
    if (scale.low, scale.high) == (0, 1) and answers.threshold == 0:
        return Scale(0, 1, scale.words)
    return Scale(0, 1, ((0.0, f"up to {cut}"), (1.0, f"above {cut}")))
