"""Where the time of a whole `run` goes: by phase on the clock, and by process in CPU time.

`python -m benchmarks.phases FILE [OPTIONS]` takes the arguments of `run`, without `--out`.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from functools import wraps
from io import StringIO
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import psutil

# Each phase ends when this first returns.
_PHASES = {
    "imports": "perspectivist.api.caller:Caller.executor",
    "starting Ray": "ray_jobs.executor:RayExecutor._connect",
    "reading, and the workers' imports": "perspectivist.study.plan:gather_datasets",
    "planning": "perspectivist.cli.terminal:print_plan",
    "cleaning and splitting": "ray_jobs.executor:RayExecutor.prepare",
    "the ratings alone": "perspectivist.study.pipeline:_Pipeline._measure",
    "trials": "ray_jobs.executor:RayExecutor.run_trials",
    "analysis": "perspectivist.study.pipeline:_Pipeline._conclude",
    "report": "perspectivist.api.studying.write_report",
    "waiting for MLflow and for Ray to end": "perspectivist.api.analyses:analyse",
}
_INSIDE = "--inside"


def _run_timed(arguments: list[str]) -> None:
    """Run the command in this process, and print when each phase ended."""
    from perspectivist.cli import main

    ended: dict[str, tuple[float, float]] = {}

    def timed(phase: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def call(*arguments: Any, **options: Any) -> Any:
            result = function(*arguments, **options)
            ended.setdefault(phase, (time.time(), time.process_time()))
            return result

        return call

    with ExitStack() as held:
        for phase, name in _PHASES.items():
            held.enter_context(patch(name.replace(":", "."), timed(phase, resolve_name(name))))
        held.enter_context(redirect_stdout(said := StringIO()))
        held.enter_context(redirect_stderr(said))
        try:
            main(["run", *arguments])
        except SystemExit as stop:
            if stop.code:
                raise RuntimeError(said.getvalue()) from None
    for phase, (clock, cpu) in ended.items():
        print(phase, clock, cpu, sep="\t")


def _kind(process: psutil.Process) -> str:
    first, *rest = process.cmdline() or ["?"]
    named = next((each for each in rest[:3] if each.endswith(".py") or "_jobs." in each), first)
    if "tracking.process" in named:
        return "MLflow"
    if first.startswith("ray::"):
        return first if "Agent" in first else "worker"
    return "worker" if "worker" in named else Path(named).name


def main(arguments: list[str]) -> None:
    """Print both tables."""
    seen: dict[int, tuple[str, float]] = {}
    with TemporaryDirectory() as out:
        command = [sys.executable, "-m", __spec__.name, _INSIDE, *arguments, "--out", out]
        driver, started = psutil.Popen(command, stdout=-1, text=True), time.time()
        while driver.poll() is None:
            with suppress(psutil.Error):
                for each in [driver, *driver.children(recursive=True)]:
                    if (kind := "driver" if each is driver else _kind(each)) != "?":
                        seen[each.pid] = kind, sum(each.cpu_times()[:2])
            time.sleep(0.25)
        finished = time.time()
    if driver.returncode:
        raise SystemExit(driver.returncode)
    print(f"{'Phase':<40}{'Seconds':>8}{'Driver CPU':>12}")
    before = started, 0.0
    rows = [line.rstrip().split("\t") for line in driver.stdout]
    for phase, *times in [*rows, ("printing and exiting", finished, seen[driver.pid][1])]:
        clock, cpu = map(float, times)
        print(f"{phase:<40}{clock - before[0]:8.1f}{max(cpu - before[1], 0):12.1f}")
        before = clock, cpu
    print(f"{'all':<40}{finished - started:8.1f}\n\n{'Process':<40}{'CPU':>8}{'Count':>12}")
    kinds = defaultdict(list)
    for kind, seconds in seen.values():
        kinds[kind].append(seconds)
    for kind, seconds in [*kinds.items(), ("all", [each for _, each in seen.values()])]:
        print(f"{kind:<40}{sum(seconds):8.1f}{len(seconds):12}")


if __name__ == "__main__":
    _run_timed(sys.argv[2:]) if sys.argv[1:2] == [_INSIDE] else main(sys.argv[1:])
