"""Annotators who copy one another, or paste one source.

Honest raters differ by their own noise, even those who share a view. Copies hardly differ at all.
Experts hardly differ either, but they are right together, while copies are also wrong together.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.keys import Keys
from perspectivist.data.ratings import Ratings, in_order

NO_GROUP = -1

# How often a group's members differ at most, relative to the other raters of their texts: any
# copies; copies of an accurate source; copies of an inaccurate one; and a bloc.
_IDENTICAL, _NEARLY_IDENTICAL, _EDITED, _CLOSE = 0.02, 0.15, 0.4, 0.9
# A smaller share of the ratings than this cannot take a model of errors over.
_LEAST_BLOC = 0.2
# Someone who differs from a group less than this share of chance follows the texts.
_FOLLOWS = 0.85
# Identical answers prove nothing until this many differences were due.
_FEWEST_DUE = 40
_FEWEST_SHARED = 5
_CLEAR = 3.5
# The search compares pairs among this many annotators, those with most ratings.
_MOST_COMPARED = 2000
_MOST_GROUPS = 200


@dataclass(frozen=True, eq=False)
class Copies:
    """Who duplicates whom.

    Attributes:
        group: For each annotator, the code of their group's first member, or `NO_GROUP`.
        same: For each member, how often they gave the answer of another member on a shared text.
        usual: For each member, how often they gave the answer of someone outside the group.
    """

    group: IntArray
    same: FloatArray
    usual: FloatArray

    @property
    def groups(self) -> list[IntArray]:
        """The codes of each group's members."""
        firsts = np.unique(self.group[self.group != NO_GROUP])
        return [np.flatnonzero(self.group == first) for first in firsts]

    def merged(self, ratings: Ratings) -> Ratings:
        """The ratings, with each group as its first member, who rates each text once.

        Where members differ, the first of them who gave their commonest answer counts.
        """
        if (self.group == NO_GROUP).all():
            return ratings
        people = ratings.annotators
        voice = np.where(self.group == NO_GROUP, np.arange(people.count), self.group)[people.codes]
        pair = ratings.texts.codes * people.count + voice
        _, answer, votes = np.unique(
            np.c_[pair, ratings.values], axis=0, return_inverse=True, return_counts=True
        )
        order = np.lexsort((-votes[answer], pair))
        first = order[np.diff(pair[order], prepend=-1) != 0]
        return in_order(replace(ratings, annotators=Keys(people.names, voice)).take(first))


@dataclass(frozen=True)
class _Evidence:
    """How often two raters differ, on the texts that two of a group's members rated.

    Attributes:
        inside, across, outside: For two members, a member and an outsider, and two outsiders.
        texts: The number of those texts, and `chance` how often two members would differ by chance.
        z: The z-score of the members agreeing more than their accuracy explains.
        outside_texts: How many of those texts two outsiders rated.
    """

    inside: float
    across: float
    outside: float
    chance: float
    texts: int
    z: float
    outside_texts: int

    def err_together(self, factor: float) -> bool:
        """Whether members share their errors, and differ at most `factor` times as often."""
        at_most = self.inside + np.sqrt(self.inside / self.texts)
        return self.z > _CLEAR and bool(at_most <= factor * min(self.outside, self.chance))

    def is_edited_copy(self) -> bool:
        """Whether members differ too little for people with their errors."""
        return self.err_together(_EDITED if self.stand_apart() else _NEARLY_IDENTICAL)

    def is_close_bloc(self) -> bool:
        """Whether members agree far more than the outsiders, and on other answers."""
        if self.outside_texts < _FEWEST_DUE:
            return self.outvote_one_rater()
        return self.stand_apart() and self.err_together(_CLOSE)

    def outvote_one_rater(self) -> bool:
        """Whether members hardly differ, beside a lone outsider who is neither random nor reversed.

        Experts beside a poor rater look just like copies beside a good one.
        """
        return bool(self.inside <= _EDITED * self.across and self.across < _FOLLOWS * self.chance)

    def stand_apart(self) -> bool:
        """Whether members differ from outsiders more than those do from each other."""
        return self.across > self.outside

    def is_identical(self) -> bool:
        """Whether members all but never differ, on many texts where others do."""
        due = min(self.across, self.chance)
        return due * self.texts >= _FEWEST_DUE and self.inside <= _IDENTICAL * due


def find_copies(ratings: Ratings) -> Copies:
    """Find the groups of copies in a cleaned dataset."""
    count = ratings.annotators.count
    copies = Copies(np.full(count, NO_GROUP), np.full(count, np.nan), np.full(count, np.nan))
    if ratings.origin.positional:
        return copies
    answers = np.unique(ratings.values, return_inverse=True)[1]
    pairs = _Pairs.of(ratings, answers)
    close = [(each, _weigh(ratings, answers, each)) for each in pairs.groups(_EDITED / 2)]
    found = [(each, seen) for each, seen in close if seen.is_identical() or seen.is_edited_copy()]
    if len(found) > 1 and 2 * sum(len(each) for each, _ in found) > len(pairs.people):
        # A panel that falls into several close groups has factions, whose members are careful.
        found = [(each, seen) for each, seen in found if seen.is_identical()]
    for members, evidence in found:
        copies.group[members] = members.min()
        copies.same[members], copies.usual[members] = 1 - evidence.inside, 1 - evidence.across
    return copies


