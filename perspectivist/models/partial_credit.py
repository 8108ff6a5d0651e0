"""Muraki's (1992) generalised partial credit model: everyone sees the texts alike.

    P(answer k | state q) ∝ habit[person, k] · exp(slope[person] · state_logit[q, k])

A text has one hidden state: its place on a line or, for unordered labels, its class. That allows
for harshness, noise, floors and carelessness, but for no second point of view, so what the model
leaves unexplained is evidence of one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri, softmax

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.stats.grouping import blocks

_PLACES = np.linspace(-3.2, 3.2, 17)
_MOST_POINTS = 11
_MOST_CLASSES, _MOST_BETWEEN = 20, 10
_MOST_ROUNDS, _SETTLED = 30, 0.006
# Everyone starts with this many of the panel's answers, so that few ratings give mild habits.
_PRIOR_ANSWERS = 1.0


@dataclass(frozen=True, eq=False)
class PartialCredit:
    """The fitted model of the ratings of texts that have several.

    Attributes:
        texts, people, answers: The codes of each such rating. `people` are those of the ratings.
        scores: A row for each answer, such that a mean of rows is a prediction.
        state_logits: How a typical person's answers follow the state, of shape (states, answers).
        slopes: How closely each person follows it: about 1 is typical, and 0 is not at all.
        response_probabilities: Of shape (people, answers, states).
        states: The probabilities of each text's state, given all its ratings.
    """

    texts: IntArray
    people: IntArray
    answers: IntArray
    scores: FloatArray
    state_logits: FloatArray
    slopes: FloatArray
    response_probabilities: FloatArray
    states: FloatArray

    @classmethod
    def fit(cls, ratings: Ratings) -> Self:
        """Fit by expectation and maximisation. Some text must have two different ratings."""
        shared = (ratings.texts.sizes() > 1)[ratings.texts.codes]
        texts, people = ratings.texts.codes[shared], ratings.annotators.codes[shared]
        answers, scores = answers_of(ratings, ratings.values[shared])
        kinds, count, on_line = len(scores), ratings.annotators.count, scores.shape[1] == 1
        given = sparse.csr_array(
            (np.ones(len(texts)), (people * kinds + answers, texts)),
            shape=(count * kinds, ratings.texts.count),
        )
        votes = sparse.csr_array(
            (np.ones(len(texts)), (texts, answers)), shape=(ratings.texts.count, kinds)
        ).toarray()
        states = _first_states(votes, scores)
        state_logits = np.outer(_PLACES, scores) / max(scores[answers].std(), 0.25)
        slopes, habits = np.ones(count), np.ones((count, kinds))
        for _ in range(_MOST_ROUNDS):
            counts, before = np.asarray(given @ states).reshape(count, kinds, -1), states
            if not on_line:
                state_logits = _class_logits(counts.sum(axis=0))
            slopes, habits = _m_step(counts, state_logits, slopes, habits)
            response_probabilities = _kernel(slopes, state_logits)
            response_probabilities *= habits[:, :, None]
            response_probabilities /= response_probabilities.sum(axis=1, keepdims=True)
            response_probabilities += 1e-9
            prior = -(_PLACES**2) / 2 if on_line else np.log(states.mean(axis=0) + 1e-9)
            states = softmax(
                given.T @ np.log(response_probabilities).reshape(count * kinds, -1) + prior, axis=1
            )
            if np.abs(states - before).sum() < _SETTLED * len(states):
                break
        # The line has no direction of its own. Give it the one that most people follow.
        sign = -1 if on_line and np.sign(slopes[people]).sum() < 0 else 1
        following = sign * slopes[people]
        typical = max(np.median(following[following >= np.quantile(following, 0.9) / 4]), 0.05)
        state_logits, slopes = sign * state_logits * typical, sign * slopes / typical
        return cls(
            texts, people, answers, scores, state_logits, slopes, response_probabilities, states
        )

    @property
    def count(self) -> int:
        """The number of people."""
        return len(self.slopes)

    @cached_property
    def sizes(self) -> IntArray:
        """Each person's number of ratings of texts that have several."""
        return np.bincount(self.people, minlength=self.count)

    def by_person(self, values: FloatArray | BoolArray) -> FloatArray:
        """Sum a value, or a row of values, of each rating for each person."""
        if values.ndim == 1:
            return np.bincount(self.people, values, self.count).astype(np.float64, copy=False)
        return np.column_stack([self.by_person(column) for column in values.T])

    def leave_one_out_states(self) -> Iterator[tuple[slice, FloatArray]]:
        """Yield blocks of ratings, with the chances of each one's text's states, given the rest."""
        for rows in blocks(len(self.texts)):
            own = self.response_probabilities[self.people[rows], self.answers[rows]]
            rest = self.states[self.texts[rows]] / own
            rest /= rest.sum(axis=1, keepdims=True)
            yield rows, rest

    @cached_property
    def expected(self) -> FloatArray:
        """For each rating, a typical person's chance of each answer, given the other ratings."""
        expected = np.empty((len(self.texts), len(self.scores)))
        for rows, states in self.leave_one_out_states():
            expected[rows] = states @ self.typical
        return expected

    @cached_property
    def typical(self) -> FloatArray:
        """A typical person's chance of each answer, of shape (states, answers)."""
        usual = self.slopes >= min(0.5, self.slopes[self.people].max())
        typical: FloatArray = np.einsum(
            "p,pkq->qk", usual * self.sizes, self.response_probabilities
        )
        typical /= typical.sum(axis=1, keepdims=True)
        return typical

    @cached_property
    def unexplained(self) -> tuple[FloatArray, FloatArray]:
        """Each rating's residual row, and its sensitivity: how the state moves its expectation.

        Under the model, the products of two raters' residuals and of their sensitivities add up to
        0 on average. Both are in units of the person's own noise, so that no one counts for more.
        """
        states, on_line = self.states, self.scores.shape[1] == 1
        means = np.einsum("pkq,kd->dpq", self.response_probabilities, self.scores)
        along = (
            _PLACES - (states @ _PLACES)[:, None]
            if on_line
            else np.eye(len(self.state_logits))[states.argmax(axis=1)]
            - states.max(axis=1, keepdims=True)
        )
        along *= states / np.sqrt((states * along**2).sum(axis=1, keepdims=True) + 1e-12)
        residuals = self.scores[self.answers]
        sensitivities = np.empty_like(residuals)
        for rows in blocks(len(residuals)):
            own, texts = means[:, self.people[rows]], self.texts[rows]
            residuals[rows] -= np.einsum("dnq,nq->nd", own, states[texts])
            sensitivities[rows] = np.einsum("dnq,nq->nd", own, along[texts])
        squares = (residuals**2 + sensitivities**2).sum(axis=1)
        noise = (self.by_person(squares) + 5 * squares.mean()) / (self.sizes + 5)
        units = np.sqrt(noise + 1e-12)[self.people, None]
        return residuals / units, sensitivities / units


