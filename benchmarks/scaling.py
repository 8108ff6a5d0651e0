"""How a whole command scales: with a second core, and with ten times the ratings."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
import typer

import perspectivist

app = typer.Typer()

# Prints the peak of the driver alone: `ru_maxrss` would count the process that started it.
_WITH_PEAK = """
import atexit, re
from perspectivist.cli import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
main()
"""


def _measured(*arguments: object, cores: int | None = None) -> tuple[float, float, float]:
    """The seconds of a run and of its trials alone, and the peak GB of all its processes."""
    with TemporaryDirectory() as out:
        command = [sys.executable, "-m", "perspectivist", "run", *map(str, arguments), "--out", out]
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        process.cpu_affinity(sorted(os.sched_getaffinity(0))[:cores])
        while process.poll() is None:
            peak = max(peak, _memory(process))
            time.sleep(1)
        if process.returncode:
            raise RuntimeError(f"{command} ended with {process.returncode}.")
        seconds, run = time.perf_counter() - started, perspectivist.open_run(out)
        done = run.trials[run.trials["status"] == "done"]
        ends = np.array(
            [(run.path / f"trials/{each}.parquet").stat().st_mtime for each in done["trial_id"]]
        )
        return seconds, ends.max() - (ends - done["seconds"]).min(), peak / 1e9


def _memory(process: psutil.Process) -> int:
    """Of a process and its descendants. A page that several share counts once."""
    try:
        return sum(
            each.memory_full_info().pss for each in [process, *process.children(recursive=True)]
        )
    except psutil.NoSuchProcess:
        return 0


@app.command()
def cores(data: Path) -> None:
    """KMF on the held datasets, confined to two cores and to one."""
    study = "--study", "paper", "--data-dir", data, "--algorithms", "kmf"
    two, one = (_measured(*study, "--cpus", count, cores=count) for count in (2, 1))
    for number, what in enumerate(("the whole command", "the trials")):
        print(f"{what}: {one[number]:.0f} s, {two[number]:.0f} s: {one[number] / two[number]:.2f}×")


def _simulated(path: Path, count: int, seed: int = 0) -> Path:
    """Write ratings: ten per text, and 100 per annotator."""
    rng = np.random.default_rng(seed)
    text, who = np.arange(count) // 10, rng.integers(count // 100, size=count)
    opinion = rng.normal(3, 0.8, count // 10)[text] + rng.normal(0, 0.4, count // 100)[who]
    texts = [f"Simulated text {number}" for number in range(count // 10)]
    columns = {
        "text": pd.Categorical.from_codes(text, texts),
        "annotator": who,
        "rating": np.clip(rng.normal(opinion, 0.6).round(), 1, 5),
    }
    pd.DataFrame(columns).to_parquet(path)
    return path


@app.command()
def ratings(split: str = "crossfit", serial: bool = False) -> None:
    """`mean,bias` on one million and ten million ratings."""
    found, study = [], ["--algorithms", "mean,bias", "--split", split, *["--serial"] * serial]
    for count in (10**6, 10**7):
        with TemporaryDirectory() as folder:
            found.append(_measured(_simulated(Path(folder, "simulated.parquet"), count), *study))
        print(f"{count:,} ratings: {found[-1][0]:.0f} s, {found[-1][2]:.2f} GB", flush=True)
    print(f"{found[1][0] / found[0][0]:.1f}× the time")


@app.command()
def driver(count: int = 100_000, algorithms: str = "bias", serial: bool = False) -> None:
    """The driver's peak memory from command to report, with ten times the ratings in two ways."""
    peaks = []
    for files, each in ((1, count), (1, 10 * count), (10, count)):
        with TemporaryDirectory() as folder:
            sources = [_simulated(Path(folder, f"{n}.parquet"), each, n) for n in range(files)]
            study = "--algorithms", algorithms, "--out", Path(folder, "run"), *["--serial"] * serial
            command = [sys.executable, "-c", _WITH_PEAK, "run", *sources, *study]
            done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
        peaks.append(int(done.stdout.split()[-1]) * 1024 / 1e6)
        growth = peaks[-1] / peaks[0]
        print(f"{files} × {each:,} ratings: {peaks[-1]:.0f} MB, {growth:.2f}×", flush=True)


if __name__ == "__main__":
    app()
