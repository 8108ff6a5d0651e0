"""Each annotator's error under one algorithm, with its uncertainty, and who is served worse."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc

from perspectivist.stats.multiple_testing import holm
from perspectivist.stats.significance import LEVEL

FEWEST_RATINGS = 10
_LEAST_BETWEEN = 1e-6


def error_estimates(losses: "pd.Series[float]", annotator: Any) -> pd.DataFrame:
    """Each annotator's NMSE, its 95% interval, and its value shrunk toward the dataset's.

    A loss lies between 0 and 1, so its variance is a share of mean × (1 − mean), and it behaves as
    a count of successes would: Wilson's interval and the binomial test apply. The share is the
    larger of the dataset's and the person's own.

    Returns:
        By annotator: `n_ratings`, `nmse`, `nmse_low`, `nmse_high`, `nmse_shrunk`, the dataset's
        `nmse_all`, and `p_worse`, the one-sided p-value of lying above that.
    """
    from statsmodels.stats.proportion import proportion_confint

    people = losses.groupby(annotator, observed=True)
    mean, variance, count = people.mean(), people.var(ddof=0), people.size()
    ceiling = mean * (1 - mean)
    pooled = (count * variance).sum() / ((count * ceiling).sum() or 1.0)
    # A few ratings cannot show their own spread, so they get that of a squared normal error.
    own = (variance / ceiling).where(count >= FEWEST_RATINGS, (2 * mean).clip(upper=1))
    worth = count / own.fillna(0).clip(lower=pooled if pooled > 1e-9 else 1.0)
    low, high = proportion_confint(mean * worth, worth, method="wilson")

    overall, between = np.average(mean, weights=count), _variance_ratio(mean, variance, count)
    p = pd.Series(betainc(mean * worth, (1 - mean) * worth + 1, overall), mean.index)
    columns = {
        "n_ratings": count,
        "nmse": mean,
        "nmse_low": np.minimum(low, mean),
        "nmse_high": np.maximum(high, mean),
        "nmse_shrunk": overall + (mean - overall) * count * between / (count * between + 1),
        "nmse_all": overall,
        "p_worse": p.where(mean > overall, 1.0).where(count >= FEWEST_RATINGS),
    }
    return pd.DataFrame(columns)


def worst_first(people: pd.DataFrame) -> pd.DataFrame:
    """Order one algorithm's `error_estimates` of any datasets, and mark who is served `worse`.

    That takes an interval above the dataset's NMSE, and Holm's adjustment over all the rows.
    """
    worse = (holm(people["p_worse"]) < LEVEL) & (people["nmse_low"] > people["nmse_all"])
    order = (-people["nmse_shrunk"] / people["nmse_all"]).sort_values(kind="stable").index
    return people.assign(worse=worse).loc[order].reset_index(drop=True)


def _variance_ratio(
    mean: "pd.Series[float]", variance: "pd.Series[float]", count: "pd.Series[int]"
) -> float:
    """The variance between annotators over that within one, by moments.

    Only people with enough ratings tell: with few, each is predicted from the others, so their
    errors rise and fall together. The floor keeps everyone's order when no difference shows.
    """
    enough = count >= FEWEST_RATINGS
    mean, variance, count = mean[enough], variance[enough], count[enough]
    if len(count) < 2:
        return _LEAST_BETWEEN
    within = (count * variance).sum() / (count.sum() - len(count)) + 1e-30
    spread = (count * (mean - np.average(mean, weights=count)) ** 2).sum() / within
    size = count.sum() - (count**2).sum() / count.sum()
    return max(float((spread - len(count) + 1) / size), _LEAST_BETWEEN)