def slope_log_likelihoods(
    panel: PartialCredit, counts: FloatArray, slopes: FloatArray
) -> FloatArray:
    """Those of each person's answers at each slope, with habits that match their `counts`."""
    seen = np.zeros((panel.count, len(panel.state_logits)))
    for rows, states in panel.leave_one_out_states():
        np.add.at(seen, panel.people[rows], states)
    answers, seen, fits = with_prior(counts), with_prior(seen), []
    for slope in slopes:
        kernel, habits = softmax(slope * panel.state_logits, axis=1) + 1e-30, answers
        for _ in range(15):
            habits = answers / ((seen / (habits @ kernel.T)) @ kernel)
        fits.append((kernel, habits))
    # Anyone may slip now and then.
    slips = answers / answers.sum(axis=1, keepdims=True)
    totals = np.zeros((len(slopes), panel.count))
    for rows, states in panel.leave_one_out_states():
        people, given = own = panel.people[rows], panel.answers[rows]
        for total, (kernel, habits) in zip(totals, fits, strict=True):
            weighted = states / (habits[people] @ kernel.T)
            modelled = np.einsum("nq,nq->n", weighted, kernel.T[given]) * habits[own]
            np.add.at(total, people, np.log(0.98 * modelled + 0.02 * slips[own]))
    return totals.T


