"""The right answer for each text, from each annotator's confusion matrix (Dawid and Skene 1979).

    P(class c | a text's ratings) ∝ prior[text, c] × Π confusion[annotator, c, answer]

Left to itself, that model blames the raters for whatever it cannot identify. So it is held to the
votes. Each matrix is drawn toward the average one, the more so the more alike the raters are. A
text's prior is that of its team. A senior, who sees only the others' disputes, is trusted to settle
them. And unless the design identifies the model, the priors stay those of the votes, and only a few
steps are taken from them.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import gammaln, softmax

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.collection import tie_breakers
from perspectivist.data.ratings import Ratings

# How many of the average person's answers a row of a matrix may start from.
_PRIOR_COUNTS = 2.0 ** np.arange(-1, 9)
# A model that is identified needs only this share of that.
_PRIOR_SHARE_IF_IDENTIFIED = 0.25
# It takes this many ratings for each row of each matrix, on average.
_FEWEST_PER_ROW = 8
_MOST_STEPS, _CAUTIOUS_STEPS, _STEPS_PER_PRIOR, _SETTLED = 200, 10, 10, 1e-5
_TEMPERS = (1.0, 0.8, 0.6, 0.45, 0.3, 0.2)
_MOST_TEMPERED_ON = 4000
# There are teams if who rated a text explains this share of the votes' variance, after the walk.
_TEAMS_EXPLAIN, _WALK_STEPS = 0.03, 4
# A class is wholly believed if its answer leads the next by this margin: three votes to one.
_CLEAR_MARGIN = 0.5
# Where a class is in doubt, everyone with this much of the average weight counts alike.
_FULL_WEIGHT = 0.5
# Keeps the ratio of two skills near 1 where neither is more than chance.
_LEAST_SKILL = 0.02
_MOST_ACCURATE, _MAX_ERROR_RATE = 0.99, 0.45


@dataclass(frozen=True, eq=False)
class DawidSkene:
    """The fitted model.

    Attributes:
        posterior: The probability that each answer is the right one, of shape (texts, answers).
    """

    posterior: FloatArray

    @classmethod
    def fit(cls, ratings: Ratings, levels: FloatArray, gold: FloatArray | None = None) -> Self:
        """Fit a cleaned dataset by expectation and maximisation, starting from the votes.

        `gold` has each text's right answer, or NaN. Those texts are held to it throughout.
        """
        text, annotator = ratings.texts.codes, ratings.annotators.codes
        answer = levels.searchsorted(ratings.values)
        cells = _Cells.of(text, annotator, answer, len(levels))
        votes = (cells.rated @ cells.by_answer.T).toarray()
        belief = votes / votes.sum(axis=1, keepdims=True)
        is_senior = tie_breakers(ratings)[cells.person]
        by_team = _team_shares(text, annotator, belief)
        has_teams = by_team.var(axis=0).sum() > _TEAMS_EXPLAIN * belief.var(axis=0).sum()
        is_ample = len(text) >= _FEWEST_PER_ROW * ratings.annotators.count * len(levels)
        is_identified = is_ample and _is_well_mixed(text, annotator)
        is_identified &= not has_teams and not is_senior.any()

        # A lone rating always agrees with itself, and would make every rater look right.
        is_shared = (np.bincount(text) > 1)[:, None]
        prior = 0.98 * by_team + 0.02 * _class_shares(belief)
        if gold is not None:
            is_shared |= ~np.isnan(gold)[:, None]
        belief = held_to(gold, levels, belief)
        for step in range(_MOST_STEPS if is_identified else _CAUTIOUS_STEPS):
            counts = np.asarray(cells.rated.T @ (belief * is_shared))
            average = _average(cells, counts * ~is_senior[:, None])
            if step % _STEPS_PER_PRIOR == 0:
                prior_count = _prior_count(cells, counts, average)
                if is_identified:
                    prior_count *= _PRIOR_SHARE_IF_IDENTIFIED
            if is_identified:
                prior = _class_shares(belief)
            confusion, totals = _m_step(cells, counts, average, prior_count, is_senior)
            evidence = _e_step(cells, confusion, prior)
            earlier, belief = belief, held_to(gold, levels, softmax(evidence, axis=1))
            if np.abs(belief - earlier).sum() < _SETTLED * len(belief):
                break
        posterior = softmax(_temper(cells, text, confusion, totals, evidence) * evidence, axis=1)
        posterior = _cautious(cells, confusion, held_to(gold, levels, posterior), is_shared)
        return cls(held_to(gold, levels, posterior))


def held_to(gold: FloatArray | None, levels: FloatArray, shares: FloatArray) -> FloatArray:
    """Each text's probabilities of the levels, with all on its right answer where that is known."""
    if gold is None:
        return shares
    nearest = np.abs(gold[:, None] - levels).argmin(axis=1)
    return np.where(np.isnan(gold)[:, None], shares, np.eye(len(levels))[nearest])


