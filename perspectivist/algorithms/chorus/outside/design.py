"""From a table of features, with its words and gaps, to columns that a regression can take."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from perspectivist.algorithms.chorus.ridge import Single
from perspectivist.arrays import BoolArray, FloatArray, IntArray
from perspectivist.data.features import criterion_of
from perspectivist.records import Record

_MOST_WORDS, _MOST_POINTS = 200, 20
# A number's unit is this many standard deviations: about the range of a rating scale.
_DEVIATIONS = 4
_NUMBERED = re.compile(r"(.*?)(\d{1,3})(\D*)")
_ROUNDING = 0.05
# Whole numbers that span no more than this are answers on a scale, and none is an outlier.
_WIDEST_SCALE = 10
_TRIMMED, _FEWEST_TRIMMED = 0.05, 4
# So many far values are no slips but a rare kind of text, such as the few that a judge flags.
_FEWEST_OF_A_KIND, _RAREST_KIND = 3, 0.002
# Far outside a range is by this share of it and, for a probability, by the second at least.
_FAR, _FAR_FOR_SHARES = 0.25, 0.1
_RESCALED = 3


class Feature(Record):
    """A feature that varies among the training texts.

    Attributes:
        words: Its answers, if they are words. Each gets a column of 0 and 1.
        points: Its values, if they are a few whole numbers. These may be codes without an order,
            so each gets such a column too, after that of the number.
        mean_of: If it is the mean of a distribution over a scale: the name of each probability,
            with the place of its answer from 0 to 1.
        is_detail: Whether it is one of those probabilities, or an answer sampled from them.
    """

    name: str
    words: tuple[str, ...] = ()
    points: tuple[float, ...] = ()
    mean_of: tuple[tuple[str, float], ...] = ()
    is_detail: bool = False


def features_in(table: pd.DataFrame) -> tuple[Feature, ...]:
    """Describe the columns that vary, and any means. Of very many words, the commonest are kept."""
    means = [*_means(table)]
    probabilities = {name for mean in means for name, _ in mean.mean_of}
    criteria = {criterion_of(name) for name in probabilities} - {""}
    features = [mean for mean in means if _mean(table, mean).nunique() > 1]
    for name in sorted(table.columns):
        counts = table[name].value_counts().sort_index()
        if len(counts) < 2:
            continue
        if not is_numeric_dtype(table[name]):
            commonest = counts.nlargest(_MOST_WORDS).index
            features.append(Feature(name=name, words=tuple(sorted(commonest))))
            continue
        is_answer = len(counts) <= _MOST_POINTS and not np.any(counts.index.to_numpy() % 1)
        points = tuple(counts.index) if is_answer and len(counts) > 2 else ()
        is_detail = name in probabilities or (is_answer and criterion_of(name) in criteria)
        features.append(Feature(name=name, points=points, is_detail=is_detail))
    return tuple(features)


def _means(table: pd.DataFrame) -> Iterator[Feature]:
    """A mean for each run of columns, such as `p_1` to `p_5`, whose values add up to 1."""
    runs: dict[str, dict[str, int]] = {}
    for name in sorted(table.select_dtypes("number").columns):
        numbered = _NUMBERED.fullmatch(name)
        if numbered:
            runs.setdefault(f"{numbered[1]}*{numbered[3]}", {})[name] = int(numbered[2])
    for pattern, answers in runs.items():
        low, high = min(answers.values()), max(answers.values())
        if not (2 < len(answers) <= _MOST_POINTS and low < high):
            continue
        shares = np.array([table[name] for name in answers], np.float64)
        errors = np.abs(shares.sum(axis=0) - 1)
        if np.sum(errors < _ROUNDING) > np.sum(errors >= _ROUNDING) and not np.any(shares < 0):
            places = tuple((name, (at - low) / (high - low)) for name, at in answers.items())
            yield Feature(name=pattern, mean_of=places)


def _mean(table: pd.DataFrame, feature: Feature) -> "pd.Series[float]":
    names, places = zip(*feature.mean_of, strict=True)
    shares = np.nan_to_num([table[name].to_numpy(np.float64) for name in names])
    totals = shares.sum(axis=0)
    return pd.Series(np.array(places) @ shares / np.where(totals > 0, totals, np.nan))


def columns_read(features: Sequence[Feature]) -> dict[str, bool]:
    """Each column that a table of new texts must have, and whether it holds words."""
    plain = {each.name: bool(each.words) for each in features if not each.mean_of}
    return {name: False for each in features for name, _ in each.mean_of} | plain


def as_numbers(table: pd.DataFrame, features: Sequence[Feature]) -> FloatArray:
    """A row for each text, and the features' columns. A gap, or an unknown word, is NaN."""
    columns, table = [], table.reindex(columns=[*columns_read(features)])
    for feature in features:
        cells = _mean(table, feature) if feature.mean_of else table[feature.name]
        if not feature.words:
            columns.append(cells.to_numpy(np.float64)[:, None])
        answers = pd.Index(feature.words or feature.points)
        if len(answers):
            place = answers.get_indexer(pd.Index(cells))[:, None]
            columns.append(np.where(place < 0, np.nan, place == np.arange(len(answers))))
    return np.hstack(columns)


