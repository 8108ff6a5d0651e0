"""Whether the unrated texts are like the rated ones, as far as their features show."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency, ks_2samp

from perspectivist.algorithms.chorus.outside.design import Scaling
from perspectivist.arrays import BoolArray

_BY_CHANCE = 0.01
# The share of the texts that would have to change for the two to be alike.
_LEAST_DISTANCE = 0.1


def shifted_features(rated: pd.DataFrame, unrated: pd.DataFrame) -> list[str]:
    """The features that differ both by much and beyond chance, by Bonferroni's bound."""
    shifted = []
    for name in rated.columns:
        first, second = rated[name].dropna(), unrated[name].dropna()
        if min(len(first), len(second)) > 1:
            distance, p_value = _compared(first, second)
            if distance > _LEAST_DISTANCE and p_value < _BY_CHANCE / len(rated.columns):
                shifted.append(name)
    return shifted


def of_another_kind(
    rated: pd.DataFrame, unrated: pd.DataFrame, shifted: Sequence[str]
) -> BoolArray:
    """Mask of the unrated texts that have, in a shifted feature, a value like no rated text's.

    They are, say, of a new topic. No held-out text stands for them, so nothing checks their labels.
    """
    is_other = np.zeros(len(unrated), bool)
    for name in shifted:
        if pd.api.types.is_numeric_dtype(rated[name]):
            usual = Scaling.of(rated[[name]].to_numpy(np.float64))
            is_other |= usual.is_far(unrated[[name]].to_numpy(np.float64))[:, 0]
        else:
            is_other |= (
                unrated[name].notna() & ~unrated[name].isin(rated[name].unique())
            ).to_numpy()
    return is_other


def _compared(first: "pd.Series[Any]", second: "pd.Series[Any]") -> tuple[float, float]:
    """Kolmogorov and Smirnov's distance and test; for words, total variation and the χ² test."""
    if pd.api.types.is_numeric_dtype(first):
        test = ks_2samp(first, second, method="asymp")
        return float(test.statistic), float(test.pvalue)
    counts = pd.concat([first.value_counts(), second.value_counts()], axis=1).fillna(0).to_numpy()
    distance = np.abs(np.diff(counts / counts.sum(axis=0))).sum() / 2
    return float(distance), float(chi2_contingency(counts).pvalue)
