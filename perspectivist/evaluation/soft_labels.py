"""How near predicted distributions come to the observed ones, as in the LeWiDi shared tasks."""

import numpy as np
import pandas as pd

from perspectivist.arrays import IntArray
from perspectivist.data.levels import levels_between
from perspectivist.data.ratings import Ratings
from perspectivist.errors import PerspectivistError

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
    """What an algorithm's `distribution` returned, if it is one for each pair."""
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