def has_close_bloc(ratings: Ratings) -> bool:
    """Whether a large group errs together, and agrees far more than the other raters do.

    A model of independent errors would take it for experts, and overrule everyone else.
    """
    answers = np.unique(ratings.values, return_inverse=True)[1]
    workloads = ratings.annotators.sizes()
    return any(
        workloads[members].sum() >= _LEAST_BLOC * len(ratings)
        and _weigh(ratings, answers, members).is_close_bloc()
        for members in _Pairs.of(ratings, answers).groups(2 * _CLOSE / 3)
    )


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Square matrices over the annotators who are compared.

    Attributes:
        people: Their codes.
        shared, differing: How many texts each pair shares, and on how many their answers differ.
        due: How often a pair like them would differ: their chance rate, less the usual agreement.
    """

    people: IntArray
    shared: FloatArray
    differing: FloatArray
    due: FloatArray

    @classmethod
    def of(cls, ratings: Ratings, answers: IntArray) -> "_Pairs":
        texts, annotators = ratings.texts, ratings.annotators
        workloads = annotators.sums(texts.sizes()[texts.codes] > 1)
        busiest = np.argsort(-workloads, kind="stable")[:_MOST_COMPARED]
        people = np.sort(busiest[workloads[busiest] >= _FEWEST_SHARED])

        def products(columns: IntArray) -> FloatArray:
            used = sparse.csr_array((np.ones(len(columns)), (annotators.codes, columns)))[people]
            together: FloatArray = (used @ used.T).toarray()
            return together

        cells = np.unique(texts.codes * (answers.max() + 1) + answers, return_inverse=True)[1]
        shared, sizes = products(texts.codes), annotators.sizes()[people]
        differing = shared - products(cells)
        np.fill_diagonal(shared, 0)
        chance = 1 - products(answers) / np.outer(sizes, sizes)
        usual = differing.sum() / max((chance * shared).sum(), 1)
        return cls(people, shared, differing, (min(usual, 1) * chance).clip(1e-6, 1 - 1e-6))

    def groups(self, factor: float) -> Iterator[IntArray]:
        """Yield groups whose pairs differ about `factor` times as often as is due.

        A group grows from the likeliest pair, by whoever adds most to its log-likelihood ratio.
        Each member's own ratio must outweigh the number of people who could have been chosen.
        """
        alike = self.shared - self.differing
        ratios = xlogy(self.differing, factor) + alike * np.log(
            (1 - factor * self.due) / (1 - self.due)
        )
        needed, best = np.log(max(len(self.people), 1)) + _CLEAR, ratios.max(axis=1, initial=0)
        is_free = np.ones(len(self.people), bool)
        for seed in np.argsort(-best, kind="stable")[:_MOST_GROUPS]:
            if not is_free[seed] or best[seed] < needed / 2:
                continue
            members = _grown(ratios, seed, is_free, needed)
            if ratios[np.ix_(members, members)].sum() / 2 > len(members) * needed > 0:
                is_free[members] = False
                yield self.people[members]


def _grown(ratios: FloatArray, seed: int, is_free: BoolArray, needed: float) -> IntArray:
    """Add whoever fits best while anyone fits; then drop whoever fits by less than is needed."""
    is_member, support = np.arange(len(ratios)) == seed, ratios[seed].copy()
    while True:
        open_support = np.where(is_free & ~is_member, support, 0)
        joining = open_support.argmax()
        if open_support[joining] <= needed / 4:
            break
        is_member[joining] = True
        support += ratios[joining]
    while is_member.any():
        leaving = np.where(is_member, support, np.inf).argmin()
        if support[leaving] > needed:
            break
        is_member[leaving] = False
        support -= ratios[leaving]
    return np.flatnonzero(is_member)


def _weigh(ratings: Ratings, answers: IntArray, members: IntArray) -> _Evidence:
    """Compare a group with the other raters of its texts.

    If raters err independently, two ratings covary by the product of their raters' accuracies. So
    Spearman's tetrad, cov(inside) × cov(outside) − cov(across)², is 0 for experts, and positive
    for those who share their errors. Its standard error is by the delta method over texts.
    """
    is_member = np.isin(ratings.annotators.codes, members)
    rows = (ratings.texts.sums(is_member) > 1)[ratings.texts.codes]
    texts, is_member, answers = ratings.texts.take(rows), is_member[rows], answers[rows]
    points = ratings.scale.vectors(ratings.values[rows])
    sides = is_member, ~is_member
    for side in sides:
        if side.any():
            points[side] -= points[side].mean(axis=0)
    cells = np.unique(texts.codes * (answers.max() + 1) + answers, return_inverse=True)[1]

    def pair_sums(codes: IntArray, weights: FloatArray) -> FloatArray:
        """Σ weight × weight over ordered pairs of rows with one code: inside, across, outside."""
        own, other = (np.bincount(codes, weights * side) for side in sides)
        itself = [np.bincount(codes, weights**2 * side) for side in sides]
        return np.array([own**2 - itself[0], own * other, other**2 - itself[1]])

    ones = np.ones(len(answers))
    pairs = pair_sums(texts.codes, ones)
    totals = np.maximum(pairs.sum(axis=1), 1)
    differing = (pairs.sum(axis=1) - pair_sums(cells, ones).sum(axis=1)) / totals
    products = np.sum([pair_sums(texts.codes, column) for column in points.T], axis=0)
    inside, across, outside = covariances = products.sum(axis=1) / totals
    gradient = np.array([outside, -2 * across, inside])
    influence = (gradient / totals) @ (products - covariances[:, None] * pairs)
    z = (inside * outside - across**2) / np.sqrt(influence @ influence + 1e-30)
    shares = np.bincount(answers[is_member]) / is_member.sum()
    rates = map(float, differing)
    return _Evidence(
        inside=next(rates),
        across=next(rates),
        outside=next(rates),
        chance=1 - shares @ shares,
        texts=texts.count,
        z=z,
        outside_texts=int(np.count_nonzero(pairs[2])),
    )
