"""Chorus on unordered categories: a weighted vote, each annotator's confusions and tastes."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from perspectivist.algorithms.chorus.blend import Blend, Clues
from perspectivist.algorithms.chorus.circles import pooled
from perspectivist.algorithms.chorus.fallback import Fallback
from perspectivist.algorithms.chorus.folds import EncodedPairs, TrainingData
from perspectivist.algorithms.chorus.outside.use import FeatureUse
from perspectivist.algorithms.chorus.ridge import Single, by_annotator
from perspectivist.algorithms.chorus.usage import Kinds, Usage
from perspectivist.algorithms.chorus.wording.description import TOPICS, Wording
from perspectivist.arrays import FloatArray, IntArray
from perspectivist.stats.grouping import cross_counts

_LIKELIEST = 3
_WITH_TASTES = 4
_IMAGINED = 5.0
_SWEEPS = 3


@dataclass(frozen=True, eq=False)
class Votes:
    """What some ratings tell. Each last text and annotator is the unseen one.

    Attributes:
        tallies: Each text's votes for each category, weighted by the voters' skill.
        skill: How far each annotator agrees with the others: 0 by chance, 1 always.
        favoured: The commonest categories.
        tastes: How topics draw each annotator to those, of shape (favoured, annotators, topics).
        of_groups: How each group's shares of the categories depart from everyone's.
    """

    tallies: Single
    skill: FloatArray
    usage: Usage
    favoured: IntArray
    tastes: Single
    of_groups: Single

    @classmethod
    def of(
        cls,
        pairs: EncodedPairs,
        given: IntArray,
        shape: tuple[int, int, int],
        without: Collection[str],
    ) -> Self:
        """Learn from the categories given. `shape` counts the texts, annotators and categories."""
        (_, annotators, levels), text, annotator = shape, pairs.text, pairs.annotator
        overall = np.bincount(given, minlength=levels) / len(given)
        chance, weight = min(float(overall @ overall), 0.999), np.ones(len(given))
        for _ in range(_SWEEPS):
            others = np.bincount(text, weight)[text] - weight
            alike = _tallies(text, given, shape, weight)[text, given] - weight
            known = np.minimum(others, 1)
            excess = known * (alike / np.maximum(others, 1e-3) - chance) / (1 - chance)
            typical = excess.sum() / (known.sum() + 1)
            skill = (np.bincount(annotator, excess, annotators + 1) + _IMAGINED * typical) / (
                np.bincount(annotator, known, annotators + 1) + _IMAGINED
            )
            if "noise" not in without:
                weight = np.clip((skill[annotator] + 0.05) / (max(typical, 0) + 0.05), 0.05, 2)
        tallies = _tallies(text, given, shape, weight)

        without_own = tallies[text]
        without_own[np.arange(len(given)), given] -= weight
        shares = _shares(without_own.clip(0), pairs.described)
        with_tastes = 0 if "tastes" in without else _WITH_TASTES
        favoured = np.argsort(-overall, kind="stable")[:with_tastes]
        tastes = np.zeros((len(favoured), annotators + 1, TOPICS), np.float32)
        for taste, level in zip(tastes, favoured, strict=True):
            residual, topics = (given == level) - shares[:, level], pairs.described[:, levels:]
            precision = np.full(len(given), 1 / (residual.var() + 1e-3))
            taste[:] = by_annotator(annotator, annotators + 1, residual, precision, topics)
        usage = Usage.of(pairs, given, _kinds(shares), shape)
        used = usage.of_annotators
        of_groups = pooled(pairs, used / np.maximum(used.sum(axis=1, keepdims=True), 1))
        return cls(tallies, skill, usage, favoured, tastes, of_groups)

    def read(self, queries: EncodedPairs) -> Clues:
        tallies, levels = self.tallies[queries.text], self.tallies.shape[1]
        shares, guess = _shares(tallies, queries.described), queries.described[:, :levels]
        typical, departures = self.usage.read(queries, _kinds(shares))
        taste, topics = np.zeros_like(shares), queries.described[:, levels:]
        taste[:, self.favoured] = np.einsum("kpt,pt->pk", self.tastes[:, queries.annotator], topics)
        votes, rated = tallies.sum(axis=1), self.usage.of_annotators[queries.annotator].sum(axis=1)
        signals = [(1 + votes) ** -0.5, (1 + rated) ** -0.5, self.skill[queries.annotator]]
        signals += [shares.max(axis=1), np.sum(shares**2, axis=1), guess.max(axis=1)]
        clues = [np.log(typical), np.log(shares), 3 * shares, 3 * guess, 5 * taste, *departures]
        if len(self.of_groups):
            clues.append(5 * queries.groups @ self.of_groups)
        if queries.personal.shape[1]:
            own = (guess + queries.personal).clip(0) + 0.1 / levels
            clues += [np.log(own), 5 * queries.personal]
            signals += [*queries.is_covered.T]
        return Clues.of(clues, np.column_stack(signals))


@dataclass(frozen=True, eq=False)
class Unordered:
    """A chorus fitted on categories.

    Attributes:
        described: The description of each training text.
        fallback: None in a model of format 2.
        feature_use: None without outside features, or if they tell nothing.
    """

    wording: Wording
    described: Single
    votes: Votes
    blend: Blend
    fallback: Fallback | None = None
    feature_use: FeatureUse | None = None

    @classmethod
    def learn(cls, training: TrainingData, wording: Wording, described: Single) -> Self:
        """Count the votes, and learn on held-out folds how to blend what they tell."""
        train, pairs, without = training.train, training.pairs, training.without
        given, levels = train.values.astype(np.intp), len(train.scale.words)
        shape, clues, answers = (train.texts.count, train.annotators.count, levels), [], []
        for fitted, rows, queries in training.folds(levels):
            clues.append(Votes.of(pairs.take(fitted), given[fitted], shape, without).read(queries))
            answers.append(given[rows])
        blend = Blend.fit(Clues.joined(clues), np.concatenate(answers), training.context.rng)
        return cls(wording, described, Votes.of(pairs, given, shape, without), blend)

    @property
    def levels(self) -> FloatArray:
        return np.arange(self.votes.tallies.shape[1], dtype=np.float64)

    def predict(self, queries: EncodedPairs) -> tuple[FloatArray, FloatArray]:
        """Each pair's likeliest category, and the probability of each."""
        shares = self.blend(self.votes.read(queries))
        return self.levels[shares.argmax(axis=1)], shares


def _tallies(
    text: IntArray, given: IntArray, shape: tuple[int, int, int], weight: FloatArray
) -> Single:
    """The weighted votes for each category, with a last row for an unseen text."""
    texts, _, levels = shape
    return cross_counts(text, given, (texts + 1, levels), weight).astype(np.float32)


def _shares(tallies: Single, described: Single) -> FloatArray:
    """Each category's share of the votes, where the wording's guess counts as one vote."""
    levels = tallies.shape[1]
    guess = described[:, :levels].clip(0) + 0.1 / levels
    votes: FloatArray = tallies + guess / guess.sum(axis=1, keepdims=True)
    votes /= votes.sum(axis=1, keepdims=True)
    return votes


def _kinds(shares: FloatArray) -> Kinds:
    """The likeliest categories. Squaring the shares favours the one that leads."""
    likeliest = np.argpartition(-shares, _LIKELIEST - 1, axis=1)[:, :_LIKELIEST]
    weights = np.take_along_axis(shares, likeliest, axis=1).astype(np.float64) ** 2
    return Kinds(likeliest, weights / weights.sum(axis=1, keepdims=True), shares.shape[1])
