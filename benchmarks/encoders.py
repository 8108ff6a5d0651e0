"""The seven text algorithms, trained to the end with real weights, beside the quick ones.

Each is fitted as its trial would be. It is fitted here so that one fit gives both its own
prediction, which is mostly the likeliest class, and the mean of its distribution.
"""

import time
from pathlib import Path

import numpy as np
import pandas as pd

import perspectivist
from perspectivist.algorithms.registry import choose
from perspectivist.algorithms.text.recipes import BY_SLUG
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import Split
from perspectivist.evaluation.fitting import limit_blas_threads
from perspectivist.evaluation.trial import Workplace
from perspectivist.io.files import write_frame
from perspectivist.runs.folder import RunFolder
from perspectivist.runs.shards import read_split
from perspectivist.stats.bootstrap import ClusterBootstrap
from perspectivist.stats.seeds import generator
from perspectivist.study.executor import best_device
from perspectivist.study.result import manifest_of

_DATASET, _SEED = "affective-joy", 0


def compared(data: Path, out: Path) -> pd.DataFrame:
    """A row for each algorithm. Fits are kept in `out`, and resume there."""
    ratings = perspectivist.load(_DATASET, data_dir=data)
    run = perspectivist.run(ratings, out=out / "quick", algorithms="mean,bias,chorus", seed=_SEED)
    split = read_split(RunFolder(run.path), manifest_of(run).datasets[0])
    found = dict([*run.predictions.groupby("algorithm", observed=True)])
    found |= {slug: _fitted(slug, split, out) for slug in BY_SLUG}
    test = split.ratings.take(split.is_test)
    baseline = _losses(test, found["global-mean"]["prediction"])
    rows = {slug: _scored(test, each, baseline) for slug, each in found.items()}
    return pd.DataFrame(rows).T.sort_values("nmse")


def _fitted(slug: str, split: Split, out: Path) -> pd.DataFrame:
    """A row for each test rating."""
    if (kept := out / f"{slug}.parquet").exists():
        return pd.read_parquet(kept)
    (choice,), (fold,) = choose([slug], {}), split.folds()
    context = Workplace(device=best_device(), checkpoints=out / slug).context(_SEED, slug, 0, 1)
    model, test, started = choice.build(), split.ratings.take(fold.tested), time.process_time()
    with limit_blas_threads():
        model.fit(fold.train, context)
        shares = model.distribution(pairs := test.pairs)
        columns = {"prediction": model.predict(pairs), "mean": shares @ shares.columns}
    rows = pd.DataFrame(columns).assign(
        rating=test.values, epoch=context.details["epoch"], seconds=time.process_time() - started
    )
    write_frame(kept, rows)
    return rows


def _losses(test: Ratings, predictions: "pd.Series[float]") -> np.ndarray:
    return test.scale.loss(test.values, predictions.to_numpy())


def _scored(test: Ratings, rows: pd.DataFrame, baseline: np.ndarray) -> dict[str, float]:
    """The NMSE, its ratio to the global mean's with an interval, and what explains it."""
    if not np.array_equal(rows["rating"], test.values):
        raise RuntimeError("These predictions are of other ratings. Empty the folder.")
    losses = _losses(test, rows["prediction"])
    draws = ClusterBootstrap(test.texts.codes, generator(_SEED, "encoders"))
    ratio = draws.estimate(draws.total(losses) / draws.total(baseline))
    figures = {"nmse": losses.mean(), "ratio": ratio.value, "low": ratio.low, "high": ratio.high}
    if "mean" not in rows:
        return figures
    return figures | {
        "nmse_of_mean": _losses(test, rows["mean"]).mean(),
        "at_lowest": (rows["prediction"] == test.scale.low).mean(),
        "epoch": rows["epoch"].iloc[0],
        "minutes": rows["seconds"].iloc[0] / 60,
    }
