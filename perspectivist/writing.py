"""What changes a run folder: each step claims it, and leaves its report and MLflow current."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from dashboards.report import write_report
from perspectivist.errors import InputError
from perspectivist.experiments.errors import scoring
from perspectivist.experiments.errors.analysis import FROM_TRIALS, Errors
from perspectivist.io.overwriting import Guard
from perspectivist.io.paths import Location, told_plainly
from perspectivist.runs.folder import PREDICTIONS, TRIALS, RunFolder
from perspectivist.runs.manifest import Manifest
from perspectivist.study.analysis import analysis_of
from perspectivist.study.executor import Executor, Observer
from perspectivist.study.pipeline import execute
from perspectivist.study.plan import Plan, require_focus
from perspectivist.study.result import Run, manifest_of, open_run
from perspectivist.study.sources import inputs_of
from ray_jobs.tracking.tracker import keeping_current

PathLike = str | os.PathLike[str]


def carry_out(
    plan: Plan, folder: RunFolder, executor: Executor, observers: Sequence[Observer] = ()
) -> Run:
    """Run a planned study as the folder's only writer, and write its report."""
    inputs = [*folder.guard.inputs, *inputs_of(plan.config)]
    folder = replace(folder, guard=Guard.of(inputs, overwrite=plan.config.overwrite))
    report = partial(write_report, real_names=plan.config.real_names, guard=folder.guard)
    with told_plainly(folder.path), folder.claimed(plan.analysis.name):
        folder.require_parts_unread()
        folder.require_replaceable(plan.analysis.outputs)
        if plan.config.overwrite:
            folder.discard_edited(plan.analysis.outputs)
        with keeping_current(folder, skip=executor.tracks_in_folder) as tracker:
            return execute(plan, folder, executor, [tracker, *observers], report)


def score(
    path: PathLike,
    predictions: Path | None,
    name: str,
    *,
    focus: str | None = None,
    real_names: bool = False,
    overwrite: bool = False,
) -> Run:
    """Add a model's predictions to a run, its report and MLflow. Without any, remove the model."""
    folder = RunFolder(open_run(path).path, Guard.of([predictions], overwrite=overwrite))
    with told_plainly(folder.path), folder.claimed():
        folder.require_replaceable(FROM_TRIALS)
        _require_earlier_scores_unread(folder, name)
        if predictions:
            result = scoring.score(folder, predictions, name, focus)
        else:
            result = scoring.remove(folder, name, focus)
        _update_tracking(folder, result)
        write_report(result, real_names=real_names, guard=folder.guard)
    return result


def rebuild_report(
    path: PathLike, *, real_names: bool, focus: str | None = None, overwrite: bool = False
) -> Location:
    """Write a finished run's report again, after migrating an earlier release's statistics."""
    folder = RunFolder(open_run(path).path, Guard(overwrite=overwrite))
    with told_plainly(folder.path), folder.claimed(manifest_of(open_run(path)).experiment):
        folder.require_replaceable()
        manifest = manifest_of(open_run(path))
        if focus:
            folder.write_manifest(manifest := _focused(manifest, focus))
        if outputs := analysis_of(earlier := open_run(path)).migrate(earlier):
            folder.require_replaceable(outputs)
            folder.discard_report()
            folder.store(outputs)
            names = tuple(dict.fromkeys([*manifest.outputs, *outputs]))
            folder.write_manifest(manifest.model_copy(update={"outputs": names}))
            _update_tracking(folder, open_run(path))
        return write_report(open_run(path), real_names=real_names, guard=folder.guard)


def _require_earlier_scores_unread(folder: RunFolder, name: str) -> None:
    """Refuse to read a model's predictions from the stored ones that they would replace."""
    trials = manifest_of(open_run(folder.path)).trials
    replaced = {trial.trial_id for trial in trials if trial.algorithm == name}
    parts = [*folder.parts(PREDICTIONS), *folder.parts(TRIALS)]
    folder.guard.require_unread(part for part in parts if part.stem in replaced)


def _focused(manifest: Manifest, name: str) -> Manifest:
    if manifest.experiment != Errors.name:
        raise InputError(f"Only a report of `run` has a focus, not one of `{manifest.experiment}`.")
    require_focus(name, [*manifest.algorithms()])
    config = manifest.config | {"focus": name}
    return manifest.model_copy(update={"config": config, "analysis_key": ""})


def _update_tracking(folder: RunFolder, run: Run) -> None:
    with keeping_current(folder) as tracker:
        tracker.prepared(manifest_of(run))
        tracker.finished(run)
