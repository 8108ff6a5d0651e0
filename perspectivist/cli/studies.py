"""What the commands that run trials share: their options, and carrying out a study."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from perspectivist.cli.console import err, say
from perspectivist.cli.files import print_receipt
from perspectivist.cli.flags import OVERWRITE, Flags, sharing
from perspectivist.errors import InputError
from perspectivist.readers.options import ReadOptions
from perspectivist.study.config import PAPER, Settings, Source, read_study

if TYPE_CHECKING:
    from perspectivist.data.ratings import Ratings
    from perspectivist.study.analysis import Analysis
    from perspectivist.study.executor import Executor

TRIAL_FAILED = 1
REAL_NAMES = "Show annotators' own ids and every exact figure: a report not to pass on."

_WHAT: Flags = {
    "out": (Path | None, "RUN", "The run folder, or s3://…: new, empty or to resume."),
    "algorithms": (str | None, "A,B", "Slugs, families or FILE.py:CLASS."),
    "set": (list[str] | None, "ALGORITHM.OPTION=VALUE", "An option of an algorithm."),
    "seed": (int | None, "N", "The first seed: 0 unless given."),
    "seeds": (int | None, "COUNT", "How many seeds to run."),
    "dry_run": (bool | None, None, "Print the plan, and stop."),
    "overwrite": (bool | None, None, OVERWRITE),
}
_SOURCES: Flags = {
    "study": (str | None, "paper|YAML", "The paper's study, or your own."),
    "data_dir": (Path | None, "DIR", "The catalogue's raw files. Nothing is downloaded then."),
    "real_names": (bool | None, None, REAL_NAMES),
}
_WHERE: Flags = {
    "serial": (bool | None, None, "In one process, without Ray or MLflow."),
    "cpus": (int | None, "N", "CPUs of the local Ray: all."),
    "address": (str | None, "HOST:PORT", "A running Ray cluster."),
    "cluster": (Path | None, "YAML", "Its node types, where they are not found."),
    "wait": (float | None, "MINUTES", "When to give up on nodes that do not come: 30."),
    "tracking_uri": (str | None, "URI", "An MLflow server."),
}

with_trial_options = sharing("given", dict, {None: _WHAT, "Where it runs": _WHERE})
with_study_options = sharing("given", dict, {None: {**_WHAT, **_SOURCES}, "Where it runs": _WHERE})


def settings_of(sources: list[str] | None, reading: ReadOptions, given: dict[str, Any]) -> Settings:
    """Build the settings from `--study`, if given, overridden by the other flags."""
    if reading != ReadOptions() and not sources:
        raise InputError("Options for reading were given, but no file. Name it after the command.")
    study = given["study"]
    base = Settings.of({"study": study}) if study in (None, PAPER) else read_study(Path(study))
    named = [Source(paths=(source,), reading=reading) for source in sources or ()]
    return base.overridden(given | {"study": None, "sources": named})


def carry_out(
    analysis: Analysis,
    settings: Settings,
    given: Sequence[Ratings] = (),
    inputs: Sequence[Path] = (),
) -> None:
    """Plan, run, report and print. `given` are datasets that were read already, from `inputs`."""
    from perspectivist import writing
    from perspectivist.cli.findings import print_run
    from perspectivist.cli.planning import print_plan, print_shapes
    from perspectivist.cli.progress import showing_progress
    from perspectivist.io.overwriting import Guard
    from perspectivist.runs.folder import RunFolder
    from perspectivist.study.pipeline import done_already
    from perspectivist.study.plan import plan_study
    from ray_jobs.executor import known_cluster, require_lasting

    executor = _executor(settings)
    folder = RunFolder(settings.out, Guard.of(inputs)) if settings.out else None
    if folder:
        require_lasting(folder)
    elif not settings.dry_run:
        raise InputError("Say where the results go: --out runs/first.")
    with executor.engaged(folder):
        reader = None if settings.dry_run else executor
        on_read = partial(print_receipt, real_names=settings.real_names)
        plan = plan_study(analysis, settings, folder, given, on_read, reader)
        done = done_already(plan, folder) if folder else {}
        print_plan(plan, done)
        if settings.dry_run or not folder:
            print_shapes(plan, done, known_cluster(executor))
            return
        try:
            with showing_progress(plan, folder) as progress:
                result = writing.carry_out(plan, folder, executor, [progress])
        except KeyboardInterrupt:
            say("Stopped. Finished trials are kept: repeat the command to resume.", console=err)
            raise
    print_run(result, real_names=settings.real_names)
    if (result.trials["status"] == "failed").any():
        raise typer.Exit(TRIAL_FAILED)


def _executor(settings: Settings) -> Executor:
    from perspectivist.study.executor import Executor
    from ray_jobs import RayExecutor

    where = {name: getattr(settings, name) for name in _WHERE if name != "serial"}
    if not settings.serial:
        return RayExecutor(**where)
    if any(where.values()):
        raise InputError(
            "--serial runs without Ray or MLflow. Drop it, or --address, --cluster, "
            "--wait, --tracking-uri and --cpus."
        )
    return Executor()
