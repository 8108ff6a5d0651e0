"""A table of each person's work in each batch."""

from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray
from perspectivist.data.details import NO_BATCH, Batches
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators.association import with_panel
from perspectivist.measures.annotators.flags import CONSTANT, FLAGS, NONE, RANDOM, REVERSED, TOO_FEW
from perspectivist.measures.batches.changes import (
    COLLAPSES,
    STEADY,
    changes_of,
    relative_leanings,
)
from perspectivist.measures.batches.stints import Stints


def work_by_batch(
    ratings: Ratings, batches: Batches, flags: "pd.Series[str]", questions: int = 1
) -> pd.DataFrame:
    """The rows of `ANNOTATOR_BATCHES`.

    Args:
        ratings: A cleaned dataset.
        batches: Those of its ratings.
        flags: Each annotator's, for their work as a whole.
        questions: Among how many datasets the tests' levels are shared.
    """
    stints, is_flagged = Stints.of(ratings, batches), flags.isin(FLAGS).to_numpy()
    changes = changes_of(stints, is_flagged, questions)
    measured = pd.DataFrame({"person": stints.person, "place": stints.batch, "change": changes})
    measured = measured.assign(correlation=np.nan, leaning=np.nan, is_judged=stints.is_judged)
    if stints.panel is not None and stints.is_judged.any():
        measured["correlation"] = np.where(stints.is_judged, with_panel(stints.panel)[0], np.nan)
        if ratings.scale.has_order:
            is_sound = ~np.isin(changes, COLLAPSES) & ~is_flagged[stints.person]
            measured["leaning"] = relative_leanings(stints, is_sound)["leaning"]

    cells = pd.DataFrame({"person": ratings.annotators.codes, "place": batches.codes})
    sizes = cells[batches.codes != NO_BATCH].value_counts().sort_index()
    rows: pd.DataFrame = sizes.reset_index(name="ratings")
    rows = rows.merge(measured, "left", ["person", "place"]).fillna({"change": STEADY})
    has_collapsed = rows["change"].isin(COLLAPSES).groupby(rows["person"]).transform("any")
    cases: list[Any] = [
        rows["change"].isin([CONSTANT, RANDOM, REVERSED]),
        is_flagged[rows["person"]] & ~has_collapsed,
        rows.pop("is_judged").eq(True),
    ]
    outcomes: list[Any] = [rows["change"], flags.to_numpy(object)[rows["person"]], NONE]
    return rows.drop(columns=["person", "place"]).assign(
        annotator=ratings.annotators.names[rows["person"]],
        batch=np.array(batches.names, object)[rows["place"]],
        flag=np.select(cases, outcomes, TOO_FEW),
    )


def is_in_changed_work(work: pd.DataFrame, ratings: Ratings, batches: Batches) -> BoolArray:
    """Which ratings lie in those rows of `work_by_batch` that have a change."""
    changed, places = work[work["change"] != STEADY], len(batches.names) + 1
    who = ratings.annotators.names.get_indexer(pd.Index(changed["annotator"]))
    when = pd.Index(batches.names).get_indexer(pd.Index(changed["batch"]))
    return np.isin(ratings.annotators.codes * places + batches.codes, who * places + when)
