"""A small network that weighs several clues to each possible rating into one distribution."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.arrays import FloatArray, IntArray

_UNITS = 24
_STEPS = 200
_BATCH = 512
_RATE = 0.02
_FARTHEST = 5.0
# The precision of each weight's normal prior.
_ON_LAYER, _ON_GATES, _ON_LEVELS, _ON_CONSTANTS = 25.0, 160.0, 300.0, 20.0


@dataclass(frozen=True, eq=False)
class Clues:
    """What speaks for each level of the scale. Pairs are the last axis.

    Attributes:
        for_levels: Of shape (clues, levels, pairs). The first is a log-probability to start from.
        signals: What tells how far each clue can be trusted, of shape (signals, pairs).
    """

    for_levels: Single
    signals: Single

    @classmethod
    def of(cls, for_levels: list[FloatArray], signals: FloatArray) -> Self:
        """Gather arrays whose first axis is the pairs."""
        stacked = np.empty((len(for_levels), *for_levels[0].shape[::-1]), np.float32)
        for place, clue in zip(stacked, for_levels, strict=True):
            place[:] = clue.T
        return cls(stacked, np.ascontiguousarray(signals.T, np.float32))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        columns = zip(*(vars(each).values() for each in parts), strict=True)
        return cls(*(np.concatenate(each, axis=-1) for each in columns))

    def take(self, pairs: IntArray) -> Self:
        return type(self)(*(each.take(pairs, axis=-1) for each in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Blend:
    """softmax(first clue + Σ gate × clue + a term for each level), where signals set the gates.

    Attributes:
        layer: From the standardised signals and a constant to the hidden units.
        output: From the hidden units and a constant to the gates, then to the levels' terms.
    """

    centre: Single
    spread: Single
    layer: Single
    output: Single

    @classmethod
    def fit(cls, clues: Clues, levels: IntArray, rng: np.random.Generator) -> Self:
        """Maximise the posterior of the levels that were given, by Adam (Kingma and Ba 2015)."""
        (gates, count, pairs), signals = clues.for_levels.shape, len(clues.signals)
        layer = rng.normal(0, signals**-0.5, (_UNITS, signals + 1)).astype(np.float32)
        output = np.zeros((gates + count, _UNITS + 1), np.float32)
        centre, spread = (f(clues.signals, axis=1, keepdims=True) for f in (np.mean, np.std))
        on_output = np.full_like(output, _ON_GATES)
        on_output[gates:], on_output[:, -1] = _ON_LEVELS, _ON_CONSTANTS
        # Both layers are views of one vector, so that a step updates them at once.
        weights = _flat(layer, output)
        decay = _flat(np.full_like(layer, _ON_LAYER), on_output) / pairs
        layer = weights[: layer.size].reshape(layer.shape)
        output = weights[layer.size :].reshape(output.shape)
        blend = cls(centre, np.where(spread > 1e-4, spread, 1), layer, output)

        batches = []
        for rows in np.array_split(rng.permutation(pairs), -(-pairs // _BATCH))[:_STEPS]:
            is_given = levels[rows] == np.arange(count)[:, None]
            batches.append((blend._prepared(clues.take(rows)), is_given.astype(np.float32)))
        mean, square = np.zeros((2, len(weights)), np.float32)
        for step in range(1, _STEPS + 1):
            gradient = _flat(*blend._gradients(*batches[step % len(batches)])) + decay * weights
            rate = _RATE * min(1, 2 - 2 * step / _STEPS) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weights -= rate * mean / (np.sqrt(square) + 1e-4)
        return blend

    def __call__(self, clues: Clues) -> FloatArray:
        """The probabilities, of shape (pairs, levels)."""
        shares = self._forward(self._prepared(clues))[1].T.astype(np.float64)
        shares /= shares.sum(axis=1, keepdims=True)
        return shares

    def _prepared(self, clues: Clues) -> Clues:
        standard = np.clip((clues.signals - self.centre) / self.spread, -_FARTHEST, _FARTHEST)
        return replace(clues, signals=_with_constant(standard))

    def _forward(self, clues: Clues) -> tuple[Single, Single]:
        hidden = _with_constant(np.tanh(self.layer @ clues.signals))
        outputs, gates = self.output @ hidden, len(clues.for_levels)
        outputs[0] += 1
        logits = np.einsum("jp,jkp->kp", outputs[:gates], clues.for_levels) + outputs[gates:]
        odds = np.exp(np.maximum(logits - logits.max(axis=0), -30))
        return hidden, odds / odds.sum(axis=0)

    def _gradients(self, clues: Clues, is_given: Single) -> tuple[Single, Single]:
        """Those of the mean log-loss. `is_given` has a 1 at each pair's level: (levels, pairs)."""
        hidden, shares = self._forward(clues)
        errors = (shares - is_given) / is_given.shape[1]
        of_outputs = np.concatenate([np.einsum("kp,jkp->jp", errors, clues.for_levels), errors])
        of_hidden = (self.output[:, :-1].T @ of_outputs) * (1 - hidden[:-1] ** 2)
        return of_hidden @ clues.signals.T, of_outputs @ hidden.T


def _with_constant(rows: Single) -> Single:
    longer = np.empty((len(rows) + 1, rows.shape[1]), np.float32)
    longer[:-1], longer[-1] = rows, 1
    return longer


def _flat(*matrices: Single) -> Single:
    return np.concatenate(matrices, axis=None)
