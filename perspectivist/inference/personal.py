"""What makes each annotator predictable, from cross-fitted predictions of all their ratings.

These verdicts describe a model, not a person: whoever always answers alike is easy to predict. So
they are kept for programs that read `annotator_verdicts`, and no report shows them.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from perspectivist.arrays import FloatArray
from perspectivist.data.splits import Split
from perspectivist.inference.estimation import sums_by
from perspectivist.inference.served import FEWEST_RATINGS, error_estimates
from perspectivist.inference.summary import LEVEL

CONSENSUS = "follows the consensus"
OWN_VIEW = "holds a consistent view of their own"
UNPREDICTABLE = "is not predictable from this data"
TOO_FEW = "has too few ratings to tell"
NOTHING = "is in a panel with nothing to tell"
VERDICTS = (CONSENSUS, OWN_VIEW, UNPREDICTABLE, TOO_FEW, NOTHING)

_PLENTY = 50
_LEAST_REMOVED = 0.1


def evidence(split: Split, found: pd.DataFrame) -> pd.DataFrame:
    """Each rating's losses and cross-products, with the scale's width taken as 1.

    Args:
        split: Cross-fitted ratings.
        found: A personal model's `prediction` and `loss` of each rating; and its `blind` and
            `blind_loss`, for when it is not told who rates.
    """
    scale = split.ratings.scale
    points = scale.vectors(split.ratings.values)
    everyone, own = points.mean(axis=0), _own_means(split, points)
    rows = pd.DataFrame(
        {
            "nmse": found["loss"].to_numpy(),
            "nmse_blind": found["blind_loss"].to_numpy(),
            "nmse_own_mean": ((points - own) ** 2).sum(axis=1),
        }
    )
    if not scale.has_order:
        # Only the losses of the probabilities are stored, so their differences must do.
        return rows.assign(
            beyond_own_mean=rows["nmse_own_mean"] - rows["nmse"],
            with_consensus=((points - everyone) ** 2).sum(axis=1) - rows["nmse_blind"],
            consensus=0.0,
        )
    personal, blind = (scale.vectors(found[each].to_numpy()) for each in ("prediction", "blind"))
    return rows.assign(
        beyond_own_mean=((points - own) * (personal - own)).sum(axis=1),
        with_consensus=((points - everyone) * (blind - everyone)).sum(axis=1),
        consensus=((blind - everyone) ** 2).sum(axis=1),
    )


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
    excess = (mean["with_consensus"] - mean["consensus"]).clip(lower=0)
    boldness = excess**2 / mean["consensus"].where(mean["consensus"] > 0)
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
    errors = error_estimates(rows["nmse"], annotator).drop(columns=["nmse_all", "p_worse"])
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


def _own_means(split: Split, points: FloatArray) -> FloatArray:
    """For each rating, its annotator's mean in the other folds; everyone's if they have none."""
    people = split.ratings.annotators.codes
    cell = people * split.splitter.folds + split.fold
    total = sums_by(people, points)[people] - sums_by(cell, points)[cell]
    count = (np.bincount(people)[people] - np.bincount(cell)[cell])[:, None]
    means: FloatArray = np.where(count > 0, total / np.maximum(count, 1), points.mean(axis=0))
    return means
