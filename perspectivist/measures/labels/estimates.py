"""What is estimated of each text before its label is chosen, and what can stand in the way."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from perspectivist.arrays import FloatArray
from perspectivist.data.collection import Collection, collection_of
from perspectivist.data.ratings import Ratings
from perspectivist.stats.grouping import cross_counts


class Obstacle(Enum):
    """Why the ratings cannot show that any correction of the plain votes would help."""

    NO_OVERLAP = auto()
    REVIEWED = auto()
    AGREED_ONLY = auto()
    POSITIONS = auto()
    TWO_RATERS = auto()
    CLOSE_BLOC = auto()


@dataclass(frozen=True, eq=False)
class Estimates:
    """A row for each text.

    Attributes:
        shares: The probability of each level. None on a scale that is too fine for labels.
        mean, lower, upper: The mean, and its 90% interval. They mean nothing for categories.
        obstacle: If there is one, the shares and the mean are those of the plain votes.
    """

    shares: FloatArray | None
    mean: FloatArray
    lower: FloatArray
    upper: FloatArray
    obstacle: Obstacle | None = None


def obstacle_to(ratings: Ratings) -> Obstacle | None:
    """What keeps any model of the raters from being fitted to a cleaned dataset."""
    if ratings.origin.positional:
        return Obstacle.POSITIONS
    obstacles = {
        Collection.NO_OVERLAP: Obstacle.NO_OVERLAP,
        Collection.REVIEWED: Obstacle.REVIEWED,
        Collection.AGREED_ONLY: Obstacle.AGREED_ONLY,
    }
    return obstacles.get(collection_of(ratings))


def votes_of(ratings: Ratings, levels: FloatArray, weights: FloatArray | None = None) -> FloatArray:
    """How many ratings give each text each level, of shape (texts, levels)."""
    shape = ratings.texts.count, len(levels)
    return cross_counts(
        ratings.texts.codes, np.searchsorted(levels, ratings.values), shape, weights
    )
