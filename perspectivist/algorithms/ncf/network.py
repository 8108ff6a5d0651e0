"""NeuMF (He et al. 2017) on ids alone, with its gradients written out.

    prediction = w · [p ⊙ q, MLP([P, Q])] + b

p and q have f entries, P and Q have 4f, and the MLP is 8f → 4f → 2f → f with ReLU. Its first
layer holds three quarters of the weights and is linear in P and in Q, so it is applied once to
each distinct annotator and text of a batch.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from perspectivist.algorithms.ncf import adam
from perspectivist.algorithms.ncf.adam import Floats
from perspectivist.arrays import IntArray

_EMBEDDING_SD = 0.01
_PREDICTED_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Network:
    """NeuMF's parameters.

    Attributes:
        annotators: A row [p, P] for each annotator.
        texts: A row [q, Q] for each text.
        dense: All the layers, flat: see `layers`.
    """

    annotators: Floats
    texts: Floats
    dense: Floats

    @classmethod
    def start(cls, annotators: int, texts: int, width: int, rng: np.random.Generator) -> Self:
        """Initialise with small embeddings, Xavier-uniform layers and zero biases."""
        tables = [rng.normal(0, _EMBEDDING_SD, (rows, 5 * width)) for rows in (annotators, texts)]
        dense = np.zeros(42 * width**2 + 9 * width + 1, np.float32)
        *hidden, (output, _) = layers(dense, width)
        for weights, _ in hidden:
            weights[:] = rng.uniform(-1, 1, weights.shape) * np.sqrt(6 / sum(weights.shape))
        output[:] = rng.uniform(-1, 1, output.shape) * np.sqrt(3 / (2 * width))
        return cls(tables[0].astype(np.float32), tables[1].astype(np.float32), dense)

    @property
    def width(self) -> int:
        return int(self.texts.shape[1]) // 5

    @property
    def size(self) -> int:
        """The number of parameters."""
        return self.annotators.size + self.texts.size + self.dense.size

    def predict(self, annotators: IntArray, texts: IntArray) -> Floats:
        """The raw output for each pair of rows. The row −1 is the mean of all the others."""
        outputs = np.empty(len(texts), np.float32)
        for first in range(0, len(texts), _PREDICTED_AT_ONCE):
            some = slice(first, first + _PREDICTED_AT_ONCE)
            sides = Side.of(self.annotators, annotators[some]), Side.of(self.texts, texts[some])
            outputs[some] = _forward(layers(self.dense, self.width), *sides)[-1][:, 0]
        return outputs


@dataclass(frozen=True, eq=False)
class Side:
    """A batch's annotators, or its texts: the distinct embeddings, and each rating's row."""

    embeddings: Floats
    of_rating: IntArray

    @classmethod
    def of(cls, table: Floats, rows: IntArray) -> Self:
        distinct, of_rating = np.unique(rows, return_inverse=True)
        embeddings = table[distinct]
        if distinct[0] < 0:
            embeddings[0] = table.mean(axis=0)
        return cls(embeddings, of_rating)


Layers = list[tuple[Floats, Floats]]


def layers(dense: Floats, width: int) -> Layers:
    """Views of each layer's weights, of shape (inputs, outputs), and of its biases."""
    views, at = [], 0
    shapes = (8 * width, 4 * width), (4 * width, 2 * width), (2 * width, width), (2 * width, 1)
    for inputs, outputs in shapes:
        block = dense[at : (at := at + (inputs + 1) * outputs)].reshape(inputs + 1, outputs)
        views.append((block[:-1], block[-1]))
    return views


