"""All models on one task: a dataset, or the yes/no datasets of the labels that one answer holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from perspectivist.data.splits import Split
from perspectivist.evaluation.baselines import MOST_FREQUENT, most_frequent
from perspectivist.evaluation.behaviour import behaviour
from perspectivist.evaluation.scores import METRICS, scored_levels
from perspectivist.measures.designs import documents
from perspectivist.measures.errors.by_text import ModelOutput, Numbering, ScoredRatings
from perspectivist.measures.errors.gains import annotator_gains
from perspectivist.measures.errors.standings import (
    DISSENTERS,
    OWN,
    SOFT,
    HeadStarts,
    Row,
    column,
    mean_estimate,
    pairwise,
)
from perspectivist.measures.hypotheses.design import FIFTHS, fifth_of
from perspectivist.stats.paired import Jackknifed

# One dataset under one seed, and each model's output. Those are read one at a time.
Case = tuple[Split, Iterable[tuple[str, ModelOutput]]]


@dataclass(frozen=True)
class Task:
    """One column of a paper's table.

    Attributes:
        datasets: Its one dataset, or one for each label.
        metric: What it is ranked by.
        soft_metric: What its soft labels are ranked by, if anything.
        rating_metric: `metric`, or else the nearest that one annotator has.
    """

    name: str
    datasets: tuple[str, ...]
    metric: str
    soft_metric: str | None
    rating_metric: str


@dataclass(frozen=True, eq=False)
class Contest:
    """A task's rows of the tables `paper_table`, `metric_comparisons`, and so on.

    Attributes:
        means: The metrics of a task with several labels, as a whole.
        gains: Without the verdicts, which depend on the other tasks.
    """

    cells: pd.DataFrame
    comparisons: pd.DataFrame
    means: pd.DataFrame
    gains: pd.DataFrame
    points: pd.DataFrame


def contest(
    task: Task,
    seeds: Iterable[tuple[int, Sequence[Case]]],
    *,
    rivals: Sequence[str] = (),
    ahead: HeadStarts = (),
    refit_on_dev: bool = False,
) -> Contest:
    """Compare the models of a task with each other, and with the most frequent label.

    Args:
        task: What is compared.
        seeds: Each seed, with a case for each of the task's datasets.
        rivals: The two algorithms between which annotators gain or lose, if there are two.
        ahead: The pairs that are no fair test.
        refit_on_dev: Whether the models learnt from dev too, so that the baseline must.
    """
    tally = _Tally(task, rivals, refit_on_dev)
    for seed, cases in seeds:
        tally.add(seed, cases)
    comparisons = [
        row | {"dataset": name}
        for name in dict.fromkeys([task.name, *task.datasets])
        for metric in METRICS
        for row in pairwise(_of_models(tally.scores[name, metric]), metric, ahead)
    ]
    cells = [*_cells(task, tally, ahead)]
    return Contest(
        cells=pd.DataFrame(cells or {"table": []}).assign(dataset=task.name, over=tally.over),
        comparisons=pd.DataFrame(comparisons).assign(over=tally.over),
        means=pd.DataFrame(_means(task, tally)),
        gains=tally.gains(),
        points=pd.DataFrame(tally.points),
    )


class _Tally:
    """What is kept of each seed's predictions.

    Attributes:
        scores: By dataset or task and by metric, each algorithm's score under each seed.
        over: The units that are independent.
        dissenters: The size of the fifth who disagree most, under each seed.
        points: The rows of the table `scale_points`.
    """

    def __init__(self, task: Task, rivals: Sequence[str], refit_on_dev: bool) -> None:
        self._task, self._rivals, self._refit_on_dev = task, rivals, refit_on_dev
        self._units, self._people = Numbering(), Numbering()
        self._errors_of_rivals: list[pd.DataFrame] = []
        self.scores: dict[tuple[str, str], dict[str, dict[int, Jackknifed]]] = defaultdict(dict)
        self.over = "texts"
        self.dissenters: list[int] = []
        self.points: list[Row] = []

    def add(self, seed: int, cases: Sequence[Case]) -> None:
        dissenters = _dissenters([split for split, _ in cases])
        self.dissenters.append(len(dissenters))
        errors = [self._add_case(seed, case, dissenters) for case in cases]
        if self._rivals and all(len(rows) for rows in errors):
            self._errors_of_rivals += errors
        if len(cases) > 1:
            for metric in (*METRICS, DISSENTERS):
                self._add_mean_of_labels(seed, metric)

    def gains(self) -> pd.DataFrame:
        if not self._errors_of_rivals:
            return pd.DataFrame()
        gains = annotator_gains(pd.concat(self._errors_of_rivals))
        gains["annotator"] = self._people.names[gains["annotator"]]
        algorithm, against = self._rivals
        about = {"dataset": self._task.name, "metric": self._task.rating_metric, "over": self.over}
        return gains.sort_values("annotator").assign(**about, algorithm=algorithm, against=against)

    def _add_case(self, seed: int, case: Case, dissenters: "pd.Index[str]") -> pd.DataFrame:
        """Score every model. Returns the rivals' errors on each rating, if both have them."""
        split, outputs = case
        dataset, metric = split.ratings.origin.name, self._task.rating_metric
        test = self._test_of(split)
        people = test.ratings.annotators
        is_dissenter = people.names.isin(dissenters)[people.codes]
        self.points += _points(split, seed)
        of_rivals = {}
        for name, output in chain(_baseline(split, test, self._refit_on_dev), outputs):
            scores, errors = test.scores(output), test.errors(output, metric)
            if errors is not None and is_dissenter.any():
                scores[DISSENTERS] = test.score_of(is_dissenter, errors, metric)
            if errors is not None and name in self._rivals:
                of_rivals["error" if name == self._rivals[0] else "error_against"] = errors
            for key, score in scores.items():
                self.scores[dataset, key].setdefault(name, {})[seed] = score
        if len(of_rivals) < 2:
            return pd.DataFrame()
        return pd.DataFrame(of_rivals).assign(annotator=self._people.codes(people), unit=test.units)

    def _test_of(self, split: Split) -> ScoredRatings:
        ratings = split.ratings if split.is_cross_fitted else split.test()
        # All the ratings decide, so that every seed has the same units.
        document = documents(split.ratings)
        if document is None:
            return ScoredRatings(ratings, self._units.codes(ratings.texts))
        self.over = "documents"
        return ScoredRatings(ratings, self._units.codes(document.take(split.is_test)))

    def _add_mean_of_labels(self, seed: int, metric: str) -> None:
        """An algorithm that lacks a label under a seed has no score for that seed."""
        labels = [self.scores[dataset, metric] for dataset in self._task.datasets]
        for name in dict.fromkeys(chain(*labels)):
            by_seed = self.scores[self._task.name, metric].setdefault(name, {})
            parts = [label[name][seed] for label in labels if seed in label.get(name, {})]
            if len(parts) == len(labels):
                by_seed[seed] = Jackknifed.mean(parts)


