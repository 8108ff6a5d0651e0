"""`score`: adding predictions that were made elsewhere to a run, as if by an algorithm."""

import re
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

import numpy as np
import pandas as pd

from perspectivist.algorithms.choice import Choice
from perspectivist.algorithms.protocol import Context, Cost
from perspectivist.algorithms.registry import BUILT_IN
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Pairs, Ratings
from perspectivist.errors import InputError, counted, listing, quote
from perspectivist.experiments.errors.analysis import FROM_TRIALS, Errors
from perspectivist.readers.cells import tidy_ids
from perspectivist.readers.formats.load import load_table
from perspectivist.readers.values.numbers import plain_numbers
from perspectivist.runs.folder import PREDICTIONS, RATINGS, TRIALS, RunFolder
from perspectivist.runs.manifest import SCORED, DatasetRecord, Manifest
from perspectivist.runs.shards import read_shard
from perspectivist.runs.trials import Trial, TrialJob
from perspectivist.study.result import Run, manifest_of, open_run
from perspectivist.tasks import in_turn

_PAIR = ["dataset", "text_id", "annotator"]
_HOW = "Give one prediction for each row of the run's ratings/ whose split is not `train`."


def score(folder: RunFolder, predictions: Path, name: str) -> Run:
    """Add a model's predictions to a claimed run, in place of any earlier ones under its name.

    Raises:
        InputError: If a test pair of a dataset in the file is missing or doubled, a pair is not
            among the run's, or the predictions are on another scale. The run is unchanged then.
    """
    manifest = manifest_of(open_run(folder.path))
    _require_free(name, manifest)
    given = _read(predictions, manifest)
    jobs = [_job(name, each, given, folder) for each in _matched(given, manifest, folder)]
    replaced = [each for each in manifest.trials if each.algorithm == name]
    kept = [each for each in manifest.trials if each not in replaced]

    folder.write_manifest(manifest.model_copy(update={"complete": False}))
    folder.discard_report()
    folder.discard(FROM_TRIALS)
    for trial in replaced:
        for kind in (TRIALS, PREDICTIONS):
            folder.part(kind, trial.trial_id).unlink(missing_ok=True)
    for job in jobs:
        job.run()
    trials = (*kept, *filter(None, (job.outcome() for job in jobs)))
    manifest = manifest.model_copy(update={"trials": trials})
    folder.store(found := Errors().conclude(folder, manifest, in_turn))
    outputs = (*(each for each in manifest.outputs if each not in FROM_TRIALS), *found)
    folder.write_manifest(manifest := manifest.model_copy(update={"outputs": outputs}))
    return Run(folder, manifest)


def _require_free(name: str, manifest: Manifest) -> None:
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise InputError(f"{quote(name)} is no name for a model. Use letters, digits and . _ + -")
    ours = {called for each in BUILT_IN.values() for called in (each.slug, each.family)}
    if name in ours or name in manifest.config["algorithms"]:
        raise InputError(f"{quote(name)} is the name of an algorithm. Choose another --name.")


def _read(path: Path, manifest: Manifest) -> pd.DataFrame:
    table = load_table(path)
    if missing := [name for name in (*_PAIR, "prediction") if not table.has(name)]:
        raise InputError(
            f"{table.title} has no column {listing(missing)}. It needs dataset, text_id, annotator "
            "and prediction; the first three are in the run's ratings/."
        )
    given = pd.DataFrame({name: tidy_ids(table.get(name)) for name in _PAIR})
    given["dataset"] = table.get("dataset").str.strip()
    for name in ("prediction", *(["seed"] if table.has("seed") else [])):
        given[name] = plain_numbers(table.get(name))
        if given[name].isna().any():
            row = int(given[name].isna().argmax())
            raise InputError(
                f"The {name} {quote(table.get(name)[row])} in {table.place(row)} is no finite "
                f"number: {_pairs(given.iloc[[row]])}. Correct it."
            )
    if unknown := sorted(set(given["dataset"]) - manifest.labels().keys()):
        raise InputError(
            f"The run has no dataset {listing(unknown)}. Its datasets are "
            f"{listing(manifest.labels())}."
        )
    return given


