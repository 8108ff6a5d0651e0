"""A learning curve: the error on new annotators, by how many of their ratings are known."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perspectivist.arrays import FloatArray
from perspectivist.stats.estimate import Estimate
from perspectivist.stats.jackknife import jackknife_t_test
from perspectivist.stats.significance import FEWEST_CLUSTERS


@dataclass(frozen=True)
class Point:
    """One point of a curve.

    Attributes:
        change: Its error minus that of the curve's first point, on the same ratings.
        is_gain: Whether the error is clearly lower here and at every later point. Testing in that
            fixed sequence keeps the chance of any false gain on a curve at 2.5%.
    """

    known: int
    error: Estimate
    change: Estimate
    is_gain: bool


def learning_curve(pairs: pd.DataFrame, losses: pd.DataFrame, *, by_text: bool) -> list[Point]:
    """Estimate each point, in rising order of the known ratings.

    Args:
        pairs: The `seed`, `text_id` and `annotator` of each test rating, and its `document`: what
            its text shares with others, or else the text's id.
        losses: Their losses, with a column for each number of known ratings.
        by_text: Whether losses are averaged within a text first, as the shared tasks' are.
    """
    weights = np.ones(len(pairs))
    if by_text:
        weights /= pairs.groupby(["seed", "text_id"])["annotator"].transform("size").to_numpy()
    counts = sorted(losses.columns.to_numpy())
    first, is_gain, points = losses[counts[0]].to_numpy(), True, []
    for known in reversed(counts):
        loss = losses[known].to_numpy()
        change = _mean(pairs, loss - first, weights)
        is_gain = is_gain and bool(change.high < 0)
        error = _mean(pairs, loss, weights)
        error = Estimate(error.value, float(np.maximum(error.low, 0)), error.high)
        points.append(Point(int(known), error, change, is_gain))
    return points[::-1]


def speaks_of_others(pairs: pd.DataFrame) -> bool:
    """Whether enough annotators were tested for an interval to hold for further newcomers."""
    return pairs["annotator"].nunique() >= FEWEST_CLUSTERS


def _mean(pairs: pd.DataFrame, values: FloatArray, weights: FloatArray) -> Estimate:
    """Σ w·x / Σ w, with the jackknife's interval over texts and, if there are enough, annotators.

    A pair that several seeds test falls into the same clusters, so it counts as no new evidence.
    """
    mean = float(np.average(values, weights=weights))
    parts = pd.DataFrame({"influence": weights * (values - mean) / weights.sum(), "size": weights})
    bounds, _ = jackknife_t_test(mean, *_clusterings(pairs, parts))
    return Estimate(mean, *bounds)


def _clusterings(pairs: pd.DataFrame, parts: pd.DataFrame) -> Iterator[tuple[pd.Series, pd.Series]]:
    for unit in ("document", "annotator") if speaks_of_others(pairs) else ("document",):
        sums = parts.groupby(pairs[unit].to_numpy()).sum()
        yield sums["influence"], sums["size"]
