"""A judge's agreement with the humans, beside a human's on the same ratings, with intervals."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.measures.judges.bench import FEWEST_ITEMS, Bench, sides_of
from perspectivist.measures.judges.resampling import FEWEST_TEXTS
from perspectivist.stats.bootstrap import CORRELATION, SHARE, ClusterBootstrap

_BOUNDS = {"kappa": CORRELATION, "correlation": CORRELATION, "rmse": (0.0, np.inf)}


def agreement(bench: Bench, judge: FloatArray, bootstrap: ClusterBootstrap) -> pd.DataFrame:
    """A row for each `measure`: the judge's `score`, a `human`'s, and their `difference`.

    Both are measured on the texts that the judge and two humans answered. With too few of those,
    the judge is measured alone, on all that it answered.
    """
    given = ~np.isnan(judge[bench.text])
    shared = given & (bench.others > 0)
    is_paired = int(np.count_nonzero(bench.ratings.texts.sums(shared))) >= FEWEST_ITEMS
    is_paired |= bool((shared == given).all())
    rows = shared if is_paired else given
    table = []
    for name, score, human in _measures(bench, judge, rows, bootstrap, is_paired):
        if not is_paired:
            human = np.full_like(human, np.nan)
        bounds = _BOUNDS.get(name, SHARE)
        table.append(
            {"measure": name}
            | bootstrap.estimate(score, bounds).columns("score")
            | bootstrap.estimate(human, bounds).columns("human")
            | bootstrap.estimate(score - human).columns("difference")
        )
    return pd.DataFrame(table)


def _measures(
    bench: Bench, judge: FloatArray, rows: BoolArray, bootstrap: ClusterBootstrap, is_paired: bool
) -> Iterator[tuple[str, FloatArray, FloatArray]]:
    ratings, answers = bench.ratings.values, judge[bench.text]
    if bench.ratings.scale.levels(ratings) is not None:
        points = bench.rounded(judge)[bench.text]
        matched = bootstrap.mean(points == ratings, rows)
        among = bootstrap.mean(bench.per_other(bench.votes_of_others(ratings)), rows)
        yield "accuracy", matched, among
        own, theirs = (
            bootstrap.shares(bench.codes(each), len(bench.used) + 1, rows)
            for each in (points, ratings)
        )
        yield "kappa", _kappa(matched, own, theirs), _kappa(among, theirs, theirs)
        if is_paired:
            most, tied = bench.others_majority
            credits = ((bench.votes_of_others(each) == most) / tied for each in (points, ratings))
            score, human = (bootstrap.mean(each, rows) for each in credits)
            yield "majority", score, human
        if (sides := sides_of(bench.ratings.scale)) and len(bench.used) > len(sides):
            picked = np.isin(ratings, sides)
            others = bench.ratings.texts.sums(picked)[bench.text] - picked
            some = rows & picked & np.isin(answers, sides) & ((others > 0) | (not is_paired))
            among = bench.votes_of_others(ratings) / others.clip(1)
            yield "decided", bootstrap.mean(answers == ratings, some), bootstrap.mean(among, some)
    if not bench.is_exact:
        target = bench.others_mean if is_paired else ratings
        # An answer off the scale has no place on it, and must not make a correlation.
        placed = rows & bench.is_on_scale(answers)
        if np.count_nonzero(bench.ratings.texts.sums(placed)) < FEWEST_TEXTS:
            placed = np.zeros_like(placed)
        own = np.where(placed, answers, 0)
        score, human = (_correlation(each, target, placed, bootstrap) for each in (own, ratings))
        yield "correlation", score, human
        losses = bench.loss(bench.charged(judge))
        measured = rows & ~np.isnan(losses)
        score, human = (bootstrap.mean(each, measured) for each in (losses, bench.human_loss))
        yield "rmse", np.sqrt(score), np.sqrt(human)


def _kappa(matched: FloatArray, first: FloatArray, second: FloatArray) -> FloatArray:
    chance = (first * second).sum(axis=1)
    kappa: FloatArray = (matched - chance) / np.where(chance < 1, 1 - chance, np.nan)
    return kappa


def _correlation(
    x: FloatArray, y: FloatArray, rows: BoolArray, bootstrap: ClusterBootstrap
) -> FloatArray:
    # Measured from one row's values, a constant has a variance of exactly zero.
    x, y = x - x[rows.argmax()], y - y[rows.argmax()]
    mean_x, mean_y, xx, yy, xy = (bootstrap.mean(v, rows) for v in (x, y, x * x, y * y, x * y))
    spread = (xx - mean_x**2) * (yy - mean_y**2)
    return (xy - mean_x * mean_y) / np.sqrt(np.where(spread > 0, spread, np.nan))
