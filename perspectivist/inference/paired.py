"""Whether one algorithm's lead over another is real, from their errors on the same ratings."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from perspectivist.inference.bootstrap import FAMILIES, FEWEST_FAMILIES
from perspectivist.inference.clustered import t_interval
from perspectivist.inference.regression import holm
from perspectivist.inference.summary import Comparison

# No error is taken for less than this, so that every ratio is defined.
_PERFECT = 1e-12


def paired_comparisons(table: pd.DataFrame, ranked: Sequence[str]) -> tuple[Comparison, ...]:
    """Each pair of algorithms, the better one first, on the trials that all of them share.

    Datasets differ in difficulty, so a lead is the geometric mean of the errors' ratios.
    Seeds reuse the same ratings, so they sharpen the estimate but never count as independent.
    The independent units are dataset families or, with few of them, annotators.
    """
    if len(ranked) < 2:
        return ()
    key = ["dataset_family", "dataset", "seed", "annotator"]
    wide = table.pivot(index=key, columns="algorithm", values="nmse")[[*ranked]].dropna()
    if wide.empty:
        return ()
    counts = table.groupby(key)["n_test"].first()[wide.index]
    parts = wide.clip(lower=_PERFECT).mul(counts, axis=0)
    by_trial, totals = parts.groupby(["dataset", "seed"]).sum(), parts.groupby(key[:2]).sum()
    logs = totals.map(np.log)

    by_family = len(logs.groupby("dataset_family")) >= FEWEST_FAMILIES
    if by_family:
        influence = (logs - logs.mean()).groupby("dataset_family").sum() / len(logs)
    else:
        shares = parts / parts.groupby(key[:2]).transform("sum")
        influence = shares.groupby(["dataset_family", "annotator"]).sum() / len(logs)

    found = {}
    for better, worse in combinations(ranked, 2):
        gap = float((logs[worse] - logs[better]).mean())
        if tested := t_interval(gap, (influence[worse] - influence[better]).to_numpy()):
            found[better, worse] = (
                _saved(gap),
                (_saved(tested[0][0]), _saved(tested[0][1])),
                tested[1],
            )
    adjusted = holm({pair: p for pair, (_, _, p) in found.items()})
    return tuple(
        Comparison(
            better=better,
            worse=worse,
            lead=lead,
            ci=ci,
            p=p,
            p_holm=adjusted[better, worse],
            wins=int(np.sum(by_trial[better] < by_trial[worse])),
            trials=len(by_trial),
            over=FAMILIES if by_family else "annotators",
        )
        for (better, worse), (lead, ci, p) in found.items()
    )


def _saved(log_ratio: float) -> float:
    """The share of the larger error that the smaller one saves."""
    return float(-np.expm1(min(-log_ratio, 700)))
