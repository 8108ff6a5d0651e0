"""Paired tests between models on one dataset and metric: every pair, and each against the best."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from perspectivist.evaluation.scores import HIGHER_IS_BETTER
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.multiple_testing import holm
from perspectivist.stats.paired import ROUNDING, Jackknifed, paired_test
from perspectivist.stats.significance import LEVEL

# The tables for a paper, and the marks of their cells.
OWN, SOFT, DISSENTERS = "own", "soft", "dissenters"
BEST, TIED, UNTESTED = "best", "tied", "untested"

BySeed = Mapping[int, Jackknifed]
# The ordered pairs of algorithms of which the first may have learnt from more ratings.
HeadStarts = Collection[tuple[str, str]]
Row = dict[str, Any]


def as_error(score: Any, metric: str) -> Any:
    """A score or a difference, signed so that lower is better."""
    return -score if metric in HIGHER_IS_BETTER else score


def pairwise(scores: Mapping[str, BySeed], metric: str, ahead: HeadStarts) -> Iterator[Row]:
    """Each pair of algorithms in both orders, on the seeds that both have."""
    tests = {}
    for first, second in combinations(scores, 2):
        seeds = sorted(scores[first].keys() & scores[second].keys())
        if seeds:
            sides = ([scores[name][seed] for seed in seeds] for name in (first, second))
            tests[first, second] = paired_test(*sides), len(seeds)
    adjusted = holm([test.p for test, _ in tests.values()])
    for ((first, second), (test, count)), p_holm in zip(tests.items(), adjusted, strict=True):
        first_leads = as_error(test.difference.value, metric) < 0
        is_fair = ((first, second) if first_leads else (second, first)) not in ahead
        shared = {"metric": metric, "p": test.p, "p_holm": p_holm, "seeds": count}
        for sign, (one, other) in ((1, (first, second)), (-1, (second, first))):
            difference = test.difference.scaled(sign).columns("difference", "ci")
            yield {"algorithm": one, "against": other, **difference, **shared, "is_fair": is_fair}


def column(
    scores: Mapping[str, BySeed], metric: str, seeds: Collection[int], ahead: HeadStarts
) -> Iterator[Row]:
    """The cells of one column of a paper's table.

    An algorithm that lacks one of the `seeds` has no value: a mean over other seeds is a mean over
    other test sets. The others are marked `TIED` unless they are worse than the best beyond
    chance, by Holm's adjustment over the comparisons with the best.
    """
    whole = {
        name: [by_seed[seed] for seed in seeds]
        for name, by_seed in scores.items()
        if by_seed.keys() >= {*seeds}
    }
    values = {name: np.array([score.value for score in own]) for name, own in whole.items()}
    errors = {name: as_error(own.mean(), metric) for name, own in values.items()}
    best = min(errors, key=errors.__getitem__, default="")
    behind = [name for name in whole if errors[name] > errors[best] + ROUNDING]
    p = {name: paired_test(whole[name], whole[best]).p for name in behind}
    adjusted = dict(zip(behind, holm([*p.values()]), strict=True))
    for name, by_seed in scores.items():
        cell: Row = dict.fromkeys(["value", "sd", "p", "p_holm"], np.nan) | {"mark": ""}
        if name in whole:
            sd = values[name].std(ddof=1) if len(seeds) > 1 else np.nan
            cell |= {"value": values[name].mean(), "sd": sd, "mark": BEST}
        if name in behind:
            cell |= {"p": p[name], "p_holm": adjusted[name], "mark": _mark(adjusted[name])}
        is_fair = name not in behind or (best, name) not in ahead
        yield {
            "algorithm": name,
            "metric": metric,
            "seeds": len(by_seed),
            "is_fair": is_fair,
        } | cell


def _mark(p: float) -> str:
    if np.isnan(p):
        return UNTESTED
    return "" if p < LEVEL else TIED


def mean_estimate(scores: BySeed) -> Estimate:
    """The mean over seeds of a score and of its bounds, none of which is below 0."""
    return Estimate(*np.mean([score.estimate() for score in scores.values()], axis=0).clip(0))
