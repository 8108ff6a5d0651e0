"""Reading a study's trials, to compare its models task by task."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa

from perspectivist.arrays import FloatArray
from perspectivist.data.splits import Split
from perspectivist.evaluation.scores import (
    METRICS,
    RATING_METRICS,
    SOFT_LABEL_METRICS,
    Labelling,
    own_metric,
    scored_levels,
    soft_metric,
)
from perspectivist.measures.errors.by_text import ModelOutput
from perspectivist.measures.errors.contest import Case, Contest, Task, contest
from perspectivist.measures.errors.fairness import head_starts
from perspectivist.measures.errors.standings import DISSENTERS, HeadStarts, as_error
from perspectivist.runs.folder import PREDICTIONS, RunFolder
from perspectivist.runs.manifest import DatasetRecord, Manifest, TrialRecord
from perspectivist.runs.parts import read_table
from perspectivist.runs.shards import read_split
from perspectivist.runs.trials import read_predictions
from perspectivist.stats.paired import ROUNDING
from perspectivist.study.trials import Trials
from perspectivist.topics.statistics import error_statistics


def tasks_of(manifest: Manifest) -> list[Task]:
    """The run's datasets that have a trial which is done, with those of a label set as one."""
    recorded: dict[str, set[str]] = {}
    for trial in manifest.with_status("done"):
        recorded.setdefault(trial.dataset, set()).update(trial.metrics)
    tasks = []
    for name, datasets in _by_task(manifest).items():
        metrics = set().union(*(recorded.get(dataset.name, ()) for dataset in datasets))
        if not metrics:
            continue
        scale, chosen = datasets[0].rating_scale(), manifest.config.get("metric")
        own = own_metric(scale, metrics)
        metric, soft = chosen if chosen in metrics else own, soft_metric(scale, metrics)
        if metric in RATING_METRICS:
            own = metric
        elif metric == "accuracy":
            own = "error_rate"
        names = tuple(dataset.name for dataset in datasets)
        tasks.append(Task(name, names, metric, None if soft == metric else soft, own))
    return tasks


def contests(trials: Trials) -> list[Contest]:
    """Compare the models on each task, in a job of its own."""
    manifest, statistics = trials.manifest, trials.shared(error_statistics)
    tasks, done, errors = tasks_of(manifest), manifest.with_status("done"), statistics.errors
    rivals = _rivals(manifest, tasks, statistics.summary.subject)
    refit_on_dev = manifest.config.get("refit_on_dev", False)
    jobs = []
    for task in tasks:
        shards = [dataset for dataset in manifest.datasets if dataset.name in task.datasets]
        own = [trial for trial in done if trial.dataset in task.datasets]
        ahead = {*head_starts(errors[errors["dataset"].isin(task.datasets)])}
        jobs.append(partial(_hold, task, trials.folder, shards, own, rivals, ahead, refit_on_dev))
    scored = {trial.algorithm for trial in done if trial.is_scored}
    held = [_without_copied_seeds(result, scored) for result in trials.gather(jobs)]
    results = zip(tasks, held, strict=True)
    return [
        _without_people(result) if all(map(trials.silences.get, task.datasets)) else result
        for task, result in results
    ]


def _by_task(manifest: Manifest) -> dict[str, list[DatasetRecord]]:
    datasets = manifest.first_datasets()
    label_sets = [dataset.label_set for dataset in datasets]
    wholes = {name for name in label_sets if label_sets.count(name) > 1} - {"", *manifest.labels()}
    tasks: dict[str, list[DatasetRecord]] = {}
    for dataset in datasets:
        name = dataset.label_set if dataset.label_set in wholes else dataset.name
        tasks.setdefault(name, []).append(dataset)
    return tasks


