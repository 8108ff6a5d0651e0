"""Test errors for each annotator, and for a whole trial."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.data.levels import levels_between
from perspectivist.data.ratings import Ratings
from perspectivist.errors import PerspectivistError
from perspectivist.evaluation.behaviour import alike, z_scores


def annotator_errors(
    test: Ratings, predictions: FloatArray, behaviour: pd.DataFrame
) -> pd.DataFrame:
    """A row for each annotator with a test rating: their error beside their behaviour."""
    n_test = test.annotators.sizes()
    losses = test.scale.loss(test.values, predictions)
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
    if (off_mode := (agreeing < modal[ratings.texts.codes])[rows]).any():
        metrics["coverage_off_mode"] = covered[off_mode].mean()
    return {name: float(value) for name, value in metrics.items()}


SOFT_LABEL_METRICS = ("cross_entropy", "manhattan", "wasserstein")


def soft_label_metrics(test: Ratings, distributions: pd.DataFrame) -> dict[str, float]:
    """Cross-entropy, Manhattan and Wasserstein distance for each text, averaged over the texts.

    A text's observed shares are those of its test ratings, and its predicted shares the mean
    distribution of the same annotators. A continuous scale has no such metrics.

    Args:
        test: The test ratings.
        distributions: A row for each of them, and a column for each level, headed by its value.
    """
    offered = distributions.columns.to_numpy(np.float64)
    if (levels := levels_between(np.concatenate([test.values, offered]))) is None:
        return {}
    predicted = distributions.set_axis(offered, axis=1).reindex(columns=levels).fillna(0)
    p = _by_text(predicted.to_numpy(), test.texts.codes)
    t = _by_text(test.values[:, None] == levels, test.texts.codes)
    surprise = -t * np.log(np.clip(p, 1e-12, 1 - 1e-12) + 1e-9)
    terms = surprise, np.abs(p - t), np.abs(np.cumsum(p - t, axis=1))
    means = (float(each.sum(axis=1).mean()) for each in terms)
    return dict(zip(SOFT_LABEL_METRICS, means, strict=True))


def checked(distributions: object, pairs: int) -> pd.DataFrame:
    """Refuse the result of an algorithm's `distribution` unless it has one for each pair."""
    if isinstance(distributions, pd.DataFrame) and len(distributions) == pairs:
        shares = distributions.to_numpy(np.float64)
        has_levels = not pairs or pd.api.types.is_numeric_dtype(distributions.columns)
        if has_levels and (shares >= 0).all() and np.allclose(shares.sum(axis=1), 1, atol=1e-4):
            return distributions
    raise PerspectivistError(
        "distribution() must return a DataFrame with a row of probabilities that add up to 1 for "
        "each pair, and a column for each rating, headed by its value."
    )


def _by_text(rows: np.ndarray, texts: IntArray) -> np.ndarray:
    return pd.DataFrame(rows, dtype=np.float64).groupby(texts).mean().to_numpy()
