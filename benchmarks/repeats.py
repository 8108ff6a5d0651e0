"""How much of chorus's error on the study's datasets is people's own noise.

Two ratings of one text by one person differ by twice the variance of that noise, and no model's
squared error is below that variance. Someone who remembers their first rating seems less noisy.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer
from scipy.stats import gmean

import perspectivist
from benchmarks.held import held_datasets
from perspectivist.data.annotations import annotations_of
from perspectivist.data.cleaning import noise_floors
from perspectivist.data.ratings import Ratings
from perspectivist.measures.errors.comparison import dataset_nmse

DRAWS = 2000
FEWEST_TEXTS = 10


def main(data: Path, run: Path) -> None:
    """Print each dataset's noise as a share of the errors in a run of `benchmarks.chorus`.

    The intervals resample the repeated texts, with the same draws for a family's datasets.
    """
    errors = dataset_nmse(perspectivist.open_run(run).annotator_errors).unstack("algorithm")
    rows, draws = [], {}
    for ratings in held_datasets(data):
        name, repeats = ratings.origin.name, _repeats(ratings)
        row = {"dataset": name, "repeats": repeats["count"].sum(), "texts": len(repeats)}
        row["chorus / example-mean"] = errors.loc[name, "chorus"] / errors.loc[name, "example-mean"]
        if len(repeats) >= FEWEST_TEXTS:
            draws[name] = _floors(repeats)
            row["noise / chorus"] = _with_interval(draws[name] / errors.loc[name, "chorus"])
        rows.append(row)
    print(pd.DataFrame(rows).to_string(index=False, na_rep="", float_format="{:.3f}".format))
    floors = pd.DataFrame(draws)
    for algorithm in ("chorus", "example-mean"):
        shares = (floors / errors.loc[floors.columns, algorithm]).mean(axis=1).to_numpy()
        print(f"Noise / {algorithm}, the mean of {len(draws)} datasets: {_with_interval(shares)}")
    print(f"chorus / example-mean: {gmean(errors['chorus'] / errors['example-mean']):.3f}")


def _repeats(ratings: Ratings) -> pd.DataFrame:
    """For each text that someone rated again: its repeats, and their sum of squares as an NMSE."""
    every = annotations_of(ratings).every
    table = pd.DataFrame({"text": every.texts.codes, "annotator": every.annotators.codes})
    table["place"] = (every.values - every.scale.low) / every.scale.width
    pairs = table.groupby(["text", "annotator"])["place"].agg(["size", "var"]).dropna()
    if noise_floors(ratings).empty:  # The repeats are copied rows.
        pairs = pairs[:0]
    count = pairs["size"] - 1
    return pd.DataFrame({"count": count, "squares": count * pairs["var"]}).groupby("text").sum()


def _floors(repeats: pd.DataFrame) -> np.ndarray:
    """The noise's variance, and then its value in each resample."""
    drawn = np.random.default_rng(0).integers(len(repeats), size=(DRAWS + 1, len(repeats)))
    drawn[0] = np.arange(len(repeats))
    squares, count = (repeats[name].to_numpy()[drawn].sum(axis=1) for name in ("squares", "count"))
    return squares / count


def _with_interval(values: np.ndarray) -> str:
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return f"{values[0]:.2f} [{low:.2f}, {high:.2f}]"


if __name__ == "__main__":
    typer.run(main)