def detail_columns(features: Sequence[Feature]) -> BoolArray:
    """Mask of the columns of `as_numbers` that another column sums up."""
    is_detail: list[bool] = []
    for feature in features:
        is_detail += [feature.is_detail] * (len(feature.words) or 1) + [True] * len(feature.points)
    return np.array(is_detail)


def feature_of_columns(features: Sequence[Feature]) -> IntArray:
    """For each column of `as_numbers`, the place of its feature."""
    widths = [(len(each.words) or 1) + len(each.points) for each in features]
    return np.repeat(np.arange(len(features)), widths)


def first_columns(features: Sequence[Feature]) -> IntArray:
    """Each feature's first column in `as_numbers`. It has any number, and is NaN for a gap."""
    return np.searchsorted(feature_of_columns(features), np.arange(len(features)))


def _range_without_outliers(column: FloatArray) -> tuple[float, float]:
    """The least and the greatest value within one width of the middle 90% of the values."""
    values = np.sort(column[~np.isnan(column)])
    if values[-1] - values[0] <= _WIDEST_SCALE and not np.any(values % 1):
        return values[0], values[-1]
    median = values[len(values) // 2]
    # Where most values are one, as in a count of rare things, the others show what is usual.
    telling = values[values != median] if np.mean(values == median) > 0.5 else values
    if len(telling) < _FEWEST_TRIMMED:
        return values[0], values[-1]
    cut = max(1, int(_TRIMMED * len(telling)))
    low, high = min(telling[cut], median), max(telling[-1 - cut], median)
    usual = values[(values >= 2 * low - high) & (values <= 2 * high - low)]
    if len(values) - len(usual) >= max(_FEWEST_OF_A_KIND, _RAREST_KIND * len(values)):
        return values[0], values[-1]
    return usual[0], usual[-1]


@dataclass(frozen=True, eq=False)
class Scaling:
    """(value − centre) / unit for each column, and 0 for a gap.

    A value is first held to the range of the training texts, so nothing is extrapolated to texts
    of another kind. Outliers are no part of that range: one would flatten all other values.
    Probabilities keep their own unit: standardising one that is always near 0 would give its noise
    the weight of a real answer.
    """

    low: FloatArray
    high: FloatArray
    centre: FloatArray
    unit: FloatArray

    @classmethod
    def of(cls, numbers: FloatArray) -> Self:
        low, high = np.nanmin(numbers, axis=0), np.nanmax(numbers, axis=0)
        for at in np.flatnonzero(~_is_share(low, high)):
            low[at], high[at] = _range_without_outliers(numbers[:, at])
        numbers = numbers.clip(low, high)
        unit = np.where(_is_share(low, high), 1, _DEVIATIONS * np.nanstd(numbers, axis=0))
        return cls(low, high, np.nanmean(numbers, axis=0), unit)

    def is_outside(self, numbers: FloatArray, margin: FloatArray | float = 0.0) -> BoolArray:
        """Mask of the values that pass their column's range by more than the margin."""
        return np.asarray((numbers < self.low - margin) | (numbers > self.high + margin))

    def is_far(self, numbers: FloatArray) -> BoolArray:
        """Mask of the values so far from their column's range that its end is no stand-in."""
        least = np.where(_is_share(self.low, self.high), _FAR_FOR_SHARES, 0)
        return self.is_outside(numbers, np.maximum(_FAR * (self.high - self.low), least))

    def is_in_other_units(self, numbers: FloatArray) -> BoolArray:
        """Mask of the values that texts of another kind would not explain. No probability is."""
        width = np.where(_is_share(self.low, self.high), 1, self.high - self.low)
        return self.is_outside(numbers, _RESCALED * width)

    def __call__(self, numbers: FloatArray) -> Single:
        scaled = (numbers.clip(self.low, self.high) - self.centre) / self.unit
        design: Single = np.nan_to_num(scaled.astype(np.float32))
        return design


def _is_share(low: FloatArray, high: FloatArray) -> BoolArray:
    return (low >= 0) & (high <= 1)
