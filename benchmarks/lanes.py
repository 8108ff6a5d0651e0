"""KMF's epoch on `lanes`, beside the same arithmetic in plain numba loops.

The lanes use numba's code generation, for which its version is pinned. This shows what that buys.
"""

import time
from collections.abc import Callable

import numpy as np
import typer
from numba import njit

from perspectivist.algorithms.kmf import kernel
from perspectivist.algorithms.kmf.algorithm import KMFConfig
from perspectivist.algorithms.kmf.kernel import (
    DECAY,
    GAMMA,
    LINEAR,
    LOW,
    MEAN,
    RATE,
    SIGMOID,
    SPAN,
    Table,
)
from perspectivist.algorithms.kmf.lanes import WIDTH
from perspectivist.algorithms.kmf.search import Bundle
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.simulate import simulate_panel


@njit(fastmath=True, error_model="numpy")
def _plain_epoch(
    texts: Table,
    annotators: Table,
    settings: Table,
    text_rows: IntArray,
    annotator_rows: IntArray,
    values: FloatArray,
    order: IntArray,
) -> None:
    """The same eight runs in the same layout, with the vectorising left to the compiler."""
    dot, distance, own, other = np.zeros((4, WIDTH), np.float32)
    for rating in order:
        i, j = text_rows[rating], annotator_rows[rating]
        dot[:], distance[:] = 0, 0
        for factor in range(1, texts.shape[1]):
            for lane in range(WIDTH):
                p, q = annotators[j, factor, lane], texts[i, factor, lane]
                dot[lane] += p * q
                distance[lane] += (p - q) * (p - q)
        for lane in range(WIDTH):
            prediction = (
                settings[MEAN, lane] + texts[i, 0, lane] + annotators[j, 0, lane] + dot[lane]
            )
            slope, pull = 1.0, 0.0
            if settings[SIGMOID, lane]:
                share = 1 / (1 + np.exp(-prediction))
                prediction = settings[LOW, lane] + settings[SPAN, lane] * share
                slope = share * (1 - share)
            elif not settings[LINEAR, lane]:
                share = np.exp(-settings[GAMMA, lane] * distance[lane])
                prediction = settings[LOW, lane] + settings[SPAN, lane] * share
                slope, pull = 0.0, 2 * settings[GAMMA, lane] * share
            step = settings[RATE, lane] * (prediction - values[rating])
            shrink = settings[RATE, lane] * settings[DECAY, lane]
            texts[i, 0, lane] -= step * slope + shrink * texts[i, 0, lane]
            annotators[j, 0, lane] -= step * slope + shrink * annotators[j, 0, lane]
            own[lane], other[lane] = shrink - step * pull, step * (slope + pull)
        for factor in range(1, texts.shape[1]):
            for lane in range(WIDTH):
                p, q = annotators[j, factor, lane], texts[i, factor, lane]
                annotators[j, factor, lane] = p - (own[lane] * p + other[lane] * q)
                texts[i, factor, lane] = q - (own[lane] * q + other[lane] * p)


def main(texts: int = 10_000, epochs: int = 5) -> None:
    """Print the CPU seconds of both over the whole grid, and how far their predictions differ."""
    ratings, config = simulate_panel(texts=texts, annotators=500, per_text=5), KMFConfig()
    rng, rows = np.random.default_rng(0), (ratings.texts.codes, ratings.annotators.codes)
    order, runs = rng.permutation(len(ratings)), sorted(config.runs(), key=lambda run: run.factors)
    sides: dict[str, Callable[..., None]] = {"lanes": kernel.train_epoch, "plain": _plain_epoch}
    seconds, gap = dict.fromkeys(sides, 0.0), 0.0
    for start in range(0, len(runs), WIDTH):
        predictions = []
        for name, epoch in sides.items():
            bundle = Bundle.start(
                runs[start : start + WIDTH], ratings, config.decay, np.random.default_rng(start)
            )
            arguments = (
                bundle.texts,
                bundle.annotators,
                bundle.settings,
                *rows,
                ratings.values,
                order,
            )
            epoch(*arguments)  # This compiles it.
            began = time.process_time()
            for _ in range(epochs):
                epoch(*arguments)
            seconds[name] += time.process_time() - began
            predictions.append(bundle.predict(rows))
        gap = max(gap, np.nanmean(np.abs(predictions[0] - predictions[1])))
    print(f"lanes {seconds['lanes']:.2f} s, plain {seconds['plain']:.2f} s")
    print(f"{seconds['plain'] / seconds['lanes']:.1f} times faster; mean gap at most {gap:.1e}")


if __name__ == "__main__":
    typer.run(main)
