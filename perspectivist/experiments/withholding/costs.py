"""What withholding ratings costs: each person's error, against their own with all ratings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from perspectivist.errors import counted
from perspectivist.inference.estimation import FEWEST_CLUSTERS, t_interval
from perspectivist.inference.signal import nothing_to_tell

FULL, DELETED, ANONYMISED = "full", "deleted", "anonymised"
CURVES = "withholding"
LEAST_COST = 0.02


def cost_of(rows: pd.DataFrame, why_nothing: str = "") -> dict[str, float | str]:
    """Estimate how much withholding raises the error, at one point of a curve.

    Errors are clustered by annotator. With few annotators they are clustered by text, and the
    interval is for these people only.

    Args:
        rows: For each test rating, its `text_id` and `annotator`, its normalised squared `error`,
            and its `full` error when nothing is withheld.
        why_nothing: Why the ratings say nothing about their annotators. No cost is given then.
    """
    nmse, full, people = rows["error"].mean(), rows["full"].mean(), rows["annotator"].nunique()
    unit = "annotator" if people >= FEWEST_CLUSTERS else "text_id"
    cost, bounds = np.nan, (np.nan, np.nan)
    if full and not why_nothing:
        cost = nmse / full - 1
        parts = (rows["error"] - (1 + cost) * rows["full"]) / rows["full"].sum()
        clusters = parts.groupby(rows[unit])
        bounds, _ = t_interval(cost, (clusters.sum(), clusters.size()))
    return {
        "nmse": nmse,
        "nmse_full": full,
        "cost": cost,
        "ci_low": bounds[0],
        "ci_high": bounds[1],
        "claimed": bool(bounds[0] > 0 and cost > LEAST_COST),
        "annotators": people,
        "clustered_by": unit.removesuffix("_id"),
        "nothing_to_tell": why_nothing,
    }


def confirmed(points: pd.DataFrame) -> "pd.Series[bool]":
    """Which of one arm's points are claimed, given that its first shows a cost too.

    Being unknown costs most where fewest ratings are kept. A cost further on alone is luck, or a
    model's overfitting of a few ratings.
    """
    return points["claimed"] & bool(points.sort_values("kept")["cost"].iloc[0] > LEAST_COST)


def advice(curves: pd.DataFrame, arm: str) -> Iterator[tuple[str, str, str]]:
    """Yield each dataset and algorithm, with sentences on what one arm costs."""
    points = curves[curves["arm"] == arm].sort_values("kept")
    for (dataset, algorithm), curve in points.groupby(["dataset", "algorithm"]):
        if not (reason := curve["nothing_to_tell"].iloc[0]):
            yield str(dataset), str(algorithm), _advice(curve, arm)
        elif arm == ANONYMISED:
            yield str(dataset), str(algorithm), nothing_to_tell({"": reason})


def _advice(curve: pd.DataFrame, arm: str) -> str:
    """Only anonymising says how many ratings to buy of one person: deleting thins the texts too."""
    if (costly := curve[curve["claimed"]]).empty:
        return f"No cost was found{_at_most(curve)}."
    first, last = costly.iloc[0], costly.iloc[-1]
    enough = curve[curve["kept"] > last["kept"]]
    if arm == ANONYMISED:
        said = f"With {counted(first['kept'], 'rating')} under their own id"
    else:
        said = f"With {counted(first['kept'], 'rating')} left"
    said += (
        f", a person's error is up {first['cost']:.0%} "
        f"[{first['ci_low']:.0%}, {first['ci_high']:.0%}]."
    )
    if enough.empty:
        if len(costly) > 1:
            said += f" At {last['kept']} it is still {last['cost']:.0%} higher."
        if arm == ANONYMISED:
            said += f" More than {last['kept']} per annotator are worth buying."
        return said
    kept = enough["kept"].iloc[0]
    if arm == ANONYMISED:
        said += f" Buy at least {kept} per annotator: from there"
    else:
        said += f" From {kept}"
    return f"{said} on no cost is found{_at_most(enough)}."


def _at_most(points: pd.DataFrame) -> str:
    most = points["ci_high"].max()
    if np.isnan(most):
        return ""
    return f" (it could be up to {max(most, 0):z.0%})"
