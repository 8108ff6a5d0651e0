"""The right answer for each text, from each annotator's confusion matrix (Dawid and Skene 1979)."""

import numpy as np
from scipy import sparse

from perspectivist.arrays import FloatArray, IntArray

# Each row of a person's matrix starts from some answers of the average person: the most for a
# newcomer, half as many after `_ESTABLISHED` answers, and then soon the fewest.
_MOST_BORROWED, _FEWEST_BORROWED, _ESTABLISHED = 3.0, 0.05, 10
_TEMPERS = (1.0, 0.8, 0.6, 0.45, 0.3, 0.2)
_MOST_TEMPERED_ON = 4000
_MOST_STEPS = 200
_SETTLED = 1e-5


def true_answers(
    text: IntArray, annotator: IntArray, answer: IntArray, shape: tuple[int, int]
) -> FloatArray:
    """The probability that each answer is the right one, with a row for each text.

    Someone whose answers do not depend on the truth gets no weight, and someone who reverses the
    answers counts in reverse. People tend to err on the same texts, so the evidence is tempered
    by the factor that best predicts each rating from its text's others.

    Args:
        text: The code of each rating's text.
        annotator: The code of its annotator.
        answer: Its place among the possible answers.
        shape: The numbers of texts and of possible answers.
    """
    (texts, answers), ones = shape, np.ones(len(text))
    # A cell is an answer that one person has used, so memory grows with the ratings alone.
    cells, cell = np.unique(annotator * answers + answer, return_inverse=True)
    person, said = np.divmod(cells, answers)
    rated = sparse.csr_array((ones, (text, cell)), (texts, len(cells)))
    by_cell = rated.T.tocsr()
    by_person, by_answer = (
        sparse.csr_array((np.ones(len(cells)), (each, np.arange(len(cells)))), (size, len(cells)))
        for each, size in ((person, person.max() + 1), (said, answers))
    )
    workload = np.bincount(annotator)[person, None]
    borrowed = _FEWEST_BORROWED + _MOST_BORROWED / (1 + (workload / _ESTABLISHED) ** 2)
    # Answers are rows here, since NumPy sums along short rows slowly.
    belief = _normalised((rated @ by_answer.T).toarray().T + 1e-9)
    for _ in range(_MOST_STEPS):
        counts = np.asarray(by_cell @ belief.T)
        average = _normalised(by_answer @ counts + np.eye(answers) + 1 / answers)
        totals = np.asarray(by_person @ counts)[person] + borrowed
        chances = (counts + borrowed * average[said]) / totals
        evidence = np.ascontiguousarray((rated @ np.log(chances)).T)
        evidence += np.log(belief.sum(axis=1, keepdims=True) + 1)
        earlier, belief = belief, _belief(evidence)
        if np.abs(belief - earlier).sum() < _SETTLED * texts:
            break
    some = np.linspace(0, len(text) - 1, min(len(text), _MOST_TEMPERED_ON)).astype(np.intp)
    own, row = belief[:, text[some]], cell[some]
    # Each of these ratings is predicted from the others, by a matrix that has not counted it.
    unaided = (chances[row].T * totals[row].T - own).clip(1e-9) / (totals[row].T - own).clip(1e-9)
    others = evidence[:, text[some]] - np.log(chances[row].T)
    fits = [np.log((_belief(each * others) * unaided).sum(axis=0)).sum() for each in _TEMPERS]
    return _belief(_TEMPERS[int(np.argmax(fits))] * evidence).T


def _belief(evidence: FloatArray) -> FloatArray:
    return _normalised(np.exp(evidence - evidence.max(axis=0)))


def _normalised(columns: FloatArray) -> FloatArray:
    shares: FloatArray = columns / columns.sum(axis=0)
    return shares
