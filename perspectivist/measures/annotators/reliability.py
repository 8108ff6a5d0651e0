"""One figure by which to rank annotators for review, with its 95% interval.

Where each text has one right answer, it is their accuracy. Where people may differ, it is how well
they follow their own faction, whatever their leaning: dissent then costs nothing.
"""

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators.association import with_panel
from perspectivist.measures.annotators.consensus import Consensus, consensus_of
from perspectivist.measures.annotators.factions import NOWHERE, Factions
from perspectivist.measures.annotators.gold import Gold
from perspectivist.measures.labels.truth import RightAnswers, possible_answers
from perspectivist.stats.grouping import cross_counts

ACCURACY, FOLLOWING = "accuracy", "following"
COLUMNS = ["reliability", "reliability_low", "reliability_high"]

# Factions hold different views if they lose this share of their agreement with each other. Those
# that only confuse different labels lose less.
_OF_DIFFERENT_VIEWS = 0.25
_LEAST_SPREAD = 0.1
# Neighbours lie across a break if they are confused this share of the times that chance would give.
_OF_A_BREAK = 0.25
_CLEAR = 2.0


def is_accuracy(
    ratings: Ratings, factions: Factions, gold: Gold | None, target: str | None
) -> bool:
    """Whether to take each text to have one right answer.

    Without a `target`, that is with gold, or for labels on which no views differ.
    """
    if target is not None:
        return target == "truth"
    levels = possible_answers(ratings)
    if levels is None:
        return False
    if gold is not None:
        return True
    is_graded = ratings.scale.has_order and len(levels) > 2
    if is_graded and ratings.origin.order_is_assumed:
        is_graded = not _breaks_out_of_order(ratings, levels)
    return not is_graded and _gap_in_agreement(ratings, factions, levels) < _OF_DIFFERENT_VIEWS


def _breaks_out_of_order(ratings: Ratings, levels: FloatArray) -> bool:
    """Whether bare numbers fall into two families, within which their order is doubtful.

    Codes for similar things are often adjacent, and so pass for a scale. A correlation would then
    show only who tells the families apart. Two neighbours are hardly ever confused, and one of them
    is confused with the other family clearly less than its outer neighbour is. A scale on which
    people slip to one end can do the same, so this is too weak to change how a file is read.
    """
    answers, shape = levels.searchsorted(ratings.values), (ratings.texts.count, len(levels))
    votes = cross_counts(ratings.texts.codes, answers, shape)
    # A text with n ratings counts as n − 1 pairs.
    weighted = 2 * votes / votes.sum(axis=1, keepdims=True)
    pairs = votes.T @ weighted - np.diag(weighted.sum(axis=0))
    for table in (pairs, pairs[::-1, ::-1]):
        totals = table.sum(axis=1)
        by_chance = np.outer(totals, totals) / max(totals.sum(), 1)
        for inner in range(1, len(table) - 2):
            is_family = table[inner, inner - 1] > by_chance[inner, inner - 1]
            is_break = table[inner, inner + 1] < _OF_A_BREAK * by_chance[inner, inner + 1]
            if not (is_family and is_break):
                continue
            of_outer, of_inner = table[[inner - 1, inner], inner + 1 :].sum(axis=1)
            share, both = totals[inner] / totals[inner - 1 : inner + 1].sum(), of_outer + of_inner
            if of_inner < both * share - _CLEAR * np.sqrt(both * share * (1 - share)):
                return True
    return False


def _gap_in_agreement(ratings: Ratings, factions: Factions, levels: FloatArray) -> float:
    """(within − across) / (within − chance), of how often two raters give the same answer."""
    if not factions.count:
        return 0.0
    members = factions.members[ratings.annotators.codes]
    is_placed = members != NOWHERE
    texts, answers = ratings.texts.codes[is_placed], levels.searchsorted(ratings.values[is_placed])

    def pairs(groups: IntArray) -> FloatArray:
        votes = cross_counts(groups, answers, (groups.max() + 1, len(levels)))
        return np.array([np.sum(each * (each - 1)) for each in (votes, votes.sum(axis=1))])

    within = pairs(texts * factions.count + members[is_placed])
    across = pairs(texts) - within
    same_within, same_across = (equal / max(every, 1) for equal, every in (within, across))
    chance = np.sum((np.bincount(answers) / len(answers)) ** 2)
    return float((same_within - same_across) / max(same_within - chance, 0.01))