def _rivals(manifest: Manifest, tasks: Sequence[Task], subject: str | None) -> list[str]:
    """The subject, and the other model with the best mean rank on the tasks' own metrics."""
    scores, algorithms = manifest.scores(), [*manifest.algorithms()]
    ranks = []
    for task in tasks:
        own = scores[scores["dataset"].isin(task.datasets) & (scores["metric"] == task.metric)]
        values = own.pivot(index="algorithm", columns="dataset", values="value")
        means = values.mean(axis=1, skipna=False).reindex(algorithms).round(12)
        ranks.append(as_error(means, task.metric).rank(na_option="bottom"))
    nmse = scores[scores["metric"] == "nmse"].groupby("algorithm")["value"].mean()
    standing = pd.DataFrame({"rank": pd.concat(ranks, axis=1).mean(axis=1), "nmse": nmse})
    ranked = standing.sort_values(["rank", "nmse"]).index.tolist()
    return [*dict.fromkeys([subject or ranked[0], *ranked])][:2]


def _without_copied_seeds(result: Contest, scored: Collection[str]) -> Contest:
    """One file that is scored under every seed is one run of its model, and so has no SD."""
    cells = result.cells
    if cells.empty:
        return result
    is_copied = cells["algorithm"].isin(scored) & (cells["sd"] <= ROUNDING)
    return replace(result, cells=cells.assign(sd=cells["sd"].mask(is_copied)))


def _without_people(result: Contest) -> Contest:
    """For ratings that say nothing about their annotators."""
    cells = result.cells[result.cells["table"] != DISSENTERS]
    return replace(result, cells=cells, gains=pd.DataFrame())


def _hold(
    task: Task,
    folder: RunFolder,
    shards: Sequence[DatasetRecord],
    trials: Sequence[TrialRecord],
    rivals: Sequence[str],
    ahead: HeadStarts,
    refit_on_dev: bool,
) -> Contest:
    seeds = _seeds(folder, shards, trials)
    return contest(task, seeds, rivals=rivals, ahead=ahead, refit_on_dev=refit_on_dev)


def _seeds(
    folder: RunFolder, shards: Sequence[DatasetRecord], trials: Sequence[TrialRecord]
) -> Iterator[tuple[int, list[Case]]]:
    in_order = sorted(shards, key=lambda shard: (shard.seed, shard.name))
    for seed, labels in groupby(in_order, key=lambda shard: shard.seed):
        cases: list[Case] = []
        for shard in labels:
            split = read_split(folder, shard)
            own = [trial for trial in trials if (trial.dataset, trial.seed) == (shard.name, seed)]
            cases.append((split, _outputs(folder, own, split)))
        yield seed, cases


def _outputs(
    folder: RunFolder, trials: Sequence[TrialRecord], split: Split
) -> Iterator[tuple[str, ModelOutput]]:
    levels = scored_levels(split.ratings)
    for trial in sorted(trials, key=lambda trial: trial.algorithm):
        recorded = {name: trial.metrics[name] for name in METRICS if name in trial.metrics}
        rows = read_predictions(folder, trial, split.ratings.scale, ["predicted_rating"])
        labelling = None
        if levels is not None and "accuracy" in recorded:
            shares = _shares(folder, trial, split) if recorded.keys() & SOFT_LABEL_METRICS else None
            labelling = Labelling(levels, rows["predicted_rating"].to_numpy(), shares)
        yield trial.algorithm, ModelOutput(rows["loss"].to_numpy(), labelling, recorded)


def _shares(folder: RunFolder, trial: TrialRecord, split: Split) -> FloatArray | None:
    """Each tested text's summed probabilities, if the trial stored them."""
    table = read_table(folder.part(PREDICTIONS, trial.trial_id), columns=["probabilities"])
    if not table.num_columns or table[0].null_count:
        return None
    lists: pa.ListArray = table[0].combine_chunks()
    probabilities = lists.flatten().to_numpy().reshape(len(lists), -1)
    texts = split.ratings.texts.take(split.is_test)
    return np.column_stack([texts.sums(of_point) for of_point in probabilities.T])
