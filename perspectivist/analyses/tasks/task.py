"""One fold of a run as an outside model gets it. A `Task` does not hold the asked ratings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from perspectivist.data.categories import Categories
from perspectivist.data.ratings import Pairs, Ratings, joined
from perspectivist.data.splits import Split
from perspectivist.evaluation.dev import REFIT_ON_DEV
from perspectivist.evaluation.known import Known
from perspectivist.evaluation.scores import scored_levels
from perspectivist.runs.manifest import DatasetRecord, Manifest


@dataclass(frozen=True, eq=False)
class Task:
    """The ratings that the run's own models learnt from, and the pairs that they predicted.

    Attributes:
        dataset: The dataset, under one seed.
        fold: Its number, from 0.
        known: The ratings to learn from.
        asked: The pairs to predict.
        has_dev: Whether `known` includes a dev part.
        known_count: On a learning curve, how many ratings of each new annotator `known` has.
    """

    dataset: DatasetRecord
    fold: int
    known: Ratings
    asked: Pairs
    has_dev: bool
    known_count: int | None = None

    @property
    def identity(self) -> dict[str, Any]:
        """What `score` needs to know of an answer, besides its text and annotator."""
        identity = {
            "dataset": self.dataset.name,
            "seed": self.dataset.seed,
            "fold": self.fold,
            REFIT_ON_DEV: "yes" if self.has_dev else "no",
        }
        return identity if self.known_count is None else identity | {"known": self.known_count}

    def known_words(self) -> dict[float, str]:
        """The word of each value that a known rating has. Any other would tell of an asked one."""
        values = set(np.unique(self.known.values))
        return {value: word for value, word in self.known.scale.words if value in values}

    def description(self) -> dict[str, Any]:
        """The content of `task.json`."""
        fields = self.asked.fields
        return self.identity | {
            "split": self.dataset.split,
            "question": self.dataset.question,
            "label_set": self.dataset.label_set,
            "fields": [] if fields is None else [*map(str, fields)],
            **self._answers(),
        }

    def _answers(self) -> dict[str, Any]:
        scale, words = self.known.scale, self.known_words()
        if isinstance(scale, Categories):
            # The scale's own order may follow how often each label was given.
            return {"scale": {"kind": scale.kind}, "answers": sorted(words.values())}
        levels = scored_levels(self.known)
        return {
            "scale": {
                "kind": scale.kind,
                "low": as_number(scale.low),
                "high": as_number(scale.high),
                "words": {scale.show(value): word for value, word in words.items()},
            },
            "answers": None if levels is None else [*map(as_number, levels)],
        }


def tasks_of(dataset: DatasetRecord, split: Split, manifest: Manifest) -> Iterator[Task]:
    """A task for each fold or point of a curve. Nothing after this meets a tested rating."""
    if manifest.known_counts:
        asked = split.ratings.pairs.take(split.is_test)
        for count in manifest.known_counts:
            (fold,) = Known(count).folds(split, dataset.seed)
            yield Task(dataset, 0, fold.train, asked, has_dev=False, known_count=count)
        return
    for number, fold in enumerate(split.folds()):
        asked = split.ratings.pairs.take(fold.tested)
        if manifest.config.get("refit_on_dev") and fold.dev is not None:
            yield Task(dataset, number, joined(fold.train, fold.dev), asked, has_dev=True)
        else:
            yield Task(dataset, number, fold.train, asked, has_dev=False)


def as_number(value: float) -> int | float:
    """A rating as JSON should show it: 4 and not 4.0."""
    return int(value) if float(value).is_integer() else float(value)
