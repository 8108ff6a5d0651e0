"""Stochastic gradient descent for eight factorisations at once, one in each lane.

A table of parameters has the shape (texts or annotators, 1 + factors, lanes): the bias, then the
vector. With s = mean + both biases + p·q, g = exp(−γ‖p − q‖²) and e = prediction − rating, each
touched parameter moves by θ ← θ − rate (e D + decay θ), from the values before the step:

    kernel   prediction          D of a bias         D of p
    linear   s                   1                   q
    sigmoid  low + span σ(s)     w = σ(s)(1 − σ(s))  w q
    rbf      low + span g        0                   2γg (q − p)

As in the paper's code, D leaves out the span, and the mean enters the sigmoid unscaled.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from perspectivist.algorithms.kmf.lanes import WIDTH, load, prefetch, splat, store
from perspectivist.arrays import FloatArray, IntArray

Table = NDArray[np.float32]
Lanes = Any

# Rows of the settings table. The first three hold 1 in the lanes that use that kernel.
LINEAR, SIGMOID, RBF, GAMMA, RATE, DECAY, MEAN, LOW, SPAN = SETTINGS = range(9)


@njit(inline="always")
def _exp(x: Lanes) -> Lanes:
    """exp(x) to five digits, as the 64th power of a Taylor series. It levels off at ±30."""
    y = min(max(x, -30.0), 30.0) * (1 / 64)
    y2 = y * y
    tail = (1 / 24 + y * (1 / 120)) + y2 * (1 / 720 + y * (1 / 5040))
    power = (1.0 + y) + y2 * ((1 / 2 + y * (1 / 6)) + y2 * tail)
    for _ in range(6):
        power = power * power
    return power


@njit(inline="always")
def _compare(texts: Table, annotators: Table, i: int, j: int) -> tuple[Lanes, Lanes]:
    """p·q and ‖p − q‖² for text i and annotator j."""
    dot = distance = splat(0.0)
    for factor in range(1, texts.shape[1]):
        p, q = load(annotators, (j, factor)), load(texts, (i, factor))
        dot, distance = dot + p * q, distance + (p - q) * (p - q)
    return dot, distance


@njit(inline="always")
def _respond(
    settings: Table, biases: Lanes, dot: Lanes, distance: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """The prediction, D of a bias, and the factor 2γg."""
    score = load(settings, (MEAN,)) + biases + dot
    linear, sigmoid = load(settings, (LINEAR,)), load(settings, (SIGMOID,))
    rbf, gamma = load(settings, (RBF,)), load(settings, (GAMMA,))
    # One exponential serves both kernels: it is exp(−s) in a sigmoid lane and g in an rbf lane.
    exponential = _exp(0.0 - sigmoid * score - rbf * gamma * distance)
    logistic, g = sigmoid / (1.0 + exponential), rbf * exponential
    scaled = load(settings, (LOW,)) * (1.0 - linear) + load(settings, (SPAN,)) * (logistic + g)
    return linear * score + scaled, linear + logistic * logistic * exponential, 2.0 * gamma * g


@njit(cache=True, nogil=True)
def train_epoch(
    texts: Table,
    annotators: Table,
    settings: Table,
    text_rows: IntArray,
    annotator_rows: IntArray,
    values: FloatArray,
    order: IntArray,
) -> None:
    """Take one step for each rating, in the given order, changing the tables in place."""
    rate = load(settings, (RATE,))
    shrink = rate * load(settings, (DECAY,))
    last = len(order) - 1
    i, j = text_rows[order[0]], annotator_rows[order[0]]
    dot, distance = _compare(texts, annotators, i, j)
    for position, rating in enumerate(order):
        text_bias, annotator_bias = load(texts, (i, 0)), load(annotators, (j, 0))
        prediction, slope, pull = _respond(settings, text_bias + annotator_bias, dot, distance)
        step = rate * (prediction - values[rating])
        store(texts, (i, 0), text_bias - (step * slope + shrink * text_bias))
        store(annotators, (j, 0), annotator_bias - (step * slope + shrink * annotator_bias))

        # A sum waits on each addition and a text's row on memory. So while this rating's vectors
        # are updated, the next one's are compared, and the text after that is fetched.
        following = order[min(position + 1, last)]
        next_i, next_j = text_rows[following], annotator_rows[following]
        later_i = text_rows[order[min(position + 2, last)]]
        own, other = shrink - step * pull, step * (slope + pull)
        dot = distance = splat(0.0)
        for factor in range(1, texts.shape[1]):
            p, q = load(annotators, (j, factor)), load(texts, (i, factor))
            store(annotators, (j, factor), p - (own * p + other * q))
            store(texts, (i, factor), q - (own * q + other * p))
            p, q = load(annotators, (next_j, factor)), load(texts, (next_i, factor))
            dot, distance = dot + p * q, distance + (p - q) * (p - q)
            prefetch(texts, (later_i, factor))
        i, j = next_i, next_j


@njit(cache=True, nogil=True)
def predict(
    texts: Table, annotators: Table, settings: Table, text_rows: IntArray, annotator_rows: IntArray
) -> Table:
    """Unclipped predictions, of shape (pairs, lanes)."""
    predictions = np.empty((len(text_rows), WIDTH), dtype=np.float32)
    for pair in range(len(text_rows)):
        i, j = text_rows[pair], annotator_rows[pair]
        dot, distance = _compare(texts, annotators, i, j)
        biases = load(texts, (i, 0)) + load(annotators, (j, 0))
        prediction, _, _ = _respond(settings, biases, dot, distance)
        store(predictions, (pair,), prediction)
    return predictions
