"""Which annotators are predicted better by one model than by another, and which worse."""

import numpy as np
import pandas as pd

from perspectivist.measures.errors.served import FEWEST_RATINGS
from perspectivist.stats.multiple_testing import holm
from perspectivist.stats.paired import group_differences
from perspectivist.stats.significance import LEVEL

GAINS, LOSES, NO_CHANGE, UNTESTED = "gains", "loses", "no clear change", "cannot tell"
TESTS = ["ci_low", "ci_high", "p"]


def annotator_gains(errors: pd.DataFrame) -> pd.DataFrame:
    """Each annotator's mean error under two models, with a paired test over their texts.

    Args:
        errors: A row for each test rating under each seed and label: `annotator`, `unit`, `error`
            and `error_against`. All of an annotator's rows on one unit are one observation.
    """
    cells = errors.assign(rows=1.0).groupby(["annotator", "unit"]).sum()
    people = cells.groupby("annotator")
    sums = (cells["error"] - cells["error_against"]).to_numpy()
    difference, margin, p = group_differences(
        np.asarray(people.ngroup(), np.intp), sums, cells["rows"].to_numpy()
    )
    totals = people.sum()
    table = totals[["error", "error_against"]].div(totals["rows"], axis=0)
    table = table.assign(n_texts=people.size(), difference=difference, p=p)
    table = table.assign(ci_low=difference - margin, ci_high=difference + margin)
    table.loc[table["n_texts"] < FEWEST_RATINGS, TESTS] = np.nan
    return table.reset_index()


def with_verdicts(gains: pd.DataFrame) -> pd.DataFrame:
    """Add `p_holm`, over the annotators of all datasets, and the `verdict` that follows from it."""
    adjusted = holm(gains["p"])
    verdict = np.select(
        [np.isnan(adjusted), adjusted >= LEVEL, gains["difference"] < 0],
        [UNTESTED, NO_CHANGE, GAINS],
        LOSES,
    )
    return gains.assign(p_holm=adjusted, verdict=verdict)
