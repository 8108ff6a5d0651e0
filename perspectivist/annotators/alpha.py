"""Krippendorff's α, with an interval from resampling the items."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.seeds import resampled_counts

_DRAWS = 2000
# Items are drawn in groups, so that the cost does not grow with their number.
_MOST_GROUPS = 2000
_MOST_CATEGORIES = 256


def krippendorff_alpha(rows: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """`alpha` with its 95% interval, for each `level` of measurement; NaN where undefined.

    Only items with several ratings count. Ordinal α is interval α on the ratings' mid-ranks, which
    the resamples keep.
    """
    rows = rows[rows.groupby("item")["rating"].transform("size") > 1]
    found = []
    if len(rows):
        item = pd.factorize(rows["item"], sort=True)[0]
        group = (rng.permutation(item.max() + 1) % _MOST_GROUPS)[item]
        groups = group.max() + 1
        draws = resampled_counts(groups, _DRAWS, rng)
        weights = np.vstack([np.ones(groups), draws])
        for level, observed, expected in _disagreements(rows["rating"], item, group, weights):
            alpha, *resampled = 1 - observed / np.where(expected > 1e-9, expected, np.nan)
            defined = [each for each in resampled if not np.isnan(each)]
            bounds = (
                np.quantile(defined, [0.025, 0.975]) if groups > 1 and defined else [np.nan] * 2
            )
            found.append((level, alpha, *bounds, item.max() + 1))
    return pd.DataFrame(found, columns=["level", "alpha", "ci_low", "ci_high", "items"])


def _disagreements(
    ratings: "pd.Series[float]", item: IntArray, group: IntArray, weights: FloatArray
) -> Iterator[tuple[str, FloatArray, FloatArray]]:
    """The observed and the expected disagreement under each row of weights, times the ratings."""

    def total(values: NDArray[np.floating]) -> FloatArray:
        return weights @ np.bincount(group, values)

    raters, count = np.bincount(item)[item], total(np.ones(len(item)))
    category, categories = pd.factorize(ratings)
    if len(categories) <= _MOST_CATEGORIES:
        cell = pd.factorize(item * len(categories) + category)[0]
        margins = weights @ sparse.csr_array((np.ones(len(item)), (group, category))).toarray()
        observed = total((raters - np.bincount(cell)[cell]) / (raters - 1))
        yield "nominal", observed, (count**2 - np.sum(margins**2, axis=1)) / (count - 1)
    for level, scores in (("ordinal", ratings.rank()), ("interval", ratings)):
        values = ((scores - scores.min()) / (np.ptp(scores) or 1)).to_numpy(np.float64)
        gaps: FloatArray = values - np.bincount(item, values)[item] / raters
        squares = np.subtract(total(values**2), total(values) ** 2 / count)
        yield (
            level,
            total(gaps**2 * raters / (raters - 1)),
            squares * count / (count - 1),
        )
