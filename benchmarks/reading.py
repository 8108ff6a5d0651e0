"""Reading and cleaning a million ratings from 100,000 annotators, beside `pandas.read_csv`."""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import typer

from perspectivist.data.cleaning import clean
from perspectivist.readers.reading import read


def _write(path: Path, ratings: int) -> None:
    rng = np.random.default_rng(0)
    words = np.array(["the", "quite,", '"really"', "café", "annotators", "disagree", "why", "so"])
    texts = [f"{n} {' '.join(rng.choice(words, 12))}" for n in range(ratings // 5)]
    people = [f"A{n:012X}" for n in rng.choice(2**40, ratings // 10, replace=False)]
    columns = {"text": texts, "annotator": people, "rating": [1, 2, 3, 4, 5]}
    drawn = {
        name: pd.Series(each).sample(ratings, replace=True, random_state=rng).array
        for name, each in columns.items()
    }
    pd.DataFrame(drawn).to_csv(path, index=False)


def _ours(path: Path) -> object:
    return clean(read(path), seed=0)


def _measure(side: Callable[[Path], object], path: Path) -> tuple[float, float]:
    started = time.perf_counter()
    side(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.perf_counter() - started, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def main(ratings: int = 1_000_000, repeats: int = 5) -> None:
    """Print each side's median seconds and peak gigabytes, each in a process of its own."""
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, fresh:
        fresh.submit(_write, path := Path(folder, "ratings.csv"), ratings).result()
        rows = [
            (name, *fresh.submit(_measure, side, path).result())
            for _ in range(repeats)
            for name, side in (("ours", _ours), ("pandas", pd.read_csv))
        ]
        print(f"{path.stat().st_size / 1e6:.0f} MB")
    medians = pd.DataFrame(rows, columns=["side", "seconds", "peak_gb"]).groupby("side").median()
    print(medians.round(2).to_string())
    print(f"{medians['seconds']['ours'] / medians['seconds']['pandas']:.2f}× the time of pandas")


if __name__ == "__main__":
    typer.run(main)
