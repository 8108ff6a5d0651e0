"""Describing a text by its character n-grams: a guess at its rating, and its topics.

The n-grams' hash is ours and not a library's, because saved models depend on it never changing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.ratings import Ratings

Single = NDArray[np.float32]


def conjugate_gradients(apply: Callable[[Single], Any], targets: Single, steps: int) -> Single:
    """Solve `apply(x) = targets`, where each column is a positive definite system of its own."""
    solution, residual = np.zeros_like(targets), targets.copy()
    direction, size = residual.copy(), _dots(residual, residual)
    for _ in range(steps):
        image = apply(direction)
        length = size / (_dots(direction, image) + 1e-20)
        solution += length * direction
        residual -= length * image
        size, before = _dots(residual, residual), size
        direction *= size / (before + 1e-20)
        direction += residual
    return solution


def _dots(left: Single, right: Single) -> Single:
    dots: Single = np.einsum("ij,ij->j", left, right)
    return dots


BUCKETS = 2**20
MOST_CHARACTERS = 2000

_LONGEST = 5
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SHIFT = np.uint64(64 - 20)
_SPACE = ord(" ")


def count_ngrams(texts: Sequence[str]) -> sparse.csr_array:
    """How often each text has each n-gram of 1 to 5 characters, of shape (texts, BUCKETS).

    An n-gram lies within a word and the spaces around it. Of a long text, only the start and
    the end are read.
    """
    padded = [f" {' '.join(normalize('NFKC', _ends(text)).casefold().split())} " for text in texts]
    points = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    owner = np.repeat(np.arange(len(texts)), [len(text) for text in padded])
    is_letter = points != _SPACE

    hashes, usable, cells = np.zeros(len(points), np.uint64), is_letter, []
    for last in range(min(_LONGEST, len(points))):
        starts = len(points) - last
        hashes = (hashes[:starts] + points[last:]) * _MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
        if last == 1:
            usable = usable[:starts] | is_letter[1:]
        elif last:
            usable = usable[:starts] & is_letter[last - 1 : -1]
        buckets = ((hashes[usable] * _MULTIPLIER) >> _SHIFT).astype(np.intp)
        cells.append(owner[:starts][usable] * BUCKETS + buckets)
    found, counts = np.unique(np.concatenate(cells or [owner]), return_counts=True)
    ends = np.searchsorted(found, np.arange(len(texts) + 1) * BUCKETS)
    return sparse.csr_array(
        (counts.astype(np.float32), found % BUCKETS, ends), shape=(len(texts), BUCKETS)
    )


def _ends(text: str) -> str:
    half = MOST_CHARACTERS // 2
    return text if len(text) <= MOST_CHARACTERS else f"{text[:half]} {text[-half:]}"


TOPICS = 64

_FOLDS = 8
_STRENGTH = 1.0
_STEPS = 12
_GUESSES_AT_ONCE = 16
# These bound the time and the memory of a fit, however many texts there are.
_CHARACTERS_LEARNT_FROM = 2_000_000
_MOST_NGRAMS = 50_000
_TEXTS_AT_ONCE = 2000


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The n-grams that several texts share, as buckets, and the TF-IDF weight of each."""

    buckets: IntArray
    rarity: Single

    @classmethod
    def of(cls, counts: sparse.csr_array) -> Self:
        texts = np.bincount(counts.indices, minlength=1)
        shared = np.flatnonzero(texts > 1)
        buckets = np.sort(shared[np.argsort(-texts[shared], kind="stable")[:_MOST_NGRAMS]])
        rarity = 1 + np.log((1 + counts.shape[0]) / (1 + texts[buckets]))
        return cls(buckets, rarity.astype(np.float32))

    def vectors(self, counts: sparse.csr_array) -> sparse.csr_array:
        """A row of unit length for each text that has a known n-gram."""
        rows = sparse.csr_array(counts[:, self.buckets])
        rows.data = (1 + np.log(rows.data)) * self.rarity[rows.indices]
        lengths = np.sqrt((rows * rows).sum(axis=1))
        rows.data /= np.repeat(lengths, np.diff(rows.indptr))
        return rows


