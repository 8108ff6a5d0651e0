"""Verdicts for a folder that an earlier release wrote. It did not keep the judges' answers."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from perspectivist.experiments.judges import tables
from perspectivist.experiments.judges.alt_test import PASS_MARK
from perspectivist.experiments.judges.results import Results, Row
from perspectivist.experiments.judges.signoff import Reason
from perspectivist.readers.values.orders import side_of

_KEYS = ["question", "judge"]
_SCORES = "winning_rate|advantage|least_epsilon|^(accuracy|kappa|correlation)$"
_SCORED = (tables.PEOPLE, tables.AGREEMENT, tables.ALLOWANCES, tables.GROUPS, tables.CONSENSUS)


def with_verdicts(
    every: list[Results], stored: Mapping[str, pd.DataFrame]
) -> dict[str, pd.DataFrame]:
    """The tables that change. No judge is approved, since its recall was never measured.

    A judge without a readable answer loses its scores. One with some unreadable answers loses its
    correlation, which those answers helped to make.
    """
    verdicts = pd.DataFrame(
        {"question": row["question"], "judge": row["judge"], **_reason(found, row).columns()}
        for found in every
        for row in found.judges
    )
    judges = stored[tables.JUDGES].drop(columns=["passes", "strict_passes"]).merge(verdicts)
    judges = judges.assign(missed=None, unproven=None, problem="")
    judges = judges.astype({"verdict": "str", "missed": "str", "unproven": "str"})
    is_unread = judges["answered"] == 0
    judges.loc[is_unread, judges.filter(regex=_SCORES).columns] = np.nan
    judges.loc[is_unread, ["tested", "strict_tested"]] = 0
    judges.loc[judges["off_scale"] > 0, "correlation"] = np.nan
    changed = {tables.JUDGES: judges, tables.QUESTIONS: stored[tables.QUESTIONS].assign(clusters=0)}
    for name in _SCORED:
        if len(stored[name]):
            changed[name] = stored[name][~_is_of(stored[name], judges[is_unread])]
    scores = changed[tables.AGREEMENT]
    is_made_up = _is_of(scores, judges[judges["off_scale"] > 0])
    changed[tables.AGREEMENT] = scores[~(is_made_up & (scores["measure"] == "correlation"))]
    pairs = stored[tables.PAIRS]
    if len(pairs):
        for side in ("first", "second"):
            pairs = pairs[~_is_of(pairs.rename(columns={side: "judge"}), judges[is_unread])]
        changed[tables.PAIRS] = pairs
    return changed


def _is_of(table: pd.DataFrame, judges: pd.DataFrame) -> np.ndarray:
    return pd.MultiIndex.from_frame(table[_KEYS]).isin(pd.MultiIndex.from_frame(judges[_KEYS]))


def _reason(found: Results, row: Row) -> Reason:
    """A no stands if the judge was clearly behind, and nothing suggests that it was misread."""
    if not row["answered"]:
        return Reason.UNREAD
    (agreement,) = found.rows(tables.AGREEMENT, judge=row["judge"], measure=found.measure)
    is_behind = row["winning_rate"] < PASS_MARK and agreement["difference_high"] < 0
    shares = found.rows(tables.SHARES, judge=row["judge"])
    by_side = {side_of(each["answer"].lower()): each["share"] for each in shares}
    # Its code 1, for the first side, was read as a tie.
    may_be_coded = by_side.keys() == {"0", "1", "2"} and by_side["1"] >= by_side["0"]
    if is_behind and not (row["off_scale"] or row["repeated"] or may_be_coded):
        return Reason.BEHIND
    return Reason.EARLIER_RELEASE
