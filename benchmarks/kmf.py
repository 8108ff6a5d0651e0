"""KMF's full grid on one thread, beside the `matrix-factorization` package.

Both sides get the same inner split, and are compiled before timing starts.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import typer
from matrix_factorization import KernelMF
from matrix_factorization.kernel_matrix_factorization import _sgd
from numba import njit

from benchmarks.pairs import compare
from perspectivist.algorithms.kmf.algorithm import KMF, KMFConfig, Run, inner_split
from perspectivist.algorithms.protocol import Context
from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings
from perspectivist.stats.seeds import generator

_CONFIGS = {False: KMFConfig(), True: KMFConfig(factors=(2,), epochs=1)}


def _ours(train: Ratings, test: Ratings, seed: int, warming_up: bool) -> FloatArray:
    model = KMF(_CONFIGS[warming_up])
    model.fit(train, Context(generator(seed, "algorithm", "kmf")))
    return model.predict(test.pairs)


def _peer(train: Ratings, test: Ratings, seed: int, warming_up: bool) -> FloatArray:
    config = _CONFIGS[warming_up]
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


def main(
    data_dir: Path,
    datasets: str = "hs-brexit,md-agreement",
    seeds: int = 5,
    log: Path = Path("runs/benchmarks/kmf.jsonl"),
) -> None:
    """Print CPU seconds and test NMSE of both sides, averaged over the seeds."""
    compare({"ours": _ours, "peer": _peer}, data_dir, datasets.split(","), seeds, log)


if __name__ == "__main__":
    typer.run(main)