@dataclass(frozen=True, eq=False)
class _Cells:
    """The answers that each person has used. Counting by these, memory grows with the ratings.

    Attributes:
        person, answer: Those of each cell.
        of_rating: The cell of each rating.
        rated: Of shape (texts, cells).
        by_person, by_answer: They add up rows of cells.
    """

    person: IntArray
    answer: IntArray
    of_rating: IntArray
    rated: sparse.csr_array
    by_person: sparse.csr_array
    by_answer: sparse.csr_array

    @classmethod
    def of(cls, text: IntArray, annotator: IntArray, answer: IntArray, answers: int) -> Self:
        cells, of_rating = np.unique(annotator * answers + answer, return_inverse=True)
        person, said = np.divmod(cells, answers)
        each = np.arange(len(cells))
        return cls(
            person,
            said,
            of_rating,
            sparse.csr_array((np.ones(len(text)), (text, of_rating))),
            sparse.csr_array((np.ones(len(cells)), (person, each))),
            sparse.csr_array((np.ones(len(cells)), (said, each)), (answers, len(cells))),
        )


def _m_step(
    cells: _Cells, counts: FloatArray, average: FloatArray, prior_count: float, is_senior: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """P(a cell's answer | class), and the counts behind it, both of shape (cells, classes).

    confusion = (count + prior_count × average) / (the person's count of the class + prior_count)
    """
    totals = np.asarray(cells.by_person @ counts)[cells.person] + prior_count
    confusion = (counts + prior_count * average[cells.answer]) / totals
    if is_senior.any():
        confusion[is_senior] = _best_rater(cells, confusion, ~is_senior)[is_senior]
        totals[is_senior] = np.inf
    return confusion, totals


def _e_step(cells: _Cells, confusion: FloatArray, prior: FloatArray) -> FloatArray:
    """The log of each class's posterior, up to a constant, of shape (texts, classes)."""
    # NumPy sums along short rows slowly, so each class is made contiguous.
    evidence: FloatArray = np.asfortranarray(cells.rated @ np.log(confusion)) + np.log(prior)
    return evidence


def _is_well_mixed(text: IntArray, annotator: IntArray) -> bool:
    """Whether most ratings are of texts with three or more, and not from a few fixed crews."""
    if np.mean(np.bincount(text)[text] > 2) <= 0.5:
        return False
    crews = np.unique(np.bincount(text, np.log(annotator + np.pi)).round(9), return_counts=True)[1]
    is_one_crew = crews.max() >= 0.8 * crews.sum()
    return bool(is_one_crew or len(crews) > annotator.max() + 1)


def _class_shares(belief: FloatArray) -> FloatArray:
    shares: FloatArray = (belief.sum(axis=0) + 1) / (len(belief) + belief.shape[1])
    return shares


def _team_shares(text: IntArray, annotator: IntArray, shares: FloatArray) -> FloatArray:
    """For each text, the mean shares of the texts that a walk through their raters reaches.

    Among raters who mix, the walk forgets where it began. In a team that keeps to itself it does
    not. Since it always forgets a little, what it keeps is scaled up by regression.
    """
    rated = sparse.csr_array((np.ones(len(text)), (text, annotator)))
    sizes, workloads = np.bincount(text)[:, None], np.bincount(annotator)[:, None] + 1
    overall = shares.mean(axis=0)
    gaps = shares - overall
    for _ in range(_WALK_STEPS):
        gaps = rated @ (rated.T @ gaps / workloads) / sizes
    slope = min(np.sum(gaps * (shares - overall)) / (np.sum(gaps**2) + 1e-30), 2)
    by_team: FloatArray = (overall + slope * gaps).clip(0)
    return by_team


def _cautious(
    cells: _Cells, confusion: FloatArray, posterior: FloatArray, is_shared: BoolArray
) -> FloatArray:
    """The posterior, allowing for texts on which errors are not independent.

    Let e be how often raters err, where each counts by their squared skill. A share e of the texts
    is taken to be borderline, so that their votes tell as much as any model. So are all the texts
    of a class whose own answer most raters do not give: it may be only that of the texts on which
    a few say so. And a share e² misleads everyone, which no count of votes can show. Their right
    answer is one that raters mistake for the chosen one.
    """
    classes = posterior.mean(axis=0)
    counts = np.asarray(cells.rated.T @ (posterior * is_shared))
    weights = _skills(cells, confusion, _average(cells, counts), classes)[cells.person] ** 2
    capped = weights.clip(max=_FULL_WEIGHT)
    weights, capped = (each / each[cells.of_rating].mean() for each in (weights, capped))
    average = _average(cells, counts * weights[:, None])
    error = min(1 - np.diag(average) @ classes, _MAX_ERROR_RATE)

    expected = posterior @ average.T
    mixed = (1 - error) * posterior + error * _vote_shares(cells, weights, expected)
    trust = (_margins(_average(cells, counts * capped[:, None])) / _CLEAR_MARGIN).clip(0, 1)
    mixed = trust * mixed + (1 - mixed @ trust)[:, None] * _vote_shares(cells, capped, expected)

    mistakes = average * classes + 1e-12
    np.fill_diagonal(mistakes, 0)
    mistaken_for = mistakes / mistakes.sum(axis=1, keepdims=True)
    cautious: FloatArray = (1 - error**2) * mixed + error**2 * mixed @ mistaken_for
    return cautious


def _skills(
    cells: _Cells, confusion: FloatArray, average: FloatArray, classes: FloatArray
) -> FloatArray:
    """How much each person's answers raise the chance of being right, over the average person's.

    An answer a raises it by (P(class a | answer a) − P(class a)) / (1 − P(class a)). The sum over
    a person's answers is about 0 or less if they are constant, random or reversed.
    """
    uses, prior = np.bincount(cells.of_rating), classes[cells.answer]

    def summed_gains(probabilities: FloatArray) -> FloatArray:
        precision = (
            probabilities[np.arange(len(uses)), cells.answer] * prior / (probabilities @ classes)
        )
        gains: FloatArray = cells.by_person @ (uses * (precision - prior) / (1 - prior + 1e-12))
        workloads: FloatArray = cells.by_person @ uses
        return np.maximum(gains, 0) + _LEAST_SKILL * workloads

    return summed_gains(confusion) / summed_gains(average[cells.answer])


def _vote_shares(cells: _Cells, weights: FloatArray, expected: FloatArray) -> FloatArray:
    """Each text's weighted votes as shares, with one more vote that is spread as `expected`."""
    votes = np.asarray(cells.rated @ (np.eye(expected.shape[1])[cells.answer] * weights[:, None]))
    shares: FloatArray = (votes + expected) / (votes.sum(axis=1, keepdims=True) + 1)
    return shares


def _margins(average: FloatArray) -> FloatArray:
    """For each class, (r − w) / (r + w): how often its answer is given, and the commonest other."""
    right = np.diag(average)
    wrong = (average - np.diag(right)).max(axis=0)
    margins: FloatArray = (right - wrong) / (right + wrong)
    return margins


def _average(cells: _Cells, counts: FloatArray) -> FloatArray:
    """Everyone's matrix, from the cells' counts by class. It starts from one right answer."""
    answers = counts.shape[1]
    average: FloatArray = cells.by_answer @ counts + np.eye(answers) + 1 / answers
    average /= average.sum(axis=0)
    return average


def _prior_count(cells: _Cells, counts: FloatArray, average: FloatArray) -> float:
    """The concentration of the Dirichlet prior under which the raters' counts are likeliest."""
    seen, usual = np.asarray(cells.by_person @ counts), average[cells.answer]
    fits = [
        np.sum(gammaln(counts + each * usual) - gammaln(each * usual))
        - np.sum(gammaln(seen + each) - gammaln(each))
        for each in _PRIOR_COUNTS
    ]
    return float(_PRIOR_COUNTS[np.argmax(fits)])


def _best_rater(cells: _Cells, confusion: FloatArray, among: BoolArray) -> FloatArray:
    """Each cell's probabilities for someone as accurate as any of these people ever is."""
    answers = confusion.shape[1]
    is_right = cells.answer[:, None] == np.arange(answers)
    best = min(np.max(confusion[among], where=is_right[among], initial=0.5), _MOST_ACCURATE)
    return np.where(is_right, best, (1 - best) / (answers - 1))


def _temper(
    cells: _Cells, text: IntArray, confusion: FloatArray, totals: FloatArray, evidence: FloatArray
) -> float:
    """The factor on the evidence that best predicts each rating from its text's others.

    People tend to err on the same texts, so their ratings are worth less than independent ones.
    """
    shared = np.flatnonzero(np.bincount(text)[text] > 1)
    some = shared[:: 1 + len(shared) // _MOST_TEMPERED_ON]
    cell, whole = cells.of_rating[some], evidence[text[some]]
    own = softmax(whole, axis=1) / totals[cell]
    # Each is predicted by a matrix that has not counted it.
    unaided = (confusion[cell] - own).clip(1e-9) / (1 - own).clip(1e-9)
    others = whole - np.log(confusion[cell])
    fits = [
        np.log((softmax(each * others, axis=1) * unaided).sum(axis=1)).sum() for each in _TEMPERS
    ]
    return _TEMPERS[int(np.argmax(fits))]
