"""`score`, `report` and `analyze`, which work on finished results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from dashboards.report import write_report
from dashboards.sharing import require_shareable, share_person, share_report
from perspectivist.analyses.analyze import reanalyse
from perspectivist.analyses.learning import Learning
from perspectivist.analyses.run import Errors
from perspectivist.analyses.scoring import trials as scoring
from perspectivist.analyses.scoring.inputs import OutsideAnswers
from perspectivist.api.inputs import PathLike, listed, paths_in
from perspectivist.errors import InputError
from perspectivist.io.overwriting import Guard
from perspectivist.io.paths import Location, locate, require_reachable, translate_storage_errors
from perspectivist.runs.folder import PREDICTIONS, TRIALS, RunFolder
from perspectivist.runs.manifest import Manifest
from perspectivist.study.plan import require_focus
from perspectivist.study.refresh import conclude_again, is_behind, upgrade
from perspectivist.study.result import Run, manifest_of, open_run
from ray_jobs.tracking.tracker import keeping_current


def score(
    run: Run | PathLike,
    predictions: pd.DataFrame | PathLike | Sequence[PathLike] | None = None,
    *,
    name: str | None = None,
    test: PathLike | Sequence[PathLike] | None = None,
    refit_on_dev: bool | None = None,
    remove: str | None = None,
    focus: str | None = None,
    real_names: bool = False,
    overwrite: bool = False,
) -> Run:
    """Add predictions that were made elsewhere to a run, its report and MLflow; or remove them.

    Args:
        run: A finished folder of `run`.
        predictions: A file or table with a prediction, or `p_` columns, for each text or rating;
            or LeWiDi's `NAME_pe.tsv` and `NAME_soft.tsv`. A folder or a list gives several files.
        name: What the model is called in the results. It replaces an earlier one of that name.
        test: The test files whose order LeWiDi's files follow: by default those that the run read.
        refit_on_dev: Whether the model learnt from the dev part, in place of a column that says.
        remove: The name of a scored model to take out, in place of `predictions` and `name`.
        focus: What the report is about: by default the new model.
        real_names: Whether the report shows annotators' own ids, and not pseudonyms.
        overwrite: Whether to replace results that were edited, too.
    """
    adds = predictions is not None and name and not remove
    removes = predictions is None and remove and not name
    if not adds and not removes:
        raise InputError("Give a file of predictions with --name NAME, or else --remove NAME.")
    model, run = name or remove or "", _path_of(run)
    answers = OutsideAnswers(predictions, listed(test), refit_on_dev)
    guard = Guard.of(paths_in(predictions, test), overwrite=overwrite)
    folder = RunFolder(open_run(run).path, guard)
    stored = folder.read_manifest()
    analysis = Learning() if stored and stored.known_counts else Errors()
    with translate_storage_errors(folder.path), folder.claimed(analysis.name):
        folder.require_replaceable(analysis.trial_outputs)
        _require_earlier_scores_unread(folder, model)
        if adds:
            result = scoring.score(folder, answers, model, focus)
        else:
            result = scoring.remove(folder, model, focus)
        _update_tracking(folder, result)
        write_report(result, real_names=real_names, guard=folder.guard)
    return result


def report(
    run: Run | PathLike,
    *,
    real_names: bool = False,
    focus: str | None = None,
    share: PathLike | None = None,
    person: str | None = None,
    overwrite: bool = False,
) -> Location:
    """Write a finished run's report again, and return its path.

    A folder of an earlier release is brought up to date first. No trial is redone.

    Args:
        run: A finished folder of any command.
        real_names: As in `score`. With `person`, their page has their own id.
        focus: As in `score`.
        share: A new or empty folder to write it to, with nothing that names anyone.
        person: The id or pseudonym of a rater, whose own page is written to `share` instead.
        overwrite: As in `score`.
    """
    run, place = _path_of(run), _shared(share, person, real_names)
    opened = open_run(run)
    folder, command = (
        RunFolder(opened.path, Guard(overwrite=overwrite)),
        manifest_of(opened).experiment,
    )
    with translate_storage_errors(folder.path), folder.claimed(command):
        stored = manifest = manifest_of(open_run(run))
        if place is None or focus or is_behind(manifest):
            folder.require_replaceable()
        if focus:
            manifest = _focused(manifest, focus)
        if is_behind(manifest):
            manifest = upgrade(folder, manifest)
        elif focus:
            manifest = conclude_again(folder, manifest)
        if manifest is not stored:
            _update_tracking(folder, open_run(run))
        if place is None:
            return write_report(open_run(run), real_names=real_names, guard=folder.guard)
        if manifest is not stored:
            write_report(open_run(run), guard=folder.guard)
    with translate_storage_errors(place):
        if person is None:
            return share_report(open_run(run), place)
        return share_person(open_run(run), str(person), place, real_names=real_names)


def _shared(share: PathLike | None, person: str | None, real_names: bool) -> "Location | None":
    if share is None:
        if person is not None:
            raise InputError("Say where that person's page goes: --share DIR.")
        return None
    if real_names and person is None:
        raise InputError("A shared report never has real names. Drop --real-names, or --share.")
    place = locate(share)
    require_reachable(place)
    require_shareable(place)
    return place


def analyze(table: Run | PathLike, *, seed: int | None = None) -> dict[str, Any]:
    """Fit the regression and its checks on per-annotator errors. Nothing is written.

    Args:
        table: A run folder, or a file with the columns of its `annotator_errors`.
        seed: Decides the bootstrap: by default the table's first.

    Returns:
        The statistics, as in `Run.summary`.
    """
    return reanalyse(Path(_path_of(table)), seed).model_dump(mode="json")


def _path_of(run: Run | PathLike) -> PathLike:
    return str(run.path) if isinstance(run, Run) else run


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
