"""Scores and ranks with their 95% intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from perspectivist.arrays import IntArray
from perspectivist.measures.systems.scores import NEVER_LOST, NEVER_WON, Scores
from perspectivist.stats.estimate import Interval
from perspectivist.stats.multiple_testing import holm
from perspectivist.stats.significance import LEVEL

# Beyond this a float cannot hold a strength.
_LARGEST_LOG = 700


def leaderboard(sets: Sequence[Scores], scale: Interval | None = None) -> pd.DataFrame:
    """A row for each system, by linked set and then by rank. `system` holds its code.

    Args:
        sets: One source's scores.
        scale: The lowest and the highest rating. Without it the scores are log strengths, and are
            given as strengths: the odds of beating a system of the set's geometric mean.
    """
    parts = [_columns(scores, number) for number, scores in enumerate(sets, 1)]
    rows = pd.DataFrame({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})
    figures = ["score", "low", "high"]
    if scale:
        # An adjusted mean may pass an end of the scale, and would be left with no interval.
        if rows["score"].round(8).between(*scale).all():
            rows[figures] = rows[figures].clip(*scale)
    else:
        rows[figures] = np.exp(rows[figures].clip(-_LARGEST_LOG, _LARGEST_LOG))
        has_interval = rows["low"].notna()
        rows.loc[has_interval & (rows["separation"] == NEVER_LOST), "high"] = np.inf
        rows.loc[has_interval & (rows["separation"] == NEVER_WON), "low"] = 0.0
    return rows.sort_values(["linked_set", "rank"], kind="stable", ignore_index=True)


def rank_intervals(scores: Scores) -> tuple[IntArray, IntArray]:
    """From 1 + the systems clearly ahead, to K − those clearly behind.

    Each system's K − 1 tests have Holm's correction, so its interval holds its rank at least 95%
    of the time, even among near equals, where the percentiles of resampled ranks fail.
    """
    is_clear = np.array([holm(row) < LEVEL for row in scores.p_values])
    ahead = (is_clear & (scores.leads < 0)).sum(axis=1)
    behind = (is_clear & (scores.leads > 0)).sum(axis=1)
    return 1 + ahead, len(scores.systems) - behind


def _columns(scores: Scores, number: int) -> dict[str, Any]:
    errors, freedom = scores.covariance.of_scores()
    margins = stdtrit(freedom, 1 - LEVEL / 2) * errors
    best, worst = rank_intervals(scores)
    return {
        "system": scores.systems,
        "score": scores.values,
        "low": scores.values - margins,
        "high": scores.values + margins,
        "rank": 1 + (scores.leads < 0).sum(axis=1),
        "rank_low": best,
        "rank_high": worst,
        "linked_set": np.full(len(best), number),
        "answers": scores.answers,
        "separation": scores.separation,
    }
