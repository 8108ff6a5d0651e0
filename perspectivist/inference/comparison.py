"""Each algorithm's error, averaged over datasets."""

import numpy as np
import pandas as pd

from perspectivist.arrays import IntArray
from perspectivist.errors import listing
from perspectivist.inference.design import FIFTHS, fifth_of
from perspectivist.inference.summary import AlgorithmErrors, Mean
from perspectivist.seeds import generator

_RESAMPLES = 1000


def dataset_nmse(table: pd.DataFrame, *also_by: str) -> "pd.Series[float]":
    """The NMSE of all test ratings together, by algorithm and dataset."""
    squared = table.assign(squared=table["nmse"] * table["n_test"])
    sums = squared.groupby(["algorithm", "dataset", *also_by])[["squared", "n_test"]].sum()
    return sums["squared"] / sums["n_test"]


def compare(
    table: pd.DataFrame, by_fifth: pd.DataFrame | None, seed: int
) -> tuple[dict[str, AlgorithmErrors], list[str]]:
    """Average over the datasets that every algorithm has, so that the means can be compared."""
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
    fifths = {} if by_fifth is None else _means(by_fifth[by_fifth["dataset"].isin(shared.index)])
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


def _means(by_fifth: pd.DataFrame) -> dict[str, tuple[float, ...]]:
    errors = dataset_nmse(by_fifth, "fifth").unstack("fifth")
    means = errors.reindex(columns=range(FIFTHS)).dropna().groupby("algorithm").mean()
    return {str(algorithm): tuple(row) for algorithm, row in means.iterrows()}
