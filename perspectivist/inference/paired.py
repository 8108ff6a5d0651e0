"""Whether one algorithm's lead over another is real, from their errors on the same ratings."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from perspectivist.inference.bootstrap import FAMILIES, FEWEST_FAMILIES
from perspectivist.inference.clustered import t_interval
from perspectivist.inference.regression import holm
from perspectivist.inference.summary import Comparison


def paired_comparisons(table: pd.DataFrame, ranked: Sequence[str]) -> tuple[Comparison, ...]:
    """Each pair of algorithms, the better one first, on the trials that all of them share.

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
    datasets = wide.index.get_level_values("dataset").nunique()
    shares = counts / counts.groupby("dataset").transform("sum") / datasets
    parts = wide.mul(shares, axis=0)
    by_trial = parts.groupby(["dataset", "seed"]).sum()

    by_family = wide.index.get_level_values("dataset_family").nunique() >= FEWEST_FAMILIES
    means = parts.sum() if by_family else parts.groupby("dataset").transform("sum") * datasets
    units = ["dataset_family"] if by_family else ["dataset_family", "annotator"]
    influence = (wide - means).mul(shares, axis=0).groupby(units).sum()

    found = {}
    for better, worse in combinations(ranked, 2):
        lead = float(parts[worse].sum() - parts[better].sum())
        if tested := t_interval(lead, (influence[worse] - influence[better]).to_numpy()):
            found[better, worse] = lead, *tested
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
