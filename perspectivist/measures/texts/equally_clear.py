"""Ratings as they would be if all texts were equally clear, to see what chance alone does."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators.consensus import Consensus
from perspectivist.stats.grouping import blocks

_STEPS = 50


def redrawn(ratings: Ratings, draws: int, rng: np.random.Generator) -> Iterator[Ratings]:
    """Draw every rating of a dataset again, several times. Each text must have two ratings.

    On a scale, a text keeps its place and a rater their habits and noise, by the model of
    `Consensus`. With two answers or categories, a text has a right answer, and all texts with that
    answer are mistaken equally often. Some text must have two different ratings.
    """
    text, person = ratings.texts.codes, ratings.annotators.codes
    values, answers = np.unique(ratings.values, return_inverse=True)
    if ratings.scale.has_order and len(values) > 2:
        panel = Consensus.fit(ratings)
        states, probabilities, answers = panel.states, panel.response_probabilities, panel.answers
        del panel
    else:
        states, confusion = _right_answers(text, answers)
        probabilities, person = confusion[None], np.zeros_like(person)
    # An answer of the model may be a bin of a fine scale. Any rating in it stands for it.
    by_answer, sizes = np.argsort(answers, kind="stable"), np.bincount(answers)
    for _ in range(draws):
        state, drawn = _draw(states, rng), np.empty_like(answers)
        for some in blocks(len(drawn)):
            drawn[some] = _draw(probabilities[person[some], :, state[text[some]]], rng)
        rows = by_answer[(np.cumsum(sizes) - sizes)[drawn] + rng.integers(sizes[drawn])]
        yield replace(ratings, values=ratings.values[rows])


def _right_answers(text: IntArray, answers: IntArray) -> tuple[FloatArray, FloatArray]:
    """Fit a mixture of multinomials to the votes: P(class | text), and P(answer | class)."""
    votes = np.zeros((text.max() + 1, answers.max() + 1))
    np.add.at(votes, (text, answers), 1)
    classes = votes / votes.sum(axis=1, keepdims=True)
    for _ in range(_STEPS):
        confusion = votes.T @ classes + 1e-6
        confusion /= confusion.sum(axis=0)
        classes = softmax(votes @ np.log(confusion) + np.log(classes.mean(axis=0) + 1e-12), axis=1)
    return classes, confusion


def _draw(probabilities: FloatArray, rng: np.random.Generator) -> IntArray:
    """One column of each row, with the row's probabilities."""
    so_far = probabilities.cumsum(axis=1)
    drawn: IntArray = (so_far < rng.random((len(probabilities), 1)) * so_far[:, -1:]).sum(axis=1)
    return drawn
