"""Factions: blocs of annotators who part from the others on the same texts.

`Consensus` explains harshness, noise and carelessness, so these alone make no faction.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri, softmax

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.measures.annotators.association import (
    FEWEST_JUDGED,
    FEWEST_SHARED,
    LOOSE,
    products_with,
    with_panel,
    z_scores,
)
from perspectivist.measures.annotators.consensus import Consensus, consensus_of
from perspectivist.measures.annotators.leanings import leanings
from perspectivist.measures.annotators.sides import FOLDS, Division, Residuals
from perspectivist.stats.seeds import generator

NOWHERE = -1
SURE = 0.9
# The chances of a false faction by the search for an axis, and by the test of leanings.
LEVEL, LEANING_LEVEL = 0.005, 0.025

_MOST_AXES = 3
_FEWEST_PEOPLE = 4
# Residuals must correlate this much more within a side than across. This and the two below were
# chosen on the panels of `benchmarks/profiles.py`.
_WEAKEST = 0.04
# So large a share of people who all oppose the rest is a camp, and not a misread scale.
_CAMP = 1 / 8
# Someone with a lower slope hardly reads the texts, so their leaning says nothing of a view.
_LEAST_SLOPE = 0.25


@dataclass(frozen=True, eq=False)
class Factions:
    """The factions of one panel. Each array has a value for each of its annotators.

    Attributes:
        nearest: The faction that they are most like, from 0 for the largest.
        confidence: The probability that they belong to it, and not to the next most like.
        division: The test of the strongest division; NaN if the ratings are too few for one.
        are_opposed: Whether the factions were found by their opposite answers instead.
    """

    nearest: IntArray
    confidence: FloatArray
    division: Division = field(default_factory=Division)
    are_opposed: bool = False

    @property
    def members(self) -> IntArray:
        """Each annotator's faction, or `NOWHERE` if there is none or they cannot be placed."""
        return np.where(self.confidence >= SURE, self.nearest, NOWHERE)

    @property
    def count(self) -> int:
        """The number of factions: 0, or at least 2."""
        return int(self.members.max()) + 1


def find_factions(ratings: Ratings, seed: int, panel: Consensus | None = None) -> Factions:
    """Find the factions in a cleaned dataset. `panel` saves fitting its consensus again."""
    people, panel = ratings.annotators.count, panel or consensus_of(ratings)
    nobody = Factions(np.zeros(people, np.intp), np.zeros(people))
    if panel is None or np.count_nonzero(panel.sizes >= FEWEST_SHARED) < _FEWEST_PEOPLE:
        return nobody
    residuals = Residuals.of(panel, ratings)
    axes, division = _axes(residuals, generator(seed, "factions"))
    candidates = _candidates(ratings, panel, residuals, axes, division)
    factions = next((candidate for candidate in candidates if candidate.count), None)
    if factions is None or (panel.is_random and not _overturns_randomness(factions)):
        return replace(nobody, division=division)
    return factions


def without_members(factions: Factions, panel: Consensus, is_out: BoolArray) -> Factions:
    """The factions that remain without these people."""
    confidence = np.where(is_out, 0, factions.confidence)
    remaining = _numbered(panel, factions.nearest, confidence, factions.division)
    return replace(remaining, are_opposed=factions.are_opposed and bool(remaining.count))


def _candidates(
    ratings: Ratings, panel: Consensus, residuals: Residuals, axes: FloatArray, division: Division
) -> Iterator[Factions]:
    """Each way to divide the panel, in the order in which they are tried."""
    if axes.shape[1] < 2:
        yield from _by_following(panel, residuals)
    # A later axis may only cut a faction into parts too alike to place anyone in.
    for count in range(axes.shape[1], 0, -1):
        places = axes[:, :count] * residuals.scales[:, None]
        yield _by_residuals(panel, _clusters(places, panel), division)
    yield from _by_opposition(panel, division)
    if ratings.scale.has_order:
        yield from _by_leaning(ratings, panel, residuals)


def opposed_camp(panel: Consensus) -> BoolArray:
    """The people whose answers fall as the others' rise, if they are too many for an accident."""
    _, z = with_panel(panel)
    is_known = panel.sizes >= FEWEST_SHARED
    camp: BoolArray = is_known & (z < -2)
    beyond_chance = camp & (z < ndtri(LEVEL / max(is_known.sum(), 1)))
    if beyond_chance.sum() >= 2 and camp.sum() >= _CAMP * is_known.sum():
        return camp
    return np.zeros_like(camp)


def holds(division: Division, level: float = LEVEL) -> bool:
    """Whether a division is beyond chance, and strong enough to matter."""
    return division.p < level and division.strength.value >= _WEAKEST


def _overturns_randomness(factions: Factions) -> bool:
    """Opposed camps cancel out in every mean. Other factions need a stricter test to count."""
    return factions.are_opposed or factions.division.p <= LEVEL / 5


