"""The `run` command."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from perspectivist.cli.datasets import DataDir
from perspectivist.cli.reading import with_reading_options
from perspectivist.cli.receipt import print_receipt
from perspectivist.errors import InputError
from perspectivist.readers.options import ReadOptions
from perspectivist.study.config import PAPER, Settings, Source
from perspectivist.study.study_file import read_study

if TYPE_CHECKING:
    from perspectivist.study.execution import Executor

TRIAL_FAILED = 1


def _option(meaning: str, metavar: str | None = None, *names: str, where: bool = False) -> Any:
    panel = "Where it runs" if where else None
    return typer.Option(*names, help=meaning, metavar=metavar, rich_help_panel=panel)


@with_reading_options
def run(
    sources: Annotated[
        list[str] | None,
        typer.Argument(help="Ratings files or catalogue slugs. With none, a simulated panel."),
    ] = None,
    *,
    out: Annotated[Path | None, _option("The run folder: new, empty or to resume.", "RUN")] = None,
    study: Annotated[str | None, _option("The paper's study, or your own.", "paper|YAML")] = None,
    algorithms: Annotated[str | None, _option("Slugs, families or FILE.py:CLASS.", "A,B")] = None,
    options: Annotated[
        list[str] | None, _option("An option of an algorithm.", "ALGORITHM.OPTION=VALUE", "--set")
    ] = None,
    data_dir: DataDir = None,
    seed: Annotated[int | None, _option("The first seed: 0 unless given.", "N")] = None,
    seeds: Annotated[int | None, _option("How many seeds to run.", "COUNT")] = None,
    split: Annotated[str | None, _option("How test ratings are chosen.", "paper")] = None,
    dry_run: Annotated[bool, _option("Print the plan, and stop.", None, "--dry-run")] = False,
    serial: Annotated[
        bool, _option("In one process, without Ray or MLflow.", None, "--serial", where=True)
    ] = False,
    cpus: Annotated[int | None, _option("CPUs of the local Ray: all.", "N", where=True)] = None,
    address: Annotated[
        str | None, _option("A running Ray cluster.", "HOST:PORT", where=True)
    ] = None,
    tracking_uri: Annotated[str | None, _option("An MLflow server.", "URI", where=True)] = None,
    reading: ReadOptions,
) -> None:
    """Find out whom the models predict well. Repeat the command to resume."""
    if reading != ReadOptions() and not sources:
        raise InputError("Options for reading were given, but no file. Name it after `run`.")
    given = {
        "sources": [Source(paths=(source,), reading=reading) for source in sources or ()],
        "out": out,
        "algorithms": algorithms,
        "set": options,
        "data_dir": data_dir,
        "seed": seed,
        "seeds": seeds,
        "split": split,
        "dry_run": dry_run or None,
        "serial": serial or None,
        "cpus": cpus,
        "address": address,
        "tracking_uri": tracking_uri,
    }
    base = Settings.of({"study": study}) if study in (None, PAPER) else read_study(Path(study))
    _carry_out(base.overridden(given))


def _carry_out(settings: Settings) -> None:
    from dashboards.report import write_report
    from perspectivist.cli.findings import print_run
    from perspectivist.cli.planning import print_plan
    from perspectivist.cli.progress import showing_progress
    from perspectivist.study.folder import RunFolder
    from perspectivist.study.plan import choose_algorithms, make_plan
    from perspectivist.study.runner import done_already, execute
    from perspectivist.study.sources import gather_datasets

    choices, executor = choose_algorithms(settings), _executor(settings)
    folder = RunFolder(settings.out) if settings.out else None
    if folder:
        folder.require_ours()
    elif not settings.dry_run:
        raise InputError("Say where the results go: --out runs/first.")
    plan = make_plan(settings, choices, gather_datasets(settings, on_read=print_receipt))
    print_plan(plan, done_already(plan, folder) if folder else {})
    if settings.dry_run or not folder:
        return
    with showing_progress(plan, folder) as progress:
        result = execute(plan, folder, executor, [progress])
    if not folder.report.exists():
        write_report(result)
    print_run(result)
    if (result.trials["status"] == "failed").any():
        raise typer.Exit(TRIAL_FAILED)


def _executor(settings: Settings) -> Executor:
    from perspectivist.study.execution import Executor
    from ray_jobs import RayExecutor

    where = {name: getattr(settings, name) for name in ("address", "tracking_uri", "cpus")}
    if not settings.serial:
        return RayExecutor(**where)
    if any(where.values()):
        raise InputError(
            "--serial runs without Ray or MLflow. Drop it, or --address, --tracking-uri and --cpus."
        )
    return Executor()
