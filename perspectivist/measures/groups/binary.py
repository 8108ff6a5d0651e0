"""Ratings as yes or no, for the classifiers of each group."""

from dataclasses import replace

from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale


def as_yes_or_no(ratings: Ratings, threshold: float) -> Ratings:
    """1 for a rating above the threshold, on a scale whose words say what its points stand for."""
    scale = _cut_at(ratings.scale.word(threshold))
    if (ratings.scale.low, ratings.scale.high) == (0, 1) and threshold == 0:
        scale = Scale(0, 1, ratings.scale.words)
    values = (ratings.values > threshold).astype(float)
    return replace(ratings, values=values, scale=scale, annotations=None)


def is_cut(scale: Scale) -> bool:
    """Whether `as_yes_or_no` made this scale from another, as in a run folder of `groups`."""
    return scale.words == _cut_at(scale.word(1).partition(" ")[2]).words


def _cut_at(point: str) -> Scale:
    return Scale(0, 1, ((0.0, f"up to {point}"), (1.0, f"above {point}")))
