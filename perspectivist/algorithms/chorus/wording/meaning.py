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
from perspectivist.arrays import FloatArray
from perspectivist.io.paths import cache_root, folder_digest
from perspectivist.records import Record

Encode = Callable[[Sequence[str]], Single]

# Of a longer field, the start and the end are encoded.
MOST_CHARACTERS = 500

# These were trained with a prefix on every text. Their makers say so, but none of their files does.
_E5 = re.compile(r"(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?", re.IGNORECASE)
_BATCH = 16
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
    """

    revision: str | None
    prefix: str
    layers: tuple[str, ...]

    @classmethod
    def of(cls, name: str, context: Context) -> Self:
        """The encoder as it is now."""
        prefix = "query: " if _E5.fullmatch(PurePath(name).name) else ""
        return cls(revision=noted_revision(name, context), prefix=prefix, layers=layers_of(name))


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
    embeddings = Embeddings(name, revision, pooling, Device(context), cache_root(), _BATCH)

    def encode(texts: Sequence[str]) -> Single:
        vectors = embeddings([ends(" ".join(text.split()), MOST_CHARACTERS) for text in texts])
        unit: Single = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        return unit

    return encode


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
