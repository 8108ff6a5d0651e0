"""A profile of each annotator: any sign of carelessness, their leaning and their faction."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators.association import (
    FEWEST_SHARED,
    LOOSE,
    products_with,
    with_panel,
    z_scores,
)
from perspectivist.measures.annotators.consensus import Consensus, consensus_of
from perspectivist.measures.annotators.copies import NO_GROUP, find_copies
from perspectivist.measures.annotators.factions import (
    NOWHERE,
    Factions,
    find_factions,
    without_members,
)
from perspectivist.measures.annotators.flags import (
    COPIED,
    FLAGS,
    NONE,
    RANDOM,
    REVERSED,
    TOO_FEW,
    flags_of,
    usual_answers,
)
from perspectivist.measures.annotators.leanings import leanings
from perspectivist.measures.annotators.reliability import following

_LEVEL = 0.05
# A z-score that chance gives one person in ten.
_HINT = 1.28
_EVIDENCE = [
    *("doubt", "has_company", "contrary", "unmoved"),
    *("correlation", "correlation_low", "correlation_high"),
]


@dataclass(frozen=True, eq=False)
class Assessment:
    """What a dataset's ratings show of its annotators.

    Attributes:
        profiles: A row for each annotator, in the order of `ratings.annotators.names`.
            docs/reference/tables.md explains the columns; `copies` holds an id here.
        factions: Those of the panel, in which each group of copies is one rater.
        merged: The ratings of that panel.
        is_counted: Who is trusted: those without a flag, and one of each group of copies.
        voices: For each annotator, their place among those of `merged`.
        following: What `reliability.following` gives for that panel.
    """

    profiles: pd.DataFrame
    factions: Factions
    merged: Ratings
    is_counted: BoolArray
    voices: IntArray
    following: pd.DataFrame


def assess(ratings: Ratings, seed: int, mistaken: Collection[str] = ()) -> Assessment:
    """Profile the annotators of a cleaned dataset. Copies are merged, or they'd be a faction.

    Those who are known to be `mistaken` get no faction, and are not said to lean.
    """
    people, copies = ratings.annotators, find_copies(ratings)
    merged = copies.merged(ratings)
    panel = consensus_of(merged)
    factions = find_factions(merged, seed, panel)
    if panel is not None and len(mistaken) and factions.count:
        factions = without_members(factions, panel, merged.annotators.names.isin(mistaken))
    is_copy = copies.group != NO_GROUP
    voice = np.where(is_copy, copies.group, np.arange(people.count))
    rows = merged.annotators.names.get_indexer(people.names[voice])
    profiles = _profiles(merged, panel, factions).iloc[rows].reset_index(drop=True)
    is_counted = ~profiles["flag"].isin(FLAGS).to_numpy() & (voice == np.arange(people.count))
    # Nobody can tell who copied whom, so a group's first member is said to duplicate its second.
    twin = copies.group.copy()
    for members in copies.groups:
        twin[members[0]] = members[1]
    profiles = profiles.assign(
        annotator=people.names,
        ratings=people.sizes(),
        flag=profiles["flag"].mask(is_copy, COPIED),
        leans=profiles["leans"].mask(is_copy | people.names.isin(mistaken), ""),
        faction=profiles["faction"].mask(is_copy),
        faction_confidence=profiles["faction_confidence"].mask(is_copy),
        doubt=profiles["doubt"].mask(is_copy),
        copies=pd.Series(people.names[twin]).where(is_copy),
        same_as_copies=copies.same,
        same_as_others=copies.usual,
    )
    follows = following(merged, panel, factions)
    return Assessment(profiles, factions, merged, is_counted, rows, follows)


def has_finding(profiles: pd.DataFrame) -> BoolArray:
    """Who is flagged, has changed or fails the gold. The last two columns may be absent."""
    known = profiles.reindex(columns=["changed", "gold_fails"])
    has_sign = profiles["flag"].isin(FLAGS) | known["changed"].notna() | known["gold_fails"].eq(1)
    return has_sign.to_numpy(bool, na_value=False)


def profile_annotators(ratings: Ratings, seed: int) -> pd.DataFrame:
    """The `profiles` of `assess`."""
    return assess(ratings, seed).profiles


def careless_or_minority(ratings: Ratings, seed: int) -> tuple[BoolArray, BoolArray]:
    """Divide the flagged annotators into the careless, and those who may be a small minority.

    Two people who share few texts cannot be shown to share a view, so both may be flagged. Here a
    hint of company is enough: another who opposes the panel, or a flagged one with like residuals.
    """
    panel = consensus_of(ratings)
    profiles = _profiles(ratings, panel, find_factions(ratings, seed, panel))
    is_flagged = profiles["flag"].isin(FLAGS).to_numpy()
    if panel is None:
        return is_flagged, is_flagged
    is_suspect = profiles["flag"].isin([RANDOM, REVERSED]).to_numpy()
    is_opposed = ((profiles["flag"] == REVERSED) | (profiles["correlation_high"] < 0)).to_numpy()
    has_company = z_scores(panel, products_with(panel, is_suspect)[0]) > _HINT
    if is_opposed.sum() > 1:
        has_company |= is_opposed
    return is_flagged & ~(is_suspect & has_company), is_suspect & has_company


def _profiles(ratings: Ratings, panel: Consensus | None, factions: Factions) -> pd.DataFrame:
    people = ratings.annotators
    is_shared = (ratings.texts.sizes() > 1)[ratings.texts.codes]
    shared, usual = people.sums(is_shared).astype(int), usual_answers(ratings)
    is_usual = ratings.values == usual[people.codes]
    is_silent = panel is None or (panel.is_random and not factions.count)
    if panel is None or is_silent:
        is_unknown = (shared < FEWEST_SHARED) | ratings.origin.positional
        found = pd.DataFrame({"flag": np.where(is_unknown, TOO_FEW, NONE)})
    else:
        found = flags_of(panel, factions, is_usual[is_shared]).join(_correlations(panel))
    trusted = ~found["flag"].isin(FLAGS).to_numpy()
    placed = trusted & (factions.members != NOWHERE) & ~_strays(panel, factions)
    columns = {
        "dataset": ratings.origin.name,
        "annotator": people.names,
        "ratings": people.sizes(),
        "flag": found["flag"],
        **_leanings(ratings, trusted, is_silent),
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
    nobody = np.zeros(len(largest), bool)
    if panel is None or not largest.any():
        return nobody
    usual = np.median(panel.slopes[largest])
    if usual < LOOSE:
        return nobody
    strays: BoolArray = largest & (panel.slopes < LOOSE / 2 * usual)
    return strays


def _correlations(panel: Consensus) -> pd.DataFrame:
    r = with_panel(panel)[0]
    known = (panel.sizes >= FEWEST_SHARED) & (np.abs(r) > 1e-6)
    z = np.arctanh(np.where(known, r, np.nan).clip(-0.999, 0.999))
    margin = 1.96 / np.sqrt(np.maximum(panel.sizes - 3, 1))
    bounds = {"correlation": z, "correlation_low": z - margin, "correlation_high": z + margin}
    return pd.DataFrame({name: np.tanh(each) for name, each in bounds.items()})


def _leanings(ratings: Ratings, trusted: BoolArray, is_silent: bool) -> dict[str, Any]:
    from scipy.stats import false_discovery_control

    can_lean = ratings.scale.has_order and not ratings.origin.positional
    found = leanings(ratings, ratings.values, trusted & can_lean)
    known = found["p"].notna().to_numpy()
    clear = known & trusted
    if is_silent:
        clear[:] = False
    clear[known] &= false_discovery_control(found["p"][known]) < _LEVEL
    # Nobody can rate further from another than the scale is wide.
    bounded = found[["leaning", "low", "high"]].clip(-ratings.scale.width, ratings.scale.width)
    size = bounded["leaning"].to_numpy()
    clear &= np.abs(size) >= least_leaning(ratings)
    return {
        "leaning": size,
        "leaning_low": bounded["low"].to_numpy(),
        "leaning_high": bounded["high"].to_numpy(),
        "leans": np.where(clear, np.where(size > 0, "higher", "lower"), ""),
    }
