"""`score`: adding predictions that were made elsewhere to a run, as if by an algorithm."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from perspectivist.algorithms.protocol import Cost
from perspectivist.algorithms.registry import BUILT_IN
from perspectivist.analyses.scoring.given import choice_of
from perspectivist.analyses.scoring.inputs import OutsideAnswers
from perspectivist.analyses.scoring.matching import matched
from perspectivist.analyses.scoring.values import values_of
from perspectivist.errors import InputError, listing, quote
from perspectivist.evaluation.known import Known
from perspectivist.readers.table import Table
from perspectivist.readers.values.numbers import plain_numbers
from perspectivist.runs.folder import PREDICTIONS, TRIALS, RunFolder
from perspectivist.runs.manifest import SCORED, Manifest, TrialRecord
from perspectivist.runs.parts import read_record
from perspectivist.runs.shards import read_split
from perspectivist.runs.trials import Trial, TrialJob
from perspectivist.study.analysis import analysis_of
from perspectivist.study.plan import require_focus
from perspectivist.study.refresh import conclude_again, is_behind, upgrade
from perspectivist.study.result import Run, manifest_of, open_run


def score(folder: RunFolder, answers: OutsideAnswers, name: str, focus: str | None = None) -> Run:
    """Add a model's predictions to a claimed run in place of any earlier ones under its name.

    The model becomes the focus, unless another is named.

    Raises:
        InputError: If the file does not predict each test pair of a dataset once, on the scale of
            its ratings. The run is unchanged then.
    """
    manifest = manifest_of(open_run(folder.path))
    _require_free(name, manifest)
    focus = focus or name
    require_focus(focus, [*{**manifest.algorithms(), name: name}])
    return _replace(folder, manifest, name, [*_jobs(name, answers, manifest, folder)], focus)


def remove(folder: RunFolder, name: str, focus: str | None = None) -> Run:
    """Take a model that `score` added out of a claimed run."""
    manifest = manifest_of(open_run(folder.path))
    scored = dict.fromkeys(each.algorithm for each in manifest.trials if each.is_scored)
    if name not in scored:
        known = f"It has {listing(scored)}." if scored else "It has none."
        raise InputError(
            f"The run has no scored model {quote(name)}. {known} To drop an algorithm, repeat "
            "`run` without it in --algorithms."
        )
    if focus:
        require_focus(focus, [each for each in manifest.algorithms() if each != name])
    _forget_superseded(folder, name)
    focus = focus or manifest.config.get("focus")
    return _replace(folder, manifest, name, [], None if focus == name else focus)


def _replace(
    folder: RunFolder, manifest: Manifest, name: str, jobs: Sequence[TrialJob], focus: str | None
) -> Run:
    """Put these trials in the place of a model's earlier ones, and conclude again."""
    replaced = [each for each in manifest.trials if each.algorithm == name]
    kept = [each for each in manifest.trials if each not in replaced]
    if is_behind(manifest):
        manifest = upgrade(folder, manifest)
    folder.write_manifest(manifest.model_copy(update={"complete": False}))
    folder.discard_report()
    folder.discard(analysis_of(manifest).trial_outputs)
    for trial in replaced:
        for kind in (TRIALS, PREDICTIONS):
            folder.part(kind, trial.trial_id).unlink(missing_ok=True)
    for job in jobs:
        job.run()
    trials = (*kept, *filter(None, (job.outcome() for job in jobs)))
    config = manifest.config | {"focus": focus}
    manifest = manifest.model_copy(update={"trials": trials, "config": config})
    return Run(folder, conclude_again(folder, manifest))


def _forget_superseded(folder: RunFolder, name: str) -> None:
    """Delete a model's results on earlier ratings, which a resumed run would bring back."""
    for kind in (TRIALS, PREDICTIONS):
        for part in folder.parts(kind, superseded=True):
            record = read_record(part, TrialRecord) if part.name.startswith(SCORED) else None
            if record and record.algorithm == name:
                part.unlink()


def _require_free(name: str, manifest: Manifest) -> None:
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise InputError(f"{quote(name)} is no name for a model. Use letters, digits and . _ + -")
    ours = {called for each in BUILT_IN.values() for called in (each.slug, each.family)}
    if name in ours or name in manifest.config["algorithms"]:
        raise InputError(f"{quote(name)} is the name of an algorithm. Choose another --name.")


def _jobs(
    name: str, answers: OutsideAnswers, manifest: Manifest, folder: RunFolder
) -> Iterator[TrialJob]:
    """A trial for each seed of each dataset in the file, and each point of a learning curve."""
    tables, notes = answers.by_dataset(manifest, folder)
    for dataset, table in tables.items():
        shards = {each.seed: each for each in manifest.datasets if each.name == dataset}
        splits = {seed: read_split(folder, shard) for seed, shard in shards.items()}
        for condition, rows in _by_point(table, manifest.known_counts):
            found = matched(rows, splits)
            for seed, shard in shards.items():
                test = splits[seed].test()
                values = values_of(found.rows[seed], test)
                choice = choice_of(name, test, values, [*notes, *found.notes])
                trial = Trial.of(shard.key, dataset, choice, seed, Cost(), condition)
                yield TrialJob(replace(trial, trial_id=SCORED + trial.trial_id), folder)


def _by_point(table: Table, counts: Sequence[int]) -> list[tuple[Known | None, Table]]:
    """The rows for each number of known ratings, if the run is a learning curve."""
    if not counts:
        return [(None, table)]
    known = plain_numbers(table.get("known"))
    if {*known} != {*counts}:
        raise InputError(
            f"Nothing was scored. The run is a learning curve, so {table.title} needs a column "
            f"'known' that has each of {', '.join(map(str, counts))} and nothing else, as the rows "
            "that `tasks` writes do."
        )
    return [(Known(count), table.take(np.flatnonzero(known == count))) for count in counts]
