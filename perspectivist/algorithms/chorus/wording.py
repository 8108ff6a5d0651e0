"""What a text's wording says: a guess at its ratings, and its topics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from perspectivist.algorithms.chorus.ngrams import MOST_CHARACTERS, count_ngrams
from perspectivist.algorithms.chorus.solving import Single, conjugate_gradients
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.ratings import Ratings

TOPICS = 64

_FOLDS = 8
_STRENGTH = 1.0
_STEPS = 12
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
        """The map, and the description of each training text.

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

        fold = (train.texts.codes if train.wording is None else train.wording.codes)[
            np.searchsorted(train.texts.codes, learnt)
        ]
        fold = rng.permutation(fold.max() + 1)[fold] % _FOLDS
        means, sizes = _text_means(train)[learnt], train.texts.sizes()[learnt]
        by_fold = _ridge(vectors, means, sizes / (sizes + 2), fold)
        axes, centre = _topics(vectors, rng)
        weights = np.column_stack([by_fold.mean(axis=1), axes])
        wording = cls(vocabulary, weights, np.r_[np.float32(0), centre])

        described = np.empty((len(texts), 1 + TOPICS), np.float32)
        described[learnt] = vectors @ weights - wording.centre
        described[learnt, 0] = (vectors @ by_fold)[np.arange(len(learnt)), fold]
        described[others] = wording.describe([texts[each] for each in others])
        return wording, described

    def describe(self, texts: Sequence[str]) -> Single:
        """The guess and the topics of each text, of shape (texts, 1 + TOPICS)."""
        described = np.empty((len(texts), 1 + TOPICS), np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            some = slice(start, start + _TEXTS_AT_ONCE)
            described[some] = self.vocabulary.vectors(count_ngrams(texts[some])) @ self.weights
        return described - self.centre


def _text_means(train: Ratings) -> FloatArray:
    """Each text's mean standardised rating, less the offsets of those who rated it."""
    texts, people = train.texts, train.annotators
    values = (train.values - train.values.mean()) / (train.values.std() or 1.0)
    offsets = np.zeros(len(train))
    for _ in range(5):
        means = texts.sums(values - offsets) / (texts.sizes() + 1)
        offsets = (people.sums(values - means[texts.codes]) / (people.sizes() + 3))[people.codes]
    return texts.sums(values - offsets) / texts.sizes()


def _ridge(
    vectors: sparse.csr_array, means: FloatArray, weights: FloatArray, fold: IntArray
) -> Single:
    """For each fold, the coefficients of a weighted ridge regression on the other folds."""
    roots = (np.sqrt(weights)[:, None] * (fold[:, None] != np.arange(_FOLDS))).astype(np.float32)
    duals = conjugate_gradients(
        lambda x: roots * (vectors @ (vectors.T @ (roots * x))) + _STRENGTH * x,
        roots * means[:, None].astype(np.float32),
        _STEPS,
    )
    coefficients: Single = vectors.T @ (roots * duals)
    return coefficients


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
