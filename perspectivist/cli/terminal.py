"""What a command shows while its Python function works."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import typer
from rich.console import Console

from perspectivist.api.caller import Caller
from perspectivist.cli.console import err, say
from perspectivist.cli.files import print_receipt
from perspectivist.cli.findings import Findings
from perspectivist.cli.planning import print_plan, print_shapes, print_whole_paper
from perspectivist.cli.progress import showing_progress
from perspectivist.readers.receipt import Receipt
from perspectivist.runs.folder import RunFolder
from perspectivist.study.config import Settings
from perspectivist.study.executor import Executor, Observer
from perspectivist.study.plan import Plan
from perspectivist.study.result import Run
from ray_jobs.executor import known_cluster

TRIAL_FAILED = 1


class Terminal(Caller):
    """Prints receipts, the plan, progress and findings.

    Args:
        flags: Settings that only the command line takes: where it runs, and `dry_run`.
        is_verbose: Whether to print every answer.
    """

    wants_receipts = True
    wants_tracking = True

    def __init__(self, flags: Mapping[str, Any] | None = None, *, is_verbose: bool = False) -> None:
        self._flags = flags or {}
        self._real_names = False
        self._findings = Findings(is_verbose=is_verbose)

    def completed(self, settings: Settings) -> Settings:
        self._real_names = settings.real_names
        return settings.overridden(self._flags)

    def read(self, receipt: Receipt) -> None:
        print_receipt(receipt, real_names=self._real_names)

    def planned(self, plan: Plan, done: Collection[str], executor: Executor) -> None:
        print_plan(plan, done)
        if plan.config.dry_run:
            print_shapes(plan, done, known_cluster(executor))

    def planned_without_data(self, settings: Settings) -> None:
        say(
            "None of the paper's datasets is here, and a dry run downloads none. To plan with "
            "their real sizes, run `perspectivist datasets fetch --all`, or pass --data-dir.",
            "yellow",
        )
        print_whole_paper(settings.seeds)

    @contextmanager
    def watching(self, plan: Plan, folder: RunFolder) -> Iterator[Observer]:
        try:
            with showing_progress(plan, folder, self._answer_first) as progress:
                yield progress
        except KeyboardInterrupt:
            say("Stopped. Finished trials are kept: repeat the command to resume.", console=err)
            raise

    def finished(self, run: Run, *, real_names: bool) -> None:
        self._findings.print_rest(run, real_names=real_names)
        if (run.trials["status"] == "failed").any():
            raise typer.Exit(TRIAL_FAILED)

    def _answer_first(self, run: Run, console: Console) -> None:
        self._findings.print_first(run, console, real_names=self._real_names)

    def warn(self, words: str) -> None:
        say(words, "yellow")

    def note(self, words: str) -> None:
        say(words, "yellow")
