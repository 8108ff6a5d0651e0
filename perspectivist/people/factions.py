"""Factions: blocs of annotators who part from the others on the same texts.

`Consensus` explains harshness, noise and carelessness, so these alone make no faction.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri, softmax

from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.ratings import Ratings
from perspectivist.people.evidence.consensus import Consensus, consensus_of
from perspectivist.people.evidence.dependence import (
    FEWEST_JUDGED,
    FEWEST_SHARED,
    LOOSE,
    products_with,
    with_panel,
    z_scores,
)
from perspectivist.people.evidence.leanings import leanings
from perspectivist.people.evidence.sides import FOLDS, Division, Residuals
from perspectivist.seeds import generator

NOWHERE = -1
SURE = 0.9
# The chances of a false faction by the search for an axis, and by the test of leanings.
LEVEL, LEANING_LEVEL = 0.005, 0.025

_MOST_AXES = 3
_FEWEST_PEOPLE = 4
_WEAKEST = 0.04
# So large a share of people who all oppose the rest is a camp, and not a misread scale.
_CAMP = 1 / 8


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
    if panel is None or (panel.sizes >= FEWEST_SHARED).sum() < _FEWEST_PEOPLE:
        return Factions(np.zeros(people, np.intp), np.zeros(people))
    residuals = Residuals.of(panel, ratings)
    axes, division = _axes(residuals, generator(seed, "factions"))

    def candidates() -> Iterator[Factions]:
        if axes.shape[1] < 2:
            yield from _by_following(panel, residuals)
        # A later axis may only cut a faction into parts too alike to place anyone in.
        for count in range(axes.shape[1], 0, -1):
            places = axes[:, :count] * residuals.scales[:, None]
            yield _by_residuals(panel, _clusters(places, panel), division)
        if (camp := opposed_camp(panel)).any():
            z = with_panel(panel)[1]
            yield _numbered(panel, 1 * (z < 0), ndtr(np.abs(z)) * (camp | (z > 0)), division, True)
        if ratings.scale.has_order:
            yield from _by_leaning(ratings, panel, residuals)

    nobody = Factions(np.zeros(people, np.intp), np.zeros(people), division)
    found = next((each for each in candidates() if each.count), nobody)
    # Opposed camps cancel out in every mean, but it takes more to overturn "nothing to tell".
    doubtful = panel.is_random and not found.are_opposed and found.division.p > LEVEL / 5
    return nobody if doubtful else found


def opposed_camp(panel: Consensus) -> BoolArray:
    """The people whose answers fall as the others' rise, if they are too many for an accident."""
    z, enough = with_panel(panel)[1], panel.sizes >= FEWEST_SHARED
    camp: BoolArray = enough & (z < -2)
    beyond_chance = camp & (z < ndtri(LEVEL / max(enough.sum(), 1)))
    return camp & bool(beyond_chance.sum() >= 2 and camp.sum() >= _CAMP * enough.sum())


def _holds(division: Division, level: float = LEVEL) -> bool:
    return division.p < level and division.strength >= _WEAKEST


def _axes(residuals: Residuals, rng: np.random.Generator) -> tuple[FloatArray, Division]:
    """The axes of people that show again on held-out texts, and the test of the first."""
    fold = rng.permutation(residuals.units.max() + 1)[residuals.units] % FOLDS
    axes = np.zeros((len(residuals.scales), 0))
    first = latest = residuals.held_out(fold, axes, rng)
    # The fit bends to a strong division, which leaves faint echoes of it on later axes.
    while _holds(latest) and latest.strength > first.strength / 3:
        axes = np.c_[axes, residuals.axis(np.ones(len(fold)), axes, rng)]
        room = axes.shape[1] < min(_MOST_AXES, np.count_nonzero(residuals.scales) // 2 - 1)
        latest = residuals.held_out(fold, axes, rng) if room else Division()
    return axes, first


def _clusters(places: FloatArray, panel: Consensus) -> IntArray:
    """Divide people into one group more than there are axes, by k-means from distant starts."""
    weights = panel.sizes * (panel.sizes >= FEWEST_SHARED)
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
    chances = expit(evidence + np.log(shares[nearest] / shares[second]))
    return _numbered(panel, nearest, chances * (evidence > 0), division)


def _by_following(panel: Consensus, residuals: Residuals) -> Iterator[Factions]:
    """Those who hardly follow the panel against the rest, if they follow one another."""
    loose, known = panel.slopes < LOOSE, panel.sizes >= FEWEST_JUDGED
    division = residuals.between(known & loose, known & ~loose)
    # People who look loose by chance often do so on the same texts, which makes a weak likeness.
    if _holds(division, LEVEL / 5) and division.strength > 2 * _WEAKEST:
        yield _by_residuals(panel, 1 * loose, division)


def _by_leaning(ratings: Ratings, panel: Consensus, residuals: Residuals) -> Iterator[Factions]:
    """Those who rate higher against the rest, if they also mind different texts.

    A view often comes with a leaning, which shows the sides more surely than residuals can.
    """
    found = leanings(ratings, ratings.values, panel.slopes > 0.25).fillna(
        {"leaning": 0, "error": 1}
    )
    high = _clusters(found[["leaning"]].to_numpy() + 1e-12, panel) > 0
    if not high.any():
        return
    cut = found["leaning"].groupby(high).median().mean()
    confidence = ndtr((found["leaning"] - cut).abs() / found["error"]).to_numpy()
    placed = (confidence >= SURE) & (panel.sizes >= FEWEST_JUDGED) & (panel.slopes > 0.25)
    division = residuals.between(placed & high, placed & ~high)
    if _holds(division, LEANING_LEVEL):
        yield _numbered(panel, 1 * high, confidence * placed, division)


def _numbered(
    panel: Consensus,
    nearest: IntArray,
    confidence: FloatArray,
    division: Division,
    opposed: bool = False,
) -> Factions:
    """Number the factions by size and then by first member. It takes two, of two people each."""
    nearest = pd.factorize(nearest)[0]
    confidence = confidence * (panel.sizes >= FEWEST_SHARED)
    sizes = np.bincount(nearest, confidence >= SURE)
    confidence *= (sizes[nearest] >= 2) & ((sizes >= 2).sum() >= 2)
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return Factions(ranks[nearest], confidence, division, opposed)
