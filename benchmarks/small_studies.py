"""How soon a small study answers: by default, with `--serial` and with `--ray`.

CPU time is the whole machine's, so that Ray's processes count. Run it on an idle one.
"""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import pandas as pd
import psutil
import typer

from perspectivist.data.simulate import simulate_panel

app = typer.Typer()
Peer = Annotated[Path | None, typer.Option(help="A checkout of another commit, to run beside.")]

_AN_ANSWER = "α"


@dataclass(frozen=True)
class Times:
    """The seconds until the first answers, until the end, and of CPU."""

    answers: float
    end: float
    cpu: float


def _cpu_seconds() -> float:
    spent = psutil.cpu_times()
    return spent.user + spent.nice + spent.system


def _timed(*arguments: object, checkout: Path | None = None) -> Times:
    variables = os.environ | {"PYTHONUNBUFFERED": "1"}
    if checkout:
        variables["PYTHONPATH"] = str(checkout.resolve())
    with TemporaryDirectory() as out:
        command = [sys.executable, "-P", "-m", "perspectivist", *map(str, arguments), "--out", out]
        started, cpu = time.perf_counter(), _cpu_seconds()
        with subprocess.Popen(
            command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as process:
            seen = [time.perf_counter() for line in process.stdout if _AN_ANSWER in line]
        if process.returncode:
            raise RuntimeError(f"{command} ended with {process.returncode}.")
        return Times(seen[0] - started, time.perf_counter() - started, _cpu_seconds() - cpu)


@app.command()
def file(path: Path, peer: Peer = None, repeats: int = 3) -> None:
    """One file, in each way in turn. Times are medians."""
    ways = {
        "annotators": (("annotators", path), None),
        "run --serial": (("run", path, "--serial"), None),
        "run": (("run", path), None),
        "run --ray": (("run", path, "--ray"), None),
    }
    if peer:
        ways["the peer's run --serial"] = ("run", path, "--serial"), peer
    rounds = [
        {name: _timed(*arguments, checkout=code) for name, (arguments, code) in ways.items()}
        for _ in range(repeats)
    ]
    ends = {name: median(each[name].end for each in rounds) for name in ways}
    for name, seconds in ends.items():
        print(f"{name}: {seconds:.1f} s, {seconds / ends['run --serial']:.2f}× --serial")
    first = median(each["run"].answers for each in rounds)
    print(f"run's first answers: {first:.1f} s, {first / ends['annotators']:.2f}× annotators")


@app.command()
def questions(count: int = 100, peer: Peer = None) -> None:
    """`run` on a file of questions that each have 200 simulated ratings."""
    panels = (simulate_panel(texts=40, annotators=12, per_text=5, seed=n) for n in range(count))
    rows = pd.concat(each.to_pandas().assign(question=f"q{n}") for n, each in enumerate(panels))
    with TemporaryDirectory() as folder:
        rows.to_csv(path := Path(folder, "questions.csv"), index=False)
        ours = _timed("run", path, "--question", "question")
        print(f"{ours.end:.0f} s, and {ours.cpu:.0f} s of CPU", flush=True)
        if peer:
            other = _timed("run", path, "--question", "question", checkout=peer)
            print(f"The peer: {other.end:.0f} s, and {other.cpu:.0f} s of CPU")
            print(f"{ours.cpu / other.cpu:.2f}× its CPU time")


if __name__ == "__main__":
    app()
