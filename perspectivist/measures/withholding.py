"""What withholding ratings costs: each person's error, against their own with all ratings."""

import numpy as np
import pandas as pd

from perspectivist.data.splits import Split
from perspectivist.stats.grouping import sums_by
from perspectivist.stats.jackknife import jackknife_t_test
from perspectivist.stats.significance import FEWEST_CLUSTERS

LEAST_COST = 0.02


def cost_of(rows: pd.DataFrame, *, is_telling: bool = True) -> dict[str, float | str]:
    """Estimate how much withholding raises the error, at one point of a curve.

    Errors are clustered by annotator. With few annotators they are clustered by text, and the
    interval is for these people only.

    Args:
        rows: For each test rating, its `text_id` and `annotator`, its normalised squared `error`,
            and its `full` error when nothing is withheld.
        is_telling: If the ratings say nothing about their annotators, no cost is given.
    """
    nmse, full, people = rows["error"].mean(), rows["full"].mean(), rows["annotator"].nunique()
    unit = "annotator" if people >= FEWEST_CLUSTERS else "text_id"
    cost, bounds = np.nan, (np.nan, np.nan)
    if full and is_telling:
        cost = nmse / full - 1
        parts = (rows["error"] - (1 + cost) * rows["full"]) / rows["full"].sum()
        clusters = parts.groupby(rows[unit])
        bounds, _ = jackknife_t_test(cost, (clusters.sum(), clusters.size()))
    return {
        "nmse": nmse,
        "nmse_full": full,
        "cost": cost,
        "ci_low": bounds[0],
        "ci_high": bounds[1],
        "claimed": bool(bounds[0] > 0 and cost > LEAST_COST),
        "annotators": people,
        "clustered_by": unit.removesuffix("_id"),
    }


def confirmed(points: pd.DataFrame) -> "pd.Series[bool]":
    """Which of one arm's points are claimed, given that its first shows a cost too.

    Being unknown costs most where fewest ratings are kept. A cost further on alone is luck, or a
    model's overfitting of a few ratings.
    """
    return points["claimed"] & bool(points.sort_values("kept")["cost"].iloc[0] > LEAST_COST)


def is_worse_than_text_means(split: Split, full: pd.DataFrame) -> bool:
    """Whether a model that knows everyone errs twice as much as each text's mean rating.

    Where people hardly differ, a cost would be that model's own fault, divided by almost nothing.

    Args:
        split: The ratings.
        full: The `annotator` and the `full` error of each rating that the model was tested on.
    """
    ratings = split.ratings
    texts, trained, people = ratings.texts, ~split.is_test, ratings.annotators
    sizes = texts.sums(trained)[texts.codes]
    rows = split.is_test & (sizes > 0) & people.names.isin(full["annotator"])[people.codes]
    points = ratings.scale.vectors(ratings.values)
    means = sums_by(texts.codes, points * trained[:, None])[texts.codes[rows]] / sizes[rows, None]
    if not rows.any():
        return False
    return bool(full["full"].mean() > 2 * ((points[rows] - means) ** 2).sum(axis=1).mean())
