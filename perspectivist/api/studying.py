"""Carrying out any analysis: plan it, run it as its folder's only writer, and write its report."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from dashboards.report import write_report
from perspectivist.algorithms.text.finding import revision_of
from perspectivist.api.caller import Caller
from perspectivist.api.inputs import listed
from perspectivist.data.ratings import Ratings
from perspectivist.errors import InputError
from perspectivist.io.overwriting import Guard
from perspectivist.io.paths import locate, translate_storage_errors
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.trials import Trial
from perspectivist.study.analysis import Analysis
from perspectivist.study.config import Settings
from perspectivist.study.executor import Executor, Observer
from perspectivist.study.pipeline import execute, seconds_ahead, work_ahead, work_done
from perspectivist.study.plan import Plan, plan_study
from perspectivist.study.result import Run
from perspectivist.study.sources import NoPaperDataError, inputs_of
from ray_jobs.executor import require_lasting
from ray_jobs.tracking.tracker import keeping_current


def analyse(
    analysis: Analysis,
    settings: Settings,
    given: Sequence[Ratings],
    executor: Executor | None,
    caller: Caller,
) -> Run:
    """Plan, run and report. `given` are datasets that were read already.

    A dry run, which only a command can ask for, ends the process once the plan is shown.
    """
    settings = caller.completed(settings)
    executor = executor or caller.executor(settings)
    folder = None
    if settings.out:
        folder = RunFolder(locate(settings.out))
        require_lasting(folder)
    elif not settings.dry_run:
        raise InputError("Say where the results go: --out runs/first.")
    with executor.engaged(folder):
        reader = None if settings.dry_run else executor
        on_read = caller.read if caller.wants_receipts else None
        try:
            plan = plan_study(analysis, settings, folder, given, on_read, reader)
        except NoPaperDataError:
            if settings.data_dir or not settings.dry_run:
                raise
            caller.planned_without_data(settings)
            raise SystemExit(0) from None
        done = work_done(plan, folder) if folder else set()
        ahead = work_ahead(plan, done)
        place = executor.weigh(seconds_ahead(plan, done), len(ahead))
        caller.planned(plan, done, executor)
        if settings.dry_run or not folder:
            # Not an `Exception`, of which an executor would keep a log in the folder.
            raise SystemExit(0)
        if executor.is_on_this_machine:
            _require_encoders(ahead)
        if place:
            caller.note(place)
        with caller.watching(plan, folder) as observer:
            run = carry_out(plan, folder, executor, [observer])
    caller.finished(run, real_names=settings.real_names)
    return run


def _require_encoders(trials: Iterable[Trial]) -> None:
    """A mistyped name would otherwise show only when its trial starts."""
    choices = (trial.choice for trial in trials if trial.choice.algorithm == "chorus")
    options = filter(None, (choice.options.get("encoder") for choice in choices))
    for name in dict.fromkeys(name for names in options for name in listed(names)):
        revision_of(name)


def carry_out(
    plan: Plan, folder: RunFolder, executor: Executor, observers: Sequence[Observer] = ()
) -> Run:
    """Run a planned study as the folder's only writer, and write its report."""
    guard = Guard.of(inputs_of(plan.config), overwrite=plan.config.overwrite)
    folder = replace(folder, guard=guard)
    report = partial(write_report, real_names=plan.config.real_names, guard=guard)
    with translate_storage_errors(folder.path), folder.claimed(plan.analysis.name):
        folder.require_parts_unread()
        folder.require_replaceable(plan.analysis.outputs)
        if plan.config.overwrite:
            folder.discard_edited(plan.analysis.outputs)
        with keeping_current(folder, skip=executor.tracks_in_folder) as tracker:
            return execute(plan, folder, executor, [tracker, *observers], report)