def accuracies(truth: RightAnswers, gold: Gold | None) -> pd.DataFrame | None:
    """Each annotator's expected share of right answers. None if no answer can be checked.

    An answer is right with the probability p that `labels --target truth` gives it, which is 0 or 1
    on gold. The estimate is Σ p / n, with half a typical answer added. Its interval is a beta
    distribution's on the n (1 − mean p (1 − p) / (p̄ (1 − p̄))) answers that those are worth.
    """
    texts, people = truth.ratings.texts, truth.ratings.annotators
    is_counted = (truth.has_gold | (truth.is_modelled & (texts.sizes() > 1)))[texts.codes]
    p = truth.shares[texts.codes, truth.levels.searchsorted(truth.ratings.values)] * is_counted
    checked, right, doubt = people.sums(is_counted), people.sums(p), people.sums(p * (1 - p))
    if gold is not None:
        controls = gold.answers[gold.answers["is_control"]].groupby("annotator")["is_right"]
        checked += controls.size().reindex(people.names, fill_value=0).to_numpy()
        right += controls.sum().reindex(people.names, fill_value=0).to_numpy()
    if not checked.any():
        return None
    accuracy = (right + 0.5 * right.sum() / checked.sum()) / (checked + 0.5)
    accuracy = accuracy.clip(1e-6, 1 - 1e-6)
    worth = np.maximum(checked - doubt / (accuracy * (1 - accuracy)), 0)
    low, high = betaincinv(accuracy * worth + 0.5, (1 - accuracy) * worth + 0.5, [[0.025], [0.975]])
    return _table(np.where(checked > 0, accuracy, np.nan), low, high, people.names)


def following(ratings: Ratings, panel: Consensus | None, factions: Factions) -> pd.DataFrame:
    """Each one's correlation with what their faction, or else the panel, truly makes of a text.

    Estimates are shrunk toward the median, by at most their error. The interval is the plain one.
    """
    names = ratings.annotators.names
    plain, error = _disattenuated(panel, len(names))
    for faction in range(factions.count):
        is_member = factions.members == faction
        own = ratings.take(is_member[ratings.annotators.codes])
        plain[is_member], error[is_member] = _disattenuated(consensus_of(own), is_member.sum())
    is_known = error < 1
    if not is_known.any():
        return pd.DataFrame(np.nan, names, COLUMNS)
    typical = np.median(plain[is_known & (error <= np.median(error[is_known]))])
    gaps = plain - typical
    spread = np.average((gaps**2 - error**2)[is_known], weights=error[is_known] ** -2)
    pull = gaps * error**2 / (max(spread, _LEAST_SPREAD**2) + error**2)
    estimate = np.where(is_known, plain - pull.clip(-error, error), typical).clip(-1, 1)
    low, high = (np.where(is_known, plain + side * 1.96 * error, side) for side in (-1, 1))
    if panel is not None:
        estimate[panel.sizes == 0] = np.nan
    return _table(estimate, low.clip(-1, 1), high.clip(-1, 1), names)


def _disattenuated(panel: Consensus | None, people: int) -> tuple[FloatArray, FloatArray]:
    """ρ = r / q with its standard error, which is 1 where nothing is known (Spearman 1904).

    r is the correlation with x, what the others' ratings lead one to expect. Those are few, and
    fewer in a small faction. q² = var x / (var x + the variance that they leave) allows for that.
    """
    if panel is None or panel.is_random:
        return np.zeros(people), np.ones(people)
    of_states, sizes = panel.typical @ panel.scores, np.maximum(panel.sizes, 1)
    totals, squares = np.zeros((people, of_states.shape[1])), np.zeros((2, people))
    for rows, states in panel.leave_one_out_states():
        expected, who = states @ of_states, panel.people[rows]
        np.add.at(totals, who, expected)
        np.add.at(squares[0], who, (expected**2).sum(axis=1))
        np.add.at(squares[1], who, states @ (of_states**2).sum(axis=1))
    seen, whole = squares - (totals**2).sum(axis=1) / sizes
    q = np.sqrt(seen.clip(min=1e-12) / whole.clip(min=1e-9))
    r = with_panel(panel)[0]
    # With few ratings, a high r is no reason to be surer.
    error = (1 - r**2 * sizes / (sizes + 10)) / np.sqrt(np.maximum(sizes - 3, 1e-9)) / q
    return (r / q).clip(-1, 1), error.clip(max=1)


def _table(
    estimate: FloatArray, low: FloatArray, high: FloatArray, names: "pd.Index[str]"
) -> pd.DataFrame:
    columns = estimate, np.minimum(low, estimate), np.maximum(high, estimate)
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)), names)
