"""A judge's agreement with the humans, beside a human's on the same ratings, with intervals."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.experiments.judges.alt_test import FEWEST_ITEMS, Duels
from perspectivist.experiments.judges.bench import Bench, sides_of
from perspectivist.inference.estimation import holm
from perspectivist.seeds import generator, resampled_counts

DRAWS = 1000
_FEWEST_RESAMPLED, _MOST_BUNDLES = 10, 500


class Resamples:
    """Bootstrap draws of the texts. Results have a value for the data, then one for each draw.

    Many texts are first dealt into bundles, so that the draws cost the same at any size.
    """

    def __init__(self, bench: Bench, seed: int) -> None:
        texts, rng = bench.ratings.texts, generator(seed, "judges", "texts")
        self._count = min(texts.count, _MOST_BUNDLES)
        self._bundle = (rng.permutation(texts.count) % self._count)[texts.codes]
        drawn = resampled_counts(self._count, DRAWS, rng)
        self._draws = np.vstack([np.ones(self._count), drawn])

    def mean(self, values: FloatArray | BoolArray, weights: FloatArray | BoolArray) -> FloatArray:
        """The weighted mean of a value for each rating. Rows without weight may hold anything."""
        sums = np.bincount(self._bundle, np.where(weights > 0, values, 0) * weights, self._count)
        return np.asarray(self._draws @ sums / self._totals(weights))

    def shares(self, codes: IntArray, count: int, rows: BoolArray) -> FloatArray:
        """The share of each code among some ratings, of shape (1 + draws, count)."""
        cells = np.bincount(self._bundle * count + codes, rows, self._count * count)
        totals = self._draws @ cells.reshape(self._count, count)
        return np.asarray(totals / self._totals(rows)[:, None])

    def _totals(self, weights: FloatArray | BoolArray) -> FloatArray:
        """The weight in each draw. It is NaN if there is none, or too few texts to resample."""
        bundles = np.bincount(self._bundle, weights, self._count)
        totals = self._draws @ bundles
        totals[1:] *= np.count_nonzero(bundles) >= _FEWEST_RESAMPLED
        return np.where(totals > 0, totals, np.nan)


def estimate(name: str, draws: FloatArray) -> dict[str, float]:
    """A result of `Resamples` as a value with its 95% interval."""
    drawn = draws[1:][np.isfinite(draws[1:])]
    low, high = np.quantile(drawn, [0.025, 0.975]) if len(drawn) else (np.nan, np.nan)
    return {name: draws[0], f"{name}_low": low, f"{name}_high": high}


def agreement(bench: Bench, judge: FloatArray, resamples: Resamples) -> pd.DataFrame:
    """A row for each `measure`: the judge's `score`, a `human`'s, and their `difference`.

    Both are measured on the texts that the judge and two humans answered. With too few of those,
    the judge is measured alone, on all that it answered.
    """
    given = ~np.isnan(judge[bench.text])
    shared = given & (bench.others > 0)
    is_paired = int(np.count_nonzero(bench.ratings.texts.sums(shared))) >= FEWEST_ITEMS
    is_paired |= bool((shared == given).all())
    rows = shared if is_paired else given
    found = [
        {"measure": name}
        | estimate("score", score)
        | estimate("human", human := other if is_paired else other * np.nan)
        | estimate("difference", score - human)
        for name, score, other in _measures(bench, judge, rows, resamples, is_paired)
    ]
    return pd.DataFrame(found)


def _measures(
    bench: Bench, judge: FloatArray, rows: BoolArray, resamples: Resamples, is_paired: bool
) -> Iterator[tuple[str, FloatArray, FloatArray]]:
    ratings, answers = bench.ratings.values, judge[bench.text]
    if bench.ratings.scale.levels(ratings) is not None:
        matched = resamples.mean(answers == ratings, rows)
        among = resamples.mean(bench.per_other(bench.votes_of_others(ratings)), rows)
        yield "accuracy", matched, among
        own, theirs = (
            resamples.shares(bench.codes(each), len(bench.used) + 1, rows)
            for each in (answers, ratings)
        )
        yield "kappa", _kappa(matched, own, theirs), _kappa(among, theirs, theirs)
        if is_paired:
            most, tied = bench.others_majority
            credits = ((bench.votes_of_others(each) == most) / tied for each in (answers, ratings))
            score, human = (resamples.mean(each, rows) for each in credits)
            yield "majority", score, human
        if (sides := sides_of(bench.ratings.scale)) and len(bench.used) > len(sides):
            picked = np.isin(ratings, sides)
            others = bench.ratings.texts.sums(picked)[bench.text] - picked
            some = rows & picked & np.isin(answers, sides) & ((others > 0) | (not is_paired))
            among = bench.votes_of_others(ratings) / others.clip(1)
            yield "decided", resamples.mean(answers == ratings, some), resamples.mean(among, some)
    if not bench.is_exact:
        target = bench.others_mean if is_paired else ratings
        both = bench.charged(judge), ratings
        score, human = (_correlation(each, target, rows, resamples) for each in both)
        yield "correlation", score, human
        yield (
            "rmse",
            np.sqrt(resamples.mean(bench.loss(both[0]), rows)),
            np.sqrt(resamples.mean(bench.human_loss, rows)),
        )


def _kappa(matched: FloatArray, first: FloatArray, second: FloatArray) -> FloatArray:
    chance = (first * second).sum(axis=1)
    kappa: FloatArray = (matched - chance) / np.where(chance < 1, 1 - chance, np.nan)
    return kappa


def _correlation(x: FloatArray, y: FloatArray, rows: BoolArray, resamples: Resamples) -> FloatArray:
    # Measured from one row's values, a constant has a variance of exactly zero.
    x, y = x - x[rows.argmax()], y - y[rows.argmax()]
    mean_x, mean_y, xx, yy, xy = (resamples.mean(v, rows) for v in (x, y, x * x, y * y, x * y))
    spread = (xx - mean_x**2) * (yy - mean_y**2)
    return (xy - mean_x * mean_y) / np.sqrt(np.where(spread > 0, spread, np.nan))


def told_apart(duels: Mapping[str, Duels], resamples: Resamples) -> pd.DataFrame:
    """Each pair of judges, the better `first`, with the paired `difference` in their advantage.

    Where no human has enough items for the test, every duel counts equally.
    """
    draws = {
        name: resamples.mean(each.won, each.weights if each.tested.any() else each.held)
        for name, each in duels.items()
        if each.held.any()
    }
    rows = []
    for first, second in combinations(sorted(draws, key=lambda name: -draws[name][0]), 2):
        lead = draws[first] - draws[second]
        error = pd.Series(lead[1:]).std()
        p = 2 * ndtr(-lead[0] / error) if error else float(lead[0] == 0)
        rows.append({"first": first, "second": second} | estimate("difference", lead) | {"p": p})
    pairs = pd.DataFrame(rows)
    return pairs.assign(p=holm(pairs["p"])) if rows else pairs
