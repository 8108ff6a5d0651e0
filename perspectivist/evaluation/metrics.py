"""Test errors for each annotator, and for a whole trial."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.errors import PerspectivistError
from perspectivist.evaluation.behaviour import alike, z_scores


def annotator_errors(test: Ratings, losses: FloatArray, behaviour: pd.DataFrame) -> pd.DataFrame:
    """A row for each annotator with a test rating: their error beside their behaviour."""
    n_test = test.annotators.sizes()
    tested = behaviour.reindex(test.annotators.names)
    return pd.DataFrame(
        {
            "annotator": test.annotators.names,
            "nmse": test.annotators.sums(losses) / n_test,
            "n_test": n_test,
            "disagreement": tested["disagreement"].to_numpy(),
            "sparsity": tested["sparsity"].to_numpy(),
            "log_test_count": np.log1p(n_test),
            "z_disagreement": tested["z_disagreement"].to_numpy(),
            "z_sparsity": tested["z_sparsity"].to_numpy(),
            "z_log_test_count": z_scores(np.log1p(n_test)),
        }
    )


def trial_metrics(errors: pd.DataFrame) -> dict[str, float]:
    """Summarise a trial's per-annotator errors."""
    nmse = float(np.average(errors["nmse"], weights=errors["n_test"]))
    return {
        "nmse": nmse,
        "nrmse": float(np.sqrt(nmse)),
        "annotator_nmse_mean": float(errors["nmse"].mean()),
        "annotator_nmse_median": float(errors["nmse"].median()),
        "annotator_nmse_p90": float(errors["nmse"].quantile(0.9)),
        "test_ratings": float(errors["n_test"].sum()),
        "test_annotators": float(len(errors)),
    }


def interval_metrics(
    ratings: Ratings, rows: IntArray, lower: ArrayLike, upper: ArrayLike
) -> dict[str, float]:
    """How many of these rows' ratings lie in their intervals, and how wide those are."""
    low, high, agreeing = np.asarray(lower), np.asarray(upper), alike(ratings)
    covered = (low <= ratings.values[rows]) & (ratings.values[rows] <= high)
    metrics = {
        "coverage": covered.mean(),
        "interval_width": np.mean(high - low) / ratings.scale.width,
    }
    modal = np.zeros(ratings.texts.count, np.intp)
    np.maximum.at(modal, ratings.texts.codes, agreeing)
    off_mode = (agreeing < modal[ratings.texts.codes])[rows]
    if off_mode.any():
        metrics["coverage_off_mode"] = covered[off_mode].mean()
    return {name: float(value) for name, value in metrics.items()}


def checked(distributions: object, pairs: int) -> pd.DataFrame:
    """Refuse the result of an algorithm's `distribution` unless it has one for each pair."""
    if isinstance(distributions, pd.DataFrame) and len(distributions) == pairs:
        shares = distributions.to_numpy(np.float64)
        has_levels = not pairs or pd.api.types.is_numeric_dtype(distributions.columns)
        if has_levels and (shares >= 0).all() and np.allclose(shares.sum(axis=1), 1, atol=1e-4):
            return distributions
    raise PerspectivistError(
        "distribution() must return a DataFrame with a row of probabilities that add up to 1 for "
        "each pair, and a column for each rating, headed by its value. A category's is its "
        "position in train.scale.names."
    )
