"""A profile of each annotator: any sign of carelessness, their leaning and their faction."""

from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.ratings import Ratings
from perspectivist.people.evidence.consensus import Consensus, consensus_of
from perspectivist.people.evidence.dependence import FEWEST_SHARED, LOOSE, with_panel
from perspectivist.people.evidence.leanings import leanings
from perspectivist.people.factions import NOWHERE, Factions, find_factions
from perspectivist.people.flags import FLAGS, NONE, TOO_FEW, flags_of

_LEVEL = 0.05
_EVIDENCE = [
    *("doubt", "contrary", "unmoved"),
    *("correlation", "correlation_low", "correlation_high"),
]


def profile_annotators(
    ratings: Ratings, seed: int, panel: Consensus | None = None, factions: Factions | None = None
) -> pd.DataFrame:
    """A row for each annotator of a cleaned dataset, in the order of `ratings.annotators.names`.

    docs/annotators.md explains the columns. `panel` and `factions` save computing them again.
    """
    people, panel = ratings.annotators, panel or consensus_of(ratings)
    factions = factions or find_factions(ratings, seed, panel)
    is_shared = (ratings.texts.sizes() > 1)[ratings.texts.codes]
    shared, usual = people.sums(is_shared).astype(int), _usual(ratings)
    is_usual = ratings.values == usual[people.codes]
    if blank := panel is None or (panel.is_random and not factions.count):
        found = pd.DataFrame({"flag": np.where(shared < FEWEST_SHARED, TOO_FEW, NONE)})
    elif panel:
        found = flags_of(panel, factions, is_usual[is_shared]).join(_correlations(panel))
    trusted = ~found["flag"].isin(FLAGS).to_numpy()
    placed = trusted & (factions.members != NOWHERE) & ~_strays(panel, factions)
    columns = {
        "dataset": ratings.origin.name,
        "annotator": people.names,
        "ratings": people.sizes(),
        "flag": found["flag"],
        **_leanings(ratings, trusted, blank),
        "faction": pd.Series(factions.members + 1, dtype="Int64").where(placed),
        "faction_confidence": np.where(placed, factions.confidence, np.nan),
        "shared": shared,
        "usual": pd.Series(usual).map({each: ratings.scale.word(each) for each in set(usual)}),
        "usual_share": people.sums(is_usual) / people.sizes(),
    }
    return pd.DataFrame(columns).join(found.reindex(columns=_EVIDENCE))


def least_leaning(ratings: Ratings) -> float:
    """The smallest leaning that is worth a word: an eighth of the ratings' standard deviation."""
    return float(ratings.values.std()) / 8 if ratings.scale.has_order else np.nan


def _strays(panel: Consensus | None, factions: Factions) -> BoolArray:
    """Who is in the largest faction only by default, since they hardly follow it."""
    largest: BoolArray = factions.members == 0
    if panel is None or not largest.any() or (usual := np.median(panel.slopes[largest])) < LOOSE:
        return np.zeros(len(largest), bool)
    strays: BoolArray = largest & (panel.slopes < LOOSE / 2 * usual)
    return strays


def _usual(ratings: Ratings) -> FloatArray:
    """Each annotator's commonest rating; of several, the one that the panel used first."""
    codes, values = pd.factorize(ratings.values)
    cells, counts = np.unique(ratings.annotators.codes * len(values) + codes, return_counts=True)
    who, what = np.divmod(cells[np.lexsort((-counts, cells // len(values)))], len(values))
    usual: FloatArray = values[what[np.diff(who, prepend=-1) > 0]]
    return usual


def _correlations(panel: Consensus) -> pd.DataFrame:
    r = with_panel(panel)[0]
    known = (panel.sizes >= FEWEST_SHARED) & (np.abs(r) > 1e-6)
    z = np.arctanh(np.where(known, r, np.nan).clip(-0.999, 0.999))
    margin = 1.96 / np.sqrt(np.maximum(panel.sizes - 3, 1))
    bounds = {"correlation": z, "correlation_low": z - margin, "correlation_high": z + margin}
    return pd.DataFrame({name: np.tanh(each) for name, each in bounds.items()})


def _leanings(ratings: Ratings, trusted: BoolArray, blank: bool) -> dict[str, Any]:
    from scipy.stats import false_discovery_control

    found = leanings(ratings, ratings.values, trusted & ratings.scale.has_order)
    clear = (known := found["p"].notna().to_numpy()) & trusted & (not blank)
    clear[known] &= false_discovery_control(found["p"][known]) < _LEVEL
    size = found["leaning"].to_numpy()
    clear &= np.abs(size) >= least_leaning(ratings)
    return {
        "leaning": size,
        "leaning_low": found["low"].to_numpy(),
        "leaning_high": found["high"].to_numpy(),
        "leans": np.where(clear, np.where(size > 0, "higher", "lower"), ""),
    }
