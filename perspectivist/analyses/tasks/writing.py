"""Writing a run's tasks, one dataset and seed at a time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from perspectivist.analyses.tasks.cautions import Cautions, obstacle
from perspectivist.analyses.tasks.examples import ExampleIndex, wording_groups
from perspectivist.analyses.tasks.folder import (
    ASKED,
    DESCRIPTION,
    KNOWN,
    TasksFolder,
    folder_names,
    task_folder,
)
from perspectivist.analyses.tasks.rows import asked_rows, json_lines, known_rows
from perspectivist.analyses.tasks.similarity import by_encoder, by_ngrams
from perspectivist.analyses.tasks.task import Task, tasks_of
from perspectivist.arrays import IntArray
from perspectivist.data.splits import Splitter
from perspectivist.errors import InputError, quote
from perspectivist.runs.folder import RATINGS, RunFolder
from perspectivist.runs.manifest import LEARNING_JOB, MAIN_JOB, DatasetRecord, Manifest
from perspectivist.runs.shards import read_split

COLUMNS = ("dataset", "seed", "fold", "known", "asked", "folder")


@dataclass(frozen=True, eq=False)
class Written:
    """A row of `COLUMNS` for each task, and what its user must be told."""

    table: pd.DataFrame
    warnings: list[str]
    notes: list[str]


def write_tasks(
    run: RunFolder, manifest: Manifest, out: TasksFolder, count: int, encoder: str | None
) -> Written:
    """Write each fold's task, with `count` examples for each asked row.

    Raises:
        InputError: If the run has no tasks, or `out` may not be replaced. Nothing is changed then.
    """
    datasets, left_out = _askable(run, manifest)
    names = folder_names(dataset.name for dataset in datasets)
    counts: list[int | None] = [*manifest.known_counts] or [None]
    out.require_replaceable(
        task_folder(names[dataset.name], dataset.seed, fold, known_count)
        for dataset in datasets
        for fold in range(Splitter.named(dataset.split).folds)
        for known_count in counts
    )
    vectorise = by_encoder(encoder) if encoder else by_ngrams
    out.clear()
    cautions, rows = Cautions(), []
    for dataset in datasets:
        split = read_split(run, dataset)
        index = ExampleIndex.of(split.ratings.pairs, vectorise) if count else None
        groups = index.groups if index else wording_groups(split.ratings.pairs)
        for task in tasks_of(dataset, split, manifest):
            examples = index.nearest(task.asked, task.known.pairs, count) if index else None
            folder = task_folder(names[dataset.name], dataset.seed, task.fold, task.known_count)
            _write(task, examples, out, folder)
            cautions.add(task, groups, examples)
            sizes = len(task.known), len(task.asked)
            rows.append((dataset.name, dataset.seed, task.fold, *sizes, str(out.path / folder)))
    table = pd.DataFrame(rows, columns=list(COLUMNS))
    return Written(table, [*left_out, *cautions.warnings()], cautions.notes())


def _askable(run: RunFolder, manifest: Manifest) -> tuple[list[DatasetRecord], list[str]]:
    """The datasets that get tasks, and a sentence on each of the others."""
    if manifest.experiment not in (MAIN_JOB, LEARNING_JOB):
        raise InputError(
            f"{run.path} was made by `{manifest.experiment}`, and only a folder of `run` has test "
            "ratings that `score` takes. Make one with `perspectivist run`."
        )
    datasets = [dataset for dataset in manifest.datasets if not obstacle(dataset)]
    left_out = [
        f"{quote(dataset.name)} gets no tasks. {obstacle(dataset)}"
        for dataset in manifest.first_datasets()
        if obstacle(dataset)
    ]
    if not datasets:
        raise InputError(f"{' '.join(left_out)} Make a run of ratings that name their annotators.")
    for dataset in datasets:
        if not run.part(RATINGS, dataset.key).exists():
            raise InputError(
                f"{run.path} has lost the ratings of {quote(dataset.name)}. Repeat the command "
                "that made the run."
            )
    return datasets, left_out


def _write(task: Task, examples: Sequence[IntArray] | None, out: TasksFolder, folder: str) -> None:
    description = json.dumps(task.description(), ensure_ascii=False, indent=2)
    out.write(f"{folder}/{KNOWN}", json_lines(known_rows(task)))
    out.write(f"{folder}/{ASKED}", json_lines(asked_rows(task, examples)))
    # It comes last, so a folder that has it is whole.
    out.write(f"{folder}/{DESCRIPTION}", [f"{description}\n".encode()])