@dataclass(frozen=True, eq=False)
class Wording:
    """A linear map from a text's n-grams to its description: the guess, then `TOPICS` topics."""

    vocabulary: Vocabulary
    weights: Single
    centre: Single

    @classmethod
    def fit(cls, train: Ratings, rng: np.random.Generator) -> tuple[Self, Single]:
        """Learn the map, and return it with the description of each training text.

        A training text's guess comes from a regression that did not see its ratings, so it is
        no better than the guess for a new text.
        """
        texts = train.pairs.wordings()
        order = rng.permutation(len(texts))
        lengths = np.minimum([len(texts[each]) for each in order], MOST_CHARACTERS)
        learnt, others = np.split(
            order, np.searchsorted(np.cumsum(lengths), [_CHARACTERS_LEARNT_FROM], "right")
        )
        counts = count_ngrams([texts[each] for each in learnt])
        vocabulary = Vocabulary.of(counts)
        vectors = vocabulary.vectors(counts)

        means, sizes = _text_means(train)[learnt], train.texts.sizes()[learnt]
        guesses = means.shape[1]
        folds = _FOLDS if guesses <= 2 else _FOLDS // 2
        # Items of one wording share a fold, unless they have none.
        fold = pd.factorize(np.array([texts[each] or each for each in learnt], object))[0] % folds
        level = np.zeros(guesses) if train.scale.has_order else means.mean(axis=0)
        coefficients, left_out = np.zeros((vectors.shape[1], guesses), np.float32), 0 * means
        for first in range(0, guesses, _GUESSES_AT_ONCE):
            some = slice(first, first + _GUESSES_AT_ONCE)
            coefficients[:, some], left_out[:, some] = _ridge(
                vectors, (means - level)[:, some], sizes / (sizes + 2), fold, folds
            )
        axes, centre = _topics(vectors, rng)
        weights = np.column_stack([coefficients, axes])
        wording = cls(vocabulary, weights, np.r_[-level, centre].astype(np.float32))

        described = np.empty((len(texts), guesses + TOPICS), np.float32)
        described[learnt] = np.column_stack([left_out + level, vectors @ axes - centre])
        described[others] = wording.describe([texts[each] for each in others])
        return wording, described

    def describe(self, texts: Sequence[str]) -> Single:
        """The guess and the topics of each text, of shape (texts, 1 + TOPICS)."""
        described = np.empty((len(texts), len(self.centre)), np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            some = slice(start, start + _TEXTS_AT_ONCE)
            described[some] = self.vocabulary.vectors(count_ngrams(texts[some])) @ self.weights
        return described - self.centre


def _text_means(train: Ratings) -> FloatArray:
    """Each text's mean standardised rating, less the offsets of those who rated it.

    On categories, a column for each: its share of the text's ratings.
    """
    texts, people = train.texts, train.annotators
    if not train.scale.has_order:
        shares = np.zeros((texts.count, len(train.scale.words)))
        np.add.at(shares, (texts.codes, train.values.astype(np.intp)), 1)
        return shares / texts.sizes()[:, None]
    values = (train.values - train.values.mean()) / (train.values.std() or 1.0)
    offsets = np.zeros(len(train))
    for _ in range(5):
        means = texts.sums(values - offsets) / (texts.sizes() + 1)
        offsets = (people.sums(values - means[texts.codes]) / (people.sizes() + 3))[people.codes]
    return (texts.sums(values - offsets) / texts.sizes())[:, None]


def _ridge(
    vectors: sparse.csr_array, means: FloatArray, weights: FloatArray, fold: IntArray, folds: int
) -> tuple[Single, Single]:
    """Weighted ridge regressions without each fold: their mean coefficients, and held-out fits."""
    roots = (np.sqrt(weights)[:, None] * (fold[:, None] != np.arange(folds))).astype(np.float32)
    roots, columns = np.tile(roots, means.shape[1]), (means.shape[1], folds)
    duals = conjugate_gradients(
        lambda x: roots * (vectors @ (vectors.T @ (roots * x))) + _STRENGTH * x,
        roots * np.repeat(means, folds, axis=1).astype(np.float32),
        _STEPS,
    )
    coefficients = vectors.T @ (roots * duals)
    fitted = (vectors @ coefficients).reshape(len(fold), *columns)[np.arange(len(fold)), :, fold]
    return coefficients.reshape(len(coefficients), *columns).mean(axis=2), fitted


def _topics(vectors: sparse.csr_array, rng: np.random.Generator) -> tuple[Single, Single]:
    """The main axes of the texts and their mean on them, scaled to a total variance of 1."""
    from sklearn.utils.extmath import randomized_svd

    axes = np.zeros((vectors.shape[1], TOPICS), np.float32)
    if count := min(TOPICS, *vectors.shape):
        seed = int(rng.integers(2**31))
        axes[:, :count] = randomized_svd(vectors, count, n_iter=2, random_state=seed)[2].T
    places = vectors @ axes
    spread = np.sqrt(places.var(axis=0).sum()) + np.float32(1e-3)
    return axes / spread, places.mean(axis=0) / spread