class Trainer:
    """Trains a network with Adam on the mean squared error."""

    def __init__(self, start: Network, rate: float) -> None:
        self._rate, self._now = rate, 0
        tables = start.annotators, start.texts
        self._states = [np.stack([each, 0 * each, 0 * each], axis=1) for each in tables]
        self._steps = [np.zeros(len(each), np.intp) for each in tables]
        self._dense = np.stack([start.dense, *np.zeros((3, len(start.dense)), np.float32)])
        self._layers = layers(self._dense[0], start.width)
        self._slopes = layers(self._dense[3], start.width)

    def step(self, annotators: IntArray, texts: IntArray, ratings: Floats) -> None:
        """Learn from one batch."""
        distinct, sides = [], []
        for state, steps, ids in zip(self._states, self._steps, (annotators, texts), strict=True):
            rows, of_rating = np.unique(ids, return_inverse=True)
            adam.catch_up(state, steps, rows, self._rate, self._now)
            distinct.append(rows)
            sides.append(Side(state[rows, 0], of_rating))
        gradients = _backward(self._layers, self._slopes, sides[0], sides[1], ratings)
        self._now += 1
        values, first, second, slope = self._dense
        adam.step(values, first, second, slope, self._rate, self._now)
        for each in zip(self._states, self._steps, distinct, gradients, strict=True):
            adam.step_rows(*each, self._rate, self._now)

    def network(self) -> Network:
        """A view of the parameters as they stand. The next step changes it."""
        for state, steps in zip(self._states, self._steps, strict=True):
            adam.catch_up(state, steps, np.arange(len(state)), self._rate, self._now)
        return Network(self._states[0][:, 0], self._states[1][:, 0], self._dense[0])


def _forward(layers: Layers, annotators: Side, texts: Side) -> list[Floats]:
    """Return p, q, the first two hidden layers, the last layer's input, and the output."""
    (w1, b1), (w2, b2), (w3, b3), (w4, b4) = layers
    width = len(b3)
    p, q = (side.embeddings[side.of_rating, :width] for side in (annotators, texts))
    first = (annotators.embeddings[:, width:] @ w1[: 4 * width] + b1)[annotators.of_rating]
    first += (texts.embeddings[:, width:] @ w1[4 * width :])[texts.of_rating]
    second = np.maximum(first, 0, out=first) @ w2 + b2
    third = np.maximum(second, 0, out=second) @ w3 + b3
    joined = np.hstack([p * q, np.maximum(third, 0)])
    return [p, q, first, second, joined, joined @ w4 + b4]


def _backward(
    layers: Layers, slopes: Layers, annotators: Side, texts: Side, ratings: Floats
) -> list[Floats]:
    """Fill the layers' `slopes`, and return the gradients of both sides' embeddings."""
    p, q, first, second, joined, output = _forward(layers, annotators, texts)
    width = p.shape[1]

    def through(layer: int, inputs: Floats, of_outputs: Floats) -> Floats:
        np.matmul(inputs.T, of_outputs, out=slopes[layer][0])
        of_outputs.sum(axis=0, out=slopes[layer][1])
        return of_outputs @ layers[layer][0].T

    of_joined = through(3, joined, (output - ratings[:, None]) * np.float32(2 / len(ratings)))
    of_second = through(2, second, of_joined[:, width:] * (joined[:, width:] > 0))
    of_first = through(1, first, of_second * (second > 0))
    of_first *= first > 0
    of_first.sum(axis=0, out=slopes[0][1])
    gradients = []
    for side, other, half in (
        (annotators, q, slice(4 * width)),
        (texts, p, slice(4 * width, None)),
    ):
        summed = _sums(of_first, side.of_rating, len(side.embeddings))
        np.matmul(side.embeddings[:, width:].T, summed, out=slopes[0][0][half])
        of_product = _sums(of_joined[:, :width] * other, side.of_rating, len(side.embeddings))
        gradients.append(np.hstack([of_product, summed @ layers[0][0][half].T]))
    return gradients


@njit(cache=True)
def _sums(rows: Floats, groups: IntArray, count: int) -> Floats:
    sums = np.zeros((count, rows.shape[1]), np.float32)
    for row, group in enumerate(groups):
        for column in range(rows.shape[1]):
            sums[group, column] += rows[row, column]
    return sums
