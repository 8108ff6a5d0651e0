"""`labels`, `next_ratings` and `fit`, which need no run folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from perspectivist.analyses.labels.table import label_texts
from perspectivist.analyses.purchases.table import next_purchases
from perspectivist.api.caller import PYTHON, Caller
from perspectivist.api.featuring import beside_features, featured, guarding
from perspectivist.api.fitting import chosen, fit_model, of_one_answer
from perspectivist.api.inputs import PathLike, Sources, ratings_in, require_some, settings_of
from perspectivist.errors import InputError
from perspectivist.io.authorship import Kind
from perspectivist.io.overwriting import Guard, ResultFile
from perspectivist.io.paths import locate
from perspectivist.prediction import storage
from perspectivist.prediction.algorithms import can_be_saved, cannot_be_saved
from perspectivist.prediction.fitting import has_dev
from perspectivist.prediction.model import Model
from perspectivist.readers.options import Keywords, ReadOptions
from perspectivist.study.config import Settings
from perspectivist.study.keys import read_key
from perspectivist.study.sources import inputs_of


def labels(
    ratings: Sources,
    *,
    out: PathLike | None = None,
    target: str = "panel",
    layout: str = "long",
    without: str | Iterable[str] = (),
    features: Any = None,
    seed: int = 0,
    data_dir: PathLike | None = None,
    pseudonyms: PathLike | None = None,
    real_names: bool = False,
    overwrite: bool = False,
    caller: Caller = PYTHON,
    **reading: Unpack[Keywords],
) -> pd.DataFrame:
    """Give each text a label to train on. Warnings say where it departs from the plain votes.

    Args:
        ratings: As in `run`, but several files or tables are read as one.
        out: A .csv, .jsonl or .parquet file to write the table to.
        target: `panel` for what all the annotators would say, had each rated the text; `truth`
            for the one right answer, where annotators err.
        layout: `long`, as below; `wide` for a row for each text, with columns for each question; or
            `pairs` for preferences as `prompt`, `chosen` and `rejected`, without the ties.
        without: The ids or pseudonyms of annotators to leave out.
        features: As in `run`. The texts that only they know are labelled too, with 0 `ratings`, and
            a warning says how such labels agree with held-out ratings.
        seed: Equal seeds give equal labels.
        data_dir: Where the catalogue's files are.
        pseudonyms: The run folder, or its `pseudonyms.csv`, whose names to use.
        real_names: Whether the warnings show annotators' own ids, and not pseudonyms.
        overwrite: Whether to replace a file that holds something else; never one that is read.
        caller: As in `run`.
        **reading: The options of `read`.

    Returns:
        A row for each text and question: `item`, `text`, the number of its `ratings`, its `label`
        with its probability as `confidence`, a `p_` column for each value and, on an ordered
        scale, the `mean` with its 90% interval from `lower` to `upper`. `confidence` is NaN where
        the ratings cannot tell.
    """
    require_some(ratings, "labels")
    how = beside_features(ReadOptions.checked(**reading), features)
    settings, given = settings_of(ratings, how, as_one=True, seed=seed, data_dir=data_dir)
    settings = guarding(settings, features)
    file = _claimed(out, "labels", settings, overwrite)
    datasets = featured([*ratings_in(settings, given, caller).values()], features, how, caller)
    names = [without] if isinstance(without, str) else [*map(str, without)]
    key = None if pseudonyms is None else read_key(Path(pseudonyms))
    found = label_texts(
        datasets, target, names, seed, layout=layout, key=key, real_names=real_names
    )
    if file:
        file.write(found.table)
    for note in found.notes:
        if note in found.warnings:
            caller.warn(note)
        else:
            caller.note(note)
    if file and (note := file.note_on(found.table)):
        caller.warn(note)
    return found.table


def next_ratings(
    ratings: Sources,
    count: int,
    *,
    out: PathLike | None = None,
    target: str = "panel",
    features: Any = None,
    seed: int = 0,
    data_dir: PathLike | None = None,
    overwrite: bool = False,
    caller: Caller = PYTHON,
    **reading: Unpack[Keywords],
) -> pd.DataFrame:
    """Choose the ratings to buy next, and who should give each.

    Args:
        ratings: As in `labels`.
        count: How many to buy. With several questions, one answers all that are asked of a text.
        out: A .csv or .parquet file to write the table to.
        target: `panel` to spend on what the design lacks, where people may differ; `truth` to spend
            on the labels that more ratings could put right.
        features: As in `labels`. Of the texts that only they know, the doubtful ones come first.
        seed: Decides among equally useful texts.
        data_dir: Where the catalogue's files are.
        overwrite: As in `labels`.
        caller: As in `run`.
        **reading: The options of `read`.

    Returns:
        A row for each rating, the most useful first: `item`, `text`, `annotator` and `reason`.
        Nobody is asked who is flagged, or who has rated that text. `attrs["notes"]` has sentences
        on the gain to expect.

    Raises:
        InputError: If the annotators cannot give that many.
    """
    require_some(ratings, "next")
    how = beside_features(ReadOptions.checked(**reading), features)
    settings, given = settings_of(ratings, how, as_one=True, seed=seed, data_dir=data_dir)
    settings = guarding(settings, features)
    file = _claimed(out, "purchases", settings, overwrite)
    datasets = featured([*ratings_in(settings, given, caller).values()], features, how, caller)
    found = next_purchases(datasets, count, target, seed)
    if file:
        file.write(found.table)
    for note in found.notes:
        caller.note(note)
    if file and (note := file.note_on(found.table)):
        caller.warn(note)
    found.table.attrs["notes"] = found.notes
    return found.table


def _claimed(
    out: PathLike | None, kind: Kind, settings: Settings, overwrite: bool
) -> ResultFile | None:
    if out is None:
        return None
    guard = Guard.of(inputs_of(settings), overwrite=overwrite)
    suffixes = (".jsonl", ".csv", ".parquet") if kind == "labels" else (".csv", ".parquet")
    return ResultFile.claim(Path(out), kind, guard, suffixes)


def fit(
    ratings: Sources,
    *,
    out: PathLike | None = None,
    algorithm: str | type[Any] = "chorus",
    options: Any = None,
    refit_on_dev: bool | None = None,
    features: Any = None,
    seed: int = 0,
    encoder: PathLike | Sequence[PathLike] | None = None,
    data_dir: PathLike | None = None,
    caller: Caller = PYTHON,
    **reading: Unpack[Keywords],
) -> Model:
    """Fit an algorithm on the ratings of one question: all, except a given split's test part.

    Where an answer may hold several labels, one model is fitted for them all.

    Args:
        ratings: As in `labels`. The option `dev` adds a dev part. Repeats are settled as in a run.
        out: A folder to save the model in, as `Model.save` does. Without it, any algorithm will do.
        algorithm: A slug, a class, or `"file.py:Class"`.
        options: The algorithm's, as in `run`: `{"kmf.epochs": 64}`.
        refit_on_dev: Whether to learn from a dev part, and not only to tune on it. By default
            `chorus` does, since it tunes nothing, and the others do not.
        features: As in `run`. The model then needs them for every new text.
        seed: Equal seeds give equal models.
        encoder: As in `run`: one for `chorus`, or a list.
        data_dir: Where the catalogue's files are.
        caller: As in `run`.
        **reading: The options of `read`.

    Raises:
        InputError: If there are too few ratings or several questions, or if `out` is given and the
            algorithm cannot be saved.
    """
    require_some(ratings, "fit")
    choice = chosen(algorithm, options, encoder, refit_on_dev)
    if out is not None and not can_be_saved(choice):
        raise cannot_be_saved(choice, algorithm)
    if features is not None and not choice.takes_descriptions:
        raise InputError(f"{choice.slug} reads no features. Drop --features, or fit chorus.")
    how = beside_features(ReadOptions.checked(**reading), features)
    settings, given = settings_of(ratings, how, as_one=True, seed=seed, data_dir=data_dir)
    settings = guarding(settings, features)
    if out is not None:
        storage.require_replaceable(locate(out))
        Guard.of(inputs_of(settings)).require_unread(locate(out).glob("*"))
    questions = of_one_answer(ratings_in(settings, given, caller))
    if refit_on_dev and not all(map(has_dev, questions)):
        raise InputError(
            "--refit-on-dev needs dev ratings. Name their file with --dev, or drop it."
        )
    model = fit_model(featured(questions, features, how, caller), choice, seed, caller)
    if out is not None:
        model.save(out)
    return model
