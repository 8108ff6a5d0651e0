"""LeWiDi's submission files as the tables that `score` takes: a row for each test pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.analyses.scoring.order import candidates, listed_pairs, pairs_of, part_names
from perspectivist.analyses.scoring.values import ROUNDING
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings
from perspectivist.data.splitters import Given, GivenDev
from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.readers.columns.names import key
from perspectivist.readers.formats.load import load_table
from perspectivist.readers.submissions import (
    LABELS,
    SHARES,
    SubmissionFile,
    dataset_and_part,
    listed_ratings,
)
from perspectivist.readers.table import Table
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.manifest import DatasetRecord, Manifest
from perspectivist.runs.shards import read_split

_NEGLIGIBLE_SHARE = 1e-4


@dataclass(frozen=True, eq=False)
class _Task:
    """What one pair of files is about: a dataset, or each label of one answer in their order."""

    name: str
    datasets: list[DatasetRecord]
    tests: list[Ratings]


def tables_of(
    files: Sequence[SubmissionFile], manifest: Manifest, folder: RunFolder, test: Sequence[Any]
) -> tuple[dict[str, Table], list[str]]:
    """A table for each dataset that the files are about, and notes on what was not scored.

    Args:
        files: The submission.
        manifest: The run's.
        folder: The run's.
        test: Test files that give the annotators' order, before those that the run read.

    Raises:
        InputError: If an id is missing or unknown, or a list has another length than it should.
    """
    tasks = _tasks(manifest, folder)
    files, notes = _of_scored_part(files, tasks, manifest)
    is_only = len(tasks) == len({file.name for file in files}) == 1
    task_of = {file: tasks[0] if is_only else _task_of(file, tasks) for file in files}
    strays = ", ".join(file.title for file in files if task_of[file] is None)
    if not any(task_of.values()):
        raise InputError(
            f"Neither the name nor the ids of {strays} are those of a dataset of the run. Start "
            f"the name with one of {listing(task.name for task in tasks)}."
        )
    tables: dict[str, Table] = {}
    for task in tasks:
        if own := [file for file in files if task_of[file] is task]:
            tables |= _tables(task, _by_kind(own, task), manifest, test)
    if strays:
        notes.append(f"The run has no dataset for {strays}, left unscored.")
    return tables, notes


def _of_scored_part(
    files: Sequence[SubmissionFile], tasks: Sequence[_Task], manifest: Manifest
) -> tuple[list[SubmissionFile], list[str]]:
    """Leave out, with a note, the files that are named after another part than the run scores.

    Where ids start again in each part, only its name tells the dev part's file from the test's.
    """
    parts = part_names(tasks[0].datasets[0], manifest.config)
    others = [f for f in files if parts and dataset_and_part(f.name)[1] not in {"", *parts}]
    if not others:
        return [*files], []
    scored, titles = " or ".join(sorted(parts)), ", ".join(file.title for file in others)
    if len(others) == len(files):
        raise InputError(
            f"Nothing was scored. The run scores the {scored} part, and another part is in the "
            f"name of {titles}. Give the {scored} part's files or, if these are those, rename them."
        )
    note = f"The run scores the {scored} part. Left unscored, as named after another: {titles}."
    return [file for file in files if file not in others], [note]


def _tasks(manifest: Manifest, folder: RunFolder) -> list[_Task]:
    groups: dict[str, list[DatasetRecord]] = {}
    for dataset in sorted(manifest.first_datasets(), key=lambda dataset: dataset.question):
        if dataset.split not in (Given.name, GivenDev.name):
            raise InputError(
                f"A submission answers a test file, and this run's split is {dataset.split}. Make "
                "the run with `run TRAIN --test TEST`, or score a table of predictions."
            )
        groups.setdefault(dataset.label_set or dataset.name, []).append(dataset)
    return [
        _Task(name, datasets, [read_split(folder, dataset).test() for dataset in datasets])
        for name, datasets in groups.items()
    ]


def _task_of(file: SubmissionFile, tasks: Sequence[_Task]) -> _Task | None:
    """The task of the file's name, or else the only one that has mostly the same ids."""
    names = {key(file.name), key(dataset_and_part(file.name)[0])}
    fitting = [task for task in tasks if key(task.name) in names]
    if not fitting:
        ids = {task: {*pairs_of(task.tests[0])["item"]} for task in tasks}
        own = {*file.lists}
        fitting = [task for task in tasks if 2 * len(own & ids[task]) > len(own | ids[task])]
    return fitting[0] if len(fitting) == 1 else None


def _by_kind(files: Sequence[SubmissionFile], task: _Task) -> dict[str, SubmissionFile]:
    by_kind: dict[str, SubmissionFile] = {}
    for file in files:
        if file.kind in by_kind:
            raise InputError(
                f"Both {by_kind[file.kind].title} and {file.title} are about {quote(task.name)}. "
                "Name only one model's files."
            )
        by_kind[file.kind] = file
    return by_kind


def _tables(
    task: _Task, files: dict[str, SubmissionFile], manifest: Manifest, test: Sequence[Any]
) -> dict[str, Table]:
    tables = {}
    for number, (dataset, ratings) in enumerate(zip(task.datasets, task.tests, strict=True)):
        listed = listed_ratings(ratings.scale, ratings.scale.levels(ratings.values))
        rows = _pairs(dataset, ratings, manifest, test, needs_order=LABELS in files)
        for file in files.values():
            _require_ids(file, rows, task)
        columns = rows[["text_id", "annotator"]]
        if LABELS in files:
            # Shares are of a text, so only the labels can give each person's error.
            labels = _labels(files[LABELS], rows, task, number)
            _require_points(files[LABELS], task, number, listed[listed >= ratings.scale.low])
            columns = columns.assign(prediction=labels, predicted_label=labels)
        if SHARES in files:
            shares = _shares(files[SHARES], task, number, listed, ratings.scale.low)
            columns = columns.join(shares.reindex(rows["item"]).set_axis(rows.index))
        table = load_table(columns[rows["text_id"].notna()])
        tables[dataset.name] = Table.of(next(iter(files.values())).name, table.columns, table.rows)
    return tables


