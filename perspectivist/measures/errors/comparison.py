"""Each algorithm's error over the datasets, and paired comparisons between algorithms."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from perspectivist.arrays import IntArray
from perspectivist.errors import listing
from perspectivist.measures.errors.fairness import head_starts
from perspectivist.measures.hypotheses.bootstrap import FAMILIES, FEWEST_FAMILIES
from perspectivist.measures.hypotheses.design import FIFTHS, fifth_of
from perspectivist.measures.hypotheses.summary import AlgorithmErrors, Comparison, Mean
from perspectivist.stats.jackknife import jackknife_t_test
from perspectivist.stats.multiple_testing import holm
from perspectivist.stats.seeds import generator

OVER_ANNOTATORS = "annotators"

_RESAMPLES = 1000
_FEWEST_UNITS = 2
_DATASET = ["dataset_family", "dataset"]
# No error is taken for less than this, so that every ratio is defined.
_PERFECT = 1e-12


def dataset_nmse(table: pd.DataFrame, *also_by: str) -> "pd.Series[float]":
    """The NMSE of all test ratings together, by algorithm and dataset."""
    squared = table.assign(squared=table["nmse"] * table["n_test"])
    sums = squared.groupby(["algorithm", "dataset", *also_by])[["squared", "n_test"]].sum()
    return sums["squared"] / sums["n_test"]


def compare(
    table: pd.DataFrame, by_fifth: pd.DataFrame | None, seed: int
) -> tuple[dict[str, AlgorithmErrors], list[str]]:
    """Each algorithm's mean errors, best first, over the datasets that all have; and warnings."""
    pooled = dataset_nmse(table).unstack("algorithm")
    shared = pooled.dropna()
    warnings = []
    if len(shared) < len(pooled):
        warnings.append(
            "The algorithms' mean errors leave out datasets that some algorithm lacks: "
            f"{listing(pooled.index.difference(shared.index))}."
        )
    if shared.empty:
        return {}, warnings
    table = table[table["dataset"].isin(shared.index)]
    by_annotator = table.groupby(["algorithm", "dataset"])["nmse"].mean()
    fifths = (
        {} if by_fifth is None else _fifth_means(by_fifth[by_fifth["dataset"].isin(shared.index)])
    )
    resamples = generator(seed, "datasets").integers(len(shared), size=(_RESAMPLES, len(shared)))
    about = table.groupby("algorithm")[["algorithm_family", "variant"]].first()
    return {
        str(algorithm): AlgorithmErrors(
            family=about["algorithm_family"][algorithm],
            variant=about["variant"][algorithm],
            datasets=len(shared),
            nmse=_mean(shared[algorithm], resamples),
            nrmse=_mean(shared[algorithm] ** 0.5, resamples),
            annotator_nmse=_mean(by_annotator.xs(algorithm), resamples),
            nmse_by_disagreement=fifths.get(algorithm),
        )
        for algorithm in shared.mean().sort_values(kind="stable").index
    }, warnings


def fifths_by_disagreement(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a disagreement score, with their `fifth` of their trial's annotators."""
    table = table[table["z_disagreement"].notna()]
    scores = table.groupby(["algorithm", "dataset", "seed"])["z_disagreement"]
    return table.assign(fifth=scores.transform(fifth_of))


def _mean(errors: "pd.Series[float]", resamples: IntArray) -> Mean:
    values = errors.to_numpy()
    low, high = np.quantile(values[resamples].mean(axis=1), [0.025, 0.975])
    return Mean(mean=values.mean(), ci=(low, high) if len(values) > 1 else None)


def _fifth_means(by_fifth: pd.DataFrame) -> dict[str, tuple[float, ...]]:
    errors = dataset_nmse(by_fifth, "fifth").unstack("fifth")
    means = errors.reindex(columns=range(FIFTHS)).dropna().groupby("algorithm").mean()
    return {str(algorithm): tuple(row) for algorithm, row in means.iterrows()}


def paired_comparisons(
    table: pd.DataFrame, ranked: Sequence[str], by_text: pd.DataFrame | None = None
) -> tuple[Comparison, ...]:
    """Each pair of algorithms, the better one first, on the trials that all of them share.

    Datasets differ in difficulty, so a lead is the geometric mean of the errors' ratios.
    Seeds reuse the same ratings, so they sharpen the estimate but never count as independent.
    The independent units are dataset families or, with few of them, annotators and texts.

    Args:
        table: The per-annotator table.
        ranked: The algorithms, from the best down.
        by_text: The same errors with a `text` in place of the `annotator`, if they are known. Its
            `unit` is `documents` where a `text` stands for all that are about one.
    """
    parts, counts = _squared_errors(table, "annotator", ranked)
    if len(ranked) < 2 or parts.empty:
        return ()
    by_trial = parts.groupby(["dataset", "seed"]).sum()
    logs = parts.groupby(_DATASET).sum().map(np.log)
    if len(logs.groupby("dataset_family")) >= FEWEST_FAMILIES:
        influence = (logs - logs.mean()).groupby("dataset_family").sum() / len(logs)
        ways = {FAMILIES: (influence, pd.Series(1, influence.index))}
    else:
        ways = {OVER_ANNOTATORS: _influence(parts, counts)}
        if by_text is not None:
            unit = "documents" if "documents" in set(by_text.get("unit", ())) else "texts"
            ways[unit] = _influence(*_squared_errors(by_text, "text", ranked))
    if any(len(weights) < _FEWEST_UNITS for _, weights in ways.values()):
        return ()

    pairs = list(combinations(ranked, 2))
    gaps = [float((logs[worse] - logs[better]).mean()) for better, worse in pairs]
    tests = [
        jackknife_t_test(
            gap, *((each[worse] - each[better], weights) for each, weights in ways.values())
        )
        for gap, (better, worse) in zip(gaps, pairs, strict=True)
    ]
    adjusted = holm([p for _, p in tests])
    ahead = head_starts(table)
    return tuple(
        Comparison(
            better=better,
            worse=worse,
            lead=_share_saved(gap),
            ci=(_share_saved(low), _share_saved(high)),
            p=p,
            p_holm=p_holm,
            wins=int(np.sum(by_trial[better] < by_trial[worse])),
            trials=len(by_trial),
            over=" and ".join(ways),
            head_start=ahead.get((better, worse), ""),
        )
        for (better, worse), gap, ((low, high), p), p_holm in zip(
            pairs, gaps, tests, adjusted, strict=True
        )
    )


def _squared_errors(
    table: pd.DataFrame, unit: str, algorithms: Sequence[str]
) -> tuple[pd.DataFrame, pd.Series]:
    """Each unit's summed error in each trial, with a column per algorithm; and its test ratings."""
    key = [*_DATASET, "seed", unit]
    wide = table.pivot(index=key, columns="algorithm", values="nmse")[[*algorithms]].dropna()
    counts = table.groupby(key)["n_test"].first()[wide.index]
    return wide.clip(lower=_PERFECT).mul(counts, axis=0), counts


def _influence(parts: pd.DataFrame, counts: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    """Each unit's share of each algorithm's error and of the ratings, averaged over datasets."""
    unit, datasets = ["dataset_family", parts.index.names[-1]], parts.groupby(_DATASET).ngroups
    errors = parts / parts.groupby(_DATASET).transform("sum") / datasets
    ratings = counts / counts.groupby(_DATASET).transform("sum")
    return errors.groupby(unit).sum(), ratings.groupby(unit).sum()


def _share_saved(log_ratio: float) -> float:
    """The share of the larger error that the smaller one saves."""
    return float(-np.expm1(min(-log_ratio, 700)))
