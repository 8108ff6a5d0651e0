"""The one right answer for each text, where annotators err."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.collection import FEWEST_EXTRA_RATINGS
from perspectivist.data.ratings import Ratings, as_values_of, by_first_use
from perspectivist.errors import InputError
from perspectivist.evaluation.scores import scored_levels
from perspectivist.measures.annotators.copies import has_close_bloc
from perspectivist.measures.labels.estimates import Estimates, Obstacle, obstacle_to, votes_of
from perspectivist.models.dawid_skene import DawidSkene, held_to

_MOST_POINTS = 21
_NEARLY_ALL = 0.8


def possible_answers(ratings: Ratings) -> FloatArray | None:
    """The points of the scale, unless it is too fine for one to be right and the next wrong."""
    levels = scored_levels(ratings)
    if levels is None or (ratings.scale.has_order and len(levels) > _MOST_POINTS):
        return None
    return levels


def truth_levels(ratings: Ratings) -> FloatArray:
    """The possible right answers.

    Raises:
        InputError: If the scale is too fine to have any.
    """
    levels = possible_answers(ratings)
    if levels is None:
        raise InputError(
            f"--target truth needs categories or a scale of at most {_MOST_POINTS} points, "
            f"and the scale {ratings.scale} is finer. Use --target panel."
        )
    return levels


def truth_estimates(ratings: Ratings, levels: FloatArray, gold: FloatArray) -> Estimates:
    """Weigh the votes of a cleaned dataset by Dawid and Skene's model, if it can be fitted.

    `gold` has each text's right answer, or NaN.
    """
    obstacle = _obstacle(ratings)
    if obstacle is None:
        shares = possible = DawidSkene.fit(ratings, levels, gold).posterior
    else:
        votes = votes_of(ratings, levels)
        sizes = votes.sum(axis=1, keepdims=True)
        # The interval allows for one more vote, which could be any.
        shares, possible = votes / sizes, (votes + votes.sum(axis=0) / votes.sum()) / (sizes + 1)
        shares, possible = held_to(gold, levels, shares), held_to(gold, levels, possible)
    lower, upper = (levels[(possible.cumsum(axis=1) >= at).argmax(axis=1)] for at in (0.05, 0.95))
    mean = shares @ levels
    return Estimates(shares, mean, np.minimum(lower, mean), np.maximum(upper, mean), obstacle)


@dataclass(frozen=True, eq=False)
class RightAnswers:
    """`truth_estimates`, on categories that are renumbered so that their names cannot matter.

    Attributes:
        ratings: The renumbered ones.
        shares: Each text's probabilities of the `levels`.
        has_gold: Which texts' right answer is known.
        is_modelled: Whether the ratings show how often raters err. If not, shares are of votes.
    """

    ratings: Ratings
    levels: FloatArray
    shares: FloatArray
    has_gold: BoolArray
    is_modelled: bool

    @classmethod
    def of(cls, ratings: Ratings, gold: FloatArray) -> Self | None:
        """None if the scale is too fine. `gold` has each text's right answer, or NaN."""
        levels = possible_answers(ratings)
        if levels is None:
            return None
        renumbered = by_first_use(ratings)
        estimates = truth_estimates(renumbered, levels, as_values_of(renumbered, gold, ratings))
        if estimates.shares is None:
            return None
        is_modelled = estimates.obstacle is None
        return cls(renumbered, levels, estimates.shares, ~np.isnan(gold), is_modelled)


def _obstacle(ratings: Ratings) -> Obstacle | None:
    obstacle = obstacle_to(ratings)
    if obstacle is not None:
        return obstacle
    if _has_two_sides(ratings):
        return Obstacle.TWO_RATERS
    if has_close_bloc(ratings):
        return Obstacle.CLOSE_BLOC
    return None


def _has_two_sides(ratings: Ratings) -> bool:
    """Whether nearly all the overlap is that of one rater, such as a model, with one other."""
    sizes = ratings.texts.sizes()
    if np.count_nonzero(sizes > 2) >= FEWEST_EXTRA_RATINGS:
        return False
    paired = ratings.annotators.sums(sizes[ratings.texts.codes] == 2)
    return bool(paired.max() >= _NEARLY_ALL * np.count_nonzero(sizes > 1))
