"""Whom a judge serves: each annotator, and each faction or group of annotators."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from perspectivist.arrays import FloatArray, IntArray
from perspectivist.measures.judges.bench import Bench
from perspectivist.measures.judges.siding import siding

FACTION = "@faction"
# Stricter than usual, since every judge is tested, for factions and for attributes.
SIDING_LEVEL = 0.01
_SERVED = ["compared", "judge_loss", "human_loss", "gap"]


def losses(bench: Bench, judge: FloatArray, units: IntArray, count: int) -> pd.DataFrame:
    """For each annotator or group, the judge's loss on their ratings and the other humans'.

    Args:
        bench: The ratings. Those without another human or an answer of the judge's are left out.
        judge: Its answer for each text.
        units: The annotator or group of each rating, or -1.
        count: How many units there are.
    """
    rows = (bench.others > 0) & ~np.isnan(bench.charged(judge)) & (units >= 0)
    both = {"judge_loss": bench.loss(bench.charged(judge)), "human_loss": bench.human_loss}
    frame = pd.DataFrame(both)[rows].assign(gap=lambda t: t["judge_loss"] - t["human_loss"])
    by_unit = frame.groupby(units[rows])
    found = by_unit.mean().assign(compared=by_unit.size())
    # The cluster-robust error, which is the usual one where each rating has a cluster of its own.
    residuals = frame["gap"] - by_unit["gap"].transform("mean")
    squares = (residuals.groupby([units[rows], bench.unit[rows]]).sum() ** 2).groupby(level=0)
    freedom = squares.size() - 1
    error = np.sqrt(squares.sum() * (freedom + 1) / freedom.clip(1)) / found["compared"]
    margin = error * stdtrit(freedom, 0.975)
    found = found.reindex(range(count)).fillna({"compared": 0}).astype({"compared": int})
    return found.assign(gap_low=found["gap"] - margin, gap_high=found["gap"] + margin)


def by_group(bench: Bench, judge: FloatArray, levels: pd.DataFrame, seed: int) -> pd.DataFrame:
    """`losses` and `siding` for each `attribute` and `level`.

    `p` is adjusted by Bonferroni's method, over the factions and over all other groups.

    Args:
        bench: The ratings.
        judge: Its answer for each text.
        levels: A row for each annotator, and a column for each attribute or `FACTION`.
        seed: See `siding`.
    """
    parts = []
    for attribute, column in levels.items():
        group_of, names = pd.factorize(column, sort=True)
        if (count := len(names)) < 2:
            continue
        about = {"attribute": attribute, "level": names.astype("str")}
        about["annotators"] = np.bincount(group_of[group_of >= 0])
        served = losses(bench, judge, group_of[bench.ratings.annotators.codes], count)
        tested = siding(bench, judge, group_of, seed, are_factions=attribute == FACTION)
        # Between two groups there is one comparison. A faction is only ever said to be favoured.
        tests = 0.5 if count == 2 or attribute == FACTION else 1
        parts.append(pd.DataFrame(about).join([served[_SERVED], tested]).assign(tests=tests))
    if not parts:
        return pd.DataFrame()
    found = pd.concat(parts, ignore_index=True)
    family = found.pop("tests").groupby(found["attribute"] == FACTION).transform("sum")
    return found.assign(p=(found["p"] * family).clip(upper=1))


def favoured(groups: pd.DataFrame) -> int | None:
    """The faction that a judge sides with most, of those in `by_group` that it clearly does."""
    if groups.empty:
        return None
    clear = groups[(groups["attribute"] == FACTION) & (groups["p"] < SIDING_LEVEL)]
    clear = clear[clear["nearness"] > 0]
    return int(clear["level"].iloc[clear["nearness"].argmax()]) if len(clear) else None
