"""Chorus's 90% intervals on cross-fitted ratings, beside a calibrated constant width.

The constant width is the least that covers 90% of the very ratings that it is scored on, around
the same predictions. That favours it.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer

import perspectivist
from benchmarks.held import held_datasets

_FEWEST_RATINGS = 2000


def _points(lower: pd.Series, upper: pd.Series, scale: tuple[float, float]) -> float:
    """The mean number of whole scale points within the bounds."""
    first, last = np.ceil(lower.clip(lower=scale[0])), np.floor(upper.clip(upper=scale[1]))
    return float((last - first + 1).clip(lower=0).mean())


def main(data: Path, out: Path = Path("runs/benchmarks/crossfit")) -> None:
    """Print the coverage and the width on each dataset of 2,000 ratings or more."""
    datasets = held_datasets(data)
    run = perspectivist.run(datasets, out=out, split="crossfit", seed=101)
    scales = {each.origin.name: (each.scale.low, each.scale.high) for each in datasets}
    table = run.trials.query(f"algorithm == 'chorus' and test_ratings >= {_FEWEST_RATINGS}")
    table = table.set_index("dataset")[["coverage", "coverage_off_mode"]]
    for name in table.index:
        rows = run.predictions.query("algorithm == 'chorus' and dataset == @name")
        centre = rows["prediction"]
        reach = np.quantile(np.abs(rows["rating"] - centre), 0.9, method="higher")
        table.loc[name, "points"] = _points(rows["lower"], rows["upper"], scales[name])
        table.loc[name, "constant"] = _points(centre - reach, centre + reach, scales[name])
    print(table.assign(ratio=table["points"] / table["constant"]).round(3).to_string())


if __name__ == "__main__":
    typer.run(main)
