"""Which texts a panel agrees on, which divide it along known lines, and which are just unclear."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.collection import Collection, collection_of, variances_within
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators.flags import TOO_FEW
from perspectivist.measures.texts.equally_clear import redrawn
from perspectivist.models.partial_credit import answers_of

AGREED, DIVIDED, UNCLEAR = "agreed", "divided", "unclear"
KINDS = (AGREED, DIVIDED, UNCLEAR, TOO_FEW)
FACTIONS, LEANINGS = "factions", "leanings"
FEWEST_VOTES = 3

# A text is agreed if this share of its votes lie within this share of the scale's width.
_MOST, _NEAR = 0.75, 0.25
# The share of a text's variance that factions or leanings must explain.
_EXPLAINED = 0.5
# Rating stopped at agreement if this share of at least so many texts with two ratings is unanimous.
_NEARLY_ALL, _FEWEST_STOPPED = 0.95, 10
_RATINGS_REDRAWN, _MOST_DRAWS = 100_000, 20


def describe_texts(ratings: Ratings, profiles: pd.DataFrame, is_counted: BoolArray) -> pd.DataFrame:
    """A row for each of `ratings.texts.names`. docs/reference/tables.md explains the columns.

    `votes` counts everyone. The spread and the kind count only the annotators of `is_counted`.
    """
    texts, kept = ratings.texts, is_counted[ratings.annotators.codes]
    # Where two who agree end the rating, leaving those texts out would leave only the disputes.
    fewest = 2 if _stops_when_two_agree(ratings) else FEWEST_VOTES
    kind, shares = _kinds(ratings, profiles, kept, fewest)
    along = np.where(shares[FACTIONS] >= _EXPLAINED, FACTIONS, LEANINGS)
    explained = np.maximum(*shares.values())
    columns = {
        "dataset": ratings.origin.name,
        "item": texts.names,
        "text": pd.array(ratings.pairs.wordings(), "str"),
        "ratings": texts.sizes(),
        "votes": _votes(ratings),
        "spread": np.where(texts.sums(kept) > 1, _spread(ratings, kept), np.nan),
        "kind": kind,
        "divided_by": np.where(kind == DIVIDED, along, ""),
        "explained": np.where(np.isin(kind, [DIVIDED, UNCLEAR]), explained, np.nan),
    }
    return pd.DataFrame(columns)


def unclear_by_chance(
    ratings: Ratings, profiles: pd.DataFrame, is_counted: BoolArray, rng: np.random.Generator
) -> float:
    """How many texts would be `UNCLEAR` if all were equally clear; NaN if that cannot be told."""
    if collection_of(ratings) != Collection.ORDINARY or _stops_when_two_agree(ratings):
        return np.nan
    kept = is_counted[ratings.annotators.codes]
    known = ratings.take(kept & (ratings.texts.sums(kept) >= FEWEST_VOTES)[ratings.texts.codes])
    if not len(known) or not variances_within(known).max() > 1e-12:
        return np.nan
    people = profiles.iloc[ratings.annotators.names.get_indexer(known.annotators.names)]
    draws = int(np.clip(_RATINGS_REDRAWN // len(known), 1, _MOST_DRAWS))
    everything = np.ones(len(known), bool)
    kinds = (_kinds(each, people, everything)[0] for each in redrawn(known, draws, rng))
    return float(np.mean([np.count_nonzero(kind == UNCLEAR) for kind in kinds]))


def agreed_within(ratings: Ratings) -> float:
    """How far apart votes may lie and still agree; 0 if only equal ones do."""
    reach = _NEAR * ratings.scale.width
    if ratings.scale.has_order and (np.diff(np.unique(ratings.values)) <= reach + 1e-9).any():
        return reach
    return 0.0


def _stops_when_two_agree(ratings: Ratings) -> bool:
    """Whether texts got a third rating because their first two differed."""
    sizes = ratings.texts.sizes()
    if np.count_nonzero(sizes == 2) < _FEWEST_STOPPED or sizes.max() == 2:
        return False
    if collection_of(ratings) == Collection.ESCALATED:
        return True
    # A handful of disputes is too few for `collection_of`.
    is_unanimous = variances_within(ratings) < 1e-12
    return bool(
        is_unanimous[sizes == 2].mean() >= _NEARLY_ALL and not is_unanimous[sizes > 2].any()
    )


def _kinds(
    ratings: Ratings, profiles: pd.DataFrame, kept: BoolArray, fewest: int = FEWEST_VOTES
) -> tuple[np.ndarray, dict[str, FloatArray]]:
    """Each text's kind, and the shares of its variance that factions and leanings explain."""
    counts, agreeing = ratings.texts.sums(kept), _largest_bloc(ratings, kept)
    codes, scores = answers_of(ratings, ratings.values)
    faction = profiles["faction"].fillna(0).to_numpy(np.intp)[ratings.annotators.codes]
    shares = {
        FACTIONS: _by_faction(ratings, scores[codes], faction),
        LEANINGS: _by_leaning(ratings, profiles, kept),
    }
    # A faction may be under a quarter of the votes, and still not agree.
    outvoted = (shares[FACTIONS] >= _EXPLAINED) & (counts - agreeing >= 2)
    cases = [
        counts < fewest,
        (agreeing >= _MOST * counts) & ~outvoted,
        # Any line fits two votes.
        (np.maximum(*shares.values()) >= _EXPLAINED) & (counts >= FEWEST_VOTES),
    ]
    return np.select(cases, [TOO_FEW, AGREED, DIVIDED], UNCLEAR), shares


