"""Training every run of the grid, and keeping the best run and epoch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from perspectivist.algorithms.ncf.algorithm import NCFConfig
from perspectivist.algorithms.ncf.network import Network, Trainer
from perspectivist.algorithms.protocol import Context
from perspectivist.data.ratings import Ratings
from perspectivist.io.files import replacing
from perspectivist.stats.seeds import generator


@dataclass(frozen=True, eq=False)
class Candidate:
    """One run as it stood after some epoch, and its validation error."""

    network: Network
    rate: float
    epoch: int
    error: float


def epochs(
    config: NCFConfig, fitted: Ratings, width: int, rate: float, rng: np.random.Generator
) -> Iterator[Network]:
    """Train one run, and yield a view of it after each epoch."""
    trainer = Trainer(Network.start(fitted.annotators.count, fitted.texts.count, width, rng), rate)
    columns = fitted.annotators.codes, fitted.texts.codes, fitted.values.astype(np.float32)
    for _ in range(config.epochs):
        order = rng.permutation(len(fitted))
        for first in range(0, len(order), config.batch):
            batch = order[first : first + config.batch]
            trainer.step(columns[0][batch], columns[1][batch], columns[2][batch])
        yield trainer.network()


def search(
    config: NCFConfig, fitted: Ratings, error_of: Callable[[Network], float], context: Context
) -> Candidate:
    """The candidate with the lowest error; the first wins ties. Resumes after a finished run."""
    seed, runs = int(context.rng.integers(2**62)), list(product(config.widths, config.rates))
    checkpoint = context.checkpoints and context.checkpoints / "best.npz"
    done, best = _resume(checkpoint, context)
    for number, (width, rate) in enumerate(runs[done:], done):
        with np.errstate(all="ignore"):  # A run that diverges has the error NaN, and loses.
            trained = epochs(config, fitted, width, rate, generator(seed, number))
            for epoch, network in enumerate(trained, 1):
                if (error := error_of(network)) < (best.error if best else np.inf):
                    copy = Network(*(each.copy() for each in vars(network).values()))
                    best = Candidate(copy, rate, epoch, error)
        if checkpoint and best:
            with replacing(checkpoint) as draft, draft.open("wb") as file:
                about = [number + 1, best.rate, best.epoch, best.error]
                np.savez(file, about=about, **vars(best.network))
        context.progress(sum(w**2 for w, _ in runs[: number + 1]) / sum(w**2 for w, _ in runs))
    if best is None:
        raise ArithmeticError("Every run diverged. Rescale the ratings, or lower ncf.rates.")
    return best


def _resume(checkpoint: Path | None, context: Context) -> tuple[int, Candidate | None]:
    if not checkpoint or not checkpoint.exists():
        return 0, None
    try:
        with np.load(checkpoint) as saved:
            done, rate, epoch, error = saved["about"].tolist()
            network = Network(saved["annotators"], saved["texts"], saved["dense"])
    except (BadZipFile, EOFError, ValueError):
        context.warnings.append("The checkpoint was damaged, so training began again.")
        return 0, None
    return int(done), Candidate(network, rate, int(epoch), error)
