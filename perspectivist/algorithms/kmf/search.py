"""Training every run of KMF's grid, eight at a time, and keeping the best run and epoch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perspectivist.algorithms.kmf import kernel
from perspectivist.algorithms.kmf.algorithm import KMFConfig, Run
from perspectivist.algorithms.kmf.lanes import WIDTH
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.keys import UNSEEN
from perspectivist.data.ratings import Pairs, Ratings

_INITIAL_SD = 0.1
_CACHE_LINE = 64
_KERNEL_ROWS = {"linear": kernel.LINEAR, "sigmoid": kernel.SIGMOID, "rbf": kernel.RBF}


@dataclass(frozen=True, eq=False)
class Bundle:
    """The parameters of up to eight runs that are trained together, laid out for `kernel`.

    A run with fewer factors than the widest is padded with zeros, which no step changes. Each
    table has a last row for whatever was not seen in training.
    """

    runs: Sequence[Run]
    text_names: pd.Index[str]
    annotator_names: pd.Index[str]
    low: float
    high: float
    texts: kernel.Table
    annotators: kernel.Table
    settings: kernel.Table

    @classmethod
    def start(
        cls, runs: Sequence[Run], ratings: Ratings, decay: float, rng: np.random.Generator
    ) -> Bundle:
        """Initialise the runs with biases of zero and small random vectors."""
        low, high = float(ratings.values.min()), float(ratings.values.max())
        settings = np.zeros((len(kernel.SETTINGS), WIDTH), dtype=np.float32)
        settings[kernel.DECAY], settings[kernel.MEAN] = decay, ratings.values.mean()
        settings[kernel.LOW], settings[kernel.SPAN] = low, high - low
        for lane, run in enumerate(runs):
            settings[_KERNEL_ROWS[run.kernel], lane] = 1
            settings[kernel.GAMMA, lane], settings[kernel.RATE, lane] = 1 / run.factors, run.rate
        texts = _random_table(ratings.texts.count, runs, rng)
        annotators = _random_table(ratings.annotators.count, runs, rng)
        names = ratings.texts.names, ratings.annotators.names
        return cls(runs, *names, low, high, texts, annotators, settings)

    def train_epoch(self, ratings: Ratings, order: IntArray) -> None:
        """One pass, in the given order, over the ratings that the bundle was started with."""
        rows = ratings.texts.codes, ratings.annotators.codes
        kernel.train_epoch(self.texts, self.annotators, self.settings, *rows, ratings.values, order)

    def locate(self, pairs: Pairs) -> tuple[IntArray, IntArray]:
        """The rows of both tables for each pair."""
        texts = pairs.texts.positions_in(self.text_names)
        annotators = pairs.annotators.positions_in(self.annotator_names)
        return (
            np.where(texts == UNSEEN, len(self.text_names), texts),
            np.where(annotators == UNSEEN, len(self.annotator_names), annotators),
        )

    def predict(self, rows: tuple[IntArray, IntArray]) -> FloatArray:
        """Predictions of shape (pairs, runs), clipped; NaN where a run has diverged."""
        lanes = kernel.predict(self.texts, self.annotators, self.settings, *rows)
        raw = lanes[:, : len(self.runs)].astype(np.float64)
        return np.where(np.isfinite(raw), np.clip(raw, self.low, self.high), np.nan)

    def copy(self) -> Bundle:
        return replace(self, texts=self.texts.copy(), annotators=self.annotators.copy())

    def average_the_unseen(self) -> None:
        """Treat an unseen text or annotator as the average of the seen ones."""
        with np.errstate(all="ignore"):  # Lanes that diverged are never read.
            for table in (self.texts, self.annotators):
                table[-1] = table[:-1].mean(axis=0, dtype=np.float64)


def _random_table(rows: int, runs: Sequence[Run], rng: np.random.Generator) -> kernel.Table:
    table = _aligned_zeros((rows + 1, 1 + max(run.factors for run in runs), WIDTH))
    for lane, run in enumerate(runs):
        table[:-1, 1 : 1 + run.factors, lane] = rng.normal(0, _INITIAL_SD, (rows, run.factors))
    return table


def _aligned_zeros(shape: tuple[int, int, int]) -> kernel.Table:
    """Zeros placed so that no group of lanes straddles two cache lines."""
    size = 4 * shape[0] * shape[1] * shape[2]
    memory = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(np.float32).reshape(shape)


@dataclass(frozen=True, eq=False)
class Candidate:
    """One run as it stood after some epoch."""

    bundle: Bundle
    lane: int
    epoch: int

    def predict(self, pairs: Pairs) -> FloatArray:
        return self.bundle.predict(self.bundle.locate(pairs))[:, self.lane]


def search(
    config: KMFConfig, fitted: Ratings, validation: Ratings, rng: np.random.Generator
) -> Candidate:
    """The candidate with the lowest validation error. Ties go to the first run, then epoch."""
    runs = config.runs()
    best, best_rank = None, (np.inf, 0)
    for first in range(0, len(runs), WIDTH):
        bundle = Bundle.start(runs[first : first + WIDTH], fitted, config.decay, rng)
        rows = bundle.locate(validation.pairs)
        for epoch in range(1, config.epochs + 1):
            bundle.train_epoch(fitted, rng.permutation(len(fitted)))
            if not config.is_scored(epoch):
                continue
            errors = np.mean((bundle.predict(rows) - validation.values[:, None]) ** 2, axis=0)
            errors[np.isnan(errors)] = np.inf
            lane = int(errors.argmin())
            if (rank := (errors[lane], first + lane)) < best_rank:
                best, best_rank = Candidate(bundle.copy(), lane, epoch), rank
    if best is None:
        raise ArithmeticError("Every run diverged. Rescale the ratings, or lower kmf.rates.")
    return best


def first_run(config: KMFConfig, fitted: Ratings, rng: np.random.Generator) -> Candidate:
    """Train only the grid's first run, for when no rating is free for validation."""
    bundle = Bundle.start(config.runs()[:1], fitted, config.decay, rng)
    for _ in range(config.epochs):
        bundle.train_epoch(fitted, rng.permutation(len(fitted)))
    return Candidate(bundle, 0, config.epochs)
