"""Rounding a group's figures to their own uncertainty.

The digits beyond a standard error say nothing about a group. They only tell who is in it: a search
finds the one set of annotators whose own figures add up to them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from perspectivist.arrays import BoolArray, FloatArray
from perspectivist.stats.significance import LEVEL

# Each is just under its round number, so that `p < 0.05` still decides as it did.
_P_BANDS = np.array([*np.nextafter([0.001, 0.01, 0.05], 0), 1])
# Where there is no interval, annotators are taken to differ by this share of a figure.
_ASSUMED_SPREAD = 0.3
# Beyond this, a ratio's step could round it to zero.
_WIDEST_LOG_STEP = 0.5


@dataclass(frozen=True)
class GroupColumns:
    """Which columns of a table with a row for each group were computed from its members.

    Attributes:
        intervals: By each estimate's column, those of its 95% bounds. The first is the one tested.
        plain: Means, shares and sums without an interval.
        p_values: The first one decides whether the row is a finding.
        ratios: Whether the intervals are of ratios.
        size: The column with the number of members.
        level: The level at which the first p-value decides.
    """

    intervals: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    plain: Sequence[str] = ()
    p_values: Sequence[str] = ()
    ratios: bool = False
    size: str = "annotators"
    level: float = LEVEL

    @property
    def figures(self) -> list[str]:
        """All but the p-value that decides."""
        return [*self._with_bounds([*self.intervals]), *self.plain, *self.p_values[1:]]

    @property
    def untested(self) -> list[str]:
        """The estimates and bounds that a finding can be stated without."""
        return self._with_bounds([*self.intervals][1:])

    def _with_bounds(self, estimates: Sequence[str]) -> list[str]:
        return [column for name in estimates for column in (name, *self.intervals[name])]


def rounded(rows: pd.DataFrame, columns: GroupColumns) -> pd.DataFrame:
    """The rows with each figure on a grid of 1, 2 or 5 × 10ᵏ, the widest within its standard error.

    The error is taken as half an interval's margin, which is rounded up. P-values are rounded up
    to 0.001, 0.01, 0.05 or 1. Columns that the rows lack are passed over.
    """
    members = np.nan_to_num(_column(rows, columns.size), nan=1)
    assumed = _ASSUMED_SPREAD / np.sqrt(members)
    shown = _ratios(rows, columns) if columns.ratios else _differences(rows, columns, assumed)
    for name in columns.plain:
        values = _column(rows, name)
        shown[name] = _on_grid(values, assumed * np.abs(values), np.rint)
    for name in columns.p_values:
        p = _column(rows, name)
        bands = _P_BANDS[_P_BANDS.searchsorted(np.nan_to_num(p).clip(max=1))]
        shown[name] = np.where(np.isnan(p), np.nan, bands)
    return rows.assign(**{name: values for name, values in shown.items() if name in rows})


def is_finding(rows: pd.DataFrame, columns: GroupColumns) -> BoolArray:
    """Whether each group differs beyond chance."""
    if not columns.p_values:
        return np.zeros(len(rows), bool)
    return _column(rows, columns.p_values[0]) < columns.level


def _differences(
    rows: pd.DataFrame, columns: GroupColumns, assumed: FloatArray
) -> dict[str, FloatArray]:
    """Means and gaps. Each margin shows where an outlier is, so a row gets only its widest.

    A finding keeps its own margins, on which its verdicts rest.
    """
    intervals = columns.intervals.items()
    margins = {name: _column(rows, high) - _column(rows, name) for name, (_, high) in intervals}
    widest = pd.DataFrame(margins, rows.index).max(axis=1).to_numpy(float)
    shown = {}
    for name, (low, high) in intervals:
        estimate = _column(rows, name)
        margin = np.where(
            is_finding(rows, columns) | np.isnan(margins[name]), margins[name], widest
        )
        error = np.where(margin > 0, margin / 2, assumed * np.abs(estimate))
        shown[name], margin = _on_grid(estimate, error, np.rint), _on_grid(margin, error, np.ceil)
        lower, upper = (_on_grid(shown[name] + each, error, np.rint) for each in (-margin, margin))
        # Rounding takes no bound across zero.
        shown[low] = np.where(_column(rows, low) >= 0, lower.clip(min=0), lower)
        shown[high] = np.where(_column(rows, high) <= 0, upper.clip(max=0), upper)
    return shown


def _ratios(rows: pd.DataFrame, columns: GroupColumns) -> dict[str, FloatArray]:
    """Ratios, whose step grows with their value. Their bounds are rounded outward."""
    shown = {}
    for name, (low, high) in columns.intervals.items():
        with np.errstate(divide="ignore"):
            log_error = (np.log(_column(rows, high)) - np.log(_column(rows, low))) / 4
        log_error = np.fmin(log_error, _WIDEST_LOG_STEP)
        for column, rounding in ((name, np.rint), (low, np.floor), (high, np.ceil)):
            values = _column(rows, column)
            shown[column] = _on_grid(values, values * log_error, rounding)
    return shown


def _column(rows: pd.DataFrame, name: str) -> FloatArray:
    if name not in rows:
        return np.full(len(rows), np.nan)
    return rows[name].to_numpy(float, na_value=np.nan)


def _on_grid(
    values: FloatArray, error: FloatArray, rounding: Callable[[FloatArray], FloatArray]
) -> FloatArray:
    usable = np.isfinite(error) & (error > 0)
    error = np.where(usable, error, 1.0)
    exponent = np.floor(np.log10(error))
    power = 10.0**exponent
    digit = np.select([error >= 5 * power, error >= 2 * power], [5, 2], 1)
    units = rounding((values / (digit * power)).round(9)) * digit
    # Dividing by a whole power gives 0.3, where multiplying by 0.1 gives 0.30000000000000004.
    on_grid = units * 10.0 ** exponent.clip(min=0) / 10.0 ** (-exponent).clip(0, 300)
    return np.where(usable, on_grid + 0.0, values)
