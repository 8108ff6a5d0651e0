"""What a pretrained sentence encoder adds: which training texts mean something alike."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Self

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from perspectivist.algorithms.chorus.ridge import Single, cross_fitted
from perspectivist.algorithms.chorus.wording.ngrams import ends
from perspectivist.algorithms.protocol import Context
from perspectivist.algorithms.text.finding import folders_of, noted_revision, revision_of
from perspectivist.algorithms.text.hub import Pooling
from perspectivist.algorithms.text.shapes import class_count
from perspectivist.arrays import FloatArray
from perspectivist.io.paths import cache_root, folder_digest
from perspectivist.records import Record

Encode = Callable[[Sequence[str]], Single]

# Of a longer field, the start and the end are encoded.
MOST_CHARACTERS = 500
BATCH = 16

# These were trained with a prefix on every text. Their makers say so, but none of their files does.
_E5 = re.compile(r"(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?", re.IGNORECASE)
_LANDMARKS = 4000
_SHARPNESS = 2.0
_STRENGTH = 0.4
_STEPS = 30


class Encoding(Record):
    """What decides an encoder's vectors, besides its name and its own recipe.

    Attributes:
        revision: Its commit on the Hugging Face Hub.
        prefix: What is put before each text.
        layers: A hash of each folder that holds a later layer, if the encoder is a folder.
        classes: The number of its outputs, if it is a classifier.
        is_used: False for a classifier that told nothing on a sample of the texts.
    """

    revision: str | None
    prefix: str
    layers: tuple[str, ...]
    classes: int = 0
    is_used: bool = True

    @classmethod
    def of(cls, name: str, context: Context) -> Self:
        """The encoder as it is now."""
        prefix = "query: " if _E5.fullmatch(PurePath(name).name) else ""
        revision, layers = noted_revision(name, context), layers_of(name)
        classes = class_count(name, revision)
        return cls(revision=revision, prefix=prefix, layers=layers, classes=classes)


def layers_of(name: str) -> tuple[str, ...]:
    """A hash of each folder within an encoder's that holds a layer."""
    return tuple(map(folder_digest, folders_of(name)[1:]))


def encoder_of(name: str, encoding: Encoding | None, context: Context) -> Encode:
    """Gives texts' vectors, of unit length. They are kept in the user's cache, for later runs.

    A model that was saved without an `encoding` learnt from the plain mean of the tokens.
    """
    from perspectivist.algorithms.text.device import Device
    from perspectivist.algorithms.text.embeddings import Embeddings, OwnRecipe

    revision = encoding.revision if encoding else revision_of(name)
    pooling: Pooling | OwnRecipe = OwnRecipe(encoding.prefix) if encoding else "mean"
    embeddings = Embeddings(name, revision, pooling, Device(context), cache_root(), BATCH)
    return lambda texts: unit_length(embeddings([shortened(text) for text in texts]))


def shortened(text: str) -> str:
    """The text on one line, without the middle of a long one."""
    return ends(" ".join(text.split()), MOST_CHARACTERS)


def unit_length(vectors: Single) -> Single:
    """The vectors, which lie along the last axis, with a length of 1. One of zeros stays so."""
    unit: Single = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return unit


@dataclass(frozen=True, eq=False)
class Meaning:
    """A kernel ridge regression on the encoder's vectors, with a Gaussian on each landmark."""

    landmarks: Single
    weights: Single

    @classmethod
    def fit(cls, vectors: Single, targets: FloatArray, roots: Single) -> tuple[Self, Single]:
        """Learn from shuffled texts, as `cross_fitted` does. Also return the held-out guesses."""
        landmarks = vectors[:_LANDMARKS]
        near = _kernel(vectors, landmarks)
        # Nyström's map makes the penalty that of the kernel itself.
        among = near[: len(landmarks)] + 0.01 * np.eye(len(landmarks), dtype=np.float32)
        root = cholesky(among, lower=True, overwrite_a=True) * _STRENGTH**0.5
        features = solve_triangular(root, near.T, lower=True, overwrite_b=True).T
        weights, held_out = cross_fitted(features, targets, roots, _STEPS)
        return cls(landmarks, solve_triangular(root.T, weights)), held_out

    def __call__(self, vectors: Single) -> Single:
        return _kernel(vectors, self.landmarks) @ self.weights


def _kernel(vectors: Single, landmarks: Single) -> Single:
    near: Single = np.exp(_SHARPNESS * (vectors @ landmarks.T - 1))
    return near
