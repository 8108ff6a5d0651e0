"""KMF's full grid on one thread, beside the `matrix-factorization` package.

Both sides get the same inner split, and are compiled before timing starts. The peer needs about
half an hour of CPU, so each finished comparison is appended to a file and not repeated.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from matrix_factorization import KernelMF
from matrix_factorization.kernel_matrix_factorization import _sgd
from numba import njit
from threadpoolctl import threadpool_limits

import perspectivist
from perspectivist.algorithms.kmf.algorithm import KMF, inner_split
from perspectivist.algorithms.kmf.config import KMFConfig, Run
from perspectivist.algorithms.protocol import Context
from perspectivist.arrays import FloatArray
from perspectivist.data.cleaning import clean
from perspectivist.data.ratings import Ratings
from perspectivist.data.splits import paper_split
from perspectivist.seeds import generator

Side = Callable[[KMFConfig, Ratings, Ratings, int], FloatArray]


def _ours(config: KMFConfig, train: Ratings, test: Ratings, seed: int) -> FloatArray:
    model = KMF(config)
    model.fit(train, Context(generator(seed, "algorithm", "kmf")))
    return model.predict(test.pairs)


def _peer(config: KMFConfig, train: Ratings, test: Ratings, seed: int) -> FloatArray:
    fitted, validation, _ = inner_split(train, generator(seed, "algorithm", "kmf"))
    np.random.seed(seed)  # noqa: NPY002 - the peer draws from NumPy's global state.
    _seed_numba(seed)
    validation_ids, test_ids = _ids(validation, train), _ids(test, train)
    best_error, best = np.inf, np.empty(0)
    for run in config.runs():
        model, rows = _start_peer(run, config.decay, _ids(fitted, train), fitted.values)
        done = 0
        for epoch in filter(config.is_scored, range(1, config.epochs + 1)):
            _continue_peer(model, rows, epoch - done)
            done = epoch
            error = np.mean((model.predict(validation_ids) - validation.values) ** 2)
            if error < best_error:
                best_error, best = error, np.array(model.predict(test_ids))
    return best


@njit
def _seed_numba(seed: int) -> None:
    np.random.seed(seed)  # noqa: NPY002


def _ids(ratings: Ratings, train: Ratings) -> pd.DataFrame:
    users = ratings.annotators.positions_in(train.annotators.names)
    return pd.DataFrame(
        {"user_id": users, "item_id": ratings.texts.positions_in(train.texts.names)}
    )


def _start_peer(
    run: Run, decay: float, ids: pd.DataFrame, values: FloatArray
) -> tuple[KernelMF, FloatArray]:
    bounds = {"min_rating": values.min(), "max_rating": values.max()}
    model = KernelMF(run.factors, 0, run.kernel, reg=decay, lr=run.rate, verbose=0, **bounds)
    model.fit(ids, pd.Series(values))
    users, items = ids["user_id"].map(model.user_id_map), ids["item_id"].map(model.item_id_map)
    return model, np.column_stack([users, items, values])


def _continue_peer(model: KernelMF, rows: FloatArray, epochs: int) -> None:
    """More epochs in place: `fit` would start again, and so double the peer's time."""
    state = ("global_mean", "user_biases", "item_biases", "user_features", "item_features")
    settings = ("kernel", "gamma", "lr", "reg", "min_rating", "max_rating", "verbose")
    _sgd(rows, n_epochs=epochs, **{name: getattr(model, name) for name in (*state, *settings)})


def _measure(side: Side, ratings: Ratings, seed: int) -> tuple[float, float]:
    split = paper_split(clean(ratings, seed), seed)
    train, test = split.train(), split.test()
    side(KMFConfig(factors=(2,), epochs=1), train, test, seed)
    started = time.process_time()
    predictions = side(KMFConfig(), train, test, seed)
    seconds = time.process_time() - started
    return seconds, float(np.mean(((predictions - test.values) / ratings.scale.width) ** 2))


def main(
    data_dir: Path,
    datasets: str = "hs-brexit,md-agreement",
    seeds: int = 5,
    log: Path = Path("runs/benchmarks/kmf.jsonl"),
) -> None:
    """Print CPU seconds and test NMSE of both sides, averaged over the seeds."""
    log.parent.mkdir(parents=True, exist_ok=True)
    rows = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    for slug in datasets.split(","):
        ratings = perspectivist.load(slug, data_dir=data_dir)
        for seed in sorted(set(range(seeds)) - {r["seed"] for r in rows if r["dataset"] == slug}):
            row = {"dataset": slug, "seed": seed}
            with threadpool_limits(1):
                for name, side in (("ours", _ours), ("peer", _peer)):
                    row[f"{name}_seconds"], row[f"{name}_nmse"] = _measure(side, ratings, seed)
            rows.append(row)
            with log.open("a") as lines:
                print(json.dumps(row), file=lines)
    wanted = [row for row in rows if row["seed"] < seeds and row["dataset"] in datasets.split(",")]
    means = pd.DataFrame(wanted).drop(columns="seed").groupby("dataset").mean()
    means["times_faster"] = means["peer_seconds"] / means["ours_seconds"]
    means["error_ratio"] = means["ours_nmse"] / means["peer_nmse"]
    print(means.round(4).to_string())


if __name__ == "__main__":
    typer.run(main)
