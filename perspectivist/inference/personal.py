"""A verdict on each annotator, from cross-fitted predictions of all their ratings."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from perspectivist.arrays import FloatArray
from perspectivist.data.splits import Split
from perspectivist.inference.summary import LEVEL

CONSENSUS = "follows the consensus"
OWN_VIEW = "holds a consistent view of their own"
UNPREDICTABLE = "is not predictable from this data"
TOO_FEW = "has too few ratings to tell"
NOTHING = "is in a panel with nothing to tell"
VERDICTS = (CONSENSUS, OWN_VIEW, UNPREDICTABLE, TOO_FEW, NOTHING)

FEWEST_RATINGS = 10
_PLENTY = 50
_LEAST_REMOVED = 0.1
_LEAST_BETWEEN = 1e-6


def evidence(split: Split, prediction: FloatArray, blind: FloatArray) -> pd.DataFrame:
    """Each rating's squared errors and cross-products, over the scale's squared width.

    Args:
        split: Cross-fitted ratings.
        prediction: The personal model's prediction of each rating.
        blind: The same model's prediction when it is not told who rates.
    """
    ratings, values = split.ratings, split.ratings.values
    everyone, own = values.mean(), _own_means(split)
    columns = {
        "nmse": (values - prediction) ** 2,
        "nmse_blind": (values - blind) ** 2,
        "nmse_own_mean": (values - own) ** 2,
        "beyond_own_mean": (values - own) * (prediction - own),
        "with_consensus": (values - everyone) * (blind - everyone),
        "consensus": (blind - everyone) ** 2,
    }
    return pd.DataFrame(columns) / ratings.scale.width**2


def verdicts_of(rows: pd.DataFrame, annotator: Any, *, agree: bool = True) -> pd.DataFrame:
    """Each annotator's errors and verdict, from the worst served to the best.

    Args:
        rows: The `evidence` of one dataset, with a row for each rating.
        annotator: Who gave each rating.
        agree: Whether the panel agrees beyond chance. If not, it has no consensus to follow.
    """
    from statsmodels.stats.multitest import fdrcorrection

    people = rows.assign(gain=rows["nmse_blind"] - rows["nmse"]).groupby(annotator, observed=True)
    mean, count = people.mean(), people.size()
    freedom, error = np.maximum(count - 1, 1), people.sem()
    # One-sided, for each person's mean of each column being above zero.
    p = (-mean / error.where(error > 0, 1e-30)).apply(lambda t: stdtr(freedom, t))
    removed = (mean["gain"] / mean["nmse_blind"].where(mean["nmse_blind"] > 0)).fillna(0)

    real = p < LEVEL
    # Someone who only rates more boldly than the cautious consensus has no view of their own.
    boldness = (mean["with_consensus"] - mean["consensus"]).clip(lower=0) ** 2 / mean["consensus"]
    rescaled = mean["nmse_blind"] - boldness.fillna(0)
    personal = real["gain"] & (mean["nmse"] <= (1 - _LEAST_REMOVED) * rescaled)
    predictable = real["beyond_own_mean"] & (mean["nmse"] < mean["nmse_own_mean"])
    follows = real["with_consensus"] & (mean["with_consensus"] > mean["consensus"] / 2)
    margin = error["with_consensus"] * stdtrit(freedom, 1 - LEVEL)
    strays = mean["with_consensus"] + margin < mean["consensus"]
    # Among many people, some pass by chance. Benjamini and Hochberg's bar keeps their share low.
    tested = count >= FEWEST_RATINGS
    stands_out = tested.copy()
    stands_out[tested] = fdrcorrection(p["gain"][tested], LEVEL)[0]
    view = personal & predictable
    verdict = np.select(
        [~tested, view & stands_out, view, (follows | predictable) & agree, predictable],
        [TOO_FEW, OWN_VIEW, TOO_FEW, CONSENSUS, TOO_FEW],
        np.where(strays | personal | (count >= _PLENTY), UNPREDICTABLE, TOO_FEW),
    )
    errors = _error_estimates(mean["nmse"], people["nmse"].var(ddof=0), count)
    table = errors.join(mean[["nmse_blind", "nmse_own_mean"]]).assign(
        removed=removed, verdict=verdict
    )
    table = table.sort_values("nmse_shrunk", ascending=False, kind="stable")
    return table.assign(rank=np.arange(len(table)) + 1).reset_index(names="annotator")


def head_count(verdicts: pd.DataFrame) -> dict[str, int]:
    """How many people have each verdict. Over several questions, a person's most telling counts.

    Args:
        verdicts: `dataset_family`, `annotator` and `verdict`.
    """
    order = pd.CategoricalDtype([OWN_VIEW, CONSENSUS, UNPREDICTABLE, TOO_FEW, NOTHING], True)
    people = verdicts.astype({"verdict": order}).groupby(["dataset_family", "annotator"])
    counts = people["verdict"].min().value_counts()
    return {each: int(counts[each]) for each in VERDICTS}


def _error_estimates(
    mean: "pd.Series[float]", variance: "pd.Series[float]", count: "pd.Series[int]"
) -> pd.DataFrame:
    """Each annotator's NMSE, its 95% interval, and its value shrunk toward the dataset's.

    A squared error lies between 0 and 1, so its variance is a share of mean × (1 − mean), and
    Wilson's interval applies. The share is the larger of the dataset's and the person's own.
    """
    from statsmodels.stats.proportion import proportion_confint

    ceiling = mean * (1 - mean)
    pooled = (count * variance).sum() / ((count * ceiling).sum() or 1.0)
    # A few ratings cannot show their own spread, so they get that of a squared normal error.
    own = (variance / ceiling).where(count >= FEWEST_RATINGS, (2 * mean).clip(upper=1))
    worth = count / own.fillna(0).clip(lower=pooled if pooled > 1e-9 else 1.0)
    low, high = proportion_confint(mean * worth, worth, method="wilson")

    overall, between = np.average(mean, weights=count), _variance_ratio(mean, variance, count)
    columns = {
        "n_ratings": count,
        "nmse": mean,
        "nmse_low": np.minimum(low, mean),
        "nmse_high": np.maximum(high, mean),
        "nmse_shrunk": overall + (mean - overall) * count * between / (count * between + 1),
    }
    return pd.DataFrame(columns)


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


def _own_means(split: Split) -> FloatArray:
    """For each rating, its annotator's mean in the other folds; everyone's if they have none."""
    values, people = split.ratings.values, split.ratings.annotators
    cell = people.codes * split.splitter.folds + split.fold
    total = people.sums(values)[people.codes] - np.bincount(cell, values)[cell]
    count = people.sizes()[people.codes] - np.bincount(cell)[cell]
    means: FloatArray = np.where(count > 0, total / np.maximum(count, 1), values.mean())
    return means
