"""What is estimated of a question: its mean rating, and each label's share."""

from dataclasses import dataclass

import numpy as np

from perspectivist.arrays import FloatArray
from perspectivist.data.ratings import Ratings
from perspectivist.measures.judges.bench import sides_of

MEAN = "mean"
# As on a scale from 0 to 10. The points of a finer one are no labels.
_MOST_POINTS = 11
# On a finer scale, a plain mistake is still about a quarter of its width.
_MOST_STEPS = 4


@dataclass(frozen=True)
class Quantity:
    """A mean over the texts, of a score from 0 to 1 that each answer has.

    Attributes:
        name: `MEAN`, or a label's word.
        label: The rating whose share it is; None for the mean.
        spacing: The distance to the next label.
        low, width: A score s is reported as low + width · s.
        step: How far a plain mistake moves a score.
    """

    name: str
    label: float | None = None
    spacing: float = 1.0
    low: float = 0.0
    width: float = 1.0
    step: float = 1.0

    def scores(self, values: FloatArray) -> FloatArray:
        """Each answer's score. One between two labels, such as a probability, counts for both."""
        if self.label is None:
            return (values - self.low) / self.width
        return np.maximum(1 - np.abs(values - self.label) / self.spacing, 0)


def quantities_of(ratings: Ratings) -> list[Quantity]:
    """The mean if the scale has an order, then the share of each of its labels."""
    scale = ratings.scale
    levels = scale.levels(ratings.values)
    quantities = []
    if scale.has_order:
        steps = _MOST_STEPS if levels is None else min(len(levels) - 1, _MOST_STEPS)
        quantities.append(Quantity(MEAN, low=scale.low, width=scale.width, step=1 / steps))
    if levels is None or (scale.has_order and len(levels) > _MOST_POINTS):
        return quantities
    # A number between two words, as 1 is under `--labels no=0,yes=2`, is no label.
    worded = np.array([value for value, _ in scale.words])
    if np.isin(ratings.values, worded).all() and len(worded) > 1:
        levels = worded
    for level in levels:
        word = scale.word(level)
        name = f"{word} (label)" if word == MEAN else word
        quantities.append(Quantity(name, float(level), float(np.diff(levels).min())))
    return quantities


def leading_quantity(ratings: Ratings) -> Quantity:
    """The share of the higher of two labels, a scale's mean, or the commonest label's share."""
    quantities = quantities_of(ratings)
    shares = [quantity for quantity in quantities if quantity.label is not None]
    if len(shares) == 2:
        return shares[1]
    if not shares or (ratings.scale.has_order and not sides_of(ratings.scale)):
        return quantities[0]
    return max(shares, key=lambda quantity: quantity.scores(ratings.values).sum())
