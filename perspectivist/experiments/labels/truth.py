"""The right answer for each text, from each annotator's confusion matrix (Dawid and Skene 1979)."""

import numpy as np
from scipy import sparse

from perspectivist.arrays import FloatArray, IntArray

# Each row of a person's matrix starts from this many answers of the average person.
_PRIOR_ANSWERS = 1.0
_MOST_STEPS = 100
_SETTLED = 1e-4


def true_answers(
    text: IntArray, annotator: IntArray, answer: IntArray, shape: tuple[int, int]
) -> FloatArray:
    """The probability that each answer is the right one, with a row for each text.

    Someone whose answers do not depend on the truth gets no weight, and someone who reverses the
    answers counts in reverse.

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
    # Answers are rows here, since NumPy sums along short rows slowly.
    belief = _normalised((rated @ by_answer.T).toarray().T + 1e-9)
    for _ in range(_MOST_STEPS):
        counts = by_cell @ belief.T
        average = _normalised(by_answer @ counts + np.eye(answers) + 1 / answers)
        totals = (by_person @ counts)[person] + _PRIOR_ANSWERS
        chances = (counts + _PRIOR_ANSWERS * average[said]) / totals
        evidence = np.ascontiguousarray((rated @ np.log(chances)).T)
        evidence += np.log(belief.sum(axis=1, keepdims=True) + 1)
        earlier, belief = belief, _normalised(np.exp(evidence - evidence.max(axis=0)))
        if np.abs(belief - earlier).sum() < _SETTLED * texts:
            break
    return belief.T


def _normalised(columns: FloatArray) -> FloatArray:
    shares: FloatArray = columns / columns.sum(axis=0)
    return shares
