"""What a source's answers owe to the position of an output, or to its length."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.measures.systems.outcomes import Outcomes
from perspectivist.models.bradley_terry import centred_inverse
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.grouping import sums_by
from perspectivist.stats.jackknife import jackknife, satterthwaite
from perspectivist.stats.significance import t_test

POSITION, LENGTH = "position", "length"
# With less of a trait's variance left, the systems decide it.
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Bias:
    """The slope of the answers on a trait.

    For pairs it is the share of wins beyond ½ that goes to the first side, or to the longer one.
    For single outputs it is the change in the rating when the length doubles.

    Attributes:
        kind: `POSITION` or `LENGTH`.
        answers: How many it rests on.
        raw: Whichever systems made the outputs.
        adjusted: With the systems held equal. Unknown if they decide the trait, as when one is
            always shown first.
        excess: The raw slope of a judge's answers less the humans' mean answer on the same texts.
    """

    kind: str
    answers: int
    raw: Estimate
    adjusted: Estimate
    excess: Estimate


def biases(outcomes: Outcomes, humans: Outcomes | None = None) -> Iterator[Bias]:
    """Each bias that these answers can show. `humans` are given for a judge."""
    gaps = np.full(len(outcomes), np.nan)
    if humans is not None:
        gaps = outcomes.values - _mean_answers(humans, outcomes)
    for kind, trait in _traits(outcomes):
        is_known = np.isfinite(trait)
        if not is_known.any():
            continue
        rows, x, gap = outcomes.take(is_known), trait[is_known], gaps[is_known]
        y = rows.values - 0.5 if rows.are_pairs else rows.values
        x_left, y_left = _without_systems(rows, np.column_stack([x, y])).T
        adjusted = _slope(rows, x_left, y_left, (x**2).sum())
        is_shared = np.isfinite(gap)
        excess = _raw_slope(rows.take(is_shared), x[is_shared], gap[is_shared])
        yield Bias(kind, len(rows), _raw_slope(rows, x, y), adjusted, excess)


def _traits(outcomes: Outcomes) -> Iterator[tuple[str, FloatArray]]:
    if outcomes.are_pairs:
        yield POSITION, np.ones(len(outcomes))
        longer = np.sign(outcomes.lengths[:, 0] - outcomes.lengths[:, 1])
        yield LENGTH, np.where(longer == 0, np.nan, longer)
    else:
        yield LENGTH, np.log2(np.maximum(outcomes.lengths[:, 0], 1))


def _mean_answers(humans: Outcomes, judge: Outcomes) -> FloatArray:
    """The humans' mean answer about each of a judge's rows, in the order that the judge saw."""

    def in_one_order(outcomes: Outcomes, values: FloatArray) -> FloatArray:
        return np.where(outcomes.systems[:, 0] > outcomes.systems[:, -1], 1 - values, values)

    means = pd.Series(in_one_order(humans, humans.values)).groupby(humans.texts).mean()
    return in_one_order(judge, np.asarray(means.reindex(judge.texts), np.float64))


def _without_systems(outcomes: Outcomes, columns: FloatArray) -> FloatArray:
    """The residuals of each column's least-squares fit on the systems: (I − X(X′X)⁺X′) · z."""
    residuals = columns.copy()
    for _, rows, linked in outcomes.linked_sets():
        design = linked.design()
        moments = (design.T @ design).toarray()
        inverse = centred_inverse(moments) if linked.are_pairs else np.diag(1 / np.diag(moments))
        residuals[rows] -= design @ (inverse @ (design.T @ columns[rows]))
    return residuals


def _raw_slope(outcomes: Outcomes, x: FloatArray, y: FloatArray) -> Estimate:
    if not len(outcomes):
        return Estimate()
    if outcomes.are_pairs:
        return _slope(outcomes, x, y, (x**2).sum())
    return _slope(outcomes, x - x.mean(), y - y.mean(), (x**2).sum())


def _slope(outcomes: Outcomes, x: FloatArray, y: FloatArray, whole: float) -> Estimate:
    """Σ xy / Σ x², with the jackknife's interval over clusters and raters.

    `whole` is Σ x² before anything was taken out of x.
    """
    left = (x**2).sum()
    if left <= _NEGLIGIBLE * whole:
        return Estimate()
    slope = float(x @ y / left)
    influence, shares = x * (y - slope * x) / left, x**2 / left

    def way(codes: IntArray) -> tuple[float, float]:
        groups = pd.factorize(codes)[0]
        leverage = sums_by(groups, shares)
        return jackknife(sums_by(groups, influence), leverage, leverage)

    if np.ptp(outcomes.clusters) == 0:
        outcomes = replace(outcomes, clusters=outcomes.texts)
    ways = [way(outcomes.clusters)]
    if np.ptp(outcomes.raters):
        ways.append(way(outcomes.raters))
    error, freedom = satterthwaite(ways)
    if not outcomes.are_pairs:
        return Estimate(slope, *t_test(slope, error, freedom)[0])
    # A few votes may all go one way by chance: allow for two that did not.
    interval, _ = t_test(slope, float(np.maximum(error, 2**0.5 / len(x))), freedom)
    return Estimate(slope, *interval)