def _matched(given: pd.DataFrame, manifest: Manifest, folder: RunFolder) -> list[DatasetRecord]:
    """Find the shards that were predicted, and refuse anything but exactly their test pairs."""
    shards = [each for each in manifest.datasets if (given["dataset"] == each.name).any()]
    tests = [read_shard(folder.part(RATINGS, each.key)).test() for each in shards]
    wanted = pd.concat(
        _ids(test.pairs).assign(dataset=shard.name, seed=float(shard.seed))
        for shard, test in zip(shards, tests, strict=True)
    )
    key = [name for name in given.columns if name != "prediction"]
    both = given.merge(wanted[key].drop_duplicates(), how="outer", indicator=True)
    faults = {
        "given more than once": given[given.duplicated(key)],
        "not among the run's test pairs": both[both["_merge"] == "left_only"],
        "missing": both[both["_merge"] == "right_only"],
    }
    found = [
        f"{counted(len(r), 'pair')} {what}: {_pairs(r)}." for what, r in faults.items() if len(r)
    ]
    if found:
        raise InputError(f"Nothing was scored. {' '.join(found)} {_HOW}")
    for test in tests:
        predicted = given["prediction"][given["dataset"] == test.origin.name].to_numpy()
        if _on_another_scale(predicted, test):
            raise InputError(
                f"Nothing was scored. The predictions for {quote(test.origin.name)} seem to be on "
                f"another scale: they run from {predicted.min():g} to {predicted.max():g}, and the "
                f"ratings' scale is {test.scale}. Convert them to that scale."
            )
    return shards


def _on_another_scale(predicted: FloatArray, test: Ratings) -> bool:
    """Tell another scale from a model that merely overshoots this one."""
    scale, lowest, highest = test.scale, predicted.min(), predicted.max()
    beyond = np.abs(predicted - scale.nearest(predicted)) / scale.width
    wider = np.mean(beyond > 0.05) > 0.5 or np.mean(beyond > 0.2) > 0.2
    # Whole steps from 0 to 4, say, for ratings from 1 to 5.
    is_as_wide = highest - lowest == scale.width and not (predicted % 1).any()
    shifted = is_as_wide and np.mean(beyond > 0) > 0.02
    # Shares from 0 to 1, say, for ratings from 0 to 100.
    narrower = (
        lowest < highest <= min(scale.low + scale.width / 4, test.values.mean() - scale.width / 20)
    )
    return bool(wider or shifted or narrower)


def _job(name: str, shard: DatasetRecord, given: pd.DataFrame, folder: RunFolder) -> TrialJob:
    own = given[(given["dataset"] == shard.name) & (given.get("seed", shard.seed) == shard.seed)]
    predictions = own.set_index(_PAIR[1:])["prediction"].sort_index()
    version = blake2b(np.ascontiguousarray(predictions).tobytes(), digest_size=8).hexdigest()

    class Given:
        def fit(self, train: Ratings, context: Context) -> None:
            pass

        def predict(self, pairs: Pairs) -> "pd.Series[float]":
            return predictions[pd.MultiIndex.from_frame(_ids(pairs))]

    choice = Choice(slug=name, family=name, version=version, locate=lambda: Given)
    trial = Trial.of(shard.key, shard.name, choice, shard.seed, Cost())
    return TrialJob(replace(trial, trial_id=SCORED + trial.trial_id), folder)


def _ids(pairs: Pairs) -> pd.DataFrame:
    columns = {"text_id": pairs.text_ids(), "annotator": pairs.annotators}
    return pd.DataFrame({name: keys.names[keys.codes] for name, keys in columns.items()})


def _pairs(rows: pd.DataFrame) -> str:
    shown = rows[_PAIR].head(5).itertuples(index=False)
    listed = (f"text {quote(t)} by {quote(a)} in {quote(d)}" for d, t, a in shown)
    return "; ".join(listed) + ("; …" if len(rows) > 5 else "")
