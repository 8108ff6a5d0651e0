"""Whether a judge sides with a group of annotators.

A judge that agrees more with a group need not side with it: the group may only be more careful.
Nor are the other humans a neutral yardstick, since most of them belong to the largest group. So
groups are compared with each other, text by text, and each one's own noise is taken off.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.measures.judges.bench import Bench
from perspectivist.stats.jackknife import jackknife_variance
from perspectivist.stats.seeds import generator
from perspectivist.stats.significance import NO_VARIANCE

FEWEST_TEXTS = 10
_BUNDLES = 20
_FEWEST_RESAMPLED = 3


def siding(
    bench: Bench, judge: FloatArray, group_of: IntArray, seed: int, *, are_factions: bool
) -> pd.DataFrame:
    """Test whether a judge is nearer to each group's view than to the other groups'.

    `nearness` is how much lower its loss is against the group than against the others on the same
    texts, less the difference in their noise. A careless group's view is also fainter, which that
    cannot take off. So `p` is the larger of two p-values, not adjusted: the two-sided one of
    `nearness`, and the one-sided one that the judge's correlation with the groups' views, corrected
    for attenuation, differs in the same direction.

    Args:
        bench: The ratings. Only texts with an answer on the scale and two groups count.
        judge: Its answer for each text.
        group_of: The group of each annotator, from 0, or -1.
        seed: Deals texts or their clusters, and people, into bundles for the jackknife.
        are_factions: Whether the groups were found by their views. A faction is just its members.
            Any other group stands for more people, so having few costs it degrees of freedom; and
            sharing its mean rating may stand in for the correlation.
    """
    sides = _Sides(bench, judge, group_of)
    found, rng = sides.contrasts(np.ones(len(sides.text), dtype=bool)), generator(seed, "siding")
    sizes = np.bincount(group_of[np.unique(sides.person)], minlength=sides.groups)
    # People are dealt group by group, so that no bundle holds a whole group.
    people = np.lexsort((rng.random(len(group_of)), group_of)).argsort()[sides.person]
    # A lone member's noise cannot be told from their view, so a group of two stays whole.
    people[sizes[group_of[sides.person]] < _FEWEST_RESAMPLED] = -1
    orders = rng.permutation(len(judge))[sides.unit], people, rng.permutation(len(people))
    of_texts, of_people, of_ratings = map(sides.jackknife, orders)
    known_from = _BUNDLES if are_factions else np.minimum(sizes, sizes.sum() - sizes)
    few = np.clip(known_from, _FEWEST_RESAMPLED, _BUNDLES) - 1
    text_bundles = min(len(np.unique(sides.unit)), _BUNDLES)
    with np.errstate(divide="ignore", invalid="ignore"):
        # The noise of single ratings is in both of the others, and counts once.
        variance = of_texts + np.maximum(of_people - of_ratings, 0) + NO_VARIANCE
        # Satterthwaite's degrees of freedom.
        share = of_texts / variance
        freedom = 1 / (share**2 / (text_bundles - 1) + (1 - share) ** 2 / few)
        p = stdtr(freedom, -np.sign(found[0]) * found / np.sqrt(variance))
    nearness, (view, level) = p[0], np.nan_to_num(p[1:], nan=1.0)
    second = view if are_factions else 2 * np.minimum(view, level)
    margin = stdtrit(freedom[0], 0.975) * np.sqrt(variance[0])
    bounds = {"nearness_low": found[0] - margin, "nearness_high": found[0] + margin}
    return pd.DataFrame(
        {"nearness": found[0], **bounds, "p": np.maximum(2 * nearness, second).clip(max=1)}
    )


class _Sides:
    """The ratings that can tell groups apart, as vectors whose squared distance is the loss.

    A vector has one entry that is not zero, so it is held as a `column` and an `amount`.
    """

    def __init__(self, bench: Bench, judge: FloatArray, group_of: IntArray) -> None:
        ratings, self.groups = bench.ratings, int(group_of.max()) + 1
        group = group_of[ratings.annotators.codes]
        rows = (group >= 0) & bench.is_on_scale(judge)[bench.text]
        cells, raters = np.unique((bench.text * self.groups + group)[rows], return_counts=True)
        # A group's noise shows only where two of its members meet.
        meets = np.bincount(cells % self.groups, raters > 1, self.groups) >= FEWEST_TEXTS
        present = np.bincount(cells // self.groups, meets[cells % self.groups], len(judge))
        rows &= meets[group] & (present > 1)[bench.text]

        self.text, self.person = bench.text[rows], ratings.annotators.codes[rows]
        self.unit = bench.unit[rows]
        self._group, self._loss = group[rows], bench.loss(judge[bench.text].clip(-1e9, 1e9))[rows]
        self._columns = len(bench.used) + 1 if bench.is_exact else 1
        self._own, self._judge = (
            (bench.codes(each), np.full(len(each), 0.5**0.5))
            if bench.is_exact
            else (np.zeros(len(each), np.intp), each - ratings.values.mean())
            for each in (ratings.values[rows], judge[self.text])
        )
        cells, self._cell = np.unique(self.text * self.groups + self._group, return_inverse=True)
        self._cell_text, self._cell_group = np.divmod(cells, self.groups)
        self._vote = np.unique(self._cell * self._columns + self._own[0], return_inverse=True)[1]
        self._noise_of_all = np.full(self.groups, np.nan)
        self._noise_of_all = self._noise(np.ones(len(self.text), dtype=bool))

    def contrasts(self, kept: BoolArray) -> FloatArray:
        """Each group's lead over the others in nearness, correlation and level: (3, groups)."""
        with np.errstate(divide="ignore", invalid="ignore"):
            noise, raters = self._noise(kept), np.bincount(self._cell, kept)
            distance = np.bincount(self._cell, self._loss * kept) / raters - noise[self._cell_group]
            own, judge = self._means(self._own, kept), self._means(self._judge, kept)
            squares = [self._mean(amount**2, kept) for _, amount in (self._own, self._judge)]
            product = (squares[0] + squares[1] - self._mean(self._loss, kept)) / 2
            view = squares[0] - (own**2).sum(axis=1) - noise
            spread = squares[1] - (judge**2).sum(axis=1)
            scale = np.sqrt(np.where(spread > 1e-12 * squares[1], view * spread, np.nan))
            correlation = (product - (own * judge).sum(axis=1)) / scale
            level = -np.sqrt(((own - judge) ** 2).sum(axis=1))
            together = np.zeros(self.groups, np.intp)
            lead = _lead(-distance, self._cell_text)
            nearness = _ratio(self._cell_group, lead, ~np.isnan(lead), self.groups)
            return np.stack([nearness, _lead(correlation, together), _lead(level, together)])

    def jackknife(self, order: IntArray) -> FloatArray:
        """The variance of `contrasts` as units, dealt into bundles in this order, are left out.

        Ratings whose `order` is negative always stay.
        """
        bundle = np.where(order < 0, -1, np.unique(order, return_inverse=True)[1] % _BUNDLES)
        left_out = [self.contrasts(bundle != each) for each in np.unique(bundle[bundle >= 0])]
        if len(left_out) < 2:
            return np.zeros((3, self.groups))
        return jackknife_variance(np.array(left_out) - np.mean(left_out, axis=0))

    def _noise(self, kept: BoolArray) -> FloatArray:
        """Half the mean loss between two members of each group."""
        amount, peers = self._own[1], np.bincount(self._cell, kept)[self._cell] - 1
        alike = np.bincount(self._vote, amount * kept)[self._vote] - amount
        noise = self._mean(amount**2 - amount * alike / peers.clip(1), kept & (peers > 0))
        # If no two members meet any more, the whole sample's estimate stands.
        return np.where(np.isnan(noise), self._noise_of_all, noise)

    def _mean(self, values: FloatArray, kept: BoolArray) -> FloatArray:
        return _ratio(self._group, values, kept, self.groups)

    def _means(self, vectors: tuple[IntArray, FloatArray], kept: BoolArray) -> FloatArray:
        cells = self._group * self._columns + vectors[0]
        sums = np.bincount(cells, vectors[1] * kept, self.groups * self._columns)
        return sums.reshape(self.groups, -1) / np.bincount(self._group, kept, self.groups)[:, None]


def _ratio(codes: IntArray, values: FloatArray, kept: BoolArray, count: int) -> FloatArray:
    sizes = np.bincount(codes, kept, count)
    return np.bincount(codes, np.where(kept, values, 0), count) / np.where(sizes, sizes, np.nan)


def _lead(values: FloatArray, sets: IntArray) -> FloatArray:
    """Each value less the mean of the other known values of its set."""
    known = ~np.isnan(values)
    rest = np.bincount(sets, np.where(known, values, 0))[sets] - values
    others = np.bincount(sets, known)[sets] - 1
    return values - rest / np.where(others > 0, others, np.nan)
