"""One person's answers beside those of the others who rated the same texts."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.details import Details
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators.flags import FLAGS

OTHERS, UNPLACED = "The others", "In no faction"


def behind_findings(
    ratings: Ratings,
    details: Details,
    rows: IntArray,
    flag: str,
    changed: Collection[str],
    fails: bool,
) -> BoolArray:
    """Which of a person's ratings a finding rests on. They speak for the person as well as against.

    Args:
        ratings: A cleaned dataset.
        details: Those of its ratings.
        rows: The person's.
        flag: Theirs. It rests on all their ratings of texts that others rated too.
        changed: The batches in which their work changed.
        fails: Whether they fail the gold.
    """
    is_behind = (ratings.texts.sizes()[ratings.texts.codes[rows]] > 1) & (flag in FLAGS)
    if details.batches:
        places = pd.Index(details.batches.names).get_indexer(pd.Index([*changed], dtype="str"))
        is_behind |= np.isin(details.batches.codes[rows], places)
    if fails and details.gold is not None:
        is_behind |= ~np.isnan(details.gold[rows])
    return is_behind


def beside_the_panel(
    ratings: Ratings, details: Details, rows: IntArray, factions: "pd.Series[int]"
) -> pd.DataFrame:
    """A row for each of one person's ratings: its item, their answer, and the others' votes.

    The columns are headed for readers. `factions` has each annotator's, or a gap.
    """
    scale, texts = ratings.scale, ratings.texts.codes[rows]
    own = ratings.take(rows)
    table = pd.DataFrame(
        {
            "Item": np.asarray(own.pairs.text_ids().to_pandas(), object),
            "Text": np.array(own.pairs.wordings(), object)[own.texts.codes],
        }
    )
    if details.batches:
        table["Batch"] = np.array([*details.batches.names, ""])[details.batches.codes[rows]]
    table["Answer"] = [*map(scale.word, own.values)]
    if details.gold is not None:
        table["Gold"] = pd.Series(details.gold[rows]).map(scale.word, na_action="ignore")
    is_other = np.isin(ratings.texts.codes, texts)
    is_other[rows] = False
    voters = pd.Series(OTHERS, factions.index)
    if factions.notna().any():
        voters = ("Faction " + factions.astype("str")).where(factions.notna(), UNPLACED)
    votes = pd.DataFrame(
        {
            "voters": voters.to_numpy()[ratings.annotators.codes[is_other]],
            "text": ratings.texts.codes[is_other],
            "value": ratings.values[is_other],
        }
    )
    counts = votes.value_counts().sort_index().reset_index()
    counts["words"] = (
        counts["value"].map(scale.word).astype("str") + " ×" + counts["count"].astype("str")
    )
    for name, theirs in counts.groupby("voters"):
        table[str(name)] = theirs.groupby("text")["words"].agg(", ".join).reindex(texts).to_numpy()
    return table.replace("", np.nan).dropna(axis=1, how="all")
