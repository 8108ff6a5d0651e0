"""Timing two implementations of a grid search on the same splits."""

import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import perspectivist
from perspectivist.arrays import FloatArray
from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Splitter

# Takes the training and test ratings, the seed, and whether this is only to warm up.
Side = Callable[[Ratings, Ratings, int, bool], FloatArray]


def compare(
    sides: Mapping[str, Side], data_dir: Path, slugs: list[str], seeds: int, log: Path
) -> None:
    """Print the CPU seconds and test NMSE of `ours` and `peer`, on one thread, over the seeds.

    The peers are slow, so each finished comparison is appended to `log` and not repeated.
    """
    log.parent.mkdir(parents=True, exist_ok=True)
    rows = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    for slug in slugs:
        ratings = perspectivist.load(slug, data_dir=data_dir)
        for seed in sorted(set(range(seeds)) - {r["seed"] for r in rows if r["dataset"] == slug}):
            row = {"dataset": slug, "seed": seed}
            for name, side in sides.items():
                row[f"{name}_seconds"], row[f"{name}_nmse"] = _measure(side, ratings, seed)
            rows.append(row)
            with log.open("a") as lines:
                print(json.dumps(row), file=lines)
    wanted = [row for row in rows if row["seed"] < seeds and row["dataset"] in slugs]
    means = pd.DataFrame(wanted).drop(columns="seed").groupby("dataset").mean()
    means["times_faster"] = means["peer_seconds"] / means["ours_seconds"]
    means["error_ratio"] = means["ours_nmse"] / means["peer_nmse"]
    print(means.round(4).to_string())


def _measure(side: Side, ratings: Ratings, seed: int) -> tuple[float, float]:
    made = Splitter.named("paper").split(clean(ratings, seed), seed)
    train, test = made.train(), made.test()
    side(train, test, seed, True)
    with threadpool_limits(1):
        started = time.process_time()
        predictions = side(train, test, seed, False)
        seconds = time.process_time() - started
    return seconds, float(np.mean(((predictions - test.values) / ratings.scale.width) ** 2))
