"""What each part of chorus is worth: its error without the part, on a development seed."""

from pathlib import Path
from typing import get_args

import pandas as pd
import typer
from scipy.stats import gmean

from benchmarks.held import held_datasets
from perspectivist.algorithms.chorus.algorithm import Part
from perspectivist.algorithms.registry import choose
from perspectivist.data.cleaning import clean
from perspectivist.data.splits import Splitter
from perspectivist.evaluation.trial import evaluate


def main(data: Path, seeds: int = 1) -> None:
    """Print how much the error rises, on a test set of a fifth of the ratings."""
    rows = []
    for ratings in held_datasets(data):
        for seed in range(seeds):
            made = Splitter.named("fixed-fifth").split(clean(ratings, seed), seed)
            for part in ("", *get_args(Part)):
                (choice,) = choose(["chorus"], {"chorus": {"without": [part] if part else []}})
                nmse = evaluate(made, choice, seed).metrics["nmse"]
                rows.append({"dataset": ratings.origin.name, "part": part, "nmse": nmse})
    errors = pd.DataFrame(rows).pivot_table("nmse", "dataset", "part")
    for part, ratios in errors.drop(columns="").div(errors[""], axis=0).items():
        print(
            f"without {part}: {gmean(ratios) - 1:+.1%}, worse on {(ratios > 1).sum()} of "
            f"{len(ratios)}, most on {ratios.idxmax()} ({ratios.max() - 1:+.1%})"
        )


if __name__ == "__main__":
    typer.run(main)