def _pairs(
    dataset: DatasetRecord,
    ratings: Ratings,
    manifest: Manifest,
    test: Sequence[Any],
    *,
    needs_order: bool,
) -> pd.DataFrame:
    """The rows of `listed_pairs`. Shares need no order, so the run's own rows may stand in."""
    for candidate in candidates(dataset, manifest.config, test):
        rows = listed_pairs(candidate, ratings)
        if rows is not None:
            return rows
    if not needs_order and ratings.wording is not None and not test:
        return pairs_of(ratings)
    where = "What --test names lacks" if test else "The files that the run read are gone, or lack"
    raise InputError(
        "Nothing was scored. A submission follows the ids and the annotators' order of the test "
        f"file. {where} the ids or some test pairs of {quote(dataset.name)}. Name its test file, "
        "with or without ratings, with --test FILE."
    )


def _require_ids(file: SubmissionFile, rows: pd.DataFrame, task: _Task) -> None:
    known, tested = {*rows["item"]}, rows.dropna()["item"].unique()
    faults = {
        "no line for": [item for item in tested if item not in file.lists],
        "a line too many for": [item for item in file.lists if item not in known],
    }
    said = [
        f"It has {fault} {counted(len(ids), 'id')}: {listing(ids)}."
        for fault, ids in faults.items()
        if ids
    ]
    if said:
        raise InputError(
            f"Nothing was scored. {file.title} has missing or extra ids. {' '.join(said)} Give one "
            f"line for each of the {counted(len(tested), 'test item')} of {quote(task.name)}."
        )


def _lists(file: SubmissionFile, task: _Task, number: int) -> dict[str, FloatArray]:
    """Each id's list for one of the task's datasets."""
    labels = [dataset.question for dataset in task.datasets]
    outer = (len(labels),) if len(labels) > 1 else ()
    wrong = [item for item, numbers in file.lists.items() if numbers.shape[:-1] != outer]
    if wrong:
        wanted = f"a list for each of {listing(labels)} in turn" if outer else "one plain list"
        raise InputError(
            f"Nothing was scored. In {file.title}, each id needs {wanted}, unlike "
            f"{listing(wrong)}. Correct the length or the nesting of those lists."
        )
    return {item: numbers[number] if outer else numbers for item, numbers in file.lists.items()}


def _labels(file: SubmissionFile, rows: pd.DataFrame, task: _Task, number: int) -> list[float]:
    lists, by_item = _lists(file, task, number), rows.groupby("item", sort=False)
    sizes = by_item.size().to_dict()
    wrong = [item for item, labels in lists.items() if len(labels) != sizes[item]]
    if wrong:
        first = wrong[0]
        people = rows["annotator"][rows["item"] == first]
        raise InputError(
            f"Nothing was scored. {file.title} has a list of the wrong length for "
            f"{counted(len(wrong), 'id')}: {listing(wrong)}. The first has "
            f"{counted(len(lists[first]), 'label')}, for {listing(people)}. Give one for each "
            "annotator, and only one for someone whom the test file lists twice."
        )
    places = zip(rows["item"], by_item.cumcount(), strict=True)
    return [lists[item][place] if item in lists else np.nan for item, place in places]


def _require_points(file: SubmissionFile, task: _Task, number: int, points: FloatArray) -> None:
    """The organisers take a label as it is, so to round or clip it would give another score."""
    lists = _lists(file, task, number)
    _refuse(
        file,
        [item for item, labels in lists.items() if not np.isin(labels, points).all()],
        "labels that are no ratings",
        f"Give whole numbers from {points[0]:g} to {points[-1]:g}.",
    )


def _shares(
    file: SubmissionFile, task: _Task, number: int, listed: FloatArray, low: float
) -> pd.DataFrame:
    """A row for each id, and a column `p_VALUE` for each rating. An unused 0 may be left out."""
    lists, points = _lists(file, task, number), listed[listed >= low]
    _refuse(
        file,
        [item for item, shares in lists.items() if len(shares) not in (len(listed), len(points))],
        "a list of the wrong length",
        f"Give {len(listed)} shares, for the ratings {listed[0]:g} to {listed[-1]:g}.",
    )
    _refuse(
        file,
        [item for item, s in lists.items() if s.min() < 0 or abs(s.sum() - 1) > ROUNDING],
        "shares that are negative or do not add up to 1",
        "Give probabilities.",
    )
    _refuse(
        file,
        [item for item, s in lists.items() if s[: -len(points)].sum() > _NEGLIGIBLE_SHARE],
        "a share of the unused rating 0",
        f"Start each list with 0, and go on with the ratings from {low:g}.",
    )
    shares = [shares[-len(points) :] for shares in lists.values()]
    return pd.DataFrame(shares, [*lists], [f"p_{point:g}" for point in points])


def _refuse(file: SubmissionFile, ids: Sequence[str], problem: str, remedy: str) -> None:
    """Name the ids that have a problem, if any have."""
    if ids:
        raise InputError(
            f"Nothing was scored. {file.title} has {problem} for {counted(len(ids), 'id')}: "
            f"{listing(ids)}. {remedy}"
        )