def _of_models(scores: Mapping[str, dict[int, Jackknifed]]) -> dict[str, dict[int, Jackknifed]]:
    return {name: by_seed for name, by_seed in scores.items() if name != MOST_FREQUENT}


def _dissenters(splits: Sequence[Split]) -> "pd.Index[str]":
    """The fifth of the tested annotators who disagree most, on average over the labels."""
    by_label = []
    for split in splits:
        is_tested = split.ratings.annotators.sums(split.is_test) > 0
        by_label.append(behaviour(split)["disagreement"][is_tested])
    # Rounded, so that equal shares which were summed in other orders tie.
    disagreement = pd.concat(by_label, axis=1).mean(axis=1).round(12)
    return disagreement.index[fifth_of(disagreement) == FIFTHS - 1]


def _baseline(
    split: Split, test: ScoredRatings, refit_on_dev: bool
) -> Iterator[tuple[str, ModelOutput]]:
    labelling = most_frequent(split, refit_on_dev)
    if labelling:
        losses = test.ratings.scale.loss(test.ratings.values, labelling.labels)
        yield MOST_FREQUENT, ModelOutput(losses, labelling)


def _points(split: Split, seed: int) -> Iterator[Row]:
    ratings, levels = split.ratings, scored_levels(split.ratings)
    for position, level in enumerate(() if levels is None else levels):
        point = {"position": position, "rating": level, "label": ratings.scale.word(level)}
        yield {"dataset": ratings.origin.name, "seed": seed, **point}


def _cells(task: Task, tally: _Tally, ahead: HeadStarts) -> Iterator[Row]:
    """The task's column in each table. It is over the seeds that any model finished."""
    tables = {OWN: task.metric, SOFT: task.soft_metric, DISSENTERS: task.rating_metric}
    for table, metric in tables.items():
        if metric is None:
            continue
        scores, people = tally.scores[task.name, metric], np.nan
        if table == DISSENTERS:
            scores, people = tally.scores[task.name, DISSENTERS], float(np.mean(tally.dissenters))
        seeds = sorted({seed for by_seed in _of_models(scores).values() for seed in by_seed})
        if seeds:
            for row in column(scores, metric, seeds, ahead):
                yield row | {"table": table, "annotators": people}


def _means(task: Task, tally: _Tally) -> Iterator[Row]:
    if len(task.datasets) == 1:
        return
    for metric in METRICS:
        for name, by_seed in _of_models(tally.scores[task.name, metric]).items():
            if by_seed:
                value = mean_estimate(by_seed).columns("value", "ci")
                yield {"dataset": task.name, "algorithm": name, "metric": metric, **value}
