"""Whether a judge's numbers are on the humans' scale, are codes of its own, or are neither."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.data.categories import Categories
from perspectivist.data.ratings import Ratings
from perspectivist.data.scale import Scale
from perspectivist.errors import listing, quote
from perspectivist.readers.judges.vocabulary import sides_in
from perspectivist.readers.options import option

Codes = Mapping[float, float]

# The usual codes for the first side, a tie and the second side.
_PREFERENCE_CODES = (
    *((1, 0, 2), (0, 1, 2), (0, 2, 1), (1, 3, 2), (1, 2, 3)),
    *((-1, 0, 1), (1, 0, -1), (0, 0.5, 1), (1, 0.5, 0)),
)
# Fewer numbers beyond a scale than this, or than this share of them, are slips.
_FEWEST_BEYOND, _SHARE_BEYOND = 3, 0.1
_USUAL_TOPS = (1, 5, 10)
# A judge that stops at a usual top has a shorter scale if this share of the ratings lies above it.
_SHARE_ABOVE, _FEWEST_NUMBERS = 0.25, 10
# The standard errors by which one reading of some codes must beat every other.
_DECISIVE = 3.0
_MOST_SUGGESTED = 12


@dataclass(frozen=True)
class Numbering:
    """How a judge's numbers are read: at face value, unless there are `codes` or a `problem`.

    Attributes:
        codes: The rating that each number stands for.
        problem: Why none is read, and the remedy.
    """

    codes: Codes = field(default_factory=dict)
    problem: str = ""


def numbering_of(answers: pd.DataFrame, ratings: Ratings) -> Numbering:
    """Decide how to read one judge's numbers.

    Args:
        answers: Those that are numbers: `number`, `top` (NaN if it states none), `text`, and
            whether the judge saw the sides `mirrored`.
        ratings: The humans' ratings.
    """
    scale, numbers = ratings.scale, answers["number"].to_numpy()
    tops = answers["top"][answers["top"].notna() & (answers["top"] != scale.high)]
    has_codes = bool(sides_in(scale)) or isinstance(scale, Categories) or _is_numbered_here(scale)
    if has_codes:
        return _codes(answers, ratings)
    if len(tops) >= _SHARE_BEYOND * len(numbers):
        return Numbering(problem=_other_scale(f"are out of {tops.mode()[0]:g}", scale))
    if _runs_beyond(numbers, scale) or _stops_short(numbers, ratings):
        span = f"run from {numbers.min():g} to {numbers.max():g}"
        return Numbering(problem=_other_scale(span, scale))
    return Numbering()


def _other_scale(numbers: str, scale: Scale) -> str:
    return (
        f"The scales differ: its answers {numbers}, and the humans' scale is {scale}. None is "
        "taken at face value. Ask it on the humans' scale, or convert its answers with "
        "--judge-labels. If the humans' scale is wider than their ratings show, pass --scale."
    )


def _runs_beyond(numbers: FloatArray, scale: Scale) -> bool:
    """Whether many numbers leave the scale. One stray value, such as -1 or 99, marks a failure."""
    beyond = numbers[~scale.holds(numbers)]
    if len(beyond) < max(_FEWEST_BEYOND, _SHARE_BEYOND * len(numbers)):
        return False
    is_shifted = any(
        (beyond == past).all() and end not in numbers
        for past, end in ((scale.low - 1, scale.high), (scale.high + 1, scale.low))
    )
    return is_shifted or len(np.unique(beyond)) > 1


def _stops_short(numbers: FloatArray, ratings: Ratings) -> bool:
    """Whether the numbers fill a usual scale, such as 1 to 5, that is at most half the humans'."""
    top = next((each for each in _USUAL_TOPS if numbers.max() <= each), np.inf)
    is_filled = len(np.unique(numbers)) > 2 and numbers.max() >= 0.8 * top
    is_short = 2 * top <= ratings.scale.high and np.mean(ratings.values > top) >= _SHARE_ABOVE
    return bool(len(numbers) >= _FEWEST_NUMBERS and is_filled and is_short)