def _cells(ratings: Ratings, kept: BoolArray) -> tuple[IntArray, FloatArray, IntArray]:
    """Each distinct text and rating among these rows, ascending, and its count."""
    values, codes = np.unique(ratings.values[kept], return_inverse=True)
    cells, counts = np.unique(ratings.texts.codes[kept] * len(values) + codes, return_counts=True)
    return cells // max(len(values), 1), values[cells % max(len(values), 1)], counts


def _votes(ratings: Ratings) -> "pd.Series[str]":
    """Each text's votes, as in `no: 4, yes: 1`. Categories come commonest first."""
    text, values, counts = _cells(ratings, np.ones(len(ratings), bool))
    distinct, codes = np.unique(values, return_inverse=True)
    words = np.array([ratings.scale.word(each) for each in distinct], object)
    if not ratings.scale.has_order:
        order = np.lexsort((words.argsort().argsort()[codes], -counts, text))
        codes, counts = codes[order], counts[order]
    parts = pa.array(words, pa.string()).take(codes), pa.array(counts).cast(pa.string())
    starts = np.r_[0, np.bincount(text).cumsum()]
    lists = pa.LargeListArray.from_arrays(starts, pc.binary_join_element_wise(*parts, ": "))
    return pd.Series(pc.binary_join(lists, ", "), dtype="str")


def _largest_bloc(ratings: Ratings, kept: BoolArray) -> FloatArray:
    text, values, counts = _cells(ratings, kept)
    if ratings.scale.has_order:
        places = 2.0 * text + (values - ratings.scale.low) / ratings.scale.width
        ends, so_far = np.searchsorted(places, places + _NEAR + 1e-6), np.r_[0, counts.cumsum()]
        counts = so_far[ends] - so_far[:-1]
    largest = np.zeros(ratings.texts.count)
    np.maximum.at(largest, text, counts)
    return largest


def _spread(ratings: Ratings, kept: BoolArray) -> FloatArray:
    """The mean distance between two of a text's ratings, from 0 to 1."""
    text, values, counts = _cells(ratings, kept)
    cells = pd.DataFrame({"text": text, "value": values, "count": counts})
    sums = np.bincount(text, counts * ratings.scale.summed_distances(cells), ratings.texts.count)
    sizes = ratings.texts.sums(kept)
    return sums / np.maximum(sizes * (sizes - 1), 1)


def _squares(groups: IntArray, points: FloatArray, kept: BoolArray, count: int) -> FloatArray:
    """The sum of squared distances from each group's mean, among the rows that are kept."""
    sizes = np.maximum(np.bincount(groups, kept, count), 1)
    totals = sum(np.bincount(groups, each * kept, count) ** 2 for each in points.T)
    squares: FloatArray = (
        np.bincount(groups, (points**2).sum(axis=1) * kept, count) - totals / sizes
    )
    return squares


def _by_faction(ratings: Ratings, points: FloatArray, faction: IntArray) -> FloatArray:
    """The adjusted R² of each text's ratings on their raters' factions, where those are known."""
    texts, width, placed = ratings.texts, faction.max() + 1, faction > 0
    cells, count = texts.codes * width + faction, texts.count * width
    within = _squares(cells, points, placed, count).reshape(-1, width).sum(axis=1)
    present = (np.bincount(cells, placed, count) > 0).reshape(-1, width).sum(axis=1)
    total, sizes = _squares(texts.codes, points, placed, texts.count), texts.sums(placed)
    left = within / np.maximum(sizes - present, 1) / np.maximum(total, 1e-9) * (sizes - 1)
    return np.where((total > 1e-9) & (sizes > present), 1 - left, 0).clip(0, 1)


def _by_leaning(ratings: Ratings, profiles: pd.DataFrame, kept: BoolArray) -> FloatArray:
    """The squared correlation of each text's ratings with clear leanings; 0 if it is negative."""
    texts, clear = ratings.texts, profiles["leaning"].where(profiles["leans"] != "", 0)
    sizes = np.maximum(texts.sums(kept), 1)
    leaning, rating = (
        kept * (each - (texts.sums(each * kept) / sizes)[texts.codes]) / ratings.scale.width
        for each in (clear.to_numpy()[ratings.annotators.codes], ratings.values)
    )
    spreads = texts.sums(leaning**2) * texts.sums(rating**2)
    shares: FloatArray = texts.sums(leaning * rating).clip(min=0) ** 2 / (spreads + 1e-12)
    return shares