def answers_of(ratings: Ratings, values: FloatArray) -> tuple[IntArray, FloatArray]:
    """Code the ratings as a few answers, and give each answer its row."""
    if not ratings.scale.has_order:
        # By frequency and then first use, so that names decide nothing. Rare ones share a code.
        codes = pd.factorize(values)[0]
        ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable")) % _MOST_CLASSES
        kinds = ranks.max() + 1
        return ranks[codes], np.eye(kinds) if kinds > 2 else np.array([[0.0], [1.0]])
    points, answers = np.unique(values, return_inverse=True)
    if len(points) > _MOST_POINTS:
        low, high = np.quantile(values, [0.005, 0.995])
        low, high = (low, high) if low < high else (points[0], points[-1])
        edges = np.linspace(low, high, _MOST_POINTS + 1)
        answers = np.unique(np.digitize(values, edges[1:-1]), return_inverse=True)[1]
        points = np.bincount(answers, values) / np.bincount(answers)
    return answers, ((points - points[0]) / (np.ptp(points) or 1))[:, None]


def _first_states(votes: FloatArray, scores: FloatArray) -> FloatArray:
    if scores.shape[1] > 1:
        # A class for each answer, and one for texts between each two that are often confused.
        pure, (first, second) = np.eye(len(scores)), np.triu_indices(len(scores), 1)
        often = np.argsort(-(votes.T @ votes)[first, second], kind="stable")[:_MOST_BETWEEN]
        classes = np.r_[pure, (pure[first[often]] + pure[second[often]]) / 2]
        fits = votes @ np.log(0.8 * classes + 0.2 / len(scores)).T
    else:
        means = pd.Series(votes @ scores[:, 0] / np.maximum(votes.sum(axis=1), 1))
        places = ndtri((means.round(9).rank().to_numpy() - 0.5) / len(means))
        fits = -2 * np.subtract.outer(places, _PLACES) ** 2
    states: FloatArray = softmax(fits, axis=1)
    return states


def _class_logits(counts: FloatArray) -> FloatArray:
    """From the panel's answers by class: the log of how much likelier each class makes each."""
    usual = counts.sum(axis=1) / counts.sum()
    state_logits = np.log((counts.T + usual) / (counts.sum(axis=0)[:, None] + 1) / usual)
    centred: FloatArray = state_logits - state_logits.mean(axis=1, keepdims=True)
    return centred


def _kernel(slopes: FloatArray, state_logits: FloatArray) -> FloatArray:
    kernel: FloatArray = np.multiply.outer(slopes, state_logits.T.copy())
    return np.exp(kernel, out=kernel)


def _m_step(
    counts: FloatArray, state_logits: FloatArray, slopes: FloatArray, habits: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Take a step of Newton's method on each person's slope, and match their habits to it."""
    given, seen = counts @ np.ones(len(state_logits)), counts.sum(axis=1)
    by_answer, by_state, kernel = with_prior(given), with_prior(seen), _kernel(slopes, state_logits)
    for _ in range(3):
        habits = by_answer / np.matvec(kernel, by_state / np.vecmat(habits, kernel))
    totals = np.vecmat(habits, kernel)
    weighted_logits = kernel * state_logits.T
    squares = np.vecmat(habits, weighted_logits * state_logits.T) / totals
    means, weights = np.vecmat(habits, weighted_logits) / totals, by_state / totals
    # How far each answer's expected count moves with the slope, which its habit takes back.
    shifts = (
        habits
        * (np.matvec(weighted_logits, weights) - np.matvec(kernel, weights * means))
        / by_answer
    )
    curvature = np.vecdot(by_state, squares - means**2) - np.vecdot(by_answer, shifts**2)
    gradient = counts.reshape(len(counts), -1) @ state_logits.T.ravel() - np.vecdot(seen, means)
    # The prior's answers are taken to lie as expected, so they do not flatten the slope.
    gradient -= np.vecdot(given - by_answer, shifts)
    centre = np.average(slopes, weights=seen.sum(axis=1))
    precision = 1 / max(abs(centre), 0.5) ** 2
    step = (gradient - precision * (slopes - centre)) / (curvature.clip(min=0) + precision)
    step = (slopes + step.clip(-0.4, 0.4)).clip(-8, 8) - slopes
    habits = habits * np.exp(-step[:, None] * shifts)
    return slopes + step, habits / habits.max(axis=1, keepdims=True)


def with_prior(counts: FloatArray) -> FloatArray:
    """Each person's counts, with a little of everyone's."""
    smoothed: FloatArray = counts + _PRIOR_ANSWERS * counts.sum(axis=0) / counts.sum() + 1e-12
    return smoothed
