"""Describing a text by its words alone: a guess at its rating, and its topics."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from perspectivist.algorithms.chorus.ridge import Matrix, Single, cross_fitted, main_axes
from perspectivist.algorithms.chorus.wording.encoders import Encoders, Texts
from perspectivist.algorithms.chorus.wording.features import Features
from perspectivist.algorithms.chorus.wording.meaning import Meaning
from perspectivist.algorithms.chorus.wording.ngrams import MOST_CHARACTERS, Vocabulary
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.ratings import Ratings

TOPICS = 64

_OF_MEANING = 24
_FOLDS = 8
# These bound the time and the memory of a fit, however many texts there are.
_CHARACTERS_LEARNT_FROM = 2_000_000
_MOST_ENCODED_LEARNT_FROM = 30_000
_TEXTS_AT_ONCE = 2000
_ONE = np.ones(1, np.float32)


@dataclass(frozen=True, eq=False)
class Wording:
    """A map from a text to its description: the guess, or one for each category, then the topics.

    Attributes:
        weights: What each n-gram of each field adds to the description.
        dense: What the measures, then the encoder's vectors, add to it. None in format 1.
        emphasis: The weight of each field. None in format 1, which has one field.
        meaning: What similar training texts add to the guess, if there is a sentence encoder.
        forward: The same by the classifiers' states, as they read the fields in their order.
        backward: The same as they read the last field first.
    """

    vocabulary: Vocabulary
    weights: Single
    centre: Single
    dense: Single | None = None
    emphasis: Single | None = None
    meaning: Meaning | None = None
    forward: Meaning | None = None
    backward: Meaning | None = None

    @classmethod
    def fit(
        cls,
        train: Ratings,
        texts: Texts,
        encoders: Encoders,
        rng: np.random.Generator,
        *,
        guess: bool,
    ) -> tuple[Self, Single]:
        """Learn the map, and return it with the description of each training text.

        A training text's guess comes from regressions that did not see its ratings, so it is
        no better than the guess for a new text. Without `guess`, it is the same for all.
        """
        order = rng.permutation(len(texts))
        lengths = np.vectorize(len)(texts[order]).clip(1, MOST_CHARACTERS).sum(axis=1)
        room = np.searchsorted(lengths.cumsum(), _CHARACTERS_LEARNT_FROM * min(texts.shape[1], 2))
        encodes = bool(encoders.of_sentences)
        most = _MOST_ENCODED_LEARNT_FROM if encodes or encoders.classifiers else len(texts)
        learnt, others = np.split(order, [min(int(room), most)])
        features, vocabulary = Features.of(texts[learnt], None, encoders)
        means, roots = text_means(train)[learnt], _roots(train, learnt)
        level = np.average(means, axis=0, weights=roots.max(axis=1) ** 2)
        targets = means - level
        guesses, emphasis = len(level), _emphasis(features, targets, roots)
        ngrams, vectors = features.joined(emphasis)
        middle, spread = features.measures.mean(axis=0), features.measures.std(axis=0) + 0.01

        by_ngrams = cross_fitted(ngrams, targets, roots)
        by_measures = cross_fitted((features.measures - middle) / spread / 3, targets, roots)
        by_meaning = Meaning.fit(vectors, targets, roots) if encodes else (None, 0 * targets)
        by_kernels = [by_meaning, *(Meaning.fit(s, targets, roots) for s in features.states)]
        fits = by_ngrams, by_measures, *by_kernels
        held_out = np.stack([fitted for _, fitted in fits], -1, dtype=np.float32)
        trust = trust_in(held_out, targets, roots).astype(np.float32) * guess
        kernels = [
            kernel and replace(kernel, weights=weight * kernel.weights)
            for (kernel, _), weight in zip(by_kernels, trust[2:], strict=True)
        ]

        weights = np.zeros((ngrams.shape[1], guesses + TOPICS), np.float32)
        dense = np.zeros((len(middle) + vectors.shape[1], guesses + TOPICS), np.float32)
        weights[:, :guesses] = trust[0] * by_ngrams[0]
        dense[: len(middle), :guesses] = trust[1] * by_measures[0] / spread[:, None] / 3
        of_ngrams = TOPICS - (_OF_MEANING if encodes else 0)
        weights[:, guesses:][:, :of_ngrams] = _topics(ngrams, of_ngrams, rng)
        if encodes:
            dense[len(middle) :, -_OF_MEANING:] = _topics(vectors, _OF_MEANING, rng)

        described = np.empty((len(texts), guesses + TOPICS), np.float32)
        raw = ngrams @ weights + np.hstack([features.measures, vectors]) @ dense
        centre = np.r_[
            middle @ dense[: len(middle), :guesses] - level, raw[:, guesses:].mean(axis=0)
        ]
        described[learnt] = np.hstack([held_out @ trust + level, (raw - centre)[:, guesses:]])
        wording = cls(vocabulary, weights, centre.astype(np.float32), dense, emphasis, *kernels)
        described[others] = wording.describe(texts[others], encoders)
        return wording, described

    def describe(self, texts: Texts, encoders: Encoders) -> Single:
        """The guesses and the topics of each text."""
        described = np.empty((len(texts), len(self.centre)), np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            features, _ = Features.of(texts[start:][:_TEXTS_AT_ONCE], self.vocabulary, encoders)
            ngrams, vectors = features.joined(_ONE if self.emphasis is None else self.emphasis)
            some = described[start:][:_TEXTS_AT_ONCE]
            some[:] = ngrams @ self.weights - self.centre
            if self.dense is not None:
                some += np.hstack([features.measures, vectors]) @ self.dense
            if self.meaning:
                some[:, :-TOPICS] += self.meaning(vectors)
            for kernel, states in zip((self.forward, self.backward), features.states, strict=False):
                if kernel:
                    some[:, :-TOPICS] += kernel(states)
        return described


def text_means(train: Ratings) -> FloatArray:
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


def _roots(train: Ratings, learnt: IntArray) -> Single:
    """Deal shuffled texts into folds, for `cross_fitted`. Items of one wording share a fold."""
    folds, alike = (
        _FOLDS if train.scale.has_order else _FOLDS // 2,
        np.empty(train.texts.count, int),
    )
    alike[train.texts.codes] = train.pairs.alike().codes
    fold, sizes = pd.factorize(alike[learnt])[0] % folds, train.texts.sizes()[learnt, None]
    roots: Single = np.sqrt(sizes / (sizes + 2), dtype=np.float32) * (fold[:, None] != range(folds))
    return roots


def _emphasis(features: Features, targets: FloatArray, roots: Single) -> Single:
    """Weigh the fields by how much each one's n-grams tell. The squares add up to 1."""
    if len(features.ngrams) == 1:
        return _ONE
    main = targets[:, np.argsort(-targets.var(axis=0), kind="stable")[:2]]
    guesses = np.stack([cross_fitted(each, main, roots, 6)[1] for each in features.ngrams], axis=-1)
    told = (trust_in(guesses, main, roots) * guesses.std(axis=(0, 1))) + 0.05 * main.std() + 1e-9
    emphasis: Single = np.sqrt(told / told.sum(), dtype=np.float32)
    return emphasis


def trust_in(guesses: Single, targets: FloatArray, roots: Single | FloatArray) -> FloatArray:
    """The weights, none negative, with which several guesses, the last axis, add up best."""
    weigh, count = roots.max(axis=1, keepdims=True), guesses.shape[-1]
    columns = np.r_[(guesses * weigh[..., None]).reshape(-1, count), np.eye(count) * targets.std()]
    trust: FloatArray = nnls(columns, np.r_[(targets * weigh).ravel(), np.zeros(count)])[0]
    return trust


def _topics(rows: Matrix, count: int, rng: np.random.Generator) -> Single:
    """The main axes of the texts, scaled so that `TOPICS` of them have a total variance of 1."""
    axes = main_axes(rows, count, rng)
    scaled: Single = axes / np.float32(
        np.sqrt((rows @ axes).var(axis=0).sum() * TOPICS / count) + 1e-3
    )
    return scaled
