"""A correction of the panel's errors, learnt from the signals that describe a pair."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from perspectivist.arrays import FloatArray

_LANDMARKS = 100
_LINEAR_WEIGHT = 0.12
_FARTHEST = 8.0
_STRENGTH = 25.0


@dataclass(frozen=True, eq=False)
class Correction:
    """Kernel ridge regression on standardised signals: linear, plus Gaussians on landmarks."""

    centre: FloatArray
    spread: FloatArray
    landmarks: FloatArray
    weights: FloatArray

    @classmethod
    def fit(
        cls, signals: FloatArray, errors: FloatArray, rng: np.random.Generator
    ) -> tuple[Self, FloatArray]:
        """Learn the correction. Also return its leave-one-out value for each row."""
        spread = signals.std(axis=0)
        blank = cls(signals.mean(axis=0), np.where(spread > 1e-6, spread, 1), signals, errors)
        chosen = signals[rng.permutation(len(signals))[:_LANDMARKS]]
        blank = replace(blank, landmarks=blank._standardised(chosen))
        # Nyström's map makes the penalty that of the kernel itself.
        values, vectors = np.linalg.eigh(blank._features(chosen)[:, : len(chosen)])
        whiten = np.eye(len(chosen) + signals.shape[1])
        whiten[: len(chosen), : len(chosen)] = vectors / np.sqrt(np.maximum(values, 1e-6))

        features = blank._features(signals) @ whiten
        inverse = np.linalg.inv(features.T @ features + _STRENGTH * np.eye(len(whiten)))
        weights = inverse @ (features.T @ errors)
        leverage = np.einsum("ij,ij->i", features @ inverse, features)
        left_out = errors - (errors - features @ weights) / (1 - leverage)
        return replace(blank, weights=whiten @ weights), left_out

    def __call__(self, signals: FloatArray) -> FloatArray:
        return self._features(signals) @ self.weights

    def _standardised(self, signals: FloatArray) -> FloatArray:
        return np.clip((signals - self.centre) / self.spread, -_FARTHEST, _FARTHEST)

    def _features(self, signals: FloatArray) -> FloatArray:
        points = self._standardised(signals)
        # −|x − l|² / 2d, as (x·l − |x|²/2 − |l|²/2) / d in one product.
        halves = [-np.sum(each**2, axis=1) / 2 for each in (points, self.landmarks)]
        left = np.c_[points, halves[0], np.ones(len(points))] / points.shape[1]
        near = left @ np.c_[self.landmarks, np.ones(len(self.landmarks)), halves[1]].T
        return np.column_stack([np.exp(near, out=near), _LINEAR_WEIGHT * points])