def _is_numbered_here(scale: Scale) -> bool:
    """Whether three or more words have numbers that a judge, counting from 1, may not share."""
    points = [point for point, word in scale.words if not any(map(str.isdigit, word))]
    is_whole = points == [*np.arange(scale.low, scale.high + 1)]
    return is_whole and len(points) > 2 and scale.low != 1


def _codes(answers: pd.DataFrame, ratings: Ratings) -> Numbering:
    """The one usual reading that fits the codes, or that the humans' ratings clearly bear out."""
    numbers, scale = answers["number"], ratings.scale
    readings: list[Codes] = []
    for usual in _usual_codes(scale):
        codes = {code: value for code, value in usual.items() if (numbers == code).any()}
        if numbers.isin([*codes]).mean() > 1 - _SHARE_BEYOND and codes not in readings:
            readings.append(codes)
    if sides := sides_in(scale):
        both = [each for each in readings if {sides["0"], sides["2"]} <= {*each.values()}]
        readings = both or readings
    if len(readings) > 1:
        readings = _borne_out(readings, answers, ratings)
    if readings:
        return Numbering(readings[0])
    given = [f"{each:g}" for each in sorted(numbers.unique())]
    remedy = "Ask it for the humans' words."
    if len(given) <= _MOST_SUGGESTED:
        pairs = ",".join(f"{code}=WORD" for code in given)
        remedy = f"Give each code its word, in the right order: {option('--judge-labels', pairs)}"
    return Numbering(
        problem=f"Its answers are the codes {listing(given)}, and the humans' are "
        f"{listing(word for _, word in scale.words)}. Which stands for which is not clear. {remedy}"
    )


def _usual_codes(scale: Scale) -> list[dict[float, float]]:
    if sides := sides_in(scale):
        return [
            {code: sides[side] for code, side in zip(codes, "012", strict=True) if side in sides}
            for codes in _PREFERENCE_CODES
        ]
    if isinstance(scale, Categories):
        return []
    points = [point for point, _ in scale.words]
    return [dict(zip(points, points, strict=True)), dict(enumerate(points, 1))]


def _borne_out(readings: Sequence[Codes], answers: pd.DataFrame, ratings: Ratings) -> list[Codes]:
    """The reading that agrees with the humans far better than every other does, if there is one.

    An answer's credit is the share of its text's ratings that it matches, less that answer's share
    of all ratings. So no reading gains by calling a code the humans' commonest answer.
    """
    text = ratings.texts.names.get_indexer(pd.Index(answers["text"]))
    rated: BoolArray = (text >= 0) & ~answers["text"].duplicated().to_numpy()
    if rated.sum() < _FEWEST_NUMBERS or answers["number"].nunique() < 2:
        return []
    scale, credits = ratings.scale, np.zeros((len(readings), len(text)))
    for credit, codes in zip(credits, readings, strict=True):
        shown = np.asarray(answers["number"].map(codes), np.float64)
        values = np.where(answers["mirrored"], scale.mirrored(shown), shown)
        for point, _ in scale.words:
            shares = ratings.texts.sums(ratings.values == point) / ratings.texts.sizes()
            credit[values == point] = (shares - shares.mean())[text[values == point]]
    best = int(credits[:, rated].mean(axis=1).argmax())
    leads = np.delete(credits[best] - credits, best, axis=0)[:, rated]
    errors = leads.std(axis=1, ddof=1) / np.sqrt(rated.sum())
    return [readings[best]] if (leads.mean(axis=1) > _DECISIVE * errors).all() else []


def how_read(judge: str, codes: Codes, scale: Scale) -> str:
    """The note that says which word each of a judge's codes was taken for."""
    pairs = ", ".join(f"{code:g} as {quote(scale.word(value))}" for code, value in codes.items())
    return f"The codes of {quote(judge)} were read so: {pairs}. See --judge-labels."