def _axes(residuals: Residuals, rng: np.random.Generator) -> tuple[FloatArray, Division]:
    """The axes of people that show again on held-out texts, and the test of the first."""
    fold = rng.permutation(residuals.units.max() + 1)[residuals.units] % FOLDS
    axes = np.zeros((len(residuals.scales), 0))
    first = latest = residuals.held_out(fold, axes, rng)
    most_axes = min(_MOST_AXES, np.count_nonzero(residuals.scales) // 2 - 1)
    while holds(latest) and not _is_echo(latest, first):
        axes = np.c_[axes, residuals.axis(np.ones(len(fold)), axes, rng)]
        if axes.shape[1] >= most_axes:
            break
        latest = residuals.held_out(fold, axes, rng)
    return axes, first


def _is_echo(later: Division, first: Division) -> bool:
    """The fit bends to a strong division, which leaves faint echoes of it on later axes."""
    return later.strength.value <= first.strength.value / 3


def _clusters(places: FloatArray, panel: Consensus) -> IntArray:
    """Divide people into one group more than there are axes, by k-means from distant starts."""
    weights = np.where(panel.sizes >= FEWEST_SHARED, panel.sizes, 0)
    places = places / np.sqrt(np.average(places**2, axis=0, weights=weights))
    known, weights = places[weights > 0], weights[weights > 0, None]

    def gaps(points: FloatArray) -> FloatArray:
        squares: FloatArray = ((points[:, None] - centres) ** 2).sum(axis=2)
        return squares

    centres = np.median(known, axis=0)[None]
    for _ in range(places.shape[1]):
        centres = np.r_[centres, known[[(gaps(known).min(axis=1) * weights[:, 0]).argmax()]]]
    for _ in range(20):
        sums = (
            pd.DataFrame(np.c_[known * weights, weights]).groupby(gaps(known).argmin(axis=1)).sum()
        )
        centres = sums.to_numpy()[:, :-1] / sums.to_numpy()[:, -1:]
    nearest: IntArray = gaps(places).argmin(axis=1)
    return nearest


def _by_residuals(panel: Consensus, nearest: IntArray, division: Division) -> Factions:
    """Give each person the faction whose members relate to every group as the person does."""
    rows, groups = np.arange(len(panel.people)), max(nearest.max() + 1, 2)
    for _ in range(3):
        own, fits = nearest[panel.people], np.zeros((len(rows), groups))
        for group in range(groups):
            products, others = products_with(panel, nearest == group)
            usual = np.bincount(own, products, groups) / (np.bincount(own, others, groups) + 1)
            # The log-likelihood of the products, if each is normal around its faction's usual one.
            fits += np.outer(products, usual) - np.outer(others, usual**2 / 2)
        totals, known = panel.by_person(fits), panel.sizes >= FEWEST_SHARED
        shares = np.bincount(nearest[known], minlength=groups) + 1.0
        for _ in range(5):
            shares = softmax(totals + np.log(shares), axis=1)[known].sum(axis=0) + 1
        nearest, second = np.argsort(-totals - np.log(shares), axis=1).T[:2]
    lead = fits[rows, nearest[panel.people]] - fits[rows, second[panel.people]]
    # Products on one text are not independent, so their own spread caps the evidence.
    evidence = np.minimum(panel.by_person(lead), 2 * z_scores(panel, lead) ** 2)
    posterior = expit(evidence + np.log(shares[nearest] / shares[second]))
    return _numbered(panel, nearest, np.where(evidence > 0, posterior, 0), division)


def _by_following(panel: Consensus, residuals: Residuals) -> Iterator[Factions]:
    """Those who hardly follow the panel against the rest, if they follow one another."""
    is_loose, is_known = panel.slopes < LOOSE, panel.sizes >= FEWEST_JUDGED
    division = residuals.between(is_known & is_loose, is_known & ~is_loose)
    # People who look loose by chance often do so on the same texts, which makes a weak likeness.
    if holds(division, LEVEL / 5) and division.strength.value > 2 * _WEAKEST:
        yield _by_residuals(panel, is_loose.astype(np.intp), division)


def _by_opposition(panel: Consensus, division: Division) -> Iterator[Factions]:
    """An opposed camp against those who follow the panel."""
    camp = opposed_camp(panel)
    if not camp.any():
        return
    _, z = with_panel(panel)
    confidence = np.where(camp | (z > 0), ndtr(np.abs(z)), 0)
    factions = _numbered(panel, (z < 0).astype(np.intp), confidence, division)
    yield replace(factions, are_opposed=True)


def _by_leaning(ratings: Ratings, panel: Consensus, residuals: Residuals) -> Iterator[Factions]:
    """Those who rate higher against the rest, if they also mind different texts.

    A view often comes with a leaning, which shows the sides more surely than residuals can.
    """
    reads_texts = panel.slopes > _LEAST_SLOPE
    people = leanings(ratings, ratings.values, reads_texts).fillna({"leaning": 0, "error": 1})
    is_high = _clusters(people[["leaning"]].to_numpy() + 1e-12, panel) > 0
    if not is_high.any():
        return
    cut = people["leaning"].groupby(is_high).median().mean()
    confidence = ndtr((people["leaning"] - cut).abs() / people["error"]).to_numpy()
    is_placed = (confidence >= SURE) & (panel.sizes >= FEWEST_JUDGED) & reads_texts
    division = residuals.between(is_placed & is_high, is_placed & ~is_high)
    if holds(division, LEANING_LEVEL):
        confidence = np.where(is_placed, confidence, 0)
        yield _numbered(panel, is_high.astype(np.intp), confidence, division)


def _numbered(
    panel: Consensus, nearest: IntArray, confidence: FloatArray, division: Division
) -> Factions:
    """Number the factions by size and then by first member. It takes two, of two people each."""
    nearest = pd.factorize(nearest)[0]
    confidence = np.where(panel.sizes >= FEWEST_SHARED, confidence, 0.0)
    sizes = np.bincount(nearest, confidence >= SURE)
    is_faction = sizes >= 2
    confidence[~is_faction[nearest]] = 0
    if is_faction.sum() < 2:
        confidence[:] = 0
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return Factions(ranks[nearest], confidence, division)
