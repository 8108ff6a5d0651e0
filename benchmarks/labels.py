"""Labels: for a panel against the plain mean, and for a truth against crowd-kit's Dawid-Skene.

python -m benchmarks.labels DATA
"""

import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import perspectivist
from perspectivist.data.cleaning import clean

KEPT, SEEDS = 3, range(100, 105)


def panel(ratings: perspectivist.Ratings) -> str:
    """Keep three ratings of each text, and compare both labels with the mean of the others."""
    ratios, covered = [], []
    for seed in SEEDS:
        kept = ratings.texts.ranks(np.random.default_rng(seed).random(len(ratings))) < KEPT
        found = perspectivist.labels(ratings.take(kept))
        values = pd.Series(ratings.values)
        plain, others = (values[rows].groupby(ratings.texts.codes[rows]) for rows in (kept, ~kept))
        noise = (others.var() / others.size()).dropna()
        ours, theirs = (
            ((each - others.mean()) ** 2 - noise).mean() for each in (found["mean"], plain.mean())
        )
        ratios.append(ours / theirs)
        whole = values.groupby(ratings.texts.codes).mean()
        covered.append(whole.between(found["lower"] - 1e-3, found["upper"] + 1e-3).mean())
    if len(ratings) == ratings.texts.count * ratings.annotators.count:
        return f"intervals cover {np.mean(covered):.1%} of the panel's means"
    return (
        f"{np.mean(ratios):.3f} of the plain mean's error ({min(ratios):.3f} to {max(ratios):.3f})"
    )


def truth(folder: Path) -> str:
    """Both tools' accuracy, and their times from ratings in memory to the labels."""
    from crowdkit.aggregation import DawidSkene

    answers = pd.read_csv(folder / "answers.csv").set_axis(["task", "worker", "label"], axis=1)
    right = pd.read_csv(folder / "truth.csv", index_col=0, dtype=str)["truth"]
    ratings = perspectivist.read(
        answers, item="task", annotator="worker", rating="label", scale="categories"
    )
    ours, our_time = timed(
        lambda: perspectivist.labels(ratings, target="truth").set_index("item")["label"]
    )
    theirs, their_time = timed(lambda: DawidSkene(n_iter=100).fit_predict(answers))
    ours, theirs = (
        (each.astype(str).rename(index=str)[right.index] == right).mean() for each in (ours, theirs)
    )
    return (
        f"accuracy {ours:.4f} against {theirs:.4f}; {our_time:.3f} s against {their_time:.3f} s, "
        f"{their_time / our_time:.1f}× faster"
    )


def timed(work: Callable[[], pd.Series]) -> tuple[pd.Series, float]:
    """The result, and the least CPU time of five runs."""
    seconds = []
    for _ in range(5):
        started, result = time.process_time(), work()
        seconds.append(time.process_time() - started)
    return result, min(seconds)


def main(data: Path) -> None:
    """Print each comparison."""
    warnings.simplefilter("ignore")
    for name in ("product", "dog"):
        print(f"{name}: {truth(data / 'crowd-gold' / name)}")
    popquorn = perspectivist.read(
        data / "popquorn/offensiveness/raw_data.csv", rating="offensiveness"
    )
    print(f"POPQUORN: {panel(clean(popquorn, 0))}")
    for slug in ("hs-brexit", "affective-joy"):
        print(f"{slug}: {panel(clean(perspectivist.load(slug, data_dir=data), 0))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
